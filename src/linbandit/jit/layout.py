"""Where a tree of components keeps its state in memory.

The state of one group of lanes is a run of slots, each with an 8-byte word for every lane. A number
takes one slot, and an array one for each element. An array that all replications share stays where
it is, and takes two: its address and its length. Each offset counts from the start of the
component that holds the attribute, so like components share a `Shape`, and with it their code.
"""

import dis
import functools
import inspect
from collections.abc import Collection
from enum import Enum, auto
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

LONGEST_FIXED = 256  # a longer shared array's length is no part of a kernel, so tables share one
LONGEST_CONSTANT = 64  # items of a tuple


class Component:
    """An object that steps can use. Its attributes are sorted by their values:

    - a number, a NumPy array or a list of numbers is state, with a copy for each replication;
    - a read-only array is shared by all;
    - a component, or a list of components, is a part;
    - a function, a string, None or a short tuple of these and numbers is a constant;
    - a step that uses anything else runs only uncompiled.

    >>> class Tally(lb.kit.Component):
    ...     def __init__(self):
    ...         self.count = 0
    ...     def add(self):
    ...         self.count += 1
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
    """A read-only copy of `values`, which all replications share.

    >>> lb.kit.shared([1, 2]).flags.writeable
    False
    """
    array: np.ndarray = np.array(values, dtype=dtype, order="C")
    array.flags.writeable = False
    return array


class Role(Enum):
    STATE = auto()
    SHARED = auto()  # a read-only array, or an integer or truth value that no method assigns
    PART = auto()
    PARTS = auto()
    CONSTANT = auto()
    OPAQUE = auto()


class Field(NamedTuple):
    name: str
    role: Role
    content: (
        Any  # a dtype's name, a Shape, (Shape, offset) for each part, a constant, or a type's name
    )
    offset: int = 0
    lengths: tuple[int | None, ...] = ()
    strides: tuple[int, ...] = ()  # of a shared array, in words
    is_pythons: bool = False  # an int, a bool or a list, and not NumPy's
    varies: bool = False  # between replications, from the start
    rebinding: int | None = None  # slots for the array that a step may bind the name to
    is_entangled: bool = False  # its memory is also another attribute's


class Shape:
    """All that a component's compiled code depends on."""

    def __init__(self, owner: type, fields: tuple[Field, ...], size: int, number: int) -> None:
        self.owner, self.size, self.number = owner, size, number
        self.fields = {field.name: field for field in fields}


class Leaf(NamedTuple):
    owner: Component
    name: str
    role: Role
    slot: int
    value: np.ndarray
    field: Field

    @property
    def slots(self) -> slice:
        is_address = self.role is Role.SHARED and self.value.ndim
        return slice(self.slot, self.slot + (2 if is_address else self.value.size))


