"""The compiled `run(first, last)` of a root component, applied to many groups of lanes."""

import copy
import ctypes
import hashlib
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from numba.core.compiler_lock import global_compiler_lock

from linbandit.jit import cache, machine
from linbandit.jit.errors import CompileError, NotOnLanes, is_users, warn_once
from linbandit.jit.layout import Layout
from linbandit.support.fingerprint import Fingerprint

_RUN = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 4)
_RELEASE = ctypes.CFUNCTYPE(None, ctypes.c_int64)


class Stored(NamedTuple):
    """What a kernel keeps in the slots of a layout's leaf."""

    dtype: str
    varies: bool
    rebound_lanes: int | None  # if steps rebind it, the `lanes` of the arrays that it is bound to


@dataclass(frozen=True)
class Kernel:
    width: int
    stored: tuple[Stored, ...]  # for each leaf
    numbered: tuple[Any, ...]  # its faults and places
    reads: frozenset[str]  # the names of the attributes that its steps read
    obstacle: str | None  # why it is not on lanes
    entry: str
    code: Any  # a library of Numba's, or on disk its machine code
    digest: str | None = None  # None if it depends on something that has no name
    run: Any = None
    release: Any = None

    @property
    def rebinds(self) -> bool:
        return any(each.rebound_lanes for each in self.stored)

    def error(self, status: int) -> Exception:
        return self.numbered[status & 0xFFFFFFFF].at(self.numbered[status >> 32])


_kernels: dict[object, Kernel | CompileError] = {}


def compile_kernel(layout: Layout, width: int) -> Kernel:
    """Steps that cannot run on `width` lanes are compiled for one, with a warning."""
    code = Fingerprint(*layout.shape.description)
    # Messages name lines of the user's, which a fingerprint leaves out.
    codes = (function.__code__ for function in code.functions if is_users(function))
    key = (
        code.digest,
        width,
        *((each.co_filename, each.co_firstlineno, each.co_linetable) for each in codes),
    )
    if key not in _kernels:
        digest = hashlib.sha256(repr((key, machine.target())).encode()).hexdigest()
        try:
            with global_compiler_lock:
                _kernels[key] = _ready(layout, width, digest, is_named=not code.unnamed)
        except CompileError as error:
            _kernels[key] = error
    if isinstance(kernel := _kernels[key], CompileError):
        # A copy, since the compiler's own frames would only hide the user's line.
        raise copy.copy(kernel)
    if kernel.obstacle:
        warn_once(kernel.obstacle)
    return kernel


def _ready(layout: Layout, width: int, digest: str, is_named: bool) -> Kernel:
    if is_named and (kernel := cache.load(digest)):
        kernel = replace(kernel, code=machine.load(kernel.code))
    else:
        try:
            kernel = _compile(layout, width, digest)
        except NotOnLanes as error:
            text = (
                f"this keeps a step off lanes, so replications run one at a time: {error.args[0]}"
            )
            obstacle = error.place.describe(text) if error.place else text
            kernel = replace(_compile(layout, 1, digest), obstacle=obstacle)
        if is_named and not kernel.code.has_dynamic_globals:
            cache.save(digest, replace(kernel, code=machine.dump(kernel.code)))
    run, release = map(kernel.code.get_pointer_to_function, (kernel.entry, f"release_{digest}"))
    return replace(
        kernel, digest=digest if is_named else None, run=_RUN(run), release=_RELEASE(release)
    )


def _compile(layout: Layout, width: int, digest: str) -> Kernel:
    from linbandit.jit.build import Build  # which a process with a warm cache never needs

    # Kernels share one table of symbols once they are loaded, so each has names of its own.
    build = Build(machine.new_module(), width, digest)
    build.entry(f"kernel_{digest}", layout)
    stored = []
    for leaf in layout.leaves.values():
        shape = layout.shapes[id(leaf.owner)]
        number, array = (build.kinds.get((what, shape, leaf.name)) for what in ("number", "array"))
        varies = leaf.field.varies or width == 1 or bool(number and number.width > 1)
        stored.append(
            Stored(
                number.dtype.name if number else leaf.field.content, varies, array and array.lanes
            )
        )
    library = machine.optimised(build.module, build.libraries, digest)
    return Kernel(
        width,
        tuple(stored),
        tuple(build.numbered),
        frozenset(build.reads),
        None,
        build.entry_name,
        library,
    )
