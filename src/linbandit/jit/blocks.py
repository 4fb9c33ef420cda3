"""An array as compiled steps see it: a bare pointer and a shape, with the lanes innermost.

Unlike Numba's arrays it has no reference count, and each lane may index it differently.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.cpython import slicing
from numba.extending import infer_getattr, lower_builtin, lower_getattr, models, register_model

from linbandit.jit.lanes import I32, I64, INTEGER, any_true, declare, is_number, lanes_of, width_of

WORD = I64.as_pointer()


class Block(types.Type):
    """`width` copies of each element. If `spread` lanes chose different rows, it has offsets."""

    def __init__(
        self, dtype: types.Type, ndim: int, width: int, writable: bool, spread: int = 1
    ) -> None:
        self.dtype, self.ndim, self.width = dtype, ndim, width
        self.writable, self.spread = writable, spread
        access = "array" if writable else "read-only array"
        super().__init__(f"{access}({dtype}x{width}, {ndim}d, {spread})")

    def item(self, index: types.Type) -> types.Type | None:
        if isinstance(index, types.SliceType):
            return None if index.has_step else self
        axes = list(index) if isinstance(index, types.BaseTuple) else [index]
        if not all(map(is_number, axes)) or not 0 < len(axes) <= self.ndim:
            return None
        spread = max(self.spread, width_of(*axes))
        if len(axes) == self.ndim:
            return lanes_of(self.dtype, max(self.width, spread))
        return Block(self.dtype, self.ndim - len(axes), self.width, self.writable, spread)


@register_model(Block)
class _BlockModel(models.StructModel):
    def __init__(self, manager: Any, kind: Block) -> None:
        members = [
            ("start", types.CPointer(INTEGER)),
            ("shape", types.UniTuple(INTEGER, kind.ndim)),
            ("offsets", lanes_of(INTEGER, kind.spread)),
        ]
        super().__init__(manager, kind, members)


@dataclass
class View:
    """A block's members while code is emitted. Offsets count 8-byte words."""

    context: Any
    builder: Any
    kind: Block
    start: Any
    shape: list[Any]
    offsets: Any = None

    @classmethod
    def unpack(cls, context: Any, builder: Any, kind: Block, value: Any) -> "View":
        start, shape, offsets = cgutils.unpack_tuple(builder, value, 3)
        shape = cgutils.unpack_tuple(builder, shape, kind.ndim)
        return cls(context, builder, kind, start, shape, offsets if kind.spread > 1 else None)

    def pack(self) -> Any:
        shape = cgutils.pack_array(self.builder, self.shape)
        offsets = I64(0) if self.offsets is None else self.offsets
        return cgutils.make_anonymous_struct(self.builder, [self.start, shape, offsets])

    def at(self, kind: types.Type, index: Any) -> "View":
        builder = self.builder
        if isinstance(kind, types.BaseTuple):
            view = self
            for axis, position in zip(kind, cgutils.unpack_tuple(builder, index), strict=True):
                view = view.at(axis, position)
            return view
        stride = I64(self.kind.width)
        for length in self.shape[1:]:
            stride = builder.mul(stride, length)
        if isinstance(kind, types.SliceType):
            span = self.context.make_helper(builder, kind, index)
            slicing.fix_slice(builder, span, self.shape[0])
            start = builder.gep(self.start, [builder.mul(span.start, stride)], inbounds=True)
            length = slicing.get_slice_length(builder, span)
            return replace(self, start=start, shape=[length, *self.shape[1:]])
        whole = lanes_of(INTEGER, width_of(kind))
        length, stride = (self._cast(value, INTEGER, whole) for value in (self.shape[0], stride))
        index = checked_index(self.context, builder, self._cast(index, kind, whole), length)
        offset = builder.mul(index, stride)
        if whole == INTEGER:
            start = builder.gep(self.start, [offset], inbounds=True)
            return replace(self, start=start, shape=self.shape[1:])
        offsets = offset if self.offsets is None else builder.add(self.offsets, offset)
        return replace(self, shape=self.shape[1:], offsets=offsets)

    def load(self) -> Any:
        if self.offsets is None:
            return self._read(self.start, lanes_of(self.kind.dtype, self.kind.width))
        result = self.context.get_value_type(lanes_of(self.kind.dtype, len(self.offsets.type)))
        vector = result(ir.Undefined)
        for lane, pointer in enumerate(self._scattered()):
            value = self._read(pointer, self.kind.dtype)
            vector = self.builder.insert_element(vector, value, I32(lane))
        return vector

    def store(self, value: Any) -> None:
        builder = self.builder
        if self.offsets is None:
            builder.store(value, builder.bitcast(self.start, value.type.as_pointer()))
            return
        for lane, pointer in enumerate(self._scattered()):
            item = builder.extract_element(value, I32(lane))
            builder.store(item, builder.bitcast(pointer, item.type.as_pointer()))

    def _scattered(self) -> list[Any]:
        pointers = []
        for lane in range(len(self.offsets.type)):
            offset = self.builder.extract_element(self.offsets, I32(lane))
            pointers.append(self.builder.gep(self.start, [I64(lane % self.kind.width)]))
            pointers[-1] = self.builder.gep(pointers[-1], [offset])
        return pointers

    def _read(self, pointer: Any, kind: types.Type) -> Any:
        pointer = self.builder.bitcast(pointer, self.context.get_value_type(kind).as_pointer())
        if self.kind.writable:
            return self.builder.load(pointer)
        return load_constant(self.builder, pointer)

    def _cast(self, value: Any, source: types.Type, target: types.Type) -> Any:
        return self.context.cast(self.builder, value, source, target)


