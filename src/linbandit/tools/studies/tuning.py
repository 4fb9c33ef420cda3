"""`tune`: choose each policy's settings on some replications, and report it on others."""

import contextlib
import itertools
import numbers
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from linbandit.core.environment import Environment
from linbandit.core.policy import Policy
from linbandit.engine.instances import Instances
from linbandit.engine.starting import check_fit
from linbandit.engine.sweeps import sweep
from linbandit.support import validation
from linbandit.support.fingerprint import Fingerprint
from linbandit.tools.studies.observations import STOPPING_TIME, Observations, sign_of

Grid = Mapping[str, Collection[Any]]
Search = tuple[Callable[..., Policy], Grid]

# Far from those that are reported, so that to report more of them changes no choice.
FIRST_TUNING_REPLICATION = 10**9
WITHOUT_PROBE = ["regret", "inferior_pulls", "updates", STOPPING_TIME]


@dataclass(frozen=True, eq=False)
class Tuning:
    """What `tune` found.

    Attributes
    ----------
    settings : dict
        For each tuned policy, the chosen value of each name in its grid.
    edges : dict
        For each policy that has any, the names whose chosen value is the grid's least or largest.
    policies : dict
        All policies by name, with the chosen settings.
    runs : DataFrame
        The table that `simulate` gives for `policies`, on replications that the choice never saw.
    trials : dict of DataFrame
        For each tuned policy, the sweep over its grid, at the horizon. Its best mean is biased.

    Examples
    --------
    >>> search = {"UCB": (lb.UCBDelta, {"delta": [0.1], "width": ["hoeffding", "peeling"]})}
    >>> tuning = lb.tune(search, lb.GaussianArms(means=[0, 1], noise=1), horizon=50, replications=4)
    >>> isinstance(tuning, lb.Tuning), tuning.edges, len(tuning.trials["UCB"])
    (True, {}, 8)
    """

    settings: dict[str, dict[str, Any]]
    edges: dict[str, list[str]]
    policies: dict[str, Policy] = field(repr=False)
    runs: pd.DataFrame = field(repr=False)
    trials: dict[str, pd.DataFrame] = field(repr=False)


def tune(
    policies: Mapping[str, Policy | Search],
    environment: Environment,
    *,
    horizon: int,
    replications: int | range,
    tuning_replications: int | range | None = None,
    column: str = "regret",
    best: str = "lowest",
    **options: Any,
) -> Tuning:
    """Choose each policy's settings on some replications, and report it on others.

    It warns when a chosen number is the least or the largest in its grid. What all replications
    share is not held out, such as a fixed θ* or the rows of a `Dataset`.

    Parameters
    ----------
    policies : dict
        For each name, a pair `(make, grid)`, or a policy that needs no tuning. `make` is a class
        or function that takes the grid's names, and `grid` has a list of values for each.
    environment : Environment
    horizon : int
    replications : int or range
        Those that are reported, as in `simulate`.
    tuning_replications : int or range, optional
        Those on which the settings are chosen, by default as many as are reported. A count stands
        for the replications from number 10⁹ on.
    column, best : str
        The settings with the best mean of this column at the horizon win, as in `summarise`. Of
        several that tie, the first in the grid wins.
    **options
        For `sweep`, such as `seed`, `cache`, `executor`, `probe` and `checkpoints`.

    Returns
    -------
    Tuning
        The chosen `settings`, and the `runs` to summarise and plot.

    Examples
    --------
    >>> problem = lb.RandomActions(arms=10, theta=[0.6, 0.8], noise=1.0)
    >>> policies = {"LinUCB": (lb.LinUCB, {"alpha": [0, 1, 100]}), "Greedy": lb.Greedy()}
    >>> tuning = lb.tune(policies, problem, horizon=500, replications=64)
    >>> tuning.settings
    {'LinUCB': {'alpha': 1}}
    >>> lb.summarise(tuning.runs).policy.tolist()
    ['LinUCB', 'Greedy']
    """
    sign, searches = sign_of(best), _searches(policies)
    validation.instance("environment", environment, Environment)
    validation.instance("column", column, str)
    if not options.get("probe"):
        validation.choice("column, without a probe,", column, WITHOUT_PROBE)
    if isinstance(options.get("checkpoints"), Iterator):  # which can be read only once
        options["checkpoints"] = list(options["checkpoints"])
    run: Any = partial(sweep, horizon=horizon, replications=replications, **options)

    # All of it first, so that a mistake in the last policy does not wait for the others' runs.
    for _, grid in searches.values():
        _check_grid(grid, run)
    held_apart = _tuning_replications(tuning_replications, replications)
    problem = Instances(environment, int(options.get("seed", 0)), int(horizon)).problem
    for name, entry in policies.items():
        for policy in [entry] if isinstance(entry, Policy) else _candidates(name, *entry):
            check_fit(policy, problem)

    probe = None if column in WITHOUT_PROBE else options["probe"]
    search = partial(run, replications=held_apart, checkpoints=[], probe=probe)
    settings, trials, as_made, chosen = {}, {}, {}, dict[str, Any](policies)
    for name, (make, grid) in searches.items():
        trials[name] = search(partial(_players, name, make, environment), grid)
        settings[name] = _choose(name, trials[name], grid, column, sign)
        chosen[name] = make(**settings[name])
        as_made[name] = Fingerprint(chosen[name]).digest

    def alone(stage: str) -> tuple[dict[str, Policy], Environment]:
        policy = searches[stage][0](**settings[stage]) if stage in searches else chosen[stage]
        return {stage: policy}, environment

    # Together they may leave gaps in a probe's column. But `make` may put settings in a global.
    if all(Fingerprint(chosen[name]).digest == digest for name, digest in as_made.items()):
        runs = run(lambda stage: (chosen, environment), {"stage": ["report"]})
    else:
        runs = run(alone, {"stage": list(policies)})
    runs = runs.drop(columns="stage")

    edges: dict[str, list[str]] = {}
    for name, (_, grid) in searches.items():
        for key, value in settings[name].items():
            if _is_at_edge(value, grid[key]):
                edges.setdefault(name, []).append(key)
                message = f"the best {key} of {name!r}, {value}, is at the edge of its grid"
                warnings.warn(f"{message}: a better one may lie beyond", stacklevel=2)
    return Tuning(settings, edges, chosen, runs, trials)


