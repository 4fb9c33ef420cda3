"""The check on first use: a kernel against plain Python, round by round from the same state.

A difference in the last bits can flip a near tie and part the two runs for good. So each round
starts from the compiled state, and a difference counts only if Python's own result stays put when
its floats are moved by a little more than rounding.
"""

import contextlib
import inspect
import io
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from linbandit.core.environment import Environment
from linbandit.core.state import is_numeric
from linbandit.engine import checked
from linbandit.engine.copies import Path, components, duplicate, follow, has_users_steps
from linbandit.engine.plain import PlainBatch, assign
from linbandit.jit import Batch, Component, Kernel, Layout, Role
from linbandit.numerics.random import Stream
from linbandit.support.libraries import is_ours

ROUNDS, SECONDS = 200, 0.3
TRIALS = 40  # a tie of two survives them all once in 10¹² times
NUDGE = 1e4  # in units of rounding
MOST_NUDGED = 10**6  # numbers in one array

Place = tuple[Path, str]  # of an attribute, from the root
State = dict[Place, Any]


class Mismatch(RuntimeError):
    """Compiled code and plain Python disagree."""


def check_first_use(
    layout: Layout,
    kernel: Kernel,
    allocate: Callable[[], Batch],
    calls: Callable[[Any], Iterable[tuple[int, int, int]]],
    rounds: int = ROUNDS,
    allocate_many: Callable[[], Batch] | None = None,
) -> None:
    """Raise a `Mismatch`, or what Python alone raises, if a user's steps differ when compiled.

    allocate: returns a fresh, seeded batch of one replication.
    calls: given that batch, writes each call's inputs and yields (round, first, last) for `run`.
    rounds: how many `calls` covers. Code that has passed as many is not checked again.
    allocate_many: returns one of several, whose lanes take different branches.
    """
    if checked.rounds(kernel) >= rounds:
        return
    is_users = has_users_steps(layout.root)
    if is_users:
        with _silence():
            for batch in (each() for each in (allocate, allocate_many) if each):
                if not _Comparison(layout, kernel, batch).passes(calls(batch)):
                    return
    checked.remember(kernel, rounds if is_users else ROUNDS, on_disk=is_users)


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    with (
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


class _Comparison:
    def __init__(self, layout: Layout, kernel: Kernel, batch: Batch) -> None:
        self._batch, self._rebinds = batch, kernel.rebinds
        paths = {id(part): path for path, part in components(layout.root)}
        leaves = filter(_may_change, layout.leaves.values())
        self._leaves = {(paths[id(leaf.owner)], leaf.name): leaf for leaf in leaves}
        last = len(next(iter(self._read().values()))) - 1
        guarded = _guarded(layout.root) if last else set()
        self._compared = [
            place
            for place, leaf in self._leaves.items()
            if _is_compared(leaf) and id(leaf.owner) not in guarded
        ]
        self._lanes = {lane: duplicate(layout.root) for lane in {0, last}}
        self._rng = np.random.default_rng(0)

    def _read(self) -> State:
        leaves = self._leaves.items()
        return {place: self._batch.read(leaf.owner, leaf.name) for place, leaf in leaves}

    def passes(self, calls: Iterable[tuple[int, int, int]]) -> bool:
        """False if the kernel raised, which the run itself will do in its turn."""
        deadline = time.thread_time() + SECONDS
        for t, first, last in calls:
            before = self._read()
            for lane, root in self._lanes.items():
                for (path, name), values in before.items():
                    owner = follow(root, path)
                    if isinstance(owner, Stream):
                        owner.settle()
                    assign(owner, name, values[lane])
            try:
                self._batch.run(first, last)
            except Exception:
                return False
            after = self._read()
            for lane in list(self._lanes):
                self._compare(lane, {place: after[place][lane] for place in after}, t, first, last)
            if time.thread_time() > deadline:
                break
        return True

    def _compare(self, lane: int, compiled: State, t: int, first: int, last: int) -> None:
        root = self._lanes[lane]
        start = duplicate(root)
        python = self._outcome(root, first, last)
        failed = isinstance(python, Exception)
        differing = [] if failed else _differences(python, compiled, self._compared)
        if not failed and not differing:
            return
        for _ in range(TRIALS):
            other = self._nudged(start)
            nudged = self._outcome(other, first, last)
            if isinstance(nudged, Exception) != failed or _differences(python, nudged, differing):
                # Values are copied back, but not which arrays the kernel's path has made one.
                if self._rebinds and (self._has_aliases(root) or self._has_aliases(other)):
                    del self._lanes[lane]
                return
        if failed:
            python.add_note(f"Raised in round {t} of the check on first use, as plain Python.")
            raise python
        place = next((each for each in differing if each[0][:1] == ("policy",)), differing[0])
        raise Mismatch(
            f"in round {t}, {self._label(place)} is {_brief(compiled[place])} when compiled, but "
            f"{_brief(python[place])} in plain Python, from the same state. "
            + (f"Also differing: {self._others(differing, place)}. " if differing[1:] else "")
            + "Pass compiled=False to get Python's result."
        )

    def _has_aliases(self, root: Component) -> bool:
        values = (getattr(follow(root, path), name) for path, name in self._leaves)
        memory = [v if v.base is None else v.base for v in values if isinstance(v, np.ndarray)]
        return len(set(map(id, memory))) < len(memory)

    def _outcome(self, root: Component, first: int, last: int) -> Any:
        """The state after the call, or its exception."""
        try:
            PlainBatch.around(root).run(first, last)
            owners = [follow(root, path) for path, _ in self._compared]
            for owner in owners:
                if isinstance(owner, Stream):
                    owner.settle()
            pairs = zip(owners, self._compared, strict=True)
            return {place: np.array(getattr(owner, place[1])) for owner, place in pairs}
        except Exception as error:
            return error

    def _nudged(self, root: Component) -> Component:
        root = duplicate(root)
        for _, part in list(components(root)):
            if not isinstance(part, Stream):
                vars(part).update({name: self._nudge(v) for name, v in vars(part).items()})
            if isinstance(part, Environment):  # actions that are made within the round
                vars(part)["offer"] = lambda t, offer=part.offer: self._nudge(offer(t))
        return root

    def _nudge(self, value: Any) -> Any:
        """In place where it can be. A whole number that stands alone may be a count or a flag."""
        is_float = is_numeric(value) and np.asarray(value).dtype.kind == "f"
        if not is_float or np.size(value) > MOST_NUDGED:
            return value
        size = min(NUDGE * np.finfo(np.asarray(value).dtype).eps, 1e-6)
        factor = 1.0 + size * self._rng.uniform(-1.0, 1.0, np.shape(value))
        if not isinstance(value, np.ndarray):
            return value * factor if np.isfinite(value) and value % 1 else value
        return np.multiply(value, factor, out=value if value.flags.writeable else None)

    def _label(self, place: Place) -> str:
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place[0])
        if isinstance(self._leaves[place].owner, Stream):
            return f"the count of draws from {path[1:]}"
        return f"{path}.{place[1]}"[1:]

    def _others(self, differing: list[Place], place: Place) -> str:
        return ", ".join([self._label(each) for each in differing if each != place][:5])


