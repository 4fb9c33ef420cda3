"""The simulation of §4.3 under three readings of its start-up, and what Table 1 prints of it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import linbandit as lb
from linbandit.bounds.gz import startup_pulls
from linbandit.checks import Published, Shard, experiment

from . import design
from .probes import ForcedRounds

VALUES = Published(
    Path(__file__).with_name("published.csv"),
    source=(
        "Table 1 in §4.3 of Goldenshluger and Zeevi (2013), as printed in the authors' manuscript "
        "of 22 July 2013. A slope's error is the table's second row."
    ),
)
SLOPE, DEVIATION = "slope", "standard deviation"
PUBLISHED = VALUES.table().astype({"x": int}).pivot(index="x", columns="series", values="published")
PAPER_RUNS = 50
READINGS = {"printed": "as printed", "short": "short start-up", "half": "half the start-up"}
FIRST_MISFIT = 8
PRINTED = {"table1_horizons": design.HORIZONS, "table1_h": design.H}
EVERY_DIMENSION = PRINTED | {"table1_dimensions": design.DIMENSIONS}
NOISE = {"table1_noise": 1.0}


def play(shard: Shard, d: int, noise: float, startups: Mapping[str, int]) -> pd.DataFrame:
    """A row for each run: its regret at each horizon, and its slopes on ln n."""
    q, h = design.printed_q(d), shard.settings["table1_h"]
    horizons = shard.settings["table1_horizons"]
    runs = lb.simulate(
        {name: lb.ForcedSampling(q=q, h=h, startup=pulls) for name, pulls in startups.items()},
        design.with_random_signs(d, noise),
        horizon=max(horizons),
        checkpoints=horizons,
        probe=ForcedRounds(),
        **shard.arguments,
    ).pivot(index=["policy", "replication"], columns="t", values=["regret", "forced_regret"])
    table = runs["regret"].add_prefix("regret_").rename_axis(columns=None)
    table = table.assign(slope=slopes(runs["regret"]), forced_slope=slopes(runs["forced_regret"]))
    table = table.reset_index()
    return table.assign(d=d, noise=noise, startup=table.policy.map(startups))


def printed_startup(d: int) -> int:
    return startup_pulls(q=design.printed_q(d), d=d)


def printed_and_short(d: int) -> dict[str, int]:
    return {"printed": printed_startup(d), "short": d + 1}


@experiment(replications=2000, seconds=15, printed=EVERY_DIMENSION, fitted=NOISE)
def table_runs(shard: Shard) -> pd.DataFrame:
    return pd.concat(
        play(shard, d, shard.settings["table1_noise"], printed_and_short(d))
        for d in shard.settings["table1_dimensions"]
    )


@experiment(
    replications=400, seconds=2, printed=EVERY_DIMENSION, fitted=NOISE | {"table1_share": 0.5}
)
def half_startup_runs(shard: Shard) -> pd.DataFrame:
    noise, share = shard.settings["table1_noise"], shard.settings["table1_share"]
    return pd.concat(
        play(shard, d, noise, {"half": int(share * printed_startup(d))})
        for d in shard.settings["table1_dimensions"]
    )


@experiment(
    replications=96,
    seconds=1,
    printed=EVERY_DIMENSION,
    chosen={"table1_other_noises": (0.1, 0.25, 0.5, 2.0)},
)
def other_noise_runs(shard: Shard) -> pd.DataFrame:
    return pd.concat(
        play(shard, d, noise, printed_and_short(d))
        for noise in shard.settings["table1_other_noises"]
        for d in shard.settings["table1_dimensions"]
        if d < FIRST_MISFIT
    )


def select(runs: pd.DataFrame, reading: str, d: int) -> pd.DataFrame:
    chosen = runs[(runs.policy == reading) & (runs.d == d)]
    if chosen.empty:
        raise ValueError(f"table1_dimensions must include {d}")
    return chosen


def regrets(runs: pd.DataFrame) -> pd.DataFrame:
    """A column for each horizon."""
    return runs.filter(regex=r"^regret_").rename(columns=lambda name: int(name.split("_")[1]))


def centred(horizons: Sequence[int] | pd.Index) -> np.ndarray:
    logs = np.log(np.asarray(horizons, float))
    return logs - logs.mean()


def slopes(curves: pd.DataFrame) -> np.ndarray:
    """Each row's least-squares slope on ln n, with the same bits beside any other rows."""
    x = centred(curves.columns)
    return sum(curves[n].to_numpy() * at for n, at in zip(curves, x, strict=True)) / (x @ x)


def deviations(curves: pd.DataFrame) -> pd.Series:
    """Each row's part in the regression's standard error of the mean curve's slope.

    That error is the length of the mean's residual, scaled. A row's part is its projection on the
    residual, so the parts average to the error, and their spread is that of the delta method.
    """
    x, mean = centred(curves.columns), curves.mean().to_numpy()
    residual = mean - mean.mean() - x * (x @ mean) / (x @ x)
    return curves @ residual / np.sqrt(residual @ residual * (len(x) - 2) * (x @ x))
