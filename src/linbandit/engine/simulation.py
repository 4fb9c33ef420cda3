"""`simulate`: checks the request, and gathers the table."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import psutil

from linbandit.core.environment import Environment
from linbandit.core.policy import Policy
from linbandit.core.probe import Probe
from linbandit.engine.driver import Series, require_memory, run_series
from linbandit.engine.instances import Instances
from linbandit.jit import JIT_IS_DISABLED
from linbandit.support import validation

MOST_ROUNDS = 10**15  # counts are floats, which are exact to 2⁵³
DEFAULT_CHECKPOINTS = 50


def simulate(
    policies: Policy | Mapping[str, Policy],
    environment: Environment,
    *,
    horizon: int,
    replications: int | range = 1,
    seed: int = 0,
    checkpoints: Iterable[int] | None = None,
    threads: int | None = None,
    probe: Probe | None = None,
    debug: bool = False,
    compiled: bool = True,
) -> pd.DataFrame:
    """Play each policy against the environment, on the same draws.

    policies: one policy, or several by name.
    replications: a count, or a range of replication numbers. For a given seed, replication i has
        the same bits however the work is divided.
    checkpoints: the rounds to report, to which the horizon is added. By default about 50, evenly
        spaced in log t.
    threads: by default, one for each core that the process may use.
    probe: adds columns that need the true parameter.
    compiled: with False the steps run as plain Python on one core, from the same draws. They may
        then use any library, and a debugger can enter them.
    debug: True is the same as `compiled=False`.

    Returns a row for each policy, replication and checkpoint, with the columns `policy`,
    `replication`, `t`, `regret` (cumulative pseudo-regret), `inferior_pulls` and `updates`
    (optimistic solves, or NaN for a policy that makes none).
    """
    named = _named(policies)
    validation.instance("environment", environment, Environment)
    validation.instance("probe", probe or Probe(), Probe)
    rounds = _checkpoints(
        checkpoints, validation.whole("horizon", horizon, least=1, most=MOST_ROUNDS)
    )
    environment.check_horizon(int(rounds[-1]))
    numbers = _replications(replications)
    seed = validation.whole("seed", seed, least=0)
    threads = validation.whole("threads", _cores() if threads is None else threads, least=1)
    instances = Instances(environment, seed)
    series = [
        Series(policy, instances, probe or Probe(), seed, numbers, rounds)
        for policy in named.values()
    ]
    debug, compiled = validation.flag("debug", debug), validation.flag("compiled", compiled)
    results = run_series(series, threads, debug or not compiled or JIT_IS_DISABLED)
    index = {"replication": np.repeat(numbers, len(rounds)), "t": np.tile(rounds, len(numbers))}
    tables = [
        pd.DataFrame({"policy": name, **index, **columns}, copy=False)
        for name, columns in zip(named, results, strict=True)
    ]
    return pd.concat(tables, ignore_index=True)


def _cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()


def _named(policies: Policy | Mapping[str, Policy]) -> Mapping[str, Policy]:
    if not isinstance(policies, Mapping):
        validation.instance("policies, unless it is a dict,", policies, Policy)
        return {type(policies).__name__: policies}
    if not policies:
        raise ValueError("policies is empty")
    for name, policy in policies.items():
        validation.instance("each key of policies", name, str)
        validation.instance(f"policies[{name!r}]", policy, Policy)
    return policies


def _replications(replications: int | range) -> range:
    if not isinstance(replications, range):
        return range(validation.whole("replications", replications, least=1, most=2**53))
    if not replications or replications.step != 1 or replications.start < 0:
        raise ValueError(f"replications must count upwards from 0 or more, not {replications}")
    validation.whole("the end of replications", replications.stop, least=1, most=2**53)
    return replications


def _checkpoints(checkpoints: Iterable[int] | None, horizon: int) -> np.ndarray:
    if checkpoints is None:
        rounds = np.geomspace(1, horizon, DEFAULT_CHECKPOINTS)[:-1].round()
    elif not isinstance(checkpoints, Iterable):
        raise TypeError(f"checkpoints must be a list of rounds, not {checkpoints!r}")
    else:
        if isinstance(checkpoints, range):
            for end in (*checkpoints[:1], *checkpoints[-1:]):
                validation.whole("checkpoints", end, least=1, most=horizon)
            require_memory(100 * len(checkpoints), f"a list of {len(checkpoints):,} checkpoints")
        rounds = validation.array("checkpoints", [*checkpoints, horizon], 1)
        if (rounds % 1).any() or rounds.min() < 1 or rounds.max() > horizon:
            raise ValueError(f"checkpoints must be whole numbers from 1 to the horizon, {horizon}")
    return np.union1d(rounds, [horizon]).astype(np.int64)
