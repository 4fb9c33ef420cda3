"""The format of the files in results/."""

from __future__ import annotations

import gzip
import pickle
import zlib
from pathlib import Path
from typing import Any

FORMAT = 2  # part of every result's name, so a file of another format is never opened


def pack(value: object) -> bytes:
    """Unlike CSV, a pickle keeps every bit and dtype; gzip adds a length and a checksum."""
    return gzip.compress(pickle.dumps(value, protocol=5), compresslevel=1, mtime=0)


def unpack(path: Path) -> Any:
    try:
        return pickle.loads(gzip.decompress(path.read_bytes()))
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise OSError(f"{path} is damaged ({error}); run the workflow again") from error
