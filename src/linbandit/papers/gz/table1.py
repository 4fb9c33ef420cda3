"""§4.3: Table 1 and Figure 1, with the start-up as printed and with a short one."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from linbandit.checks.claim import Claim, Evidence, Figure, Shard, Verdict, experiment
from linbandit.checks.rounding import brief, with_error
from linbandit.engine.simulation import simulate
from linbandit.papers.gz import design
from linbandit.papers.gz.design import DIMENSIONS, HORIZONS
from linbandit.papers.gz.probes import ForcedRounds
from linbandit.policies.forced_sampling import ForcedSampling, startup_pulls
from linbandit.support.plotting import curves, mean_band, panels

if TYPE_CHECKING:
    import matplotlib.figure

PUBLISHED = {  # the slope and its standard deviation
    2: (10.659, 0.380),
    4: (17.715, 0.562),
    6: (27.021, 0.594),
    8: (42.467, 1.012),
    10: (61.134, 3.370),
    12: (84.636, 4.522),
}
PAPER_RUNS = 50
FIGURE_DIMENSIONS = (2, 6, 12)
FIRST_MISFIT = 8
READINGS = {"printed": "as printed", "short": "short start-up"}
REGRETS = [f"regret_{n}" for n in HORIZONS]


@experiment(replications=2000, seconds=20, settings={"table1_noise": 1.0})
def table_runs(shard: Shard) -> pd.DataFrame:
    """A row for each run: its regret at each horizon, and its slopes on ln n."""
    tables = []
    for d in DIMENSIONS:
        q = design.printed_q(d)
        startups = {"printed": startup_pulls(q, d), "short": d + 1}
        if d in FIGURE_DIMENSIONS:
            startups["endless"] = HORIZONS[-1]
        runs = simulate(
            {name: ForcedSampling(q=q, h=design.H, startup=n) for name, n in startups.items()},
            design.with_random_signs(d, shard.settings["table1_noise"]),
            horizon=HORIZONS[-1],
            checkpoints=HORIZONS,
            probe=ForcedRounds(),
            **shard.arguments,
        ).pivot_table(
            index=["policy", "replication"], columns="t", values=["regret", "forced_regret"]
        )
        table = runs["regret"].set_axis(REGRETS, axis="columns")
        table = table.assign(
            d=d, slope=slopes(runs["regret"]), forced_slope=slopes(runs["forced_regret"])
        )
        tables.append(table.reset_index())
    return pd.concat(tables)


def slopes(regrets: pd.DataFrame) -> np.ndarray:
    """Each row's least-squares slope on ln n, with the same bits beside any other rows."""
    centred = np.log(HORIZONS) - np.log(HORIZONS).mean()
    return sum(regrets[n].to_numpy() * x for n, x in zip(HORIZONS, centred, strict=True)) / (
        centred @ centred
    )


def select(runs: pd.DataFrame, reading: str, d: int) -> pd.DataFrame:
    return runs[(runs.policy == reading) & (runs.d == d)]


def fits(sample: pd.Series, d: int) -> Evidence:
    published, deviation = PUBLISHED[d]
    allowed = 3 * math.sqrt(deviation**2 + sample.var() / PAPER_RUNS + sample.sem() ** 2)
    distance = abs(sample.mean() - published)
    return Evidence(
        holds=distance <= allowed,
        measured=sample.mean(),
        standard_error=sample.sem(),
        detail=f"{brief(sample.mean())} is off by {brief(distance)}; {brief(allowed)} is allowed.",
    )


