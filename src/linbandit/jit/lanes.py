"""A number for each of several replications, and Python's operators on it.

Every operation gives each lane the bits that Numba gives a scalar. What is not defined here does
not compile on lanes, and so runs at width 1.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

FLOAT, INTEGER, BITS, TRUTH = types.float64, types.int64, types.uint64, types.boolean
I32, I64 = ir.IntType(32), ir.IntType(64)
Rule = Callable[..., Any]


class Lanes(types.Type):
    def __init__(self, dtype: types.Type, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"{dtype}x{width}")

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        return lanes_of(promote(self, other), self.width) if is_number(other) else None


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        item = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(item, kind.width))


def lanes_of(dtype: types.Type, width: int) -> types.Type:
    return Lanes(dtype, width) if width > 1 else dtype


def is_number(kind: types.Type) -> bool:
    return isinstance(kind, Lanes | types.Integer | types.Float | types.Boolean)


def dtype_of(kind: types.Type) -> types.Type:
    kind = kind.dtype if isinstance(kind, Lanes) else types.unliteral(kind)
    if kind in (BITS, TRUTH):
        return kind
    return FLOAT if isinstance(kind, types.Float) else INTEGER


def width_of(*kinds: types.Type) -> int:
    return max(kind.width if isinstance(kind, Lanes) else 1 for kind in kinds)


def promote(*kinds: types.Type) -> types.Type:
    return max(map(dtype_of, kinds), key=[TRUTH, INTEGER, BITS, FLOAT].index)


@lower_cast(types.Boolean, Lanes)
@lower_cast(types.Number, Lanes)
@lower_cast(types.IntegerLiteral, Lanes)
@lower_cast(types.BooleanLiteral, Lanes)
def _broadcast(context: Any, builder: Any, source: Any, target: Lanes, value: Any) -> Any:
    value = context.cast(builder, value, source, target.dtype)
    vector = builder.insert_element(context.get_value_type(target)(ir.Undefined), value, I32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(I32, target.width)(None))


@lower_cast(Lanes, Lanes)
def _convert(context: Any, builder: Any, source: Lanes, target: Lanes, value: Any) -> Any:
    result, zero = context.get_value_type(target), value.type(None)
    if target.dtype == TRUTH:
        compare = builder.fcmp_unordered if source.dtype == FLOAT else builder.icmp_signed
        return compare("!=", value, zero)
    if source.dtype == TRUTH:
        return builder.select(value, result([1] * target.width), result(None))
    if source.dtype == FLOAT:
        return builder.fptosi(value, result)
    if target.dtype == FLOAT:
        return (builder.uitofp if source.dtype == BITS else builder.sitofp)(value, result)
    return value


def declare(function: Callable[..., Any], rule: Rule) -> None:
    """Type calls of `function`: `rule` maps the arguments' types to a signature, or to None."""

    def generic(self: Any, arguments: Sequence[types.Type], keywords: Any) -> Any:
        return None if keywords else rule(*arguments)

    template = type("Rule", (AbstractTemplate,), {"key": function, "generic": generic})
    infer_global(function, types.Function(template))


def llvm_intrinsic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        suffix = f"v{kind.count}f64" if isinstance(kind, ir.VectorType) else "f64"
        signature = ir.FunctionType(kind, [kind] * len(values))
        function = cgutils.get_or_insert_function(
            builder.module, signature, f"llvm.{name}.{suffix}"
        )
        return builder.call(function, values)

    return emit


def any_true(builder: Any, test: Any) -> Any:
    bits = ir.IntType(getattr(test.type, "count", 1))
    return builder.icmp_unsigned("!=", builder.bitcast(test, bits), bits(0))


def _lanewise(
    functions: Sequence[Callable[..., Any]],
    emitters: dict[types.Type, Callable[..., Any]],
    arities: Sequence[int] = (2,),
    result: types.Type | None = None,
) -> None:
    """Define `functions` on lanes. Operands widen to the first of `emitters` that holds them."""

    def rule(*kinds: types.Type) -> Any:
        if len(kinds) not in arities or not all(map(is_number, kinds)) or width_of(*kinds) == 1:
            return None
        for dtype in emitters:
            if promote(dtype, *kinds) == dtype:
                operand = Lanes(dtype, width_of(*kinds))
                return Lanes(result or dtype, operand.width)(*[operand] * len(kinds))
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        return emitters[signature.args[0].dtype](builder, *values)

    for function in functions:
        declare(function, rule)
        for arity in arities:
            lower_builtin(function, *[Lanes] * arity)(lower)


