"""From the table of `simulate` or `sweep` to a comparison of policies, in numbers and figures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from linbandit.support.plotting import curves, mean_band

if TYPE_CHECKING:
    from matplotlib.axes import Axes

KEYS = ["policy", "replication", "t"]
LOGARITHMIC_FROM = 50  # the ratio of the largest swept value to the least


def summarise(
    runs: pd.DataFrame, *, baseline: str | None = None, by: str | Sequence[str] | None = None
) -> pd.DataFrame:
    """A row for each policy. Each `…_error` is a standard error, and NaN for one replication.

    runs: a table from `simulate` or `sweep`.
    baseline: the policy to compare with. By default it is the one with the least regret.
    by: a column or several, such as a sweep's names. Each combination of their values is
        summarised on its own, with its own horizon and baseline.

    The columns are those of `by`, then `policy`, `replications` and:

    regret, standard_error: the mean regret at the horizon.
    difference: that less the regret of the baseline, paired by replication.
    slope: of mean regret on ln t. It settles at c for regret c·ln t.
    exponent: the slope of ln(mean regret) on ln t, which is ½ for √t and 1 for linear regret.

    Both slopes are fitted to the checkpoints from a tenth of the horizon on, or the last two.

    >>> problem = lb.RandomActions(arms=10, theta=[0.6, 0.8], noise=0.1)
    >>> runs = lb.simulate(lb.LinUCB(), problem, horizon=100, replications=8)
    >>> lb.summarise(runs)[["policy", "replications", "difference"]]
       policy  replications  difference
    0  LinUCB             8         0.0
    """
    names, tables = _names(by), []
    for cell in _cells(runs, names):
        summary = _summary(cell, baseline)
        if clashes := [name for name in names if name in summary]:
            raise ValueError(f"the summary has its own column {clashes[0]!r}: rename yours")
        values = cell[names].iloc[[0] * len(summary)].reset_index(drop=True)
        tables.append(values.join(summary))
    return pd.concat(tables, ignore_index=True)


def _summary(runs: pd.DataFrame, baseline: str | None) -> pd.DataFrame:
    paths = {
        name: table.pivot(index="replication", columns="t", values="regret")
        for name, table in runs.groupby("policy", sort=False, observed=True)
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


def plot_regret(
    runs: pd.DataFrame, ax: Axes | None = None, *, by: str | Sequence[str] | None = None
) -> Axes:
    """Draw each policy's mean regret against the round, with its 95% band.

    runs: a table from `simulate` or `sweep`.
    ax: where to draw. By default on a new pyplot figure.
    by: a column or several. Each policy gets a line for each combination of their values.

    >>> problem = lb.RandomActions(arms=10, theta=[0.6, 0.8], noise=0.1)
    >>> runs = lb.simulate(lb.LinUCB(), problem, horizon=100, replications=8)
    >>> lb.plot_regret(runs).get_xlabel()
    'round t'
    """
    names = _names(by)
    table = pd.concat(_bands(cell, names) for cell in _cells(runs, names))
    ax = _draw(ax, table, "t", marker="o" if table.t.nunique() == 1 else None)
    ax.set(xlabel="round t", ylabel="mean regret")
    return ax


def plot_sweep(
    runs: pd.DataFrame, x: str, ax: Axes | None = None, *, by: str | Sequence[str] | None = None
) -> Axes:
    """Draw each policy's mean regret at the horizon against a swept value, with its 95% band.

    runs: a table from `sweep`.
    x: the swept column. Positive numbers that span a factor of 50 get a logarithmic axis.
    ax: where to draw. By default on a new pyplot figure.
    by: the other swept columns. Each policy gets a line for each combination of their values.

    >>> problem = lb.RandomActions(arms=10, theta=[0.6, 0.8], noise=0.1)
    >>> def setup(alpha):
    ...     return lb.LinUCB(alpha=alpha), problem
    >>> runs = lb.sweep(setup, {"alpha": [0.1, 1, 10]}, horizon=100, replications=8, seed=0)
    >>> lb.plot_sweep(runs, "alpha").get_xscale()
    'log'
    """
    names = [name for name in _names(by) if name != x]
    finals = [cell[cell.t == cell.t.max()] for cell in _cells(runs, [x, *names])]
    is_numeric = runs[x].dtype.kind in "iuf" and np.isfinite(runs[x]).all()
    place = float if is_numeric else _label
    table = pd.concat(_bands(cell, names).assign(x=place(cell[x].iloc[0])) for cell in finals)
    if not is_numeric:
        table["x"], labels = table.x.factorize()
    ax = _draw(ax, table, "x", marker="o")
    if not is_numeric:
        ax.set_xticks(range(len(labels)), [_as_text(label) for label in labels])
    elif 0 < LOGARITHMIC_FROM * table.x.min() <= table.x.max():
        ax.set_xscale("log")
    ax.set(xlabel=x.replace("$", r"\$"), ylabel="mean regret at the horizon")
    return ax


def _bands(cell: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    table = mean_band(cell, "regret", ["policy", "t"])
    values = "".join(f", {name} = {_label(cell[name].iloc[0])}" for name in names)
    return table.assign(policy=[_as_text(f"{policy}{values}") for policy in table.policy])


def _draw(ax: Axes | None, table: pd.DataFrame, x: str, marker: str | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    curves(ax, table.reset_index(drop=True), x=x, y="regret", by="policy", marker=marker)
    return ax


def _label(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _as_text(label: str) -> str:
    """Matplotlib reads $…$ as a formula, and hides a label that starts with an underscore."""
    return ("\N{ZERO WIDTH SPACE}" if label.startswith("_") else "") + label.replace("$", r"\$")


def _names(by: str | Sequence[str] | None) -> list[str]:
    if not isinstance(by, str | Sequence | None):
        raise TypeError(f"by must be a column's name or a list of names, not {by!r}")
    names = [by] if isinstance(by, str) else by or []
    return [name for name in dict.fromkeys(names) if name != "policy"]


def _cells(runs: pd.DataFrame, names: list[str]) -> Iterator[pd.DataFrame]:
    """The rows for each combination of the named columns' values."""
    if not isinstance(runs, pd.DataFrame):
        raise TypeError(f"runs must be a table from simulate, not a {type(runs).__name__}")
    if absent := [column for column in [*KEYS, "regret"] if column not in runs]:
        raise ValueError(f"runs must be a table from simulate, but it lacks the columns {absent}")
    if absent := [name for name in names if name not in runs]:
        raise ValueError(f"runs has no column {absent[0]!r}: it has {list(runs)}")
    if runs.empty:
        raise ValueError("runs has no rows")
    # A swept value may be a list, which cannot be a key.
    keys = [runs[name].map(repr) if runs[name].dtype == object else runs[name] for name in names]
    groups = runs.groupby(keys, sort=False, observed=True, dropna=False) if keys else [((), runs)]
    for _, cell in groups:
        if cell.duplicated(KEYS).any():
            raise ValueError(
                "runs repeats a policy, replication and t. For a sweep, name every swept column "
                "in by=. Before you join tables, give them different policy names or different "
                "ranges of replications"
            )
        yield cell
