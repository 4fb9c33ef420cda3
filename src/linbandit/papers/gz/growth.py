"""Long runs, and how fast their totals grow over a decade."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pandas as pd

import linbandit as lb
from linbandit.checks import Shard

from . import design
from .probes import Estimates

DECADE = math.log(10)
FIRST_CHECKPOINT = 100

# Each total's clock, its predicted constant, and the power of the squared error that it follows.
TOTALS: dict[str, tuple[Callable[..., np.ndarray], Callable[[int, float], float], float]] = {
    "unforced_regret": (np.log, design.regret_constant, 1.0),
    "unforced_inferior_pulls": (np.sqrt, design.pulls_constant, 0.5),
}


def long_runs(
    shard: Shard,
    policies: Mapping[str, lb.Policy],
    environment: lb.Environment,
    *,
    horizon: int,
    per_decade: int = 1,
    probe: lb.Probe | None = None,
) -> pd.DataFrame:
    """Runs with checkpoints evenly spaced in ln t, and the unforced rounds' totals."""
    if horizon % 1000:
        raise ValueError(f"a horizon must be a multiple of 1,000, for whole decades, not {horizon}")
    steps = np.arange(round(per_decade * math.log10(horizon / FIRST_CHECKPOINT)) + 1)
    runs = lb.simulate(
        policies,
        environment,
        horizon=horizon,
        checkpoints=(horizon / 10 ** (steps / per_decade)).round(),
        probe=probe or Estimates(),
        **shard.arguments,
    )
    return runs.assign(
        unforced_regret=runs.regret - runs.forced_regret,
        unforced_inferior_pulls=runs.inferior_pulls - runs.forced_inferior_pulls,
    )


def paths(runs: pd.DataFrame, value: str) -> pd.DataFrame:
    """A row for each replication and a column for each checkpoint."""
    return runs.pivot_table(index="replication", columns="t", values=value)


def decade_gain(totals: pd.DataFrame, back: int = 0) -> pd.Series:
    """What each of the `paths` adds in the last decade, or in the one `back` decades before."""
    end = totals.columns.max() // 10**back
    return totals[end] - totals[end // 10]


def constant(totals: pd.DataFrame, total: str, back: int = 0) -> pd.Series:
    """`decade_gain` for each unit of the total's clock."""
    clock, end = TOTALS[total][0], totals.columns.max() / 10**back
    return decade_gain(totals, back) / (clock(end) - clock(end / 10))


def steadied(runs: pd.DataFrame, total: str) -> Iterator[tuple[str, float, pd.DataFrame]]:
    """Each problem's name, predicted constant, and paths less a control variate of mean zero."""
    from scipy.integrate import cumulative_trapezoid

    clock, predict, power = TOTALS[total]
    for name, group in runs.groupby("policy", sort=False):
        noise = group.noise.iloc[0]
        limit = predict(int(group.d.iloc[0]), noise)
        luck = paths(group, "ideal_error") / noise**2 - 1
        drift = cumulative_trapezoid(luck, clock(luck.columns), initial=0)
        yield str(name), limit, paths(group, total) - limit * power * drift


def exponent(totals: pd.DataFrame, decades: int = 1) -> tuple[float, float]:
    """The power of t that the mean of the `paths` follows at the end, and its standard error."""
    end = totals.columns.max()
    late, early = totals[end], totals[end // 10**decades]
    error = (late / late.mean() - early / early.mean()).sem()
    return math.log10(late.mean() / early.mean()) / decades, error / (DECADE * decades)


def agrees(sample: pd.Series, prediction: float) -> bool:
    """Within three standard errors plus 3%, which allows for a finite horizon."""
    return abs(sample.mean() - prediction) <= 3 * sample.sem() + 0.03 * prediction
