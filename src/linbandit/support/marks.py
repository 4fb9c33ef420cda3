"""A mark that the reader of components' state looks for."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


def broadcasts(getter: Function) -> Function:
    """Mark a property that is right with a first axis on all state, so `read` calls it once."""
    getter.broadcasts = True  # type: ignore[attr-defined]
    return getter
