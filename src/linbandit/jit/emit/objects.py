"""Attributes of components, and objects that are known while compiling."""

import difflib
import inspect
import sys
from dataclasses import replace
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from linbandit.jit.component import Component, frozen_message
from linbandit.jit.emit import memory
from linbandit.jit.emit.emitter import Emitter, size
from linbandit.jit.emit.merging import convert
from linbandit.jit.emit.numbers import supported
from linbandit.jit.errors import CompileError, NeedsPython, NotOnLanes, is_users
from linbandit.jit.state.layout import GENERATOR, LONGEST_CONSTANT
from linbandit.jit.state.names import Names
from linbandit.jit.state.structs import Field, Role, Struct
from linbandit.jit.types.joining import loosened
from linbandit.jit.types.values import (
    ADDRESS,
    I64,
    INTEGER,
    NOBODY,
    WHY_READ_ONLY,
    Array,
    Number,
    Origin,
    Part,
    Pointer,
    Static,
    Tagged,
    Tuple,
    Value,
    constant,
    describe,
    filled,
    leaves,
    registers,
)
from linbandit.support.libraries import is_library

LARGEST_GLOBAL = 10**6  # elements
_MISSING = object()


def lift(e: Emitter, value: Any) -> Value:
    """A constant, a global or a class's attribute, as steps see it."""
    if isinstance(value, float):
        return constant(np.float64(value) if e.trusted else value)
    if isinstance(value, np.number | np.bool_):
        supported(value.dtype)
        return constant(value)
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        return constant(value if isinstance(value, bool) else int(value))
    if isinstance(value, slice):
        return Tagged(
            tuple(lift(e, each) for each in (value.start, value.stop, value.step)), "slice"
        )
    if isinstance(value, MethodType):
        return bound(value.__func__, Static(value.__self__))
    if type(value) in (tuple, list):
        if len(value) > 4 and len({*map(type, value)}) == 1 and type(value[0]) in (int, float):
            table = memory.constant_array(e, np.array(value, dtype=type(value[0])))
            key = ("table", type(value[0]), e.trusted)
            e.kinds.widen(key, lift(e, value[0]))
            return replace(table, key=key)
        if len(value) <= LONGEST_CONSTANT:
            return Tuple(tuple(lift(e, item) for item in value))
    if type(value) is np.ndarray and value.size <= LARGEST_GLOBAL:
        supported(value.dtype)
        return memory.constant_array(e, value) if value.ndim else constant(value[()])
    if value is sys.modules:  # no walk follows it, so a kernel would keep old values
        raise NeedsPython("sys.modules is not compiled")
    return Static(value)


def bound(function: Any, instance: Value) -> Tagged:
    return Tagged((Static(function), instance), "method")


def class_member(owner: type, name: str, after: type | None = None) -> Any:
    bases = owner.__mro__[owner.__mro__.index(after) + 1 :] if after else owner.__mro__
    return next((vars(base)[name] for base in bases if name in vars(base)), _MISSING)


def _through_class(e: Emitter, instance: Value, owner: type, name: str, member: Any) -> Value:
    if isinstance(member, FunctionType):
        return bound(member, instance)
    if type(member) is property:
        return e.call(Static(member.fget), [instance], {})
    if isinstance(member, staticmethod):
        return Static(member.__func__)
    if isinstance(member, classmethod):
        return bound(member.__func__, Static(owner))
    if member is _MISSING and class_member(owner, "__getattr__") is _MISSING:
        known = [*dir(owner), *(instance.struct.fields if isinstance(instance, Part) else ())]
        near = difflib.get_close_matches(name, [each for each in known if each[0] != "_"], 1)
        hint = f": did you mean '{near[0]}'?" if near else ""
        raise CompileError(f"{owner.__name__} has no attribute '{name}'{hint}")
    if member is _MISSING or hasattr(member, "__get__"):
        raise NeedsPython(f"the way in which {owner.__name__} finds '{name}' is not compiled")
    return lift(e, member)


def get_inherited(e: Emitter, parent: Tagged, name: str) -> Value:
    (instance,) = parent.items
    owner = instance.struct.owner if isinstance(instance, Part) else type(instance.value)
    return _through_class(e, instance, owner, name, class_member(owner, name, parent.detail))


