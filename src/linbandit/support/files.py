"""Files that are whole or absent."""

import os
import threading
from pathlib import Path


def write_atomically(path: Path, content: bytes, *, sole_writer: bool = False) -> None:
    """A `sole_writer` has a fixed draft, so its next attempt clears what a killed one left."""
    writer = "" if sole_writer else f".{os.getpid()}-{threading.get_ident()}"
    draft = path.with_name(f".{path.name}{writer}.part")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
