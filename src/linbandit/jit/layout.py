"""Where a tree of components keeps its state in memory.

The state of one group of lanes is a run of slots, each with an 8-byte word for every lane. The
`Shape` of a component is what compiled code depends on. Its `table` holds the offsets and lengths,
which a kernel can take at run time, so one kernel serves problems of every size.
"""

import dis
import functools
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from types import CodeType, FunctionType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


class Component:
    """An object that steps can use. Its attributes are sorted by their values:

    - a number or a NumPy array is state, with a copy for each replication;
    - a read-only array, or a whole number that no method assigns, is shared by all;
    - a component, a list of like components or a function is a part;
    - anything else is invisible to steps.
    """

    # Pickling and deep copying make arrays writable, which would turn shared ones into state.
    def __getstate__(self) -> tuple[dict[str, Any], list[str]]:
        arrays = {name: v for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        return vars(self), [name for name, array in arrays.items() if not array.flags.writeable]

    def __setstate__(self, state: tuple[dict[str, Any], list[str]]) -> None:
        attributes, read_only = state
        vars(self).update(attributes)
        for name in read_only:
            attributes[name].flags.writeable = False


def shared(values: ArrayLike, dtype: type = float) -> np.ndarray:
    """A read-only copy, which all replications share."""
    array: np.ndarray = np.array(values, dtype=dtype, order="C")
    array.flags.writeable = False
    return array


class Role(Enum):
    STATE = auto()
    SHARED = auto()
    PART = auto()
    PARTS = auto()
    FUNCTION = auto()


@dataclass(frozen=True)
class Field:
    """Its entries in the table, from `position`: the offset, then the lengths or the part's own."""

    name: str
    position: int
    role: Role
    content: Any  # a dtype's name, a Shape or a function
    ndim: int = 0


@dataclass(frozen=True)
class Shape:
    owner: type
    fields: tuple[Field, ...]

    def description(self) -> tuple[object, ...]:
        """Plain values, classes and functions, for a fingerprint."""
        return self.owner, *(
            (
                field.name,
                field.role,
                field.ndim,
                field.content.description() if isinstance(field.content, Shape) else field.content,
            )
            for field in self.fields
        )


@dataclass(frozen=True)
class Leaf:
    owner: Component
    name: str
    role: Role
    slot: int
    value: np.ndarray

    @property
    def slots(self) -> slice:
        return slice(self.slot, self.slot + (self.value.size if self.role is Role.STATE else 1))


class Layout:
    def __init__(self, root: Component) -> None:
        self.root = root
        self.size = 0
        self.leaves: dict[tuple[int, str], Leaf] = {}
        self._placed: set[int] = set()
        self.shape, table = self._place(root)
        self.table = np.array(table, dtype=np.int64)

    def _place(self, component: Component) -> tuple[Shape, list[int]]:
        origin, fields, table = self.size, [], list[int]()
        for name, value in vars(component).items():
            offset = self.size - origin
            if isinstance(value, Component | np.ndarray) and _is_mutable(value):
                self._claim(value, f"{type(component).__name__}.{name}")
            if isinstance(value, FunctionType):
                field, entries = Field(name, len(table), Role.FUNCTION, value), list[int]()
            elif isinstance(value, Component):
                shape, entries = self._place(value)
                field = Field(name, len(table), Role.PART, shape)
            elif isinstance(value, list) and value and all(isinstance(v, Component) for v in value):
                shape, entries = self._place_all(value, f"{type(component).__name__}.{name}")
                field = Field(name, len(table), Role.PARTS, shape)
            elif leaf := self._leaf(component, name, value):
                self.leaves[id(component), name] = leaf
                self.size, entries = leaf.slots.stop, list(leaf.value.shape)
                field = Field(name, len(table), leaf.role, leaf.value.dtype.name, leaf.value.ndim)
            else:
                continue
            fields.append(field)
            table += [offset, *entries]
        return Shape(type(component), tuple(fields)), table

    def _place_all(self, parts: list[Component], name: str) -> tuple[Shape, list[int]]:
        origin = self.size
        for part in parts:
            self._claim(part, name)
        (shape, table), *others = map(self._place, parts)
        if any(other != (shape, table) for other in others):
            raise TypeError(f"the items of {name} must be of one class and one size")
        return shape, [len(parts), (self.size - origin) // len(parts), *table]

    def _claim(self, value: object, name: str) -> None:
        if id(value) in self._placed:
            raise TypeError(f"{name} holds an object that is also held elsewhere; give it its own")
        self._placed.add(id(value))

    def _leaf(self, owner: Component, name: str, value: object) -> Leaf | None:
        if not isinstance(value, int | float | np.generic | np.ndarray):
            return None
        array, role = np.asarray(value), Role.STATE
        if array.dtype.kind not in "biuf":
            return None
        dtype: type = np.float64 if array.dtype.kind == "f" else np.int64
        if array.dtype == np.uint64:
            dtype = np.uint64
        elif array.ndim:
            role = Role.STATE if array.flags.writeable else Role.SHARED
        elif dtype is np.int64 and name not in _assigned_names(type(owner)):
            role = Role.SHARED
        else:  # a total that starts as 0 is still a float
            dtype = np.bool_ if array.dtype == bool else np.float64
        return Leaf(owner, name, role, self.size, np.asarray(array, dtype=dtype, order="C"))


def _is_mutable(value: Component | np.ndarray) -> bool:
    return isinstance(value, Component) or value.flags.writeable


def _assigned_names(owner: type) -> Iterator[str]:
    for base in owner.__mro__[:-1]:
        for name, method in vars(base).items():
            if inspect.isfunction(method) and name != "start" and not name.startswith("__"):
                yield from _stores(method.__code__)


@functools.cache
def _stores(code: CodeType) -> list[str]:
    return [each.argval for each in dis.get_instructions(code) if each.opname == "STORE_ATTR"]
