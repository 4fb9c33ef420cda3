"""A digest of all the code and constants that an object can reach.

It names compiled kernels and stored results. It reads the loaded bytecode and not the files, so
an edit made after import, a patched function or a re-run notebook cell cannot give a stale match,
and an edit to one function leaves its neighbours' digests alone. Imports inside functions are
not followed.
"""

import functools
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

PACKAGE = __name__.partition(".")[0]
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_ATOMS = (type(None), int, float, complex, str, bytes, range, slice, Enum, np.generic)
# The compiler works by registering itself with Numba, which no reference leads to.
_COMPILER = b"".join(
    path.read_bytes() for path in sorted(Path(__file__).parents[1].glob("jit/*.py"))
)


class Fingerprint:
    """`digest` of the `roots`, and the `functions` met on the way."""

    def __init__(self, *roots: object) -> None:
        self.functions: list[FunctionType] = []
        self._hash = hashlib.sha256(_COMPILER)
        self._seen: dict[int, tuple[int, object]] = {}
        code = [root for root in roots if isinstance(root, type | FunctionType)]
        self._packages = {PACKAGE, *(_module_of(root).partition(".")[0] for root in code)}
        for root in roots:
            self._visit(root)
        self.digest = self._hash.hexdigest()

    def _visit(self, value: Any) -> None:
        if isinstance(value, _ATOMS):
            self._write(repr(value))
        elif isinstance(value, np.ndarray) and value.dtype != object:
            self._write(f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).digest()!r}")
        elif isinstance(value, set | frozenset):
            self._write(repr(sorted(map(repr, value))))
        elif isinstance(value, tuple):
            self._write(f"tuple {len(value)}")
            for item in value:
                self._visit(item)
        elif id(value) in self._seen:
            self._write(f"again {self._seen[id(value)][0]}")
        else:
            self._seen[id(value)] = len(self._seen), value
            self._write(type(value).__name__)
            self._visit(tuple(self._parts(value)))

    def _write(self, text: str) -> None:
        self._hash.update(text.encode() + b"\0")

    def _parts(self, value: Any) -> Iterator[object]:
        if isinstance(value, list | np.ndarray):
            yield from value
        elif isinstance(value, dict):
            yield from value.items()
        elif isinstance(value, CodeType):
            yield from (value.co_code, value.co_consts, value.co_names, value.co_varnames)
        elif isinstance(value, functools.partial):
            yield from (value.func, value.args, value.keywords)
        elif isinstance(value, property):
            yield value.fget
        elif isinstance(value, functools.cached_property):
            yield value.func
        elif isinstance(value, classmethod | staticmethod):
            yield value.__func__
        elif inspect.ismethod(value):
            yield from (value.__func__, value.__self__)
        elif isinstance(value, ModuleType) or not self._follows(_module_of(value)):
            yield from (_module_of(value), getattr(value, "__name__", None))
        elif isinstance(value, FunctionType):
            self.functions.append(value)
            yield from (value.__code__, value.__defaults__, value.__kwdefaults__)
            yield getattr(value, "compiled_as", None)
            yield from self._references(value)
        elif isinstance(value, type):
            yield from (value.__qualname__, value.__bases__)
            for name, member in vars(value).items():
                if not name.startswith(("__", "_abc")) or isinstance(member, FunctionType):
                    yield name, member
        else:
            yield from (type(value), getattr(value, "__dict__", None))

    def _references(self, function: FunctionType) -> Iterator[object]:
        """Its closure, its globals, and the attributes that it may read from modules."""
        names = dict.fromkeys(_names(function.__code__))
        values = [cell.cell_contents for cell in function.__closure__ or ()]
        values += [function.__globals__[name] for name in names if name in function.__globals__]
        modules: set[ModuleType] = set()
        for value in values:
            yield value
            if isinstance(value, ModuleType) and value not in modules:
                modules.add(value)
                if self._follows(value.__name__):
                    values += [getattr(value, name) for name in names if hasattr(value, name)]

    def _follows(self, module: str) -> bool:
        """Ours and the user's, but not installed libraries, which their versions stand for."""
        package = module.partition(".")[0]
        if module.startswith(f"{PACKAGE}.jit") or package in sys.stdlib_module_names:
            return False
        file = getattr(sys.modules.get(module), "__file__", None) or ""
        return package in self._packages or not file.startswith(_INSTALLED)


def _module_of(value: object) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    return getattr(value, "__module__", type(value).__module__) or ""


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
