"""The values that a walk has read. It tells in microseconds whether any has changed."""

import ctypes
import gc
import inspect
import io
import pickle
import queue
import random
import sys
import threading
from collections import OrderedDict
from collections.abc import Collection
from itertools import chain, repeat
from operator import is_
from types import FunctionType, MappingProxyType
from typing import Any

import numpy as np

MISSING: Any = object()
GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random)
LOCKS = (type(threading.Lock()), type(threading.RLock()))


class Snapshot:
    """Flat lists, so that the check runs in C. They hold their values, so no id is reused."""

    def __init__(self) -> None:
        self.is_complete = True  # False if something was read that cannot be read again
        self.attributes: tuple[list[Any], list[str], list[Any]] = [], [], []
        self.entries: tuple[list[Any], list[str], list[Any]] = [], [], []
        self.containers: list[tuple[Any, list[Any]]] = []
        self.arrays: list[tuple[np.ndarray, tuple[Any, ...]]] = []
        self.pickles: dict[int, tuple[Any, bytes]] = {}  # by id, what shows its state no other way
        self._known: set[tuple[int, str]] = set()
        self._views: list[Collection[Any]] = []
        self._lengths: list[int] = []
        self._items: list[Any] = []

    def attribute(self, owner: Any, name: str) -> Any:
        return self._note(self.attributes, owner, name, getattr(owner, name, MISSING))

    def entry(self, mapping: dict[str, Any], name: str) -> Any:
        return self._note(self.entries, mapping, name, dict.get(mapping, name, MISSING))

    def _note(self, lists: tuple[list[Any], ...], owner: Any, name: str, value: Any) -> Any:
        if (id(owner), name) not in self._known:
            self._known.add((id(owner), name))
            for column, item in zip(lists, (owner, name, value), strict=True):
                column.append(item)
        return value

    def contents(self, container: Any) -> list[Any]:
        """Its items. Those of a dict or a class are its keys, and then its values."""
        views = views_of(container)
        items = list(chain(*views))
        self.containers.append((container, items))
        self._views += views
        self._lengths += map(len, views)
        self._items += items
        return items

    def array(self, array: np.ndarray) -> None:
        self.arrays.append((array, contents_of(array)))

    def is_current(self) -> bool:
        (owners, names, attributes), (mappings, keys, entries) = self.attributes, self.entries
        try:
            return (
                all(map(is_, map(getattr, owners, names, repeat(MISSING)), attributes))
                and all(map(is_, map(dict.get, mappings, keys, repeat(MISSING)), entries))
                and list(map(len, self._views)) == self._lengths
                and all(map(is_, chain.from_iterable(self._views), self._items))
                and all(contents_of(array) == contents for array, contents in self.arrays)
                and all(pickled(value) == before for value, before in self.pickles.values())
            )
        except ValueError:  # an enclosed name was deleted
            return False


def views_of(container: Any) -> tuple[Collection[Any], ...]:
    items = vars(container) if isinstance(container, type) else container
    if not isinstance(items, dict | MappingProxyType):
        return (items,)
    # A subclass's own views may show what it keeps in an attribute, which is read as such.
    base: Any = next(c for c in (OrderedDict, dict, MappingProxyType) if isinstance(items, c))
    return base.keys(items), base.values(items)


def contents_of(array: np.ndarray) -> tuple[Any, ...]:
    """Its form, and last its bytes."""
    form = array.dtype, array.shape, array.flags.writeable
    low, high = (0, array.nbytes) if array.flags.forc else np.lib.array_utils.byte_bounds(array)
    if high - low < array.nbytes:  # a view that repeats its memory, and would be vast if copied
        return *form, array.strides, array.ctypes.data - low, ctypes.string_at(low, high - low)
    return *form, array.tobytes()


def pickled(value: object) -> bytes | None:
    """Its state, only to compare. None if it shows none."""
    try:
        if isinstance(value, io.IOBase) and not isinstance(value, io.StringIO | io.BytesIO):
            value = value.tell()  # not of a file inside an object, which may move about it at will
        _Pickler(file := io.BytesIO(), protocol=5).dump(value)
    except Exception:  # objects refuse in their own ways
        return None
    return file.getvalue()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if inspect.isgenerator(value):
            place = value.gi_frame and value.gi_frame.f_lasti
            return str, (place, repr(inspect.getgeneratorlocals(value)))
        if type(value).__module__ == "itertools" and sys.version_info >= (3, 14):  # has no pickle
            return str, (repr(value), gc.get_referents(value))
        if isinstance(value, queue.SimpleQueue):  # which shows no more
            return str, (value.qsize(),)
        if isinstance(value, threading.Condition):  # not who waits for it
            return str, (id(value),)
        if hasattr(type(value), "total_changes"):  # a connection to SQLite
            return str, (value.total_changes,)
        is_named = isinstance(value, (type, FunctionType, *GENERATORS, *LOCKS))
        return (str, (id(value),)) if is_named and value is not str else NotImplemented
