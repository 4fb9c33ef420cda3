"""Theorem 7: the pulls of an inferior arm that UCB(δ)'s intervals allow."""

from bisect import bisect_left
from itertools import product

import pandas as pd

from linbandit.bounds.aps import theorem7, width
from linbandit.checks.claim import Claim, Evidence, Shard, experiment
from linbandit.checks.rounding import brief

GAPS = (0.001, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10)


def most_pulls(gap: float, arms: int, delta: float) -> int:
    """While the intervals hold, an arm is pulled again only if its width is at least gap/2."""
    return bisect_left(
        range(2**32), True, key=lambda n: width(pulls=n, arms=arms, delta=delta) < gap / 2
    )


@experiment(seconds=0.6)
def pull_counts(shard: Shard) -> pd.DataFrame:
    rows = []
    for gap, arms, delta in product(GAPS, (2, 10, 100), (0.1, 0.01, 1e-4)):
        allowed = theorem7(means=[gap] * (arms - 1) + [0], delta=delta) / gap
        rows.append((gap, arms, delta, most_pulls(gap, arms, delta), allowed))
    return pd.DataFrame(rows, columns=["gap", "arms", "delta", "pulls", "allowed"])


def check(grid: pd.DataFrame) -> tuple[Evidence, Evidence]:
    def suffices(allowed: pd.Series) -> Evidence:
        slack = allowed / grid.pulls
        worst = slack.idxmin()
        return Evidence(
            holds=slack[worst] >= 1,
            measured=grid.pulls[worst],
            slack=slack[worst],
            detail=f"At Δ = {grid.gap[worst]:g}, d = {grid.arms[worst]} and δ = "
            f"{grid.delta[worst]:g}, the intervals allow {grid.pulls[worst]:,} pulls and the bound "
            f"{brief(allowed[worst])}.",
        )

    return suffices(grid.allowed), suffices(3 + (grid.allowed - 3) / 4)


CLAIMS = [
    Claim(
        id="aps-theorem7",
        section="Theorem 7",
        statement="While the intervals hold, an arm with gap Δ is pulled at most "
        "3 + (16/Δ²)·log(2d/(Δδ)) times, which gives the regret bound.",
        quantity="The most pulls that the intervals allow, where the bound is tightest.",
        criterion="It is within the bound throughout the grid.",
        control="4 in place of 16.",
        chosen="Δ from 0.001 to 10, d from 2 to 100, δ from 10⁻⁴ to 0.1.",
        note="The count is the worst case over all noise that keeps the intervals true. For "
        "δ as large as 0.9 it can pass the bound by a fraction of a pull. `aps-constant-regret` "
        "holds simulated runs against the regret bound.",
        check=check,
        experiments=[pull_counts],
    )
]
