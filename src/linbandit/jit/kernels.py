"""The compiled `run(first, last)` of a root component, applied to many groups of lanes."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from linbandit.jit import cache
from linbandit.jit.blocks import WORD
from linbandit.jit.components import Instance, Mode, pointers
from linbandit.jit.lanes import I64
from linbandit.jit.layout import Layout
from linbandit.jit.steps import Build, CompileError, admit, is_users
from linbandit.support.fingerprint import Fingerprint


@dataclass(frozen=True)
class Kernel:
    width: int
    function: Callable[[int, int, int, int, int, int], None]


_kernels: dict[str, Kernel] = {}


@global_compiler_lock
def compile_kernel(layout: Layout, width: int, *, fixed_sizes: bool) -> Kernel:
    """With `fixed_sizes` the kernel is faster, and serves arrays of these lengths only.

    Users' steps that do not compile on lanes are compiled for width 1.
    """
    table = layout.table if fixed_sizes else None
    code = Fingerprint(*_flatten(layout.shape.description()), width, table, cache.target())
    if code.digest not in _kernels:
        users = list(filter(is_users, code.functions))
        if users:
            admit(users)
            _kernels[code.digest] = _compile_users(layout, width, table, code.digest)
        else:
            compiled = cache.load(code.digest)
            if compiled is None:
                compiled = _compile(Instance(layout.shape, Mode(width)), table, code.digest)
                cache.save(code.digest, compiled)
            _kernels[code.digest] = Kernel(width, compiled.entry_point)
    return _kernels[code.digest]


def _flatten(description: tuple[object, ...]) -> list[object]:
    flat: list[object] = [len(description)]
    for item in description:
        flat += _flatten(item) if isinstance(item, tuple) else [item]
    return flat


def _compile_users(layout: Layout, width: int, table: np.ndarray | None, digest: str) -> Kernel:
    def attempt(mode: Mode) -> Kernel:
        return Kernel(mode.width, _compile(Instance(layout.shape, mode), table, digest).entry_point)

    for mode in dict.fromkeys([Mode(width), Mode(1)]):
        with contextlib.suppress(CompileError):
            return attempt(mode)
    return attempt(Mode(1, numpy=True))


def _compile(kind: Instance, constant_table: np.ndarray | None, digest: str) -> Any:
    @intrinsic
    def root_at(typing_context: Any, state: Any, table: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
            state, table = (builder.inttoptr(address, WORD) for address in values)
            if constant_table is not None:
                entries = ir.ArrayType(I64, len(constant_table))(constant_table.tolist())
                table = builder.bitcast(cgutils.global_constant(builder, "table", entries), WORD)
            return pointers(builder, state, table)

        return kind(state, table), emit

    def kernel(state: int, groups: int, stride: int, table: int, first: int, last: int) -> None:
        for group in range(groups):
            root_at(state + group * stride, table).run(first, last)

    # Kernels that different processes compiled share one symbol table once they are loaded.
    kernel.__name__ = kernel.__qualname__ = f"kernel_{digest}"
    return Build(kernel.__name__).entry(kernel, (types.int64,) * 6)
