"""A record of what was looked up, which can tell in microseconds whether any of it has changed."""

import ctypes
import hashlib
from collections.abc import Collection
from itertools import chain, repeat
from operator import is_
from typing import Any

import numpy as np

MISSING: Any = object()
MOST_BYTES = 2**20  # of arrays. Beyond it hashing outweighs the walk, and they are not held on to.


class Lookups:
    """Flat lists, so that the check runs in C. They hold their values, so no id is reused."""

    def __init__(self) -> None:
        self.is_complete = True
        self._attributes: tuple[list[Any], list[str], list[Any]] = [], [], []
        self._entries: tuple[list[Any], list[str], list[Any]] = [], [], []
        self._known: set[tuple[int, str]] = set()
        self._views: list[Collection[Any]] = []
        self._lengths: list[int] = []
        self._items: list[Any] = []
        self._arrays: list[tuple[np.ndarray, str]] = []
        self._bytes = 0

    def attribute(self, owner: Any, name: str) -> Any:
        return self._note(self._attributes, owner, name, getattr(owner, name, MISSING))

    def entry(self, mapping: dict[str, Any], name: str) -> Any:
        return self._note(self._entries, mapping, name, dict.get(mapping, name, MISSING))

    def _note(self, lists: tuple[list[Any], ...], owner: Any, name: str, value: Any) -> Any:
        if (id(owner), name) not in self._known:
            self._known.add((id(owner), name))
            for column, item in zip(lists, (owner, name, value), strict=True):
                column.append(item)
        return value

    def contents(self, view: Collection[Any]) -> list[Any]:
        """Of a list, a set, or a live view of a dict."""
        items = list(view)
        self._views.append(view)
        self._lengths.append(len(items))
        self._items += items
        return items

    def array(self, array: np.ndarray) -> str:
        self._arrays.append((array, _digest(array)))
        self._bytes += array.nbytes
        self.is_complete &= self._bytes <= MOST_BYTES
        return self._arrays[-1][1]

    def still_hold(self) -> bool:
        (owners, names, attributes), (mappings, keys, entries) = self._attributes, self._entries
        try:
            return (
                all(map(is_, map(getattr, owners, names, repeat(MISSING)), attributes))
                and all(map(is_, map(dict.get, mappings, keys, repeat(MISSING)), entries))
                and list(map(len, self._views)) == self._lengths
                and all(map(is_, chain.from_iterable(self._views), self._items))
                and all(_digest(array) == digest for array, digest in self._arrays)
            )
        except ValueError:  # an enclosed name was deleted
            return False


def _digest(array: np.ndarray) -> str:
    form: tuple[object, ...] = array.dtype, array.shape, array.flags.writeable
    low, high = (0, array.nbytes) if array.flags.forc else np.lib.array_utils.byte_bounds(array)
    if high - low < array.nbytes:  # a view that repeats its memory, and would be vast if copied
        memory: Any = ctypes.string_at(low, high - low)
        form += array.strides, array.ctypes.data - low
    else:
        memory = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return f"{form}{hashlib.sha256(memory).hexdigest()}"
