"""The finished cells of sweeps on disk: a file for each, named by all that it depends on."""

import pickle
import sys
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd
import scipy

from linbandit.engine.own import entries_of
from linbandit.engine.request import Request
from linbandit.engine.series import Columns
from linbandit.engine.simulation import simulate
from linbandit.support import bytecode, store
from linbandit.support.fingerprint import Fingerprint
from linbandit.support.libraries import is_installed, is_self_contained, module_of, name_of
from linbandit.support.snapshot import MISSING
from linbandit.support.walk import Walk

FORMAT = "sweep cell, format 1"
# Attributes that lead to things which no line names. The last two do so on a data frame.
_INDIRECT, _INDIRECT_IN_FRAMES = {"__globals__", "__subclasses__"}, {"query", "eval"}


class Cells:
    def __init__(self, folder: Path, request: Request) -> None:
        if folder.exists() and not folder.is_dir():
            raise NotADirectoryError(f"cache must be a folder, and {folder} is a file")
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._probes, self._warned = folder, request.probes, set[str]()
        settings = request.checkpoints, request.replications, request.seed, request.compiled
        versions = sys.version_info[:3], scipy.__version__
        self._common = Fingerprint(FORMAT, simulate, versions, *settings).digest

    def path(self, *players: object) -> Path | None:
        """The file of the cell with these policies and this environment, if it may be stored."""
        found = Fingerprint(self._common, *players, *self._probes)
        # A cache may hold what its function would no longer return.
        reached = [each for walk in found.walks for each in walk.objects.values()]
        if cached := {at: held for at, each in enumerate(reached) if (held := entries_of(each))}:
            found = Fingerprint(self._common, *players, *self._probes, cached)
        if reason := way_out(found) or found.unreadable:
            self._warn(f"cells are not stored where {reason}")
        return None if reason else self._folder / f"{found.digest[:40]}.cell"

    def load(self, path: Path) -> list[Columns] | None:
        """None if the file is missing, damaged or of another format."""
        try:
            return pickle.loads(store.load(path, FORMAT))
        except (OSError, store.Unreadable):
            return None

    def save(self, path: Path, results: list[Columns]) -> None:
        try:
            store.save(path, FORMAT, pickle.dumps(results))
        except (OSError, pickle.PicklingError, TypeError, AttributeError) as error:
            self._warn(f"cells could not be stored ({type(error).__name__}), and the sweep goes on")

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warnings.warn(f"{self._folder}: {message}", RuntimeWarning, stacklevel=2)


def way_out(found: Fingerprint) -> str | None:
    """Something through which the user's code may get a value that the digest does not cover."""
    for walk in found.walks:
        for code in walk.others:
            if not is_self_contained(code):
                return (
                    f"{walk.places.get(id(code), 'a parameter or a global')} uses {name_of(code)}, "
                    "which may read a file, a clock or a setting: use it in setup, and pass the "
                    "result on"
                )
        for helper in filter(_has_frozen_variables, walk.objects.values()):
            return (
                f"{helper.__name__} reads a variable from outside, and Numba keeps the value that "
                "it saw first: pass it as an argument"
            )
        indirect = (
            _INDIRECT | _INDIRECT_IN_FRAMES if id(pd.DataFrame) in walk.objects else _INDIRECT
        )
        for function in walk.functions:
            for name in indirect.intersection(bytecode.read(function.__code__).names):
                return f"{function.__qualname__} finds code or data through {name}"
    return None


def _has_frozen_variables(value: Any) -> bool:
    if not (type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__")):
        return False
    walk = Walk(value.__wrapped__)
    read = [each for each in walk.snapshot.entries[2] if each is not MISSING]
    return any(function.__closure__ for function in walk.functions) or not all(
        (callable(x) or isinstance(x, ModuleType)) and is_installed(module_of(x)) for x in read
    )
