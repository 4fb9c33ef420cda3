"""Comparisons between policies that met the same draws."""

import math

import pandas as pd

from linbandit.checks import Evidence, brief


def final(runs: pd.DataFrame, value: str = "regret") -> pd.DataFrame:
    """`value` at the horizon, with a row for each replication and a column for each policy."""
    last = runs[runs.t == runs.t.max()]
    return last.pivot_table(index="replication", columns="policy", values=value)


def ratio_of_means(top: pd.Series, bottom: pd.Series) -> tuple[float, float]:
    """The ratio for paired runs, and its standard error by the delta method."""
    if not bottom.mean():  # as where a user gives all arms one mean
        return math.nan, math.nan
    ratio = top.mean() / bottom.mean()
    return ratio, (top - ratio * bottom).sem() / bottom.mean()


def lower_regret(ours: pd.Series, rival: pd.Series) -> Evidence:
    """Whether `ours` is lower by three standard errors of the paired difference."""
    gain = rival - ours
    ratio, error = ratio_of_means(ours, rival)
    return Evidence(
        holds=gain.mean() > 3 * gain.sem(),
        measured=ratio,
        standard_error=error,
        detail=f"Mean regret is {brief(ours.mean())} against {brief(rival.mean())}.",
    )
