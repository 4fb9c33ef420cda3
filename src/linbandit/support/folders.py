"""Writing results into a folder that may hold the user's own files.

The folder's ledger has a line for each file that we wrote: its SHA-256, a space and its name.
The workflow's jobs run side by side, even on several machines, so each keeps its lines in a
receipt of its own.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from linbandit.support.files import write_atomically

RECORD = ".linbandit-written"
RECEIPTS = "results/receipts"
FORMAT = "format 2"  # release 1.0 had no such line, and its receipts no names


def prepare(folder: Path, names: Iterable[str]) -> None:
    """Make the folder. Refuse it if writing `names` would replace what we did not write."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file, and the results need a folder")
    folder.mkdir(parents=True, exist_ok=True)
    if found := unrecorded(folder, names):
        raise refusal(folder / found[0])
    (folder / RECORD).touch()  # a read-only folder fails now, and not after the run


def write(folder: Path, files: Mapping[str, bytes], receipt: str | None = None) -> None:
    """With a `receipt`, the caller has made sure that the files may be replaced."""
    # The ledger goes first: killed in between, we would leave a file that looks like the user's.
    if receipt:
        _write_lines(folder / RECEIPTS / receipt, _entries(files))
    else:
        prepare(folder, files)
        record(folder, files)
    for name, content in files.items():
        write_atomically(folder / name, content, sole_writer=bool(receipt))


def record(folder: Path, files: Mapping[str, bytes]) -> None:
    _write_lines(folder / RECORD, _lines(folder / RECORD) | _entries(files))


def vouches(folder: Path, receipt: str, names: Iterable[str]) -> bool:
    """Whether the files are, byte for byte, those that were written with this receipt."""
    lines = _lines(folder / RECEIPTS / receipt)
    try:
        return bool(lines) and lines == _entries({n: (folder / n).read_bytes() for n in names})
    except FileNotFoundError:
        return False


def unrecorded(folder: Path, names: Iterable[str]) -> list[str]:
    """Those of `names` that exist, and are not as we wrote them."""
    ledger = _ledger(folder)

    def is_ours(name: str) -> bool:
        checksum = hashlib.sha256((folder / name).read_bytes()).hexdigest()
        return f"{checksum} {name}" in ledger or checksum in ledger

    present = [name for name in names if os.path.lexists(folder / name)]
    return [name for name in present if not ((folder / name).is_file() and is_ours(name))]


def recorded_names(folder: Path) -> set[str]:
    return {line.partition(" ")[2] for line in _ledger(folder)}


def refusal(path: Path) -> FileExistsError:
    return FileExistsError(
        f"{path} would be replaced, and it is not as linbandit wrote it: move it, or choose "
        "another folder"
    )


def _ledger(folder: Path) -> set[str]:
    return _lines(folder / RECORD).union(*map(_lines, (folder / RECEIPTS).glob("[!.]*")))


def _lines(path: Path) -> set[str]:
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    return set(text.splitlines()) - {FORMAT}


def _write_lines(path: Path, lines: set[str]) -> None:
    write_atomically(path, "\n".join([FORMAT, *sorted(lines), ""]).encode())


def _entries(files: Mapping[str, bytes]) -> set[str]:
    return {f"{hashlib.sha256(content).hexdigest()} {name}" for name, content in files.items()}