def get_static(e: Emitter, instance: Static, name: str) -> Value:
    value = instance.value
    if isinstance(value, Component):  # whose state would be read as it was at the start
        raise NeedsPython(
            f"it reaches a {type(value).__name__} through a closure, a partial or a global, and "
            "not through self"
        )
    member = class_member(type(value), name)
    if isinstance(member, property) and not isinstance(value, type | ModuleType):
        return _through_class(e, instance, type(value), name, member)
    if _is_computed(value, name):  # and so could differ next time, unknown to the kernel's name
        raise NeedsPython(f"the way in which {describe(instance)} finds '{name}' is not compiled")
    try:
        return lift(e, getattr(value, name))
    except AttributeError as error:
        raise CompileError(str(error)) from None


def _is_computed(value: Any, name: str) -> bool:
    """Whether to look it up may run code of the user's."""
    found = inspect.getattr_static(value, name, _MISSING)
    hooks: list[Any] = [type(value).__getattribute__]
    if found is _MISSING:
        hooks += [inspect.getattr_static(value, "__getattr__", None)]
    elif hasattr(type(found), "__get__"):  # a property, a cached one, or another descriptor
        hooks += [type(found).__get__, getattr(found, "fget", None), getattr(found, "func", None)]
    functions = filter(inspect.isfunction, hooks)
    return any(is_users(each) and not is_library(each.__module__) for each in functions)


def get_attribute(e: Emitter, part: Part, name: str) -> Value:
    owner, field = part.struct.owner, part.struct.fields.get(name)
    member = class_member(owner, name)
    if inspect.isfunction(owner.__getattribute__):
        raise NeedsPython(f"{owner.__name__}.__getattribute__ is not compiled")
    e.module.reads.add(name)
    if name == "__class__":
        return Static(owner)
    if field is None or inspect.isdatadescriptor(member):
        if member is _MISSING and Names().is_assigned(owner, name):
            raise NeedsPython(f"'{name}' is first set in a step: set it in start() to compile")
        return _through_class(e, part, owner, name, member)
    if field.role is Role.CONSTANT:
        return lift(e, field.content)
    if field.role is Role.PART:
        return _part_at(e, part, field.content, field.offset)
    if field.role is Role.PARTS:
        return _parts(e, part, field.content)
    if field.role is Role.OPAQUE:
        raise _opaque(field)
    if not field.lengths:
        cell = _cell(e, part, field)
        return memory.load(e, replace(cell, lanes=e.kinds.of(cell.key).width))
    rebound = e.kinds.of(("array", part.struct, name), None)
    if rebound is None:
        return _home(e, part, field)
    array = _read_binding(e, part, field, rebound)
    e.retain(array)
    e.temporaries.append(array)
    return array


def _opaque(field: Field) -> CompileError:
    if field.content == GENERATOR:
        return CompileError(f"'{field.name}' is a generator of its own: draw from self.random")
    return NeedsPython(
        f"'{field.name}' is {field.content}, and not a number, an array or a kit.Component"
    )


def _slot(e: Emitter, part: Part, offset: int) -> Any:
    return e.word(part.items[0].ir, offset * e.width)


def _part_at(e: Emitter, part: Part, struct: Struct, offset: int) -> Part:
    return Part((Pointer(_slot(e, part, offset)), part.items[1]), struct)


def _parts(e: Emitter, part: Part, places: tuple[tuple[Struct, int], ...]) -> Value:
    struct, first = places[0]
    if places == tuple((struct, first + i * struct.size) for i in range(len(places))):
        return replace(_part_at(e, part, struct, first), count=len(places))
    return Tuple(tuple(_part_at(e, part, *place) for place in places))


def _cell(e: Emitter, part: Part, field: Field) -> Array:
    """A number's slot, or the first of an array's. Python's own types can change, so have a key."""
    dtype, key = np.dtype(field.content), None
    if field.is_pythons or not field.lengths:
        key = ("number", part.struct, field.name)
        origin = Origin.PYTHON if field.is_pythons else Origin.NUMPY
        e.kinds.declare(key, loosened(Number(dtype, None, e.width if field.varies else 1, origin)))
        dtype = e.kinds.of(key).dtype
    items = (Pointer(_slot(e, part, field.offset)), NOBODY, part.items[1])
    return Array(items, dtype, e.width, f"{part.struct.owner.__name__}.{field.name}", key=key)


def _word(e: Emitter, part: Part, offset: int, region: str) -> Array:
    if part.items[1].width > 1:
        raise NotOnLanes("replications reach different components, whose arrays lie elsewhere")
    return Array((Pointer(_slot(e, part, offset)), NOBODY, part.items[1]), INTEGER, 1, region)


