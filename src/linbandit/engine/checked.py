"""For how many rounds each kernel has passed the check on first use."""

import functools
from typing import Any


@functools.cache
def _in_this_process() -> dict[int, tuple[Any, int]]:
    """Behind a function, where no fingerprint sees it change."""
    return {}


def rounds(kernel: Any) -> int:
    return _in_this_process().get(id(kernel), (None, 0))[1]


def remember(kernel: Any, passed: int, *, on_disk: bool) -> None:
    _in_this_process()[id(kernel)] = kernel, passed
