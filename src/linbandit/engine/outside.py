"""The state outside components: globals, closures, defaults, and attributes of classes.

Every replication starts from it as the call found it. What a replication changes is undone, and is
done again when the call ends: the last change stands, and a list that only grew gets all additions.
What cannot be undone is refused, when the next replication would meet it.
"""

import contextlib
import io
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from operator import is_
from typing import Any

import numpy as np
import pandas as pd

from linbandit.core.copies import _copy, components, duplicate, is_constant
from linbandit.engine.caches import Cache, settle
from linbandit.engine.own import OwnWalk, lock, patches, worth_a_walk
from linbandit.jit import Component
from linbandit.support.fingerprint import has_only_attributes
from linbandit.support.libraries import (
    is_ours,
    is_self_contained,
    package_of,
)
from linbandit.support.snapshot import GENERATORS, MISSING, contents_of, pickled, views_of
from linbandit.support.walk import ATOMS, Walk

# How to redo them, by an object's id, or by that and a name or key in it
Changes = dict[Any, list[Callable[[], object]]]

# These show things, or run them.
_LEFT_ALONE = ("matplotlib", "seaborn", "tqdm", "logging", "threading", "concurrent")
# Their attributes do not show their state.
_SEALED = (Iterator, np.random.SeedSequence, pd.api.extensions.ExtensionArray)
_SIGNALS = (threading.Event, threading.Semaphore)  # to put one back could leave a thread waiting


@contextlib.contextmanager
def changes_at_the_end() -> Iterator[Changes]:
    changes: Changes = {}
    try:
        yield changes
    finally:
        for redo in (redo for each in changes.values() for redo in each):
            with lock:
                redo()


