"""The search for a radius that gives OFUL's curve in Figure 2."""

from itertools import product

import pandas as pd

import linbandit as lb
from linbandit.checks import Figure, Shard, experiment

from . import disc
from .sources import VALUES

GRID = {
    "search_radii": ("determinant",),
    "search_log_det_weights": (0.5, 1.0, 2.0),
    "search_confidence_weights": (1.0, 2.0),
    "search_ridges": (0.01, 0.1, 1.0, 2.0, 10.0),
    "search_norm_bounds": (0.0, 0.1, 0.5, 1.0),
}
CELL = ["radius", "a", "b", "λ", "S"]
SHOWN = 8


@experiment(
    replications=16,
    seconds=2,
    printed=disc.PRINTED | disc.PLOTTED,
    chosen=GRID,
    fitted=disc.FITTED_SCALE,
)
def radius_search(shard: Shard) -> pd.DataFrame:
    cells = list(product(*(shard.settings[name] for name in GRID)))
    policies = {
        str(number): lb.OFUL(radius=form, ridge=ridge, norm_bound=S, **disc.weighted(shard, a, b))
        for number, (form, a, b, ridge, S) in enumerate(cells)
    }
    runs = lb.simulate(
        policies,
        disc.disc(shard),
        horizon=shard.settings["horizon"],
        checkpoints=disc.plotted_times(shard),
        **shard.arguments,
    )
    named = pd.DataFrame(cells, columns=CELL).assign(policy=list(policies))
    return runs.merge(named)[[*CELL, "replication", "t", "regret"]]


def ranking(runs: pd.DataFrame) -> pd.DataFrame:
    """The best cells, and Theorem 2's own radius, by their largest relative difference."""
    theirs = VALUES.table().query("series == 'OFUL'").set_index("x").published
    ours = runs.pivot_table("regret", CELL, "t").reindex(columns=theirs.index)
    table = pd.DataFrame(
        {
            "largest difference, %": (100 * (ours / theirs - 1).abs().max(axis=1)).round(1),
            "in regret": (ours - theirs).abs().max(axis=1).round(1),
        }
    )
    table = table.sort_values(list(table), kind="stable").reset_index()
    table.insert(0, "rank", table.index + 1)
    is_theorem2 = (table[CELL] == ["determinant", 1, 2, 1, 1]).all(axis=1)
    return table[(table["rank"] <= SHOWN) | is_theorem2]


TABLE = Figure(
    name="aps-figure2-search",
    caption="The radii √(a·g + b·log(1/δ)) + √λ·S that come nearest to OFUL's twenty plotted "
    "values, where g = log(det V̄/λᵈ). Theorem 2's with R = 1 has a = 1, b = 2 and λ = S = 1.",
    experiments=[radius_search],
    numbers=ranking,
)
