"""The finished cells of sweeps on disk: a file for each, named by all that it depends on."""

import hashlib
import pickle
import warnings
from pathlib import Path

from linbandit.engine.request import Request
from linbandit.engine.series import Columns
from linbandit.engine.simulation import simulate
from linbandit.support import bytecode
from linbandit.support.files import write_atomically
from linbandit.support.fingerprint import Fingerprint
from linbandit.support.libraries import is_ours

FORMAT = b"linbandit sweep cell, format 1\n"
# Names through which a user's code reads what no fingerprint sees
_READERS = {"open", "load", "loadtxt", "genfromtxt", "fromfile", "memmap", "environ", "getenv"}
_READING_METHODS = {"read_text", "read_bytes", "open"}


class Cells:
    def __init__(self, folder: Path, request: Request) -> None:
        if folder.exists() and not folder.is_dir():
            raise NotADirectoryError(f"cache must be a folder, and {folder} is a file")
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._request, self._warned = folder, request, set[str]()
        settings = request.checkpoints, request.replications, request.seed, request.compiled
        self._common = Fingerprint(FORMAT, simulate, *settings).digest

    def path(self, *players: object) -> Path | None:
        """The file of the cell with these policies and this environment, if they can be named."""
        found = Fingerprint(self._common, *players, *self._request.probes)
        reason = found.unnamed or _reading(found)
        if reason:
            self._warn(f"cells are not cached where {reason}")
        return None if reason else self._folder / f"{found.digest[:40]}.cell"

    def load(self, path: Path) -> list[Columns] | None:
        """None if the file is missing, damaged or of another format."""
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        payload = stored[len(FORMAT) + 32 :]
        return pickle.loads(payload) if stored.startswith(_header(path, payload)) else None

    def save(self, path: Path, results: list[Columns]) -> None:
        try:
            payload = pickle.dumps(results)
            write_atomically(path, _header(path, payload) + payload)
        except (OSError, pickle.PicklingError, TypeError, AttributeError) as error:
            self._warn(f"cells could not be stored ({type(error).__name__}), and the sweep goes on")

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warnings.warn(f"{self._folder}: {message}", RuntimeWarning, stacklevel=2)


def _header(path: Path, payload: bytes) -> bytes:
    return FORMAT + hashlib.sha256(path.name.encode() + payload).digest()


def _reading(found: Fingerprint) -> str | None:
    places = [
        use.place
        for use in found.uses
        if any(name in _READERS or name.startswith("read_") for name in use.name.split("."))
    ]
    for function in found.functions:
        code = function.__code__
        if not is_ours(function) and _READING_METHODS.intersection(bytecode.read(code).names):
            places.append(f"{code.co_filename}, line {code.co_firstlineno}")
    if places:
        return f"{places[0]} may read a file or a variable: do so in setup, and pass the data on"
    return None
