"""§4.2: regret grows like ln n and inferior pulls like √n, with the constants that we predict."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from linbandit.checks.claim import Claim, Evidence, Figure, Shard, experiment
from linbandit.checks.rounding import brief, with_error
from linbandit.papers.gz import design
from linbandit.papers.gz.growth import agrees, decade_gain, exponent, long_runs, paths
from linbandit.policies.forced_sampling import ForcedSampling
from linbandit.support.plotting import curves, mean_band, panels

if TYPE_CHECKING:
    import matplotlib.figure

PROBLEMS = ((1, 0.15), (2, 0.25), (4, 0.1))  # d and σ
WRONG_FACTOR = 1.25

# Each total's clock, its place in `design.limits`, and the power of the squared error it follows.
TOTALS: dict[str, tuple[Callable[..., np.ndarray], int, float]] = {
    "unforced_regret": (np.log, 0, 1.0),
    "unforced_inferior_pulls": (np.sqrt, 1, 0.5),
}


@experiment(replications=144, seconds=75)
def rate_runs(shard: Shard) -> pd.DataFrame:
    policy = ForcedSampling(q=0.1, h=design.H)
    return pd.concat(
        long_runs(
            shard,
            {f"d = {d}, σ = {noise}": policy},
            design.with_plus_signs(d, noise),
            horizon=10**7,
            per_decade=20,
        ).assign(d=d, noise=noise)
        for d, noise in PROBLEMS
    )


def steadied(runs: pd.DataFrame, total: str) -> Iterator[tuple[str, float, pd.DataFrame]]:
    """Each problem's name, predicted constant, and paths less a control variate of mean zero."""
    from scipy.integrate import cumulative_trapezoid

    clock, place, power = TOTALS[total]
    for name, group in runs.groupby("policy", sort=False):
        d, noise = int(group.d.iloc[0]), group.noise.iloc[0]
        limit = design.limits(d, noise)[place]
        luck = paths(group, "ideal_error") / noise**2 - 1
        drift = cumulative_trapezoid(luck, clock(luck.columns), initial=0)
        yield str(name), limit, paths(group, total) - limit * power * drift


def constant(totals: pd.DataFrame, total: str, back: int = 0) -> pd.Series:
    clock, end = TOTALS[total][0], totals.columns.max() / 10**back
    return decade_gain(totals, back) / (clock(end) - clock(end / 10))


def constants_agree(runs: pd.DataFrame, total: str, factor: float) -> Evidence:
    holds, ratios, details = [], [], []
    for name, limit, totals in steadied(runs, total):
        measured, predicted = constant(totals, total), factor * limit
        holds.append(agrees(measured, predicted))
        ratios.append(measured / predicted)
        details.append(f"{name}: {with_error(measured)} against {brief(predicted)}")
        if factor == 1:
            plain = constant(paths(runs[runs.policy == name], total), total)
            details[-1] += f" (the plain mean is {with_error(plain)})"
        if total == "unforced_inferior_pulls":
            power, error = exponent(totals)
            holds.append(abs(power - 0.5) <= 0.03)
            details[-1] += f", exponent {power:.3f} ± {error:.3f}" if factor == 1 else ""
    ratio = pd.concat(ratios, axis="columns").mean(axis="columns")
    return Evidence(
        holds=all(holds),
        measured=ratio.mean(),
        standard_error=ratio.sem(),
        detail="; ".join(details) + ".",
    )


def check(total: str, runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    return constants_agree(runs, total, 1), constants_agree(runs, total, WRONG_FACTOR)


def numbers(runs: pd.DataFrame) -> pd.DataFrame:
    rows, variances = [], runs.groupby("policy").noise.first() ** 2
    for total, (_, _, power) in TOTALS.items():
        for name, limit, totals in steadied(runs, total):
            unit, end = variances[name] ** power, totals.columns.max()
            for back in range(round(math.log10(end / totals.columns.min()))):
                row = {"total": total, "problem": name, "n": end // 10**back}
                scaled = constant(totals, total, back) / unit
                rows.append(pd.DataFrame(row | {"constant": scaled, "predicted": limit / unit}))
    return mean_band(pd.concat(rows), "constant", ["total", "problem", "predicted", "n"])


def draw(table: pd.DataFrame) -> matplotlib.figure.Figure:
    figure, both = panels(2)
    labels = ("regret per σ²·ln n", "inferior pulls per σ·√n")
    for axes, total, label in zip(both, TOTALS, labels, strict=True):
        part = table[table.total == total]
        curves(axes, part, x="n", y="constant", by="problem", markers=True, legend=axes is both[0])
        for predicted in part.predicted.unique():
            axes.axhline(predicted, color="0.3", lw=0.6, zorder=0)
        axes.set(xscale="log", xlabel="end of the decade, n", ylabel=label, ylim=(0, None))
    return figure


FIGURE = Figure(
    name="gz-rates",
    caption=(
        "What each decade's unforced rounds add to regret and to inferior pulls, scaled so that "
        "the stated rate is a level line, with 95% bands. Thin lines are the predictions."
    ),
    experiments=[rate_runs],
    numbers=numbers,
    draw=draw,
)
rate_claim = partial(
    Claim,
    section="The ln n and √n rates",
    quantity="The constant over its prediction, averaged over three problems.",
    control=f"A prediction {WRONG_FACTOR} times as large.",
    chosen=(
        "§4.3's problem with q = 0.1, h = 1 and (d, σ) = (1, 0.15), (2, 0.25), (4, 0.1), to "
        "n = 10⁷. This q is larger than (15) allows; Theorem 1's section stays within it."
    ),
    note=(
        "The paper gives rates and no constants. The predictions are ours, from a normal "
        "approximation at the decision boundary: with g the gap between the arms, f its density, "
        "Q± = E[ZZᵀ; ±g > 0] and v = σ²·Zᵀ(Q₊⁻¹ + Q₋⁻¹)Z, they are f(0)·E[v | g = 0]/2 for regret "
        "and 2·f(0)·√(2/π)·E[√v | g = 0] for inferior pulls. Forced rounds are counted apart, "
        "since they add a multiple of ln n to both. A control variate of mean zero, computed from "
        "the noise and covariates alone, narrows the errors."
    ),
    experiments=[rate_runs],
    figures=[FIGURE],
)
CLAIMS = [
    rate_claim(
        id="gz-log-regret",
        statement="The regret of Algorithm 1 grows like ln n.",
        criterion=(
            "Over the last decade, each problem's unforced regret per ln n is within 3 standard "
            "errors plus 3% of its prediction."
        ),
        check=partial(check, "unforced_regret"),
    ),
    rate_claim(
        id="gz-sqrt-inferior",
        statement="Its pulls of the inferior arm grow like √n; (17) is the upper bound.",
        criterion=(
            "Over the last decade, each problem's unforced inferior pulls per √n are within 3 "
            "standard errors plus 3% of their prediction, and their exponent is within 0.03 of 1/2."
        ),
        check=partial(check, "unforced_inferior_pulls"),
    ),
]
