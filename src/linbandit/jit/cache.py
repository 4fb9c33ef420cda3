"""Compiled kernels on disk: one immutable file for each, named by all that it depends on.

Numba's own cache misses changes to callees in other files, and its shared index is not safe under
concurrent writers.
"""

import contextlib
import hashlib
import os
import pickle
import sys
from pathlib import Path
from typing import Any

import llvmlite
import numba
import platformdirs
from numba.core import compiler, config, serialize
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from linbandit.support.files import write_atomically


def target() -> tuple[object, ...]:
    """All but our own code that decides a kernel's machine code."""
    cpu = cpu_target.target_context.codegen().magic_tuple()
    versions = sys.version, numba.__version__, llvmlite.__version__
    return *versions, *cpu, int(config.OPT), config.BOUNDSCHECK


def _path(digest: str) -> Path:
    folder = os.environ.get("LINBANDIT_CACHE") or platformdirs.user_cache_dir("linbandit")
    return Path(folder, f"{digest}.kernel")


def _checksum(digest: str, payload: bytes) -> bytes:
    return hashlib.sha256(digest.encode() + payload).digest()


def load(digest: str) -> Any:
    """The kernel, or None if its file is missing or damaged."""
    try:
        stored = _path(digest).read_bytes()
    except OSError:
        return None
    checksum, payload = stored[:32], stored[32:]
    if checksum != _checksum(digest, payload):
        return None
    rtsys.initialize(cpu_target.target_context)
    return compiler.CompileResult._rebuild(cpu_target.target_context, *pickle.loads(payload))


def save(digest: str, compiled: Any) -> None:
    """A full or read-only disk only costs the next process a compilation."""
    path, payload = _path(digest), serialize.dumps(compiled._reduce())
    with contextlib.suppress(OSError):
        write_atomically(path, _checksum(digest, payload) + payload)
