"""The only code that knows Numba's internals.

A step is an ordinary function, written as for one replication. It compiles for one replication or
for a vector register of them, called lanes, and it still runs as plain Python. A `Component` is an
object whose methods are steps and whose attributes are their state.
"""

from linbandit.jit.batch import JIT_IS_DISABLED, Batch, CompiledBatch
from linbandit.jit.kernels import compile_kernel
from linbandit.jit.layout import Component, Layout, Role, shared
from linbandit.jit.primitives import Lane, any_lane, floor, fma, from_bits, sqrt, to_bits, where
from linbandit.jit.steps import CompileError, NeedsPython, compiled_as, step

__all__ = [
    "JIT_IS_DISABLED",
    "Batch",
    "CompileError",
    "CompiledBatch",
    "Component",
    "Lane",
    "Layout",
    "NeedsPython",
    "Role",
    "any_lane",
    "compile_kernel",
    "compiled_as",
    "floor",
    "fma",
    "from_bits",
    "shared",
    "sqrt",
    "step",
    "to_bits",
    "where",
]
