"""The widths of three confidence bounds, as the observations and the dimension grow."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import linbandit as lb
from linbandit.checks import Published, Reading, Shard, experiment, published_figure
from linbandit.kit import Kind, Problem

VALUES = Published(
    Path(__file__).with_name("published.csv"),
    source="Slide 31 of the first author's talk, `files/rlts_slides.pdf` in the GitHub repository "
    "hamishflynn/hamishflynn.github.io, commit 9ef323e, read from its vector drawing. The paper "
    "itself was not available. `error` is half a shaded band, which is close to one run's standard "
    "deviation, and is no standard error.",
)
RADII = {"CMM-UCB": "cmm", "AMM-UCB": "mixture", "OFUL": "determinant"}
AXES = {"width_vs_T": "T", "width_vs_d": "d"}
AUTHORS_RUNS = 10


def cases(settings: Mapping[str, Any]) -> Iterator[tuple[str, int, int, int]]:
    """The figure, x, T and d of each point."""
    for figure, x in VALUES.table()[["figure", "x"]].drop_duplicates().itertuples(index=False):
        sizes = {"T": settings["fixed_T"], "d": settings["fixed_d"], AXES[figure]: int(x)}
        yield figure, int(x), sizes["T"], sizes["d"]


def regression(
    settings: Mapping[str, Any], T: int, d: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For one drawn function: the features of T inputs, their rewards, and fresh inputs'."""
    frequencies = rng.normal(size=(settings["input_dimension"], d))
    inputs = rng.random((T + settings["fresh_inputs"], len(frequencies)))
    features = math.sqrt(2 / d) * np.cos(inputs @ frequencies + rng.uniform(0, 2 * math.pi, d))
    theta = rng.normal(size=d)
    theta *= min(1, settings["S"] / np.linalg.norm(theta))
    rewards = features[:T] @ theta + settings["noise_level"] * rng.normal(size=T)
    return features[:T], rewards, features[T:]


def mean_widths(
    settings: Mapping[str, Any], seen: np.ndarray, rewards: np.ndarray, fresh: np.ndarray
) -> Iterator[float]:
    """Of each of the library's bounds."""
    both = np.vstack([fresh, -fresh])  # the lower bound at x is minus the upper one at −x
    # The bounds see only Σ xxᵀ and Σ xy, which the at most d rows of this triangle share.
    rotation, rows = np.linalg.qr(seen)
    for radius in RADII.values():
        policy = lb.OFUL(
            radius=radius,
            noise=settings["noise_level"],
            delta=settings["failure_chance"],
            ridge=settings["regulariser"],
            norm_bound=settings["S"],
        )
        policy.start(Problem(dimension=seen.shape[1], arms=len(both), kind=Kind.CHANGING))
        for row, reward in enumerate(rewards @ rotation):
            policy.update(rows, row, reward)
        yield 2 * policy.upper_bounds(len(seen) + 1, both).mean()


@experiment(
    replications=96,
    seconds=7,
    inferred={
        "noise_level": 0.1,
        "S": 10.0,
        "failure_chance": 0.01,
        "regulariser": 0.01,
        "input_dimension": 10,
        "fixed_T": 100,
        "fixed_d": 10,
    },
    chosen={"fresh_inputs": 32},
)
def widths(shard: Shard) -> pd.DataFrame:
    rows, points = [], list(cases(shard.settings))
    for replication in shard.replications:
        rng = np.random.default_rng([shard.seed, replication])
        for figure, x, T, d in points:
            data = regression(shard.settings, T, d, rng)
            for series, width in zip(RADII, mean_widths(shard.settings, *data), strict=True):
                rows.append((replication, figure, series, x, width))
    return pd.DataFrame(rows, columns=["replication", "figure", "series", "x", "value"])


def rows_of(figure: str, table: pd.DataFrame) -> pd.DataFrame:
    return table[table.figure == figure]


def with_amm_for_cmm(figure: str, table: pd.DataFrame) -> pd.DataFrame:
    table = rows_of(figure, table[table.series != "CMM-UCB"])
    return pd.concat([table, table[table.series == "AMM-UCB"].assign(series="CMM-UCB")])


READINGS = {
    figure: Reading(
        name="inferred settings",
        published=VALUES,
        figure=figure,
        experiments=[widths],
        measure=partial(rows_of, figure),
        runs=AUTHORS_RUNS,
        quantity="mean width",
        axis=axis,
    )
    for figure, axis in AXES.items()
}
FIGURE = published_figure(
    name="flynn-published",
    caption="The widths on the first author's slide, as points with their shaded bands as bars, "
    "and ours, from the library's OFUL with `radius=` `cmm`, `mixture` and `determinant`.",
    readings={
        "T observations, d = 10": READINGS["width_vs_T"],
        "d features, T = 100": READINGS["width_vs_d"],
    },
    xscale="log",
    yscale="log",
)

CLAIMS = [
    reading.claim(
        id=f"flynn-width-{name}",
        section="Slide 31",
        statement=f"CMM, AMM and OFUL have the plotted widths as {reading.axis} grows.",
        against=replace(reading, measure=partial(with_amm_for_cmm, reading.figure)),
        control="AMM's widths in the place of CMM's.",
        inferred="Every setting, since the slide prints none. Features are √(2/d)·cos(w·u + p), "
        "with w standard normal, p uniform on [0, 2π] and u uniform on the unit cube. θ is "
        "standard normal, and shrunk to norm S if longer. A width is the upper bound less the "
        "lower, averaged over fresh inputs.",
        chosen=f"The slide gives no number of runs. We take it to be {AUTHORS_RUNS}, so that their "
        f"standard error is our runs' standard deviation over √{AUTHORS_RUNS}.",
        note="The source is a slide, and not the paper. The settings were inferred with these "
        "values in view, so the agreement is weaker evidence than one from printed settings. It "
        "says little about δ.",
        figures=[FIGURE],
    )
    for name, reading in zip(("observations", "dimension"), READINGS.values(), strict=True)
]
