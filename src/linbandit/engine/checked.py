"""For how many rounds each kernel has passed the check on first use, kept beside the kernel."""

import contextlib
import functools

from linbandit.jit import Kernel, cache_folder
from linbandit.support.files import write_atomically

FORMAT = b"linbandit check, format 1, rounds "


@functools.cache
def _in_this_process() -> dict[str, int]:
    """Behind a function, where no fingerprint sees it change."""
    return {}


def rounds(kernel: Kernel) -> int:
    known = _in_this_process()
    if kernel.entry not in known and kernel.digest:
        with contextlib.suppress(OSError, ValueError):
            stored = (cache_folder() / f"{kernel.digest}.checked").read_bytes()
            known[kernel.entry] = int(stored.removeprefix(FORMAT))
    return known.get(kernel.entry, 0)


def remember(kernel: Kernel, passed: int, *, on_disk: bool) -> None:
    _in_this_process()[kernel.entry] = passed
    if on_disk and kernel.digest:
        with contextlib.suppress(OSError):  # which only costs the next process a check
            write_atomically(cache_folder() / f"{kernel.digest}.checked", FORMAT + b"%d" % passed)
