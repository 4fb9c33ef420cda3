"""How a policy and the probes see a round's actions.

An environment fills one array again in each round. A row that a step keeps, as in
`self.last = actions[arm]`, must not change with it, so whoever could keep one sees a copy.
"""

from collections.abc import Callable, Sequence

from linbandit.core.problem import Kind, Problem
from linbandit.engine.copies import components, has_users_steps
from linbandit.jit import Component, Lane, compiled_as, may_rebind, read_only
from linbandit.support.libraries import is_ours

Show = Callable[[Lane], Lane]


def ways_to_show(problem: Problem, viewers: Sequence[Component]) -> tuple[Show, Show]:
    """For `select`, and then for the rest of the round. On the ball `select` writes its action."""
    if problem.structure in (Kind.ARMS, Kind.FIXED) or not any(map(has_users_steps, viewers)):
        show: Show = read_only
    else:
        parts = (part for viewer in viewers for _, part in components(viewer))
        keeps = any(may_rebind(part) for part in parts if not is_ours(type(part)))
        show = _copied if keeps else _copied_in_python
    return (_unchanged, show) if problem.kind is Kind.BALL else (show, _unchanged)


def _unchanged(actions: Lane) -> Lane:
    return actions


def _copied(actions: Lane) -> Lane:
    return read_only(actions.copy())


@compiled_as(lambda actions: read_only(actions))
def _copied_in_python(actions: Lane) -> Lane:
    """Compiled code can keep a row only in an attribute, but Python has lists and dicts too."""
    return _copied(actions)
