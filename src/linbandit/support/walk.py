"""A walk through all the code and data that some objects can reach."""

import contextlib
import contextvars
import copyreg
import functools
import importlib
import inspect
import pathlib
import random
import re
import sys
import threading
import types
from collections.abc import Iterable, Iterator
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from linbandit.support import bytecode
from linbandit.support.libraries import PACKAGE, is_library, is_small, package_of, release
from linbandit.support.lookups import MISSING, Lookups

GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random)
ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range, type(...)})
# These modules keep memos, which differ between processes. The compiler is named by its source.
_BY_NAME = tuple(f"{PACKAGE}.{name}" for name in ("jit", "support.fingerprint", "support.walk"))
_STATELESS = (
    *(contextvars.ContextVar, threading.local, type(threading.Lock()), type(threading.RLock())),
    *(types.MemberDescriptorType, types.GetSetDescriptorType),
)
_HIDES_NAMES = {"eval", "exec", "globals", "__import__", "import_module"}


class Use(NamedTuple):
    """A line of a user's code that names a library's object, or a built-in one."""

    name: str
    module: str
    place: str


_IMMUTABLE = (
    *(np.dtype, slice, re.Pattern, pathlib.PurePath),
    *(types.WrapperDescriptorType, types.MethodWrapperType, types.MethodDescriptorType),
    type(vars(Use)["name"]),  # a field of a named tuple
)


