"""Writing results into a folder that may hold the user's own files."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

RECORD = ".linbandit-written"  # the digest and name of each file that we wrote


def prepare(folder: Path, names: Iterable[str]) -> None:
    """Make the folder. Refuse it if writing `names` would replace what we did not write."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file, and the results need a folder")
    folder.mkdir(parents=True, exist_ok=True)
    ours = _record(folder)
    for path in (folder / name for name in names):
        if path.exists() and not (path.is_file() and _entry(path.name, path.read_bytes()) in ours):
            raise FileExistsError(
                f"{path} would be replaced, and it is not as linbandit wrote it: move it, or "
                "choose another folder"
            )
    (folder / RECORD).touch()  # a read-only folder fails now, and not after the run


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    prepare(folder, files)
    entries = _record(folder) | {_entry(name, content) for name, content in files.items()}
    (folder / RECORD).write_text("\n".join(sorted(entries)), encoding="utf-8")
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _record(folder: Path) -> set[str]:
    path = folder / RECORD
    return set(path.read_text(encoding="utf-8").splitlines()) if path.exists() else set()


def _entry(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()} {name}"
