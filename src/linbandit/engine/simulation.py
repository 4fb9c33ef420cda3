"""`simulate`: policies against an environment."""

from collections.abc import Iterable, Sequence

import pandas as pd

from linbandit.core.environment import Environment
from linbandit.core.probe import Probe
from linbandit.engine.driver import Job, play
from linbandit.engine.progress import Progress
from linbandit.engine.request import Policies, Request
from linbandit.engine.series import Columns
from linbandit.support import validation


def simulate(
    policies: Policies,
    environment: Environment,
    *,
    horizon: int,
    replications: int | range = 1,
    seed: int = 0,
    checkpoints: Iterable[int] | None = None,
    threads: int | None = None,
    probe: Probe | Sequence[Probe] | None = None,
    debug: bool = False,
    compiled: bool = True,
) -> pd.DataFrame:
    """Play each policy against the environment, on the same draws.

    policies: one policy, or several by name.
    horizon: the number of rounds.
    replications: a count, or a range of replication numbers. For a given seed, replication i has
        the same bits however the work is divided.
    seed: fixes every draw, those from `np.random`, `random` and your own generators included.
    checkpoints: the rounds to report, to which the horizon is added. By default about 50, evenly
        spaced in log t.
    threads: by default, one for each core that the process may use.
    probe: one or a list. Probes add columns, and may see the true parameter.
    debug: True is the same as `compiled=False`.
    compiled: with False the steps run as plain Python on one core, from the same draws. They may
        then use any library, and a debugger can enter them.

    Returns a row for each policy, replication and checkpoint, with the columns `policy`,
    `replication`, `t`, `regret` (cumulative pseudo-regret), `inferior_pulls` and `updates`
    (optimistic solves, or NaN for a policy that makes none).

    >>> problem = lb.RandomActions(arms=10, theta=[0.6, 0.8], noise=0.1)
    >>> runs = lb.simulate(lb.LinUCB(), problem, horizon=100, replications=2, checkpoints=[10])
    >>> runs[["policy", "replication", "t"]].to_numpy().tolist()
    [['LinUCB', 0, 10], ['LinUCB', 0, 100], ['LinUCB', 1, 10], ['LinUCB', 1, 100]]
    """
    debug, compiled = validation.flag("debug", debug), validation.flag("compiled", compiled)
    request = Request(
        horizon, replications, seed, checkpoints, threads, probe, compiled and not debug
    )
    named = request.checked(policies, environment)
    request.require_table(len(named))
    series, results = request.series(named, environment), list[Columns]()
    job = Job(series, results.extend)
    play([job], min(request.threads, len(job.tasks)), Progress(request.rounds * len(series)))
    return request.table(named, results)