def _home(e: Emitter, part: Part, field: Field) -> Array:
    """The array that `start` made."""
    cell = _cell(e, part, field)
    shape = [
        size(memory.load(e, _word(e, part, field.offset + 1, memory.SHARED)).ir)
        if n is None
        else constant(n)
        for n in field.lengths
    ]
    if field.role is Role.STATE:
        array = cell.viewed(shape, memory.dense_strides(e, shape, e.width)[1:])
    else:
        address = memory.load(e, _word(e, part, field.offset, memory.SHARED)).ir
        array = cell.viewed(
            shape, map(constant, field.strides), e.builder.inttoptr(address, ADDRESS)
        )
        array = replace(array, lanes=1, region=memory.SHARED, frozen=WHY_READ_ONLY)
    frozen = memory.OVERLAPS if field.overlaps else array.frozen
    return replace(array, frozen=frozen, home=(part.items[0].ir, field.name))


def _binding(e: Emitter, part: Part, field: Field, kind: Array) -> list[Array]:
    """The slots that say which array the name is bound to."""
    assert field.rebinding is not None
    return [
        replace(
            _word(e, part, field.rebinding + position, "binding"), lanes=getattr(leaf, "width", 1)
        )
        for position, leaf in enumerate(leaves(kind))
    ]


def _read_binding(e: Emitter, part: Part, field: Field, kind: Array) -> Array:
    words = [memory.load(e, cell).ir for cell in _binding(e, part, field, kind)]
    return filled(
        kind, iter([*(e.builder.inttoptr(word, ADDRESS) for word in words[:2]), *words[2:]])
    )


def set_attribute(e: Emitter, part: Value, name: str, value: Value) -> None:
    if not isinstance(part, Part):
        raise CompileError(
            f"it assigns to '{name}' of {describe(part)}, which all replications would share: keep "
            "state in attributes of self"
        )
    owner, field = part.struct.owner, part.struct.fields.get(name)
    member = class_member(owner, name)
    if inspect.isfunction(owner.__setattr__) and is_users(owner.__setattr__):
        raise NeedsPython(f"{owner.__name__}.__setattr__ is not compiled")
    if (frozen := part.struct.fields.get("_frozen")) and name in (frozen.content or ()):
        raise e.fail(AttributeError, frozen_message(owner, name))
    if type(member) is property:
        if member.fset is None:
            raise CompileError(f"the property '{name}' has no setter")
        e.call(Static(member.fset), [part, value], {})
    elif inspect.isdatadescriptor(member):
        raise NeedsPython(f"the way in which {owner.__name__} sets '{name}' is not compiled")
    elif field is None:
        raise NeedsPython(f"'{name}' is first set in a step: set it in start() to compile")
    elif field.role not in (Role.STATE, Role.SHARED):
        raise NeedsPython(
            f"a step replaces '{name}', which start() did not make a number or an array"
        )
    elif isinstance(value, Number) and not field.lengths:
        cell = _cell(e, part, field)
        parts_ways = e.mask is not None or part.items[1].width > 1
        e.kinds.widen(cell.key, replace(value, width=e.width) if parts_ways else value)
        memory.store(e, cell, [], value)
    elif isinstance(value, Array) and value.ndim == len(field.lengths):
        _rebind(e, part, field, value)
    else:
        raise NeedsPython(f"'{name}' becomes {describe(value)}, unlike what start() made it")


def _rebind(e: Emitter, part: Part, field: Field, value: Array) -> None:
    """`self.x = array` binds the name, and copies nothing."""
    key = ("array", part.struct, field.name)
    if value.home == (part.items[0].ir, field.name):
        return  # as after `self.x += y`
    if field.rebinding is None or field.is_pythons or value.key or value.dtype != field.content:
        raise NeedsPython(f"binding '{field.name}' to {describe(value)} here is not compiled")
    if e.mask is not None:
        raise NotOnLanes(
            f"'{field.name}' is bound to another array in some replications only; write into "
            "it with `[:] =`"
        )
    home = _home(e, part, field)
    e.kinds.declare(
        key, replace(home, items=(home.items[0], Pointer(None, True), *home.items[2:]), region=None)
    )
    kind = e.kinds.widen(key, value)
    old, value = _read_binding(e, part, field, kind), convert(e, value, kind)
    e.retain(value)
    for cell, word in zip(_binding(e, part, field, kind), registers(value), strict=True):
        word = e.builder.ptrtoint(word, I64) if word.type == ADDRESS else word
        memory.write(e, cell, Number(INTEGER, word, getattr(word.type, "count", 1)), None)
    e.release(old)
