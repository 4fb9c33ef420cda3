"""§4: Theorem 2's radius beside those of Dani et al. and of Rusmevichientong and Tsitsiklis."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING, Any

import pandas as pd

from linbandit.bounds.aps import radius
from linbandit.checks.claim import Claim, Evidence, Figure, Shard, Verdict, experiment
from linbandit.checks.rounding import brief
from linbandit.papers.aps.figure2 import SETTINGS
from linbandit.papers.aps.theorem2 import SETS
from linbandit.support.plotting import curves, panels

if TYPE_CHECKING:
    import matplotlib.figure

TIMES = (2, 3, 5, 30, *(10**power for power in range(1, 9)))
DIMENSIONS = (1, 2, 3, 5, 10, 20, 50, 100)
DANI, LATER = "dani", "rusmevichientong-tsitsiklis"


@experiment(seconds=0.3)
def radius_grid(shard: Shard) -> pd.DataFrame:
    rows = [
        {"t": t, "d": d} | {name: radius(n=t, d=d, formula=name, **SETTINGS) for name in SETS}
        for t, d in product(sorted(TIMES), DIMENSIONS)
    ]
    return pd.DataFrame(rows)


def tighter(grid: pd.DataFrame, ours: list[str], rivals: list[str]) -> Evidence:
    largest, smallest = grid[ours].max(axis=1), grid[rivals].min(axis=1)
    ratios = largest / smallest
    worst = ratios.idxmax()
    return Evidence(
        holds=ratios[worst] < 1,
        measured=ratios[worst],
        detail=f"At d = {grid.d[worst]} and t = {grid.t[worst]:,} the radii are "
        f"{brief(largest[worst])} and {brief(smallest[worst])}.",
    )


def check_order(grid: pd.DataFrame) -> tuple[Evidence, Evidence]:
    ours, earlier = ["determinant", "worst-case"], [DANI, LATER]
    return tighter(grid, ours, earlier), tighter(grid, earlier, ours)


def check_remark(grid: pd.DataFrame) -> tuple[Evidence, Evidence]:
    return tighter(grid, [LATER], [DANI]), tighter(grid[grid.d == 2], [LATER], [DANI])


def numbers(grid: pd.DataFrame) -> pd.DataFrame:
    return grid.rename(columns=SETS).melt(["t", "d"], var_name="set", value_name="radius")


def draw(table: pd.DataFrame) -> matplotlib.figure.Figure:
    figure, (by_time, by_dimension) = panels(2, height=3.2)
    curves(by_time, table[table.d == 2], x="t", y="radius", by="set")
    curves(by_dimension, table[table.t == 10**4], x="d", y="radius", by="set", legend=False)
    by_time.set(title="d = 2", xlabel="observations t")
    by_dimension.set(title="t = 10,000", xlabel="dimension d")
    for axes in (by_time, by_dimension):
        axes.set(xscale="log", yscale="log", ylim=(0.9, 1500))
    return figure


COMMON: dict[str, Any] = {
    "section": "The earlier radii (§4)",
    "quantity": "The largest ratio of the radius that is said to be tighter to the other.",
    "criterion": "It is below 1 throughout the grid.",
    "chosen": "R = 0.1, δ = 10⁻⁴, λ = S = L = 1, t from 2 to 10⁸, d from 1 to 100, and the largest "
    "determinant that Lemma 10 allows. We read κ² as 3 + 2·log((L² + trace V)/λ).",
    "experiments": [radius_grid],
}

CLAIMS = [
    Claim(
        id="aps-radii",
        statement="Theorem 2's radii are tighter than (2), from Dani et al., and than "
        "Rusmevichientong and Tsitsiklis'.",
        control="The opposite order.",
        check=check_order,
        figures=[
            Figure(
                name="aps-radii",
                caption="Each confidence set's radius, at the largest determinant that Lemma 10 "
                "allows.",
                experiments=[radius_grid],
                numbers=numbers,
                draw=draw,
            )
        ],
        **COMMON,
    ),
    Claim(
        id="aps-radii-printed",
        statement="Rusmevichientong and Tsitsiklis' radius is tighter than (2).",
        control="The same remark for d = 2.",
        note="κ² grows with log d, so the order turns in high dimension. No result of the paper "
        "rests on this remark.",
        check=check_remark,
        expected=Verdict.REFUTED,
        failure=Verdict.REFUTED,
        **COMMON,
    ),
    Claim(
        id="aps-radii-corrected",
        statement="It is tighter than (2) at the settings of Figure 2, where d = 2.",
        control="The same remark for every d.",
        check=lambda grid: check_remark(grid)[::-1],
        **COMMON,
    ),
]