def check_fit(reading: str, d: int, runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    own = select(runs, reading, d)
    return fits(own.slope, d), fits(own.forced_slope, d)


def check_misfit(d: int, runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    return fits(select(runs, "printed", d).slope, d), fits(select(runs, "short", d).slope, d)


def table_numbers(runs: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "d": d,
            "published": f"{slope:.3f} ± {deviation:.3f}",
            "as printed": with_error(select(runs, "printed", d).slope),
            "its forced rounds alone": with_error(select(runs, "printed", d).forced_slope),
            "its start-up, in rounds": 2 * startup_pulls(design.printed_q(d), d),
            "short start-up": with_error(select(runs, "short", d).slope),
        }
        for d, (slope, deviation) in PUBLISHED.items()
    )


def straight_and_ordered(runs: pd.DataFrame, readings: list[str]) -> Evidence:
    shown = runs[runs.policy.isin(readings) & runs.d.isin(FIGURE_DIMENSIONS)]
    means = shown.groupby(["policy", "d"])[REGRETS].mean()
    explained = means.corrwith(pd.Series(np.log(HORIZONS), REGRETS), axis="columns") ** 2
    ordered = means[REGRETS[-1]].groupby("policy").is_monotonic_increasing.all()
    return Evidence(
        holds=explained.min() >= 0.95 and ordered,
        measured=explained.min(),
        detail=f"R² is from {brief(explained.min())} to {brief(explained.max())}.",
    )


def check_figure(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    return straight_and_ordered(runs, list(READINGS)), straight_and_ordered(runs, ["endless"])


def figure_numbers(runs: pd.DataFrame) -> pd.DataFrame:
    shown = runs[runs.policy.isin(READINGS) & runs.d.isin(FIGURE_DIMENSIONS)]
    long = shown.melt(["policy", "d", "replication"], REGRETS, "n", "regret")
    long = long.assign(
        reading=long.policy.map(READINGS), n=long.n.str.removeprefix("regret_").astype(int)
    )
    samples = (long[long.replication < PAPER_RUNS], long)
    both = pd.concat(sample.assign(runs=sample.replication.nunique()) for sample in samples)
    both = both.drop_duplicates()  # the two samples are one when there are few runs
    return mean_band(both, "regret", ["runs", "reading", "d", "n"])


def draw(table: pd.DataFrame) -> matplotlib.figure.Figure:
    figure, grid = panels(2, 2, height=2.3)
    table = table.assign(log_n=np.log(table.n), name="d = " + table.d.astype(str))
    for row, count in zip(grid, (table.runs.max(), table.runs.min()), strict=True):
        for axes, reading in zip(row, READINGS.values(), strict=True):
            part = table[(table.runs == count) & (table.reading == reading)]
            first = axes is grid[0, 0]
            curves(axes, part, x="log_n", y="regret", by="name", markers=True, legend=first)
            axes.set(title=f"{reading}, {count:,} runs", xlabel="ln n", ylabel="mean regret")
            axes.set_ylim(0, 1.05 * table.high.max())
    return figure


TABLE = Figure(
    name="gz-table1",
    caption=(
        "Slopes of regret on ln n. The published ± is the paper's standard deviation; ours is a "
        "standard error. What the forced rounds cost does not depend on σ."
    ),
    experiments=[table_runs],
    numbers=table_numbers,
)
FIGURE = Figure(
    name="gz-figure1",
    caption=(
        "Figure 1 in both readings, with 95% bands: from all our runs above, and from the first "
        "50, the paper's number, below."
    ),
    experiments=[table_runs],
    numbers=figure_numbers,
    draw=draw,
)
simulation_claim = partial(
    Claim,
    printed=f"{design.SETTINGS} Eight horizons from 250 to 7,500, and 50 runs.",
    chosen="2,000 runs.",
    experiments=[table_runs],
)
NOISE_FIT = "σ = 1. The paper does not state it, and 0.1, 0.25 and 0.5 do not fit."
table_claim = partial(
    simulation_claim,
    section="Table 1",
    quantity="The least-squares slope of mean regret on ln n.",
    criterion=(
        "The slope is within 3·√(s² + v/50 + v/runs) of the published one, where s is the "
        "published standard deviation and v is the variance of one run's slope."
    ),
    control="The regret of the forced rounds alone.",
    figures=[TABLE],
)
printed_claim = partial(
    table_claim, statement="Algorithm 1 has the published slope.", fitted=NOISE_FIT
)
CLAIMS = [
    *(
        printed_claim(
            id=f"gz-table1-printed-d{d}",
            published=PUBLISHED[d][0],
            check=partial(check_fit, "printed", d),
        )
        for d in DIMENSIONS
        if d < FIRST_MISFIT
    ),
    *(
        printed_claim(
            id=f"gz-table1-printed-d{d}",
            published=PUBLISHED[d][0],
            check=partial(check_misfit, d),
            expected=Verdict.NOT_REPRODUCED,
            control="The short start-up.",
            note=(
                "Algorithm 1 as printed does not give Table 1 for d ≥ 8. With q = 1/d², (3) and "
                "(4) make the start-up 624 to 1,632 rounds long. It covers two to five of the "
                "eight horizons, and regret is linear in n within it. At d = 10 and 12 the forced "
                "rounds alone exceed the published slope, and the other rounds can only add to "
                "it, so no σ helps."
            ),
        )
        for d in DIMENSIONS
        if d >= FIRST_MISFIT
    ),
    *(
        table_claim(
            id=f"gz-table1-short-d{d}",
            statement="With ν₀ = d + 1 in place of (4), Algorithm 1 has the published slope.",
            published=PUBLISHED[d][0],
            check=partial(check_fit, "short", d),
            fitted=f"{NOISE_FIT} ν₀ = d + 1 was chosen after seeing the table.",
            note=(
                "This is the shortest start-up that determines the estimates. That it fits does "
                "not show that the authors used it. The library's default is the printed one."
            ),
        )
        for d in DIMENSIONS
    ),
    simulation_claim(
        id="gz-figure1",
        section="Figure 1",
        statement="Regret is about linear in ln n, and worsens with d.",
        quantity="The least R² of mean regret on ln n.",
        criterion=(
            "In both readings R² is at least 0.95 at d = 2, 6 and 12, and the last regret rises "
            "with d."
        ),
        control="A start-up that never ends, so that regret is linear in n.",
        fitted="σ and the short start-up, as for Table 1.",
        note="The figure is checked against the paper's words; we do not have its plotted values.",
        check=check_figure,
        figures=[FIGURE],
    ),
]
