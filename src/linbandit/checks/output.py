"""Which files of an output folder the workflow may replace.

Snakemake deletes a job's outputs before the job starts, so all of this is settled before any does.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from linbandit.checks.markdown import DETAILS, FIRST_PAGE, GENERATED, TITLE
from linbandit.support import folders
from linbandit.support.files import write_atomically

REPLACED = "results/replaced"
LOGS = ("results/logs/report.log", "results/logs/gate.log")
OPENING = f"{TITLE}\n\n{GENERATED}"


def refuse_foreign(root: Path, names: Sequence[str]) -> None:
    """Raise if one of `names` is the user's own file.

    A file of ours that was cut short or edited is not: the run mends it, and `keep_altered` saves
    it first. A fresh clone has no ledger, and its report tells which figures belong to it.
    """
    for folder in {parent for name in names for parent in (root / name).parents}:
        if folder.is_file():
            raise NotADirectoryError(f"{folder} is a file, and the results need a folder there")
    if not (root / folders.RECEIPTS).exists():  # no job has run here, so no log is ours
        names = [*names, *LOGS]
    known = folders.recorded_names(root) | _linked(root)
    for name in folders.unrecorded(root, names):
        path = root / name
        if not path.is_file():
            raise folders.refusal(path)
        if name.endswith(".md"):
            text = _text(path)
            is_ours = text.startswith(OPENING) or (name in known and OPENING.startswith(text))
        else:
            is_ours = name in known
        if not is_ours:
            raise folders.refusal(path)


def keep_altered(root: Path, names: Sequence[str]) -> list[str]:
    """Copy aside the files that are not as we wrote them, and give their names."""
    altered = folders.unrecorded(root, names)
    for name in altered:
        content = (root / name).read_bytes()
        version = hashlib.sha256(content).hexdigest()[:8]
        path = root / REPLACED / name
        write_atomically(path.with_stem(f"{path.stem}.{version}"), content)
    return altered


def record(root: Path, names: Sequence[str]) -> None:
    """Enter the files in the ledger's own file, which outlives a deleted results/."""
    folders.record(root, {n: (root / n).read_bytes() for n in names if (root / n).is_file()})


def _linked(root: Path) -> set[str]:
    pages = [root / FIRST_PAGE, *(root / DETAILS).glob("*.md")]
    texts = [_text(page) for page in pages if page.is_file()]
    ours = "".join(text for text in texts if text.startswith(OPENING))
    links = set(re.findall(r"\]\((?:\.\./)?(figures/[^)]+)\.(\w+)\)", ours))
    beside = {(stem, other) for stem, kind in links if kind == "png" for other in ("pdf", "csv")}
    return {f"{stem}.{kind}" for stem, kind in links | beside}


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
