"""The cores and the memory that this process may use."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

ALWAYS_FREE = 2**24  # bytes: asking the system would take longer than so small a run
MEMBERSHIP, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For versions 2 and 1 of Linux's control groups: the folder, the files with the limit and the use,
# and the part of the use that is a cache of files, which the system gives back.
_MEMORY_FILES = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def require_memory(needed: int, purpose: str) -> None:
    if needed <= ALWAYS_FREE:
        return
    available = min([psutil.virtual_memory().available, *_left_in_containers()])
    if needed > available:
        raise MemoryError(
            f"{purpose} needs {needed / 1e9:,.2f} GB of memory; {available / 1e9:,.2f} GB is free"
        )


def _left_in_containers() -> Iterator[int]:
    """What each limit leaves, of the process's own group and of those around it."""
    for line in _read(MEMBERSHIP).splitlines():
        _, controller, group = line.split(":", 2)
        if controller not in _MEMORY_FILES:
            continue
        top, limit, used, cached = _MEMORY_FILES[controller]
        own = Path(group.lstrip("/"))
        for folder in (GROUPS / top / each for each in (own, *own.parents)):
            statistics = dict(map(str.split, _read(folder / "memory.stat").splitlines()))
            with contextlib.suppress(ValueError):  # no such file, or no limit
                left = int(_read(folder / limit)) - int(_read(folder / used))
                yield max(0, left + int(statistics.get(cached, 0)))


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8")
    except OSError:
        return ""