def _players(
    name: str, make: Callable[..., Policy], environment: Environment, /, **settings: Any
) -> tuple[dict[str, Policy], Environment]:
    return {name: make(**settings)}, environment


def _cells(grid: Grid) -> Iterator[dict[str, Any]]:
    """In the order of `sweep`, whose table holds tuples in place of lists and arrays."""
    return (dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values()))


def _choose(name: str, trials: pd.DataFrame, grid: Grid, column: str, sign: int) -> dict[str, Any]:
    data = Observations(trials, column, list(grid))
    if np.isnan(data.value).any():
        raise ValueError(f"column {column!r} has gaps for {name!r}, so it cannot rank its settings")
    means = pd.Series(sign * data.value).groupby(data.cell).mean()
    return next(itertools.islice(_cells(grid), means.idxmin(), None))


def _is_at_edge(value: Any, values: Collection[Any]) -> bool:
    ordered = sorted(filter(_is_number, values))
    return _is_number(value) and len(ordered) > 1 and value in (ordered[0], ordered[-1])


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _searches(policies: Any) -> dict[str, Search]:
    wanted = "a pair (class or function, grid)"
    if not isinstance(policies, Mapping):
        raise TypeError(f"policies must be a dict with {wanted} for each name, not {policies!r}")
    searches = {}
    for name, entry in policies.items():
        validation.instance("each key of policies", name, str)
        match entry:
            case Policy():
                pass
            case (make, Mapping() as grid) if callable(make):
                searches[name] = make, grid
            case _:
                raise TypeError(f"policies[{name!r}] must be a policy or {wanted}, not {entry!r}")
    if not searches:
        raise ValueError(f"policies has nothing to tune: give {wanted} for some name")
    return searches


class _Accepted(Exception):
    """`sweep` has reached its first cell, so it found no fault in its arguments."""


def _accept(**_: Any) -> NoReturn:
    raise _Accepted


def _check_grid(grid: Grid, run: Callable[..., Any]) -> None:
    for key, values in grid.items():
        if not isinstance(values, Collection):
            raise TypeError(f"grid[{key!r}] must be a list of values, not {values!r}")
    with contextlib.suppress(_Accepted):
        run(_accept, grid)


def _candidates(name: str, make: Callable[..., Policy], grid: Grid) -> Iterator[Policy]:
    for settings in _cells(grid):
        policy = make(**settings)
        validation.instance(f"what policies[{name!r}] makes of {settings}", policy, Policy)
        yield policy


def _tuning_replications(given: int | range | None, reported: int | range) -> range:
    reported = reported if isinstance(reported, range) else range(int(reported))
    if not isinstance(given, range):
        count = len(reported) if given is None else given
        count = validation.whole("tuning_replications", count, least=1)
        given = range(FIRST_TUNING_REPLICATION, FIRST_TUNING_REPLICATION + count)
    if not given or given.step != 1 or given.start < 0:
        raise ValueError(f"tuning_replications must count upwards from 0 or more, not {given}")
    if max(given.start, reported.start) < min(given.stop, reported.stop):
        raise ValueError(f"tuning_replications, {given}, overlaps replications, {reported}")
    return given
