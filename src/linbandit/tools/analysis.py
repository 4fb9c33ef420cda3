"""From `simulate`'s table to a comparison of policies, in numbers and as a figure."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from linbandit.support.plotting import curves, mean_band

if TYPE_CHECKING:
    from matplotlib.axes import Axes

KEYS = ["policy", "replication", "t"]


def summarise(runs: pd.DataFrame, *, baseline: str | None = None) -> pd.DataFrame:
    """A row for each policy. Each `…_error` is a standard error, and NaN for one replication.

    regret, standard_error: the mean regret at the horizon.
    difference: that less the regret of `baseline`, paired by replication. By default the baseline
        is the policy with the least regret.
    slope: of mean regret on ln t. It settles at c for regret c·ln t.
    exponent: the slope of ln(mean regret) on ln t, which is ½ for √t and 1 for linear regret.

    Both slopes are fitted to the checkpoints from a tenth of the horizon on, or the last two.
    """
    paths = {
        name: table.pivot(index="replication", columns="t", values="regret")
        for name, table in _checked(runs).groupby("policy", sort=False, observed=True)
    }
    horizon = runs.t.max()
    for name, path in paths.items():
        if horizon not in path or path.isna().any(axis=None):
            raise ValueError(
                f"the runs of {name!r} must share their checkpoints and reach t = {horizon}"
            )
    finals = pd.DataFrame({name: path[horizon] for name, path in paths.items()})
    if baseline is None:
        baseline = finals.mean().idxmin()
    elif baseline not in paths:
        raise ValueError(f"baseline must be one of {list(paths)}, not {baseline!r}")
    differences = finals.sub(finals[baseline], axis="index")
    return pd.DataFrame(
        {
            "policy": name,
            "replications": len(path),
            "regret": finals[name].mean(),
            "standard_error": finals[name].sem(),
            "difference": differences[name].mean(),
            "difference_error": differences[name].sem(),
            **_growth(path),
        }
        for name, path in paths.items()
    )


def _growth(path: pd.DataFrame) -> dict[str, float]:
    """A run's checkpoints are correlated, so the errors come from each run's own slope."""
    rounds = path.columns.to_numpy(float)
    late = path.iloc[:, -max(2, int((rounds >= rounds[-1] / 10).sum())) :]
    log_t, regret = np.log(late.columns.to_numpy(float)), late.to_numpy(float)
    centred, mean = log_t - log_t.mean(), regret.mean(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        weights = centred / (centred @ centred)
        slopes = pd.Series(regret @ weights)
        return {
            "slope": slopes.mean(),
            "slope_error": slopes.sem(),
            "exponent": np.log(mean) @ weights if mean.all() else np.nan,
            "exponent_error": pd.Series(regret / mean @ weights).sem(),  # the delta method
        }


def plot_regret(runs: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw each policy's mean regret with its 95% band, on `ax` or on a new pyplot figure."""
    table = mean_band(_checked(runs), "regret", ["policy", "t"])
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    table["policy"] = [_as_text(str(name)) for name in table.policy]
    marker = "o" if table.t.nunique() == 1 else None
    curves(ax, table, x="t", y="regret", by="policy", marker=marker)
    ax.set(xlabel="round t", ylabel="mean regret")
    return ax


def _as_text(label: str) -> str:
    """Matplotlib reads $…$ as a formula, and hides a label that starts with an underscore."""
    return ("\N{ZERO WIDTH SPACE}" if label.startswith("_") else "") + label.replace("$", r"\$")


def _checked(runs: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(runs, pd.DataFrame):
        raise TypeError(f"runs must be a table from simulate, not a {type(runs).__name__}")
    if absent := [column for column in [*KEYS, "regret"] if column not in runs]:
        raise ValueError(f"runs must be a table from simulate, but it lacks the columns {absent}")
    if runs.empty:
        raise ValueError("runs has no rows")
    if runs.duplicated(KEYS).any():
        raise ValueError(
            "runs repeats a policy, replication and t: before you join tables, give them "
            "different policy names or different ranges of replications"
        )
    return runs
