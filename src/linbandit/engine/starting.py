"""Started copies of users' objects, which themselves never change."""

from typing import Any, TypeVar

from linbandit.core.environment import Environment
from linbandit.core.policy import Policy
from linbandit.core.problem import Problem
from linbandit.engine.copies import components, duplicate
from linbandit.engine.sources import Sources
from linbandit.jit import Component
from linbandit.numerics.random import Purpose, Stream, current_streams

Started = TypeVar("Started", bound=Component)

# What the generators of `Sources` are tied for, beside the replication
ENVIRONMENT, POLICY, ROUNDS = range(3)


def started(
    original: Started, purpose: Purpose, sources: Sources, replication: int, argument: Any
) -> tuple[Started, bool]:
    """A copy after `start(argument)`, and whether that drew from `self.random`.

    Those of its kind inside it share its stream, which is then as new, and has yet to be seeded.
    """
    fresh: Any = duplicate(original, keep=sources.generators)
    stream = vars(fresh)["random"] = Stream(purpose)
    stream.restart(sources.seed, replication, for_start=True)
    token = current_streams.set({purpose: stream})
    try:
        fresh.start(argument)
    finally:
        current_streams.reset(token)
    if fresh.random is not stream:
        raise TypeError(f"{place_of(fresh, 'start')}: self.random is taken; choose another name")
    keep_apart(fresh, sources)
    kind = Policy if purpose is Purpose.POLICY else Environment
    for _, part in components(fresh):
        if isinstance(part, kind):
            vars(part).setdefault("random", stream)
    has_drawn = not stream.is_untouched()
    stream.reset()
    return fresh, has_drawn


def keep_apart(fresh: Component, sources: Sources) -> None:
    """After `self.q = PRIOR`, each replication writes to a copy of its own, compiled or not."""
    if name := sources.outside.detach(fresh):
        raise TypeError(
            f"{place_of(fresh, 'start')}: through self.{name} it writes to an array that all "
            "replications share, such as a global. Copy the array first."
        )


def check_fit(policy: Policy, problem: Problem) -> None:
    name = type(policy).__name__
    if type(policy).select is Policy.select:
        raise TypeError(f"{name} must define select(self, t, actions)")
    if problem.kind not in policy.plays:
        fitting = " or ".join(sorted(kind.value for kind in policy.plays))
        raise TypeError(f"{name} does not fit {problem.kind.value}: it plays {fitting}")


def started_policy(policy: Policy, problem: Problem, seed: int = 0) -> Policy:
    """A copy that is ready to play as replication 0 of the seed."""
    check_fit(policy, problem)
    sources = Sources(policy, seed=seed)
    with sources.borrowed():
        sources.tie(0, POLICY)
        fresh, _ = started(policy, Purpose.POLICY, sources, 0, problem)
    fresh.random.restart(seed, 0)
    fresh.random.settle()
    return fresh


def place_of(component: object, method: str) -> str:
    """The file and line at which the component's class defines the method."""
    code = getattr(getattr(type(component), method), "__code__", None)
    name = f"{type(component).__name__}.{method}"
    return f"{code.co_filename}, line {code.co_firstlineno}, {name}" if code else name
