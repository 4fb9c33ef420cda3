"""Private copies of users' objects, and the way from one copy to the same place in another."""

import copy
import functools
from collections.abc import Iterable, Iterator
from enum import Enum
from types import FunctionType, MethodType, ModuleType
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from linbandit.jit import Component
from linbandit.numerics.random import Stream
from linbandit.support.libraries import is_ours
from linbandit.support.walk import GENERATORS

Value = TypeVar("Value")
Path = tuple[Any, ...]  # attribute names, indices and keys

MOST_WATCHED = 2**20  # bytes of an array, which is copied at each call to see if it changes
_CONSTANTS = (type(None), int, float, complex, str, bytes, range, Enum, np.generic, frozenset)
# A copy of a generator would repeat its draws in every replication.
_KEPT = (*_CONSTANTS, type, FunctionType, ModuleType, functools.partial, *GENERATORS)
_LEAVES = frozenset({float, int, bool, str, np.ndarray, np.uint64, np.float64})  # quick to test


def is_kept(value: object) -> bool:
    """Whether all copies share it."""
    return not value.flags.writeable if isinstance(value, np.ndarray) else isinstance(value, _KEPT)


def duplicate(original: Value, keep: Iterable[object] = ()) -> Value:
    """A deep copy in which arrays that shared memory still do.

    It shares read-only arrays, generators, the objects in `keep`, and whatever cannot be copied.
    """
    return _copy(original, {id(each): each for each in keep})


def _copy(value: Any, memo: dict[int, Any]) -> Any:
    if is_kept(value):
        return value
    if id(value) in memo:
        return memo[id(value)]
    result: Any
    if isinstance(value, Component):
        if isinstance(value, Stream):
            value.settle()
        result = memo[id(value)] = object.__new__(type(value))
        vars(result).update({name: _copy(item, memo) for name, item in vars(value).items()})
    elif type(value) is list:
        result = memo[id(value)] = []
        result += [_copy(item, memo) for item in value]
    elif type(value) is dict:
        result = memo[id(value)] = {}
        result.update({key: _copy(item, memo) for key, item in value.items()})
    elif type(value) is tuple:
        result = tuple(_copy(item, memo) for item in value)
    elif type(value) is np.ndarray and value.dtype != object:
        result = _copy_array(value, memo)
    elif isinstance(value, MethodType):
        result = MethodType(value.__func__, _copy(value.__self__, memo))
    elif isinstance(value, pd.DataFrame | pd.Series):
        result = value.copy(deep=pd.__version__.startswith("2."))  # later ones copy on writing
    else:
        try:
            result = copy.deepcopy(value, memo)
        except TypeError:  # a lock or an open file
            result = value
    memo[id(value)] = result
    return result


def _copy_array(array: np.ndarray, memo: dict[int, Any]) -> np.ndarray:
    base = array.base
    if not (type(base) is np.ndarray and base.flags.forc and base.flags.writeable and array.size):
        return array.copy(order="K")
    memory = _copy(base, memo).ravel(order="K")
    offset = array.ctypes.data - base.ctypes.data
    return np.ndarray(array.shape, array.dtype, memory, offset, array.strides)


class Outside:
    """Globals, class attributes and the like, which replications would share if they held them."""

    def __init__(self, objects: dict[int, Any], keep: Iterable[object]) -> None:
        self._objects = {key: value for key, value in objects.items() if not is_kept(value)}
        self._keep = keep
        arrays = (value for value in self._objects.values() if type(value) is np.ndarray)
        self._before = {id(a): a.copy() for a in arrays if a.nbytes <= MOST_WATCHED}

    def detach(self, started: Component) -> str | None:
        """Give it copies of its own. Returns the attribute through which `start` changed one."""
        if not self._objects:
            return None
        memo, changed = {id(each): each for each in self._keep}, list[str]()

        def detached(value: Any, name: str) -> Any:
            memory = value.base if type(value) is np.ndarray and value.base is not None else value
            if id(value) in self._objects or id(memory) in self._objects:
                before = self._before.get(id(memory))
                if before is not None and before.tobytes() != memory.tobytes():
                    memory[...] = before
                    changed.append(name)
                return _copy(value, memo)
            if type(value) is tuple:
                return tuple(detached(item, name) for item in value)
            if isinstance(value, Component | list | dict) and id(value) not in memo:
                memo[id(value)] = value
                holder: Any = vars(value) if isinstance(value, Component) else value
                for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
                    if (item := detached(holder[key], name or str(key))) is not holder[key]:
                        holder[key] = item
            return value

        detached(started, "")
        return changed[0] if changed else None


def components(root: Component) -> Iterator[tuple[Path, Component]]:
    """Each component that `root` holds, directly or in lists, tuples and dicts, once."""
    seen: set[int] = set()
    waiting: list[tuple[Path, Any]] = [((), root)]
    for path, value in waiting:
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, Component):
            yield path, value
            value = vars(value)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if type(item) not in _LEAVES and isinstance(item, (Component, list, tuple, dict)):
                waiting.append(((*path, key), item))


def has_users_steps(root: Component) -> bool:
    parts = [part for _, part in components(root)]
    held = (value for part in parts for value in vars(part).values() if type(value) is FunctionType)
    return not all(map(is_ours, (*map(type, parts), *held)))


def follow(root: Any, path: Path) -> Any:
    for key in path:
        root = vars(root)[key] if isinstance(root, Component) else root[key]
    return root