def _comparisons(symbol: str) -> dict[types.Type, Callable[..., Any]]:
    floats = ir.IRBuilder.fcmp_unordered if symbol == "!=" else ir.IRBuilder.fcmp_ordered
    return {
        INTEGER: lambda builder, x, y: builder.icmp_signed(symbol, x, y),
        FLOAT: lambda builder, x, y: floats(builder, symbol, x, y),
    }


def _extreme(compare: Callable[..., Any]) -> Callable[..., Any]:
    def emit(builder: Any, best: Any, *others: Any) -> Any:
        for other in others:
            best = builder.select(compare(builder, other, best), other, best)
        return best

    return emit


_B = ir.IRBuilder
_lanewise([operator.add, operator.iadd], {INTEGER: _B.add, BITS: _B.add, FLOAT: _B.fadd})
_lanewise([operator.sub, operator.isub], {INTEGER: _B.sub, BITS: _B.sub, FLOAT: _B.fsub})
_lanewise([operator.mul, operator.imul], {INTEGER: _B.mul, BITS: _B.mul, FLOAT: _B.fmul})
_lanewise([operator.truediv, operator.itruediv], {FLOAT: _B.fdiv})
_lanewise([operator.and_, operator.iand], dict.fromkeys([TRUTH, INTEGER, BITS], _B.and_))
_lanewise([operator.or_, operator.ior], dict.fromkeys([TRUTH, INTEGER, BITS], _B.or_))
_lanewise([operator.xor, operator.ixor], dict.fromkeys([TRUTH, INTEGER, BITS], _B.xor))
_lanewise([operator.lshift], {INTEGER: _B.shl, BITS: _B.shl})
_lanewise([operator.rshift], {INTEGER: _B.ashr, BITS: _B.lshr})
_lanewise([operator.neg], {INTEGER: _B.neg, FLOAT: _B.fneg}, [1])
_lanewise([operator.invert], dict.fromkeys([TRUTH, INTEGER], _B.not_), [1])
_lanewise([abs, math.fabs], {FLOAT: llvm_intrinsic("fabs")}, [1])
_lanewise([float], {FLOAT: lambda builder, x: x}, [1])
_lanewise(
    [int],
    {
        INTEGER: lambda builder, x: x,
        FLOAT: lambda b, x: b.fptosi(x, ir.VectorType(I64, len(x.type))),
    },
    [1],
    INTEGER,
)
for _name, _symbol in {
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "==",
    "ne": "!=",
}.items():
    _lanewise([getattr(operator, _name)], _comparisons(_symbol), result=TRUTH)
for _function, _symbol in ((max, ">"), (min, "<")):
    _lanewise([_function], {k: _extreme(v) for k, v in _comparisons(_symbol).items()}, [2, 3, 4])
for _name in ("sqrt", "log", "log10", "exp", "sin", "cos"):  # the C library's, lane by lane
    _lanewise([getattr(math, _name)], {FLOAT: llvm_intrinsic(_name)}, [1])


def _power_rule(base: types.Type, exponent: types.Type) -> Any:
    if not (is_number(base) and is_number(exponent)) or width_of(base, exponent) == 1:
        return None
    operand = Lanes(FLOAT, width_of(base, exponent))
    if dtype_of(exponent) == FLOAT:
        return operand(operand, operand)
    # Numba multiplies out whole powers, in an order that only the square is sure to share.
    return operand(operand, exponent) if exponent == types.IntegerLiteral(2) else None


@lower_builtin(operator.pow, Lanes, Lanes)
@lower_builtin(operator.pow, Lanes, types.IntegerLiteral)
def _power(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    if isinstance(signature.args[1], Lanes):
        return llvm_intrinsic("pow")(builder, *values)
    return builder.fmul(values[0], values[0])


declare(operator.pow, _power_rule)
