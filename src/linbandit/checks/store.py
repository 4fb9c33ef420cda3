"""Files that are whole or absent, and receipts that show a file to be the one a job wrote."""

from __future__ import annotations

import gzip
import hashlib
import pickle
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from linbandit.support.files import write_atomically


def pack(value: object) -> bytes:
    """Unlike CSV, a pickle keeps every bit and dtype; gzip adds a length and a checksum."""
    return gzip.compress(pickle.dumps(value, protocol=5), compresslevel=1, mtime=0)


def unpack(path: Path) -> Any:
    try:
        return pickle.loads(gzip.decompress(path.read_bytes()))
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise OSError(f"{path} is damaged ({error}); run the workflow again") from error


def write(paths: Sequence[Path], contents: Sequence[bytes], receipt: Path) -> None:
    for path, content in zip(paths, contents, strict=True):
        write_atomically(path, content, sole_writer=True)
    write_atomically(receipt, _checksums(contents), sole_writer=True)


def is_intact(paths: Sequence[Path], receipt: Path) -> bool:
    try:
        return receipt.read_bytes() == _checksums([path.read_bytes() for path in paths])
    except FileNotFoundError:
        return False


def _checksums(contents: Sequence[bytes]) -> bytes:
    return "".join(f"{hashlib.sha256(content).hexdigest()}\n" for content in contents).encode()
