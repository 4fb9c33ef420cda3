"""The operations that steps are built from, each in Python and in compiled form."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numba import types
from numba.extending import lower_builtin

from linbandit.jit.lanes import (
    BITS,
    FLOAT,
    TRUTH,
    any_true,
    declare,
    is_number,
    lanes_of,
    llvm_intrinsic,
    promote,
    width_of,
)

Lane: TypeAlias = Any  # one replication's number, or a vector register of them
Function = TypeVar("Function", bound=Callable[..., Any])


def _primitive(
    dtypes: Callable[..., Sequence[types.Type]],
    emit: Callable[..., Any],
    across_lanes: bool = False,
) -> Callable[[Function], Function]:
    """`dtypes` gives those of the result and the operands; `emit` gets the result's LLVM type."""

    def define(function: Function) -> Function:
        def rule(*kinds: types.Type) -> Any:
            if len(kinds) != function.__code__.co_argcount or not all(map(is_number, kinds)):
                return None
            result, *operands = (lanes_of(dtype, width_of(*kinds)) for dtype in dtypes(*kinds))
            return (TRUTH if across_lanes else result)(*operands)

        @lower_builtin(function, types.VarArg(types.Any))
        def lower(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
            return emit(builder, context.get_value_type(signature.return_type), *values)

        declare(function, rule)
        return function

    return define


def _on_floats(name: str) -> Callable[[Function], Function]:
    return _primitive(
        lambda *kinds: [FLOAT] * (1 + len(kinds)),
        lambda builder, result, *values: llvm_intrinsic(name)(builder, *values),
    )


def _reinterpret(builder: Any, result: Any, value: Any) -> Any:
    return builder.bitcast(value, result)


@_primitive(
    lambda test, x, y: [promote(x, y), TRUTH, promote(x, y), promote(x, y)],
    lambda builder, result, test, x, y: builder.select(test, x, y),
)
def where(condition: Lane, if_true: Lane, if_false: Lane) -> Lane:
    """`if_true if condition else if_false`, in the form that runs on lanes."""
    if type(condition) is np.ndarray:
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


@_primitive(
    lambda test: [TRUTH, TRUTH], lambda builder, _, test: any_true(builder, test), across_lanes=True
)
def any_lane(condition: Lane) -> bool:
    """Whether it holds in any lane. What it guards must change nothing in the other lanes."""
    return bool(condition)


@_on_floats("fma")
def fma(x: Lane, y: Lane, z: Lane) -> Lane:
    """x·y + z, rounded once when compiled and twice in plain Python, on every CPU."""
    return np.float64(x) * y + z


@_on_floats("sqrt")
def sqrt(x: Lane) -> Lane:
    return np.sqrt(np.float64(x))


@_on_floats("floor")
def floor(x: Lane) -> Lane:
    return np.floor(np.float64(x))


@_primitive(lambda x: [BITS, FLOAT], _reinterpret)
def to_bits(x: Lane) -> Lane:
    return np.float64(x).view(np.uint64)


@_primitive(lambda bits: [FLOAT, BITS], _reinterpret)
def from_bits(bits: Lane) -> Lane:
    return np.uint64(bits).view(np.float64)
