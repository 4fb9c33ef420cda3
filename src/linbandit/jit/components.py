"""A component as compiled steps see it: pointers to its state and to its part of the table."""

import inspect
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numba import types
from numba.core import cgutils, errors
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)
from numba.np import arrayobj

from linbandit.jit.blocks import WORD, Block, View, checked_index, load_constant
from linbandit.jit.lanes import I64, INTEGER, TRUTH, declare, is_number, lanes_of, width_of
from linbandit.jit.layout import Field, Role, Shape
from linbandit.jit.steps import Method, Step

_serial_numbers: dict[object, int] = {}


@dataclass(frozen=True)
class Mode:
    width: int
    numpy: bool = False  # real NumPy arrays, with all that Numba can do with them; width 1 only


class Instance(types.Type):
    def __init__(self, shape: Shape, mode: Mode) -> None:
        self.shape, self.mode = shape, mode
        self.fields = {field.name: field for field in shape.fields}
        # Numba tells types and symbols apart by name, and two classes may share one.
        serial = _serial_numbers.setdefault((shape, mode), len(_serial_numbers))
        super().__init__(f"{shape.owner.__name__}#{serial}")

    def storage(self, field: Field) -> Block:
        """How a number or an array is stored. A truth value takes a whole word."""
        dtype = INTEGER if field.content == "bool" else getattr(types, field.content)
        is_state = field.role is Role.STATE
        return Block(dtype, field.ndim, self.mode.width if is_state else 1, is_state)

    def attribute(self, name: str) -> types.Type | None:
        field = self.fields.get(name)
        if field is None:
            member = inspect.getattr_static(self.shape.owner, name, None)
            if isinstance(member, staticmethod):
                return Step(member.__func__)
            if isinstance(member, int | float):
                return types.float64 if isinstance(member, float) else INTEGER
            return Method(member, self) if inspect.isfunction(member) else None
        if field.role is Role.FUNCTION:
            return Step(field.content)
        if field.role in (Role.PART, Role.PARTS):
            part = Instance(field.content, self.mode)
            return part if field.role is Role.PART else Instances(part)
        block = self.storage(field)
        if not field.ndim:
            return lanes_of(TRUTH if field.content == "bool" else block.dtype, block.width)
        if self.mode.numpy:
            return types.Array(block.dtype, block.ndim, "C", readonly=not block.writable)
        return block


class Instances(types.Type):
    """A list of like components. Its table starts with their number and the slots in each."""

    def __init__(self, item: Instance) -> None:
        self.item = item
        super().__init__(f"list of {item}")


@register_model(Method)
@register_model(Instance)
@register_model(Instances)
class _Pointers(models.StructModel):
    def __init__(self, manager: Any, kind: types.Type) -> None:
        words = types.CPointer(INTEGER)
        super().__init__(manager, kind, [("state", words), ("table", words)])


def pointers(builder: Any, state: Any, table: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [state, table])


def _entry(builder: Any, table: Any, position: int) -> Any:
    return load_constant(builder, builder.gep(table, [I64(position)], inbounds=True))


def _slot(builder: Any, state: Any, offset: Any, mode: Mode) -> Any:
    return builder.gep(state, [builder.mul(offset, I64(mode.width))], inbounds=True)


def _locate(builder: Any, kind: Instance, value: Any, field: Field) -> tuple[Any, Any]:
    state, table = cgutils.unpack_tuple(builder, value, 2)
    start = _slot(builder, state, _entry(builder, table, field.position), kind.mode)
    return start, builder.gep(table, [I64(field.position + 1)], inbounds=True)


def _view(context: Any, builder: Any, kind: Instance, value: Any, field: Field) -> View:
    start, table = _locate(builder, kind, value, field)
    if field.role is Role.SHARED and field.ndim:
        start = builder.inttoptr(load_constant(builder, start), WORD)
    shape = [_entry(builder, table, axis) for axis in range(field.ndim)]
    return View(context, builder, kind.storage(field), start, shape)


def _borrowed_array(view: View, kind: types.Array) -> Any:
    builder = view.builder
    strides = [I64(8)]
    for length in view.shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = view.context.make_array(kind)(view.context, builder)
    data = builder.bitcast(view.start, array.data.type)
    arrayobj.populate_array(array, data, view.shape, strides, itemsize=8, meminfo=None)
    return array._getvalue()


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Instance

    def generic_resolve(self, kind: Instance, name: str) -> types.Type | None:
        attribute = kind.attribute(name)
        if attribute is None:
            raise errors.TypingError(
                f"{kind.shape.owner.__name__} has no attribute '{name}' that a step can use: "
                "set it in start(), to a number, a NumPy array or a Ridge"
            )
        return attribute


@lower_getattr_generic(Instance)
def _get(context: Any, builder: Any, kind: Instance, value: Any, name: str) -> Any:
    result = kind.attribute(name)
    if isinstance(result, Method):
        return value
    if isinstance(result, Step):
        return context.get_dummy_value()
    if name not in kind.fields:
        return context.get_constant(result, getattr(kind.shape.owner, name))
    if isinstance(result, Instance | Instances):
        return pointers(builder, *_locate(builder, kind, value, kind.fields[name]))
    view = _view(context, builder, kind, value, kind.fields[name])
    if isinstance(result, types.Array):
        return _borrowed_array(view, result)
    if view.shape:
        return view.pack()
    return context.cast(builder, view.load(), lanes_of(view.kind.dtype, view.kind.width), result)


def _copy_into(target: Any, source: Any) -> None:
    target[:] = source


@lower_setattr_generic(Instance)
def _set(context: Any, builder: Any, signature: Any, values: Sequence[Any], name: str) -> None:
    (kind, given), (instance, value) = signature.args, values
    field = kind.fields.get(name)
    if field is None or field.role is not Role.STATE or isinstance(given, Block):
        raise errors.NumbaNotImplementedError(f"a step cannot assign '{name}'; set it in start()")
    view = _view(context, builder, kind, instance, field)
    if field.ndim:
        arrays = [_borrowed_array(view, given), value]
        context.compile_internal(builder, _copy_into, types.void(given, given), arrays)
    else:
        view.store(context.cast(builder, value, given, lanes_of(view.kind.dtype, view.kind.width)))


def _item_rule(parts: types.Type, index: types.Type) -> Any:
    if isinstance(parts, Instances) and is_number(index) and width_of(index) == 1:
        return parts.item(parts, INTEGER)
    return None


@lower_builtin(operator.getitem, Instances, types.Integer)
def _item(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    state, table = cgutils.unpack_tuple(builder, values[0], 2)
    index = checked_index(context, builder, values[1], _entry(builder, table, 0))
    offset = builder.mul(index, _entry(builder, table, 1))
    start = _slot(builder, state, offset, signature.return_type.mode)
    return pointers(builder, start, builder.gep(table, [I64(2)], inbounds=True))


@lower_builtin(len, Instances)
def _length(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    return _entry(builder, builder.extract_value(values[0], 1), 0)


declare(operator.getitem, _item_rule)
declare(len, lambda *kinds: INTEGER(*kinds) if kinds and isinstance(kinds[0], Instances) else None)
