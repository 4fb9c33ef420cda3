"""Whether a component runs compiled, and with which kernel."""

import functools
import inspect
import warnings
from collections.abc import Collection
from typing import Any

from linbandit.jit import JIT_IS_DISABLED, Component, Kernel, Layout, NeedsPython, compile_kernel
from linbandit.support.libraries import PACKAGE, package_of


def layout_for(root: Component, compiled: bool, varying: Collection[Any] = ()) -> Layout | None:
    """None if it is to be played as plain Python."""
    return Layout(root, varying) if compiled and not JIT_IS_DISABLED else None


def kernel_of(layout: Layout, width: int) -> Kernel | None:
    """None if it has to be played as plain Python, of which the user is warned once."""
    try:
        return compile_kernel(layout, width)
    except NeedsPython as reason:
        _warn_once(str(reason))
        return None


def kernel_for(root: Component, width: int, compiled: bool = True) -> tuple[Layout, Kernel] | None:
    layout = layout_for(root, compiled)
    kernel = kernel_of(layout, width) if layout else None
    return (layout, kernel) if layout and kernel else None


@functools.cache
def _warn_once(reason: str) -> None:
    frame: Any = inspect.currentframe()
    level = 1
    while frame.f_back and package_of(frame.f_globals.get("__name__", "")) == PACKAGE:
        frame, level = frame.f_back, level + 1
    warnings.warn(
        f"{reason}\nSo it runs as plain Python, which is far slower. With compiled=False it does "
        "so without this warning.",
        RuntimeWarning,
        stacklevel=level,
    )
