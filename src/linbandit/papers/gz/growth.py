"""Long runs, and how fast their totals grow over a decade."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from linbandit.checks.claim import Shard
from linbandit.core.environment import Environment
from linbandit.core.policy import Policy
from linbandit.core.probe import Probe
from linbandit.engine.simulation import simulate
from linbandit.papers.gz.probes import Estimates

DECADE = math.log(10)
FIRST_CHECKPOINT = 100
QUICK_FACTOR = 10


def long_runs(
    shard: Shard,
    policies: Mapping[str, Policy],
    environment: Environment,
    *,
    horizon: int,
    per_decade: int = 1,
    probe: Probe | None = None,
) -> pd.DataFrame:
    """Runs with checkpoints evenly spaced in ln t, and the unforced rounds' totals."""
    horizon //= QUICK_FACTOR if shard.quick else 1
    steps = np.arange(round(per_decade * math.log10(horizon / FIRST_CHECKPOINT)) + 1)
    runs = simulate(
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


def exponent(totals: pd.DataFrame, decades: int = 1) -> tuple[float, float]:
    """The power of t that the mean of the `paths` follows at the end, and its standard error."""
    end = totals.columns.max()
    late, early = totals[end], totals[end // 10**decades]
    error = (late / late.mean() - early / early.mean()).sem()
    return math.log10(late.mean() / early.mean()) / decades, error / (DECADE * decades)


def agrees(sample: pd.Series, prediction: float) -> bool:
    """Within three standard errors plus 3%, which allows for a finite horizon."""
    return abs(sample.mean() - prediction) <= 3 * sample.sem() + 0.03 * prediction