class Layout:
    """`varying` has `(id(owner), name)` for each integer or truth value that is drawn."""

    def __init__(self, root: Component, varying: Collection[tuple[int, str]] = ()) -> None:
        self.root, self._varying = root, varying
        self._entangled: set[int] = set()
        self._lay_out()
        if entangled := _overlapping(
            [leaf.value for leaf in self.leaves.values() if leaf.value.ndim]
        ):
            self._entangled = entangled
            self._lay_out()

    def _lay_out(self) -> None:
        self.size = 0
        self.leaves: dict[tuple[int, str], Leaf] = {}
        self.shapes: dict[int, Shape] = {}  # by the component's id
        self.description: list[object] = []  # plain values, classes and functions, to fingerprint
        self._origins: dict[int, int] = {}
        self._known: dict[object, Shape] = {}
        self.shape = self._place(self.root)

    def _place(self, component: Component) -> Shape:
        origin = self._origins[id(component)] = self.size
        owner, attributes = type(component), vars(component)
        used, assigned = names_of(owner)
        defaults = {
            name: value
            for name in assigned
            if name not in attributes
            and isinstance(value := getattr(owner, name, None), int | float)
        }
        fields = tuple(
            self._field(component, origin, name, value, name in used, name in assigned)
            for name, value in (attributes | defaults).items()
        )
        # With the types of constants, since 1 equals 1.0.
        key = owner, fields, tuple(_types(f.content) for f in fields if f.role is Role.CONSTANT)
        if key not in self._known:
            self._known[key] = Shape(owner, fields, self.size - origin, len(self._known))
            self.description += [owner, len(fields)]
            for field in fields:
                self.description += _described(field)
        self.shapes[id(component)] = self._known[key]
        return self._known[key]

    def _part(self, part: Component, origin: int) -> tuple[Shape, int]:
        shape = self.shapes.get(id(part)) or self._place(part)
        return shape, self._origins[id(part)] - origin

    def _is_part(self, value: object) -> bool:
        """One that is still being placed holds its holder, and has no shape to refer to."""
        is_open = id(value) in self._origins and id(value) not in self.shapes
        return isinstance(value, Component) and not is_open

    def _field(
        self, owner: Component, origin: int, name: str, value: Any, is_used: bool, is_assigned: bool
    ) -> Field:
        is_list = (
            type(value) is list and is_used and value and all(isinstance(v, _NUMBER) for v in value)
        )
        if is_list or isinstance(value, _NUMBER) or type(value) is np.ndarray:
            array = np.asarray(value)
            if array.dtype.kind in "biu" or array.dtype in (np.float64, np.float32):
                return self._leaf(owner, origin, name, value, array, is_assigned)
        elif self._is_part(value):
            return Field(name, Role.PART, *self._part(value, origin))
        elif _is_constant(value):
            return Field(name, Role.CONSTANT, value)
        elif isinstance(value, list | tuple) and value and all(map(self._is_part, value)):
            return Field(name, Role.PARTS, tuple(self._part(part, origin) for part in value))
        return Field(name, Role.OPAQUE, f"{type(value).__module__}.{type(value).__name__}")

    def _leaf(
        self,
        owner: Component,
        origin: int,
        name: str,
        value: Any,
        array: np.ndarray,
        is_assigned: bool,
    ) -> Field:
        lengths: tuple[int | None, ...] = array.shape
        varies = array.ndim > 0 or array.dtype.kind == "f" or array.dtype == np.uint64
        varies = varies or (id(owner), name) in self._varying
        role, strides, words = Role.STATE if varies or is_assigned else Role.SHARED, (), array.size
        is_entangled, dtype = id(array) in self._entangled, array.dtype.name
        if array.ndim and not array.flags.writeable:
            role, words, varies = Role.SHARED, 2, False
            if array.itemsize != 8 or any(stride % 8 for stride in array.strides):
                array = shared(array, float if array.dtype.kind == "f" else int)
            strides = tuple(stride // 8 for stride in array.strides)  # type: ignore[assignment]
            lengths = (len(array) if len(array) <= LONGEST_FIXED else None, *array.shape[1:])
        slot, rebinding = self.size, None
        self.size += words
        if is_assigned and array.ndim:  # for an `Array`'s items
            rebinding, self.size = self.size - origin, self.size + 3 + 2 * array.ndim
        is_pythons = isinstance(value, int | list)
        field = Field(
            name,
            role,
            dtype,
            slot - origin,
            lengths,
            strides,
            is_pythons,
            varies,
            rebinding,
            is_entangled,
        )
        self.leaves[id(owner), name] = Leaf(owner, name, role, slot, array, field)
        return field


_NUMBER = int | float | np.number | np.bool_


def _is_constant(value: object) -> bool:
    if type(value) is tuple and len(value) <= LONGEST_CONSTANT:
        return all(isinstance(item, _NUMBER) or _is_constant(item) for item in value)
    return value is None or isinstance(value, FunctionType | str | Enum | np.ufunc)


def _types(value: object) -> object:
    return tuple(map(_types, value)) if isinstance(value, tuple) else type(value)


def _described(field: Field) -> tuple[object, ...]:
    content = field.content
    if field.role is Role.PART:
        content = content.number
    elif field.role is Role.PARTS:
        content = repr([(shape.number, offset) for shape, offset in content])
    return content, f"{field.name} {field.role.name} {field[3:]}"


def _overlapping(arrays: list[np.ndarray]) -> set[int]:
    """The ids of arrays that share memory which one of them can change."""
    families: dict[int, list[np.ndarray]] = {}
    for array in arrays:
        base = array
        while getattr(base, "base", None) is not None:
            base = base.base  # type: ignore[assignment]
        families.setdefault(id(base), []).append(array)
    return {
        id(array)
        for family in families.values()
        if len(family) > 1
        for position, first in enumerate(family)
        for second in family[:position]
        if (first.flags.writeable or second.flags.writeable) and np.may_share_memory(first, second)
        for array in (first, second)
    }


def names_of(owner: type) -> tuple[frozenset[str], tuple[str, ...]]:
    """The attributes that its steps may use, and those that they may assign."""
    members = [
        member.fset or member.fget if type(member) is property else member
        for base in owner.__mro__[:-1]
        for name, member in vars(base).items()
        if name != "start" and not name.startswith("__")
    ]
    return _names_in(tuple(each.__code__ for each in members if type(each) is FunctionType))


@functools.cache
def _names_in(codes: tuple[CodeType, ...]) -> tuple[frozenset[str], tuple[str, ...]]:
    used, assigned = set(), set()
    for code in codes:
        inner = _names_in(tuple(each for each in code.co_consts if inspect.iscode(each)))
        stores = [each.argval for each in dis.get_instructions(code) if each.opname == "STORE_ATTR"]
        used |= {*code.co_names, *inner[0]}
        assigned |= {*stores, *inner[1]}
    return frozenset(used), tuple(sorted(assigned))
