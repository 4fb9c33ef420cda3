"""Compiled kernels on disk: one immutable file for each, named by all that it depends on.

Numba's own cache misses changes to callees in other files, and its shared index is not safe under
concurrent writers. The name covers the compiler's code, and so this format too.
"""

import contextlib
import hashlib
import os
import pickle
from pathlib import Path
from typing import Any

import platformdirs

from linbandit.support.files import write_atomically


def cache_folder() -> Path:
    """Raises an OSError if there is none."""
    with contextlib.suppress(KeyError, RuntimeError):  # as platformdirs does without a home
        folder = os.environ.get("LINBANDIT_CACHE") or platformdirs.user_cache_dir("linbandit")
        if not folder.startswith("~"):
            return Path(folder)
    raise FileNotFoundError("there is no home folder, and LINBANDIT_CACHE is not set")


def _checksum(digest: str, payload: bytes) -> bytes:
    return hashlib.sha256(digest.encode() + payload).digest()


def load(digest: str) -> Any:
    """The kernel, or None if its file is missing or damaged."""
    try:
        stored = (cache_folder() / f"{digest}.kernel").read_bytes()
    except OSError:
        return None
    checksum, payload = stored[:32], stored[32:]
    return pickle.loads(payload) if checksum == _checksum(digest, payload) else None


def save(digest: str, kernel: Any) -> None:
    """A full or read-only disk only costs the next process a compilation."""
    payload = pickle.dumps(kernel)
    with contextlib.suppress(OSError):
        write_atomically(cache_folder() / f"{digest}.kernel", _checksum(digest, payload) + payload)
