"""Replications played as plain Python, on ordinary objects."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from linbandit.core.state import is_numeric
from linbandit.engine.copies import components, duplicate, follow
from linbandit.jit import Component
from linbandit.numerics.random import Stream, current_streams
from linbandit.support.libraries import is_ours


class PlainBatch:
    """`count` copies of `root`, which are its `roots`. State is addressed through the original."""

    def __init__(self, root: Component, count: int) -> None:
        self._adopt(root, [duplicate(root) for _ in range(count)])

    @classmethod
    def around(cls, root: Component, original: Component | None = None) -> Self:
        """`root` itself. It is addressed through `original`, if that has the same parts."""
        batch = cls.__new__(cls)
        batch._adopt(root if original is None else original, [root])
        return batch

    def _adopt(self, original: Component, roots: list[Any]) -> None:
        self.roots, self._original = roots, original
        self._paths = {id(part): (path, part) for path, part in components(original)}
        self._streams = [prepare(root) for root in roots]

    def counterparts(self, owner: Component) -> list[Any]:
        """Each replication's, found by its path, since a step may have put a new one there."""
        path, _ = self._paths[id(owner)]
        owners = [follow(root, path) for root in self.roots]
        if isinstance(owner, Stream):
            for stream in owners:
                stream.settle()
        return owners

    def read(self, owner: Component, name: str) -> np.ndarray:
        return np.array([getattr(each, name) for each in self.counterparts(owner)])

    def write(self, owner: Component, name: str, values: ArrayLike) -> None:
        for each, value in zip(self.counterparts(owner), np.asarray(values), strict=True):
            assign(each, name, value)

    def run(self, first: int, last: int) -> None:
        with np.errstate(all="ignore"):
            for root, streams in zip(self.roots, self._streams, strict=True):
                token = current_streams.set(streams)
                try:
                    root.run(first, last)
                finally:
                    current_streams.reset(token)


def prepare(root: Component) -> dict[Any, Stream]:
    """Make floats NumPy's, which divide by zero as compiled ones do. Returns the streams."""
    streams: dict[Any, Stream] = {}
    for _, part in components(root):
        attributes = vars(part)
        attributes.update({k: np.float64(v) for k, v in attributes.items() if type(v) is float})
        if not is_ours(type(part)):
            attributes.update(duplicate(_class_level_state(part)))
        if isinstance(part, Stream):
            streams.setdefault(part.purpose(), part)
    return streams


def _class_level_state(part: Component) -> dict[str, Any]:
    """The arrays and lists of numbers that it would share with the other replications."""
    members = {k: v for base in reversed(type(part).__mro__) for k, v in vars(base).items()}
    return {
        name: value
        for name, value in members.items()
        if name not in vars(part)
        and (type(value) is np.ndarray or (type(value) is list and value and is_numeric(value[0])))
    }


def assign(owner: Component, name: str, value: Any) -> None:
    """Set an attribute to a copy of `value`. It keeps its type, and an array keeps its aliases."""
    old = getattr(owner, name)
    if isinstance(old, np.ndarray) and old.flags.writeable and old.shape == np.shape(value):
        old[...] = value
    elif type(old) is list:
        old[:] = map(_like, old, value)
    else:
        setattr(owner, name, np.array(value) if np.ndim(value) else _like(old, value))


def _like(old: Any, number: Any) -> Any:
    """Python's integers and truth values have other operators than NumPy's, such as `~`."""
    fits = (type(old) is int and number % 1 == 0) or (type(old) is bool and number in (0, 1))
    return type(old)(number) if fits else np.asarray(number)[()]
