"""What steps are built from, as plain Python runs it. `calls` has the compiled forms."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

Lane: TypeAlias = Any  # one replication's number, or a vector register of them
Function = TypeVar("Function", bound=Callable[..., Any])


def compiled_as(loops: Callable[..., Any]) -> Callable[[Function], Function]:
    """Compile `loops` in place of the decorated function, which only plain Python then runs."""

    def decorate(plain: Function) -> Function:
        plain.compiled_as = loops  # type: ignore[attr-defined]
        return plain

    return decorate


def pure(complaint: str) -> Callable[[Function], Function]:
    """The compiler refuses, with this complaint, any random draw in the step or below it."""

    def decorate(function: Function) -> Function:
        function.complaint = complaint  # type: ignore[attr-defined]
        return function

    return decorate


def step(function: Function) -> Function:
    return function


def read_only(array: Lane) -> Lane:
    view = array.view()
    view.flags.writeable = False
    return view


def where(condition: Lane, if_true: Lane, if_false: Lane) -> Lane:
    """`if_true if condition else if_false`, in the form that runs on lanes."""
    if type(condition) is np.ndarray:
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


def any_lane(condition: Lane) -> bool:
    """Whether it holds in any lane. What it guards must change nothing in the other lanes."""
    return bool(condition)


def fma(x: Lane, y: Lane, z: Lane) -> Lane:
    """x·y + z, rounded once when compiled and twice in plain Python, on every CPU."""
    return np.float64(x) * y + z


def sqrt(x: Lane) -> Lane:
    return np.sqrt(np.float64(x))


def floor(x: Lane) -> Lane:
    return np.floor(np.float64(x))


def to_bits(x: Lane) -> Lane:
    return np.float64(x).view(np.uint64)


def from_bits(bits: Lane) -> Lane:
    return np.uint64(bits).view(np.float64)
