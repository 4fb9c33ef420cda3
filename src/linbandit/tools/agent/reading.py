"""What the compiler sees in a policy's steps. None of them is run."""

from typing import Any

import numpy as np

from linbandit.core.copies import duplicate, follow
from linbandit.core.policy import Policy, declaration_of
from linbandit.engine.kernels import layout_for
from linbandit.jit import CompileError, Component, Kernel, Layout, compile_kernel
from linbandit.support import bytecode
from linbandit.support.libraries import is_ours
from linbandit.support.snapshot import Snapshot
from linbandit.support.walk import Walk
from linbandit.tools.agent import state
from linbandit.tools.logs.undo import changes_in


class _Select(Component):
    def __init__(self, steps: Any) -> None:
        self.steps = steps

    def run(self, first: int, last: int) -> None:
        self.steps.policy.select(first, self.steps.offer())


class _Update(_Select):
    def run(self, first: int, last: int) -> None:
        self.steps.update(self.steps.offer())


def left_for_update(steps: Any, remembers: tuple[str, ...]) -> list[str] | None:
    """The undeclared attributes that `select` sets and `update` reads. None if they need Python."""
    if not (selecting := _compiled(_Select(steps))) or not (updating := _compiled(_Update(steps))):
        return None
    found, declared = [], tuple(f"{path}." for path in remembers)
    functions = _walk(steps.policy).functions
    named = {name for each in functions for name in bytecode.read(each.__code__).names}
    for place, name, _ in changes_in(steps.policy, *selecting):
        owner, path = follow(steps.policy, place), state.dotted(*place, name)
        is_settled = f"{path}.".startswith(declared) or _is_built_ins_affair(owner, name, named)
        if name in updating[1].reads and not is_settled:
            # `reads` has bare names, and so it may be another part's attribute that is read.
            without = duplicate(steps)
            vars(follow(without.policy, place))[name] = object()
            found += [] if _compiled(_Update(without)) else [path]
    return found


def _is_built_ins_affair(owner: Any, name: str, named: set[str]) -> bool:
    """A built-in leaves nothing for its `update` but what it declares, and a model nothing."""
    base: Any = next(filter(is_ours, type(owner).__mro__))
    if not issubclass(base, Policy):
        return base is type(owner)
    return base is not Policy and name not in {*named, *_built_ins(owner)}


def users_memory(policy: Policy) -> list[str]:
    """What it `remembers`, but for what a built-in does, which can do without."""
    places = {path: state.place(policy, path) for path in declaration_of(policy).remembers}
    return [path for path, (owner, name) in places.items() if name not in _built_ins(owner)]


def _built_ins(owner: Any) -> tuple[str, ...]:
    base: Any = next(filter(is_ours, type(owner).__mro__), object)
    return base.declare(owner).remembers if issubclass(base, Policy) else ()


def _compiled(root: Component) -> tuple[Layout, Kernel] | None:
    layout = layout_for(root, compiled=True)
    try:
        return (layout, compile_kernel(layout, 1)) if layout else None
    except CompileError:
        return None


def _walk(policy: Policy) -> Walk:
    parts = state.parts(policy).values()
    held = (value for part in parts for value in vars(part).values() if callable(value))
    return Walk(*map(type, parts), *held)


def globals_of(policy: Policy) -> Snapshot:
    """All that the user's code in a policy reaches outside it, which a kernel has built in."""
    walk = _walk(policy)
    for value in walk.objects.values():
        if type(value) is np.ndarray and not value.dtype.hasobject:
            walk.snapshot.array(value)
    return walk.snapshot
