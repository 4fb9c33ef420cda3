"""Whether a component runs compiled, and with which kernel."""

import functools
import inspect
import warnings
from typing import Any

from linbandit.jit import JIT_IS_DISABLED, Component, Layout, NeedsPython, compile_kernel
from linbandit.support.libraries import PACKAGE, package_of


def layout_for(root: Component, compiled: bool = True) -> Layout | None:
    """None if it is to be played as plain Python."""
    try:
        return Layout(root) if compiled and not JIT_IS_DISABLED else None
    except NeedsPython as reason:
        return _warn_once(str(reason))


def kernel_of(layout: Layout, width: int, fixed_sizes: bool = False) -> Any:
    """None if it is to be played as plain Python."""
    try:
        return compile_kernel(layout, width, fixed_sizes=fixed_sizes)
    except NeedsPython as reason:
        return _warn_once(str(reason))


def kernel_for(root: Component, width: int, compiled: bool = True) -> tuple[Layout, Any] | None:
    layout = layout_for(root, compiled)
    kernel = layout and kernel_of(layout, width)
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
