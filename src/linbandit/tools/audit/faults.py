"""Short messages for errors in a user's code."""

import contextlib
import traceback
from collections.abc import Iterator


@contextlib.contextmanager
def explained(doing: str, file: str | None) -> Iterator[None]:
    """Turn any error into a ValueError that says what was being done, and where in `file`."""
    try:
        yield
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        place = f"{file}, line {lines[-1]}: " if lines else ""
        raise ValueError(f"{doing}: {place}{type(error).__name__}: {error}") from error