class Outside(OwnWalk):
    """What the `roots` can reach. It `is_whole` if it had to leave no object unopened."""

    def __init__(self, roots: Collection[object], changes: Changes) -> None:
        self.patches, self.is_whole = patches(roots), True
        roots = [*worth_a_walk(roots), *self.patches]
        self._changes, self._depth = changes, 0
        self._changed: set[Any] = set()
        self._spoilt: object = None  # what has changed and cannot be put back
        self._copies: dict[int, Any] = {}  # by id, of the tables that are put back whole
        with lock if roots else contextlib.nullcontext():
            super().__init__(*roots)
            self._mutable = {k: v for k, v in self.objects.items() if not is_constant(v)}
            for value in self._mutable.values():
                if type(value) is np.ndarray and not value.dtype.hasobject:
                    self.snapshot.array(value)
            self._caches = [Cache(function, self.objects) for function in self.caches]

    def state(self, value: Any) -> Iterable[object]:
        """An object is opened, or else watched through its pickle.

        What has no pickle is taken for a way out of the process, such as a client of a server, and
        is left alone. But an iterator is there to be used up, so it counts as changed.
        """
        kind, package = type(value), package_of(type(value).__module__)
        if isinstance(value, GENERATORS) or _is_output(value):
            self.is_whole = False
            # A generator is seeded afresh, but for the count of what it has spawned.
            core = getattr(value, "bit_generator", value)
            return [core.seed_seq] if isinstance(core, np.random.BitGenerator) else ()
        if isinstance(value, np.ndarray | pd.DataFrame | pd.Series):
            return self._table(value)
        if is_ours(kind) or self.enters(kind.__module__) or kind is threading.local:
            return super().state(value)
        # One of SciPy's quasi-random sequences is an iterator in all but name.
        is_watched = isinstance(value, _SIGNALS) or hasattr(kind, "fast_forward")
        is_open = not (is_watched or package == "pandas" or isinstance(value, _SEALED))
        if is_open and is_self_contained(kind):
            return super().state(value)
        # The rest of pandas, such as an index or a grouping, only fills its own caches.
        state = pickled(value) if package != "pandas" or isinstance(value, _SEALED) else None
        if state and has_only_attributes(kind) and not is_watched:
            return super().state(value)
        self.is_whole = False
        if state:
            self.snapshot.pickles[id(value)] = value, state
        elif isinstance(value, Iterator):
            self._spoilt = value
        return ()

    def _table(self, table: Any) -> Iterator[object]:
        """A frame, a series, or an array of objects or of another class."""
        if isinstance(table, np.ndarray):
            yield from super().state(table)
            cells = np.asarray(table)
        else:
            columns = table.to_frame() if table.ndim == 1 else table
            cells = columns.loc[:, [kind == np.dtype(object) for kind in columns.dtypes]].to_numpy()
        if cells.dtype == object:
            yield from (cell for cell in cells.flat if type(cell) not in ATOMS)
        if not is_constant(table) and (state := pickled(table)):
            self.snapshot.pickles[id(table)] = table, state
            self._copies[id(table)] = _copy_of(table)

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[None]:
        """Within it the user's Python may run. Afterwards all is as it was."""
        with lock if self.objects else contextlib.nullcontext():
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1
                if not self._depth:
                    self.reset()

    def has_changed(self) -> bool:
        """At any time since the walk."""
        if self._changed or (self.objects and not self.snapshot.is_current()):
            return True
        self._settle_caches()
        return bool(self._changed)

    def reset(self) -> None:
        if self.objects:
            with lock:
                self._undo_all()
                self._settle_caches()

    def renew(self) -> None:
        """Reset it for another replication."""
        self.reset()
        if self._spoilt is not None:
            place = self.places.get(id(self._spoilt), "a parameter or a global")
            kind = "an iterator" if isinstance(self._spoilt, Iterator) else "an object"
            raise TypeError(
                f"{place}: nothing can undo a change to {kind} that all replications share, of "
                f"class {type(self._spoilt).__name__}. Make or copy it in start, and keep it on "
                "self. For a log, append to a list, or open a file for writing only."
            )

    def _settle_caches(self) -> None:
        if self._caches:
            with lock:
                self._note_cached()
                settle(self._caches)
                self._changed.update(id(each.function) for each in self._caches if not each.is_pure)
                self._undo_all()  # after the calls that made the proof

    def _note_cached(self) -> None:
        for cache in self._caches:
            # What is in an impure one reaches no other replication.
            if results := cache.is_pure and cache.new_results():
                found = OwnWalk(*results).objects
                self._mutable |= {k: v for k, v in found.items() if not is_constant(v)}

    def _undo_all(self) -> None:
        if (snapshot := self.snapshot).is_current():
            return
        for owner, name, value in zip(*snapshot.attributes, strict=True):
            now = getattr(owner, name, MISSING)
            self._undo((id(owner), name), partial(_set, owner, name), value, now)
        for scope, name, value in zip(*snapshot.entries, strict=True):
            now = scope.get(name, MISSING)
            self._undo((id(scope), name), partial(_put, scope, name), value, now)
        for container, items in snapshot.containers:
            is_mapping = len(views_of(container)) == 2
            (self._reset_mapping if is_mapping else self._reset_collection)(container, items)
        for array, contents in snapshot.arrays:
            if contents_of(array)[-1] != contents[-1]:
                self._undo(id(array), partial(np.copyto, array), _as(array, contents), array.copy())
        for key, (value, before) in snapshot.pickles.items():
            if pickled(value) == before:
                continue
            if key in self._copies:
                self._undo(key, partial(_refill, value), self._copies[key], _copy_of(value))
                snapshot.pickles[key] = value, pickled(value) or b""
            else:
                self._spoilt = value

    def _undo(self, key: object, write: Callable[[Any], object], before: Any, now: Any) -> None:
        if now is not before:
            write(before)
            self._changes[key] = [partial(write, now)]
            self._changed.add(key)

    def _reset_mapping(self, mapping: Any, items: list[Any]) -> None:
        before = dict(zip(items, items[len(items) // 2 :], strict=False))
        now = dict(zip(*views_of(mapping), strict=True))
        write = _set if isinstance(mapping, type) else _put
        for key in before | now:
            if not (isinstance(key, str) and key.startswith("__")):  # Python's own notes
                old, new = before.get(key, MISSING), now.get(key, MISSING)
                self._undo((id(mapping), key), partial(write, mapping, key), old, new)
        keys = [*views_of(mapping)[0]]
        if isinstance(mapping, dict) and len(keys) == len(before) and keys != [*before]:
            for key in before:
                mapping[key] = mapping.pop(key)

    def _reset_collection(self, collection: Any, items: list[Any]) -> None:
        now = list(collection)
        if isinstance(collection, set):
            has_grown, added = collection.issuperset(items), list(collection.difference(items))
        else:
            has_grown, added = (
                len(now) >= len(items) and all(map(is_, now, items)),
                now[len(items) :],
            )
        if not has_grown:
            self._undo(id(collection), partial(_fill, collection), items, now)
        elif added:
            if isinstance(collection, list):  # to which a probe in another thread may be adding
                del collection[len(items) : len(now)]
            else:
                _fill(collection, items)
            self._changes.setdefault(id(collection), []).append(partial(_add, collection, added))
            self._changed.add(id(collection))

    def is_read_by(self, root: object, names: Collection[str]) -> bool:
        """Whether these attributes of the components in `root` reach something that has changed."""
        if not self.has_changed():
            return False
        self.reset()
        parts = [part for _, part in components(root)]
        owners = (owner for part in parts for owner in (part, *type(part).__mro__))
        members = (vars(owner).get(name) for owner in owners for name in names)
        classes = [type(part) for part in parts] if "__class__" in names else []
        walk = Walk(*classes, *(each for each in members if not any(components([each]))))
        read: set[Any] = set(walk.objects)
        for holders, keys, _ in (walk.snapshot.attributes, walk.snapshot.entries):
            read.update(zip(map(id, holders), keys, strict=True))
        named = (key for key in self._changed if type(key) is tuple)
        return bool(read & self._changed) or any(o in read or name in names for o, name in named)

    def detach(self, started: Component, keep: Iterable[object]) -> str | None:
        """Give it copies of its own. Returns the attribute through which `start` changed one."""
        self._note_cached()
        if not self._mutable:
            return None
        memo, changed = {id(each): each for each in keep}, list[str]()
        arrays = {id(array): contents for array, contents in self.snapshot.arrays}

        def detached(value: Any, name: str) -> Any:
            memory = value.base if type(value) is np.ndarray and value.base is not None else value
            if id(value) in self._mutable or id(memory) in self._mutable:
                if id(memory) in arrays and contents_of(memory) != arrays[id(memory)]:
                    memory[...] = _as(memory, arrays[id(memory)])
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


def _is_output(value: Any) -> bool:
    """Whether what is done to it goes to the screen or the disk, or to another thread."""
    if isinstance(value, io.IOBase):
        is_standard = any(value is each for each in (sys.stdin, sys.stdout, sys.stderr))
        return is_standard or value.closed or not value.readable()
    if isinstance(value, np.memmap):  # a copy of one has no mode
        return value.mode in ("r", "r+", "w+")
    return package_of(type(value).__module__) in _LEFT_ALONE and not isinstance(value, _SIGNALS)


def _as(array: np.ndarray, contents: tuple[Any, ...]) -> np.ndarray:
    return np.frombuffer(contents[-1], array.dtype).reshape(array.shape)


def _copy_of(table: Any) -> Any:
    return np.array(table) if isinstance(table, np.ndarray) else duplicate(table)


def _refill(table: Any, copy: Any) -> None:
    if isinstance(table, np.ndarray):
        np.asarray(table)[...] = copy
    else:
        table.__setstate__(duplicate(copy).__getstate__())


def _set(owner: Any, name: str, value: Any) -> None:
    base: Any = type if isinstance(owner, type) else object  # past any `__setattr__` of its own
    if value is not MISSING:
        base.__setattr__(owner, name, value)
    elif hasattr(owner, name):
        with contextlib.suppress(AttributeError):  # it is inherited
            base.__delattr__(owner, name)


def _put(mapping: Any, key: Any, value: Any) -> None:
    if value is MISSING:
        mapping.pop(key, None)
    else:
        mapping[key] = value


def _fill(collection: Any, items: list[Any]) -> None:
    collection.clear()
    _add(collection, items)


def _add(collection: Any, items: list[Any]) -> None:
    (collection.update if isinstance(collection, set) else collection.extend)(items)
