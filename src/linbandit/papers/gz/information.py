"""Propositions 2 and 3: information about each arm grows linearly, and its estimate improves."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from linbandit.bounds.gz import proposition2, proposition3
from linbandit.checks.claim import Claim, Evidence
from linbandit.checks.rounding import brief
from linbandit.papers.gz import design
from linbandit.papers.gz.growth import exponent, paths
from linbandit.papers.gz.rates import rate_runs
from linbandit.papers.gz.theorem1 import MARGIN, SETTINGS, covered_runs
from linbandit.policies.forced_sampling import startup_pulls

LEVELS = (0.5, 0.05)  # values of Proposition 3's bounds at which they are tried


def moments(runs: pd.DataFrame) -> Iterator[tuple[dict[str, Any], float, pd.DataFrame]]:
    """For each problem and checkpoint beyond 8ν₀: the bounds' arguments, q, and the runs."""
    for _, group in runs.groupby(["d", "t"]):
        t, d, noise, q = group[["t", "d", "noise", "q"]].iloc[0]
        if t > 8 * startup_pulls(q, int(d)):
            diversity = design.diversity(int(d), MARGIN)
            yield {"t": int(t), "d": int(d), "noise": noise, "diversity": diversity}, q, group


def grows_linearly(runs: pd.DataFrame, samples: str) -> Evidence:
    rows = []
    for arguments, q, group in moments(runs):
        mass = design.moments_beyond(arguments["d"], MARGIN)[0, 0]
        bounds = proposition2(
            q=q, eigenvalue=design.EIGENVALUE, margin=MARGIN, mass=mass, **arguments
        )
        rates = {"pulls": mass / 8, "eigenvalue": arguments["diversity"] / 8}
        for (name, rate), bound in zip(rates.items(), bounds, strict=True):
            ratio = group[f"{samples}_{name}"] / (rate * arguments["t"])
            rows.append((name, ratio.min(), (ratio <= 1).mean() <= bound, bound))
    table = pd.DataFrame(rows, columns=["name", "ratio", "holds", "bound"])
    least = table.groupby("name")[["ratio", "bound"]].min().map(brief)
    return Evidence(
        holds=table.holds.all(),
        measured=table.ratio.min(),
        slack=table.ratio.min(),
        detail=(
            f"Pulls are at least {least.ratio.pulls} times p*·t/8, and the eigenvalue "
            f"{least.ratio.eigenvalue} times λ*·t/8. The bounds on the chance of less fall to "
            f"{least.bound.pulls} and {least.bound.eigenvalue}."
        ),
    )


def deviation_at(level: float, which: int, arguments: dict[str, Any]) -> float:
    """The ϰ at which one of Proposition 3's bounds equals `level`."""
    from scipy.optimize import brentq

    def excess(log_deviation: float) -> float:
        return proposition3(deviation=math.exp(log_deviation), **arguments)[which] - level

    return math.exp(brentq(excess, -30, 30))


def improves(covered: pd.DataFrame, rates: pd.DataFrame, samples: str) -> Evidence:
    slack = min(
        deviation_at(level, which, arguments)
        / np.quantile(group[f"{samples}_{error}"].abs(), 1 - level)
        for arguments, _, group in moments(covered)
        for which, error in enumerate(["error", "prediction_error"])
        for level in LEVELS
    )
    relative = rates.assign(error=rates[f"{samples}_error"] / rates.noise)
    power, error = exponent(paths(relative, "error"), decades=3)
    return Evidence(
        holds=slack >= 1 and abs(power + 0.5) <= 0.05,
        measured=power,
        standard_error=error,
        slack=slack,
        detail=f"The exponent is {power:.3f}, and ϰ is at least {brief(slack)} times the quantile.",
    )


information_claim = partial(
    Claim,
    chosen=f"{SETTINGS} The first arm, at each power of ten beyond 8ν₀; the arms are symmetric.",
)
CLAIMS = [
    information_claim(
        id="gz-proposition2",
        section="Proposition 2",
        statement=(
            "With the high probabilities of (19) and (20), each arm has more than p*·t/8 pulls, "
            "and its design's smallest eigenvalue exceeds λ*·t/8."
        ),
        quantity="The least ratio of the pulls, or the eigenvalue, to its threshold in any run.",
        criterion="The share of runs at or below each threshold is at most its bound.",
        control="Counting the forced samples alone.",
        note=(
            "The bounds use (18), and should take its correction for large σ. At this σ the term "
            "in question vanishes in either form."
        ),
        check=lambda runs: (grows_linearly(runs, "full"), grows_linearly(runs, "forced")),
        experiments=[covered_runs],
    ),
    information_claim(
        id="gz-proposition3",
        section="Proposition 3",
        statement=(
            "While that eigenvalue grows linearly, the estimate from all samples and its "
            "predictions have Gaussian tails on the scale σ/(λ*·√t)."
        ),
        quantity="The exponent of t in the mean of ‖β̂ − β‖/σ, over the last three decades.",
        criterion=(
            "Where either bound is 0.5 or 0.05, ϰ is beyond that upper quantile of the errors in "
            "all runs; and in the runs of `gz-log-regret` the exponent is within 0.05 of −1/2."
        ),
        control="The estimate from the forced samples.",
        check=lambda covered, rates: (
            improves(covered, rates, "full"),
            improves(covered, rates, "forced"),
        ),
        experiments=[covered_runs, rate_runs],
    ),
]