class Walk:
    """Notes `tokens` that describe what it meets. It enters our code and users', not libraries'.

    With `users_only` it only looks for users' `functions`, their `uses` and `generators`.
    """

    def __init__(self, roots: tuple[object, ...], *, users_only: bool = False) -> None:
        self.tokens: list[str] = []
        self.functions: list[FunctionType] = []
        self.generators: list[Any] = []
        self.uses: list[Use] = []
        self.unnamed: list[tuple[str, object]] = []
        self.lookups, self._users_only = Lookups(), users_only
        self._seen: dict[int, tuple[int, object]] = {}
        code = (package_of(_module_of(r)) for r in roots if isinstance(r, type | FunctionType))
        self._entered = {package for package in code if is_library(package) and is_small(package)}
        waiting: list[Any] = [roots]
        while waiting:
            value = waiting.pop()
            if type(value) in ATOMS:
                self.tokens.append(repr(value))
            elif type(value) is tuple:
                self.tokens.append(f"tuple {len(value)}")
                waiting += reversed(value)
            elif id(value) in self._seen:
                self.tokens.append(f"again {self._seen[id(value)][0]}")
            else:
                self._seen[id(value)] = len(self._seen), value
                self.tokens.append(type(value).__name__)
                waiting.append(tuple(self._parts(value)))

    def objects(self) -> dict[int, Any]:
        """All that it met, by id, but for numbers, text and tuples."""
        return {key: value for key, (_, value) in self._seen.items()}

    def _enters(self, module: str) -> bool:
        package = package_of(module)
        if package == PACKAGE:
            return not (self._users_only or module.startswith(_BY_NAME))
        return package in self._entered or not is_library(package)

    def _name(self, module: str, name: object) -> tuple[object, ...]:
        return () if self._users_only else (module, name, release(package_of(module)))

    def _parts(self, value: Any) -> Iterable[object]:
        kind, look = type(value), self.lookups
        if kind is FunctionType:
            return self._function(value)
        if kind is dict or kind is types.MappingProxyType:
            return *look.contents(value.keys()), *look.contents(value.values())
        if kind is list:
            return look.contents(value)
        if kind is set or kind is frozenset:  # whose order differs between processes
            return sorted(look.contents(value), key=lambda item: Walk((item,)).tokens)
        if kind is np.ndarray and not value.dtype.hasobject:
            return () if self._users_only else [look.array(value)]
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, ModuleType):
            return self._module(value)
        if isinstance(value, np.number | np.bool_):
            return [value.tobytes()]
        if isinstance(value, Enum):
            return kind, value.name, value.value
        if kind is functools.partial:
            return value.func, value.args, value.keywords
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, classmethod | staticmethod):
            return [value.__func__]
        if isinstance(value, functools.cached_property):
            return [value.func]
        if inspect.ismethod(value):
            return value.__func__, value.__self__
        if inspect.isbuiltin(value) and not isinstance(value.__self__, ModuleType | None):
            return value.__name__, value.__self__
        if isinstance(value, _STATELESS) or value is sys.stdout or value is sys.stderr:
            return ()
        if kind.__module__ == "typing" or kind in (types.GenericAlias, types.UnionType):
            return [repr(value)]
        return self._object(value)

    def _object(self, value: Any) -> Iterator[object]:
        kind = type(value)
        yield kind
        if isinstance(value, GENERATORS):
            self.generators.append(value)
            if self._users_only or any(value is each for each in global_generators()):
                return
        if callable(value) and not self._enters(kind.__module__):
            module, name = _module_of(value), getattr(value, "__name__", "")
            if not self._enters(module) and getattr(sys.modules.get(module), name, None) is value:
                yield from self._name(module, name)
                return
            if hasattr(value, "__wrapped__"):  # a cache, or a compiled function
                yield self.lookups.attribute(value, "__wrapped__")
                return
        if self._users_only or all(self._is_plain(base) for base in kind.__mro__[:-1]):
            slots = copyreg._slotnames(kind)  # type: ignore[attr-defined]
            for name in ("__dict__", *slots):
                found = self.lookups.attribute(value, name)
                yield None if found is MISSING else found
        else:
            yield from self._pickled(value)

    def _is_plain(self, kind: type) -> bool:
        """Whether its instances keep all their state in attributes."""
        is_written_in_python = "__dict__" in vars(kind) or "__slots__" in vars(kind)
        is_own = self._enters(kind.__module__) or package_of(kind.__module__) == PACKAGE
        pickles = {"__reduce__", "__reduce_ex__", "__getstate__", "__new__"} & vars(kind).keys()
        return (is_own and "__new__" not in pickles) or (is_written_in_python and not pickles)

    def _pickled(self, value: Any) -> Iterable[object]:
        """What pickling would store, which is a library's own account of an object's state."""
        reducer = copyreg.dispatch_table.get(type(value))
        try:
            state = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:  # each library refuses in its own way
            state = None
        if state is None or (isinstance(value, np.ufunc) and "vectorized" in value.__name__):
            self.unnamed.append((f"the state of a {type(value).__name__} cannot be read", value))
            return ()
        if isinstance(state, str):
            return self._name(_module_of(value), state)
        # What it returns is made afresh, so no later look can confirm it.
        self.lookups.is_complete &= type(value) is object or isinstance(value, _IMMUTABLE)
        return [*state[:3], *(items and tuple(items) for items in state[3:5])]

    def _class(self, kind: type) -> Iterator[object]:
        if any(package_of(base.__module__) == PACKAGE for base in kind.__mro__):
            self._entered.add(package_of(kind.__module__))  # an installed policy, for example
        if not self._enters(kind.__module__):
            yield from self._name(kind.__module__, kind.__qualname__)
            return
        yield from (kind.__qualname__, self.lookups.attribute(kind, "__bases__"))
        members = vars(kind)
        for name, member in zip(members, self.lookups.contents(members.values()), strict=True):
            is_code = isinstance(member, FunctionType | classmethod | staticmethod | property)
            if name.startswith(("__annotate", "__repr__", "_abc_", "_value2member")):
                continue
            if is_code or not name.startswith("__"):
                yield name, member

    def _module(self, module: ModuleType) -> Iterator[object]:
        """One that is passed around, so that any of its names may be read."""
        yield self._name(module.__name__, None)
        if self._enters(module.__name__) and package_of(module.__name__) != PACKAGE:
            names = sorted(self.lookups.contents(vars(module).keys()))
            yield from self._named_in(module, [name for name in names if name[:2] != "__"])

    def _function(self, function: FunctionType) -> Iterator[object]:
        module, look = _module_of(function), self.lookups
        enclosed = {}
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with contextlib.suppress(ValueError):  # the name is not bound yet
                enclosed[name] = look.attribute(cell, "cell_contents")
        look.is_complete &= len(enclosed) == len(function.__code__.co_freevars)
        if not self._enters(module):
            yield from self._name(module, function.__qualname__)
            if "<locals>" in function.__code__.co_qualname:  # a decorator's or a factory's
                yield from enclosed.values()
            return
        self.functions.append(function)
        code = bytecode.read(look.attribute(function, "__code__"))
        yield code.digest
        if package_of(module) == PACKAGE:
            # These are most of the functions, so only their code and globals are looked at again.
            yield from (function.__defaults__, function.__kwdefaults__, *vars(function).items())
            # Any name may be a global: that is too many, but spares reading the bytecode.
            scope = function.__globals__
            found = (look.entry(scope, name) for name in code.names if name in scope)
            for value in (*enclosed.values(), *found):
                yield from self._as_used(value, code.names)
        else:
            yield from (look.attribute(function, n) for n in ("__defaults__", "__kwdefaults__"))
            yield vars(function)
            for chain in code.chains:
                yield self._resolve(function, enclosed, chain)
        for imported in code.imports:
            yield from self._import(function, code.names, *imported)

    def _resolve(self, function: FunctionType, enclosed: dict[str, Any], chain: Any) -> object:
        name, *attributes = chain.names
        code = function.__code__
        place = f"{code.co_filename}, line {code.co_firstlineno + chain.line}"
        value = enclosed.get(name, MISSING)
        if value is MISSING:
            value = self.lookups.entry(function.__globals__, name)
        is_library_name = value is MISSING or not self._enters(_module_of(value))
        while attributes and isinstance(value, ModuleType):
            name = f"{value.__name__}.{attributes[0]}"
            value = self.lookups.attribute(value, attributes.pop(0))
        if is_library_name:
            self.uses.append(Use(".".join([name, *attributes]), _module_of(value), place))
            if name.rpartition(".")[2] in _HIDES_NAMES:
                self.unnamed.append((f"{place} finds code or data through {name}", function))
        return None if value is MISSING else value

    def _as_used(self, value: Any, names: list[str], within: tuple[Any, ...] = ()) -> Iterator[Any]:
        """The value, or what code with these `names` may take from it if it is a module."""
        if isinstance(value, ModuleType):
            yield self._name(value.__name__, None)
            if self._enters(value.__name__) and value not in within:
                present = [name for name in names if name[:2] != "__" and hasattr(value, name)]
                for name, member in self._named_in(value, present):
                    yield name, tuple(self._as_used(member, names, (*within, value)))
        elif value is not MISSING:
            yield value

    def _named_in(self, module: ModuleType, names: list[str]) -> Iterator[tuple[str, Any]]:
        return ((name, self.lookups.attribute(module, name)) for name in names)

    def _import(
        self, function: FunctionType, names: list[str], module: str, taken: Any, level: int
    ) -> Iterator[object]:
        place = f"{function.__code__.co_filename}, line {function.__code__.co_firstlineno}"
        if not level and not self._enters(module):  # it may be slow to load, and is not needed
            self.uses += [Use(f"{module}.{name}", module, place) for name in names]
            yield self._name(module, None)
            return
        try:
            found = importlib.__import__(module, function.__globals__, None, taken, level)
        except ImportError:
            self.lookups.is_complete = False
            return
        self.lookups.entry(sys.modules, found.__name__)
        yield from [found] if "getattr" in names else ()
        yield from self._as_used(found, names)


def global_generators() -> tuple[Any, Any]:
    """Those behind the functions of `np.random` and of `random`."""
    return np.random.mtrand._rand, random.random.__self__  # type: ignore[attr-defined]


def _module_of(value: object) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, FunctionType):  # `functools.wraps` lends it another's `__module__`
        return value.__globals__.get("__name__") or ""
    module = getattr(value, "__module__", None)
    return module if isinstance(module, str) else type(value).__module__