def _may_change(leaf: Any) -> bool:
    return leaf.role is Role.STATE or not leaf.value.ndim or leaf.field.rebinding is not None


def _is_compared(leaf: Any) -> bool:
    """Not what a built-in lists as `scratch`, which its two forms leave in different states."""
    if isinstance(leaf.owner, Stream):
        return leaf.name == "counter"
    return leaf.name not in getattr(type(leaf.owner), "scratch", ())


def _guarded(root: Component) -> set[int]:
    """The built-in parts below a use of `any_lane`, where other lanes leave their traces."""

    def guards(kind: type) -> bool:
        members = (member for base in kind.__mro__ for member in vars(base).values())
        steps = (getattr(each, "compiled_as", each) for each in members)
        return any("any_lane" in s.__code__.co_names for s in steps if inspect.isfunction(s))

    guarding = (part for _, part in components(root) if guards(type(part)))
    below = (part for each in guarding for _, part in components(each))
    return {id(part) for part in below if is_ours(type(part)) and not isinstance(part, Stream)}


def _differences(first: Any, second: Any, places: list[Place]) -> list[Place]:
    return [place for place in places if not _is_close(first[place], np.asarray(second[place]))]


def _is_close(first: np.ndarray, second: np.ndarray) -> bool:
    if first.shape != second.shape or first.dtype.kind not in "biuf":
        return False
    if (first == second).all():
        return True
    if "f" not in (first.dtype.kind, second.dtype.kind):
        return False
    # Relative to the largest entry, since the others may be what is left of a cancellation.
    scale = np.abs(first[np.isfinite(first)].astype(float)).max(initial=1e-3)
    tolerance = 1e-4 if first.dtype == np.float32 else 1e-8
    return np.allclose(first, second, rtol=0.0, atol=tolerance * scale, equal_nan=True)


def _brief(value: Any) -> str:
    return np.array2string(np.asarray(value), precision=10, threshold=12, max_line_width=10**4)