def checked_index(context: Any, builder: Any, index: Any, length: Any) -> Any:
    """In users' steps, count negative indices from the end and refuse those out of range."""
    if not context.enable_boundscheck:
        return index
    negative = builder.icmp_signed("<", index, index.type(None))
    index = builder.select(negative, builder.add(index, length), index)
    with cgutils.if_unlikely(
        builder, any_true(builder, builder.icmp_unsigned(">=", index, length))
    ):
        context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
    return index


def load_constant(builder: Any, pointer: Any) -> Any:
    """Load what no step changes, so that LLVM may lift the load out of loops."""
    value = builder.load(pointer)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


def _get_rule(block: types.Type, index: types.Type) -> Any:
    item = block.item(index) if isinstance(block, Block) else None
    return None if item is None else item(block, index)


def _set_rule(block: types.Type, index: types.Type, value: types.Type) -> Any:
    item = block.item(index) if isinstance(block, Block) and block.writable else None
    return types.void(block, index, item) if is_number(item) and is_number(value) else None


def _indexed(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> View:
    return View.unpack(context, builder, signature.args[0], values[0]).at(
        signature.args[1], values[1]
    )


@lower_builtin(operator.getitem, Block, types.Any)
def _get(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    view = _indexed(context, builder, signature, values)
    return view.pack() if view.shape else view.load()


@lower_builtin(operator.setitem, Block, types.Any, types.Any)
def _set(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    _indexed(context, builder, signature, values).store(values[2])
    return context.get_dummy_value()


@lower_builtin(len, Block)
def _length(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    return builder.extract_value(values[0], [1, 0])


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Block

    def resolve_shape(self, block: Block) -> types.Type:
        return types.UniTuple(INTEGER, block.ndim)


@lower_getattr(Block, "shape")
def _shape(context: Any, builder: Any, kind: Block, value: Any) -> Any:
    return builder.extract_value(value, 1)


declare(operator.getitem, _get_rule)
declare(operator.setitem, _set_rule)
declare(len, lambda *kinds: INTEGER(*kinds) if kinds and isinstance(kinds[0], Block) else None)
