"""The compiler of steps, and the only code that knows Numba's internals.

A step is an ordinary function, written as for one replication. It compiles for one replication or
for a vector register of them, called lanes, and it still runs as plain Python. A `Component` is an
object whose methods are steps and whose attributes are their state.

The stages, in order, are `state`, `read`, `types`, `mask`, `emit`, `machine` and `cache`.
`translate` takes each step through `types`, `mask` and `emit`, and `functions` has NumPy's
functions. docs/compiler.md follows one step through them.
"""

from linbandit.jit.batch import JIT_IS_DISABLED, Batch, CompiledBatch
from linbandit.jit.cache import cache_folder, compile_kernel
from linbandit.jit.callbacks import stopping_when
from linbandit.jit.component import Component, frozen_message, shared
from linbandit.jit.errors import CompileError, NeedsPython, warn_once
from linbandit.jit.generators import numbas_generators
from linbandit.jit.kernel import Kernel
from linbandit.jit.machine import register_words
from linbandit.jit.primitives import (
    Lane,
    any_lane,
    compiled_as,
    each,
    floor,
    fma,
    from_bits,
    has_label,
    in_halves,
    is_same_array,
    is_written_in,
    labelled,
    multiply_into,
    not_inlined,
    pure,
    read_only,
    sqrt,
    subtract_product,
    to_bits,
    where,
)
from linbandit.jit.state.layout import Layout
from linbandit.jit.state.structs import Role
from linbandit.jit.widths import LARGE, WIDTH, width_for

__all__ = [
    "JIT_IS_DISABLED",
    "LARGE",
    "WIDTH",
    "Batch",
    "CompileError",
    "CompiledBatch",
    "Component",
    "Kernel",
    "Lane",
    "Layout",
    "NeedsPython",
    "Role",
    "any_lane",
    "cache_folder",
    "compile_kernel",
    "compiled_as",
    "each",
    "floor",
    "fma",
    "from_bits",
    "frozen_message",
    "has_label",
    "in_halves",
    "is_same_array",
    "is_written_in",
    "labelled",
    "multiply_into",
    "not_inlined",
    "numbas_generators",
    "pure",
    "read_only",
    "register_words",
    "shared",
    "sqrt",
    "stopping_when",
    "subtract_product",
    "to_bits",
    "warn_once",
    "where",
    "width_for",
]
