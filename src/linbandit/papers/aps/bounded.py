"""Criteria for regret bounds, on tables that hold each case's constants as columns."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from linbandit.checks import Evidence, brief

CONSTANTS = ("d", "noise", "delta", "ridge", "norm_bound", "action_bound", "growth", "gap")
WHOLE_PATHS = (
    "No run exceeds it. Regret at each checkpoint is held against the bound just after the one "
    "before, which covers every round between."
)
WORST = "worst regret, where the bound is tightest"

Bound = Callable[..., float]


def constants_of(runs: pd.DataFrame) -> dict[str, Any]:
    return {name: runs[name].iloc[0] for name in CONSTANTS if name in runs}


def under_at_horizon(runs: pd.DataFrame, bound: Bound) -> Evidence:
    """Whether every run ends under the bound. The numbers are those of the tightest case."""
    ends = []
    for case, table in runs.groupby("case", sort=False):
        n = table.t.max()
        worst, allowed = table.regret[table.t == n].max(), bound(n=n, **constants_of(table))
        detail = (
            f"On {case}, the worst run has regret {brief(worst)} at n = {n:,}, and the bound is "
            f"{brief(allowed)}."
        )
        slack = allowed / worst if worst else math.inf
        ends.append(Evidence(holds=worst <= allowed, measured=worst, slack=slack, detail=detail))
    return min(ends, key=lambda end: end.slack)


def under_throughout(runs: pd.DataFrame, bound: Bound) -> Evidence:
    """`WHOLE_PATHS`, for a bound that grows with n."""
    holds = True
    for _, table in runs.groupby("case"):
        constants, worst = constants_of(table), table.groupby("t").regret.max()
        limits = [bound(n=t + 1, **constants) for t in (0, *worst.index[:-1])]
        holds &= all(worst <= limits)
    return replace(under_at_horizon(runs, bound), holds=holds)


def step_holds(runs: pd.DataFrame, factor: float = 1.0) -> Evidence:
    """Whether each round's regret is within `factor` times what (7) allows."""
    worst = runs.step_ratio.max() / factor
    covered = runs.groupby(["case", "replication"]).covered.min().mean()
    return Evidence(
        holds=worst <= 1 + 1e-9 and covered >= 0.9,
        measured=worst,
        slack=1 / worst,
        detail=f"A round's regret reaches {brief(worst)} times its bound. θ* stays in the set "
        f"in {covered:.0%} of runs.",
    )
