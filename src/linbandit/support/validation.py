"""Checks of parameters. Each returns the clean value, or raises an error that names it.

The first argument is the parameter's name, and the second its value. `reward` takes a value alone.

>>> lb.kit.validation.whole("rounds", 1e3, least=1)
1000
>>> lb.kit.validation.probability("delta", 5)
Traceback (most recent call last):
ValueError: delta must lie strictly between 0 and 1, not 5
"""

import inspect
import math
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np

LARGEST = 1e100  # so that squares and their sums stay finite
LEEWAY = 1 + 1e-9  # a norm may round to more than its bound
MOST_ARMS = MOST_DIMENSIONS = 10_000


def number(name: str, value: Any) -> float:
    is_plain = type(value) in (float, int)  # an abstract class is slow to ask
    if not is_plain and (isinstance(value, bool) or not isinstance(value, numbers.Real)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not abs(value) <= LARGEST:
        raise ValueError(f"{name} must be finite and at most {LARGEST:g} in size, not {value}")
    return float(value)


def within(name: str, value: Any, least: float, most: float = math.inf) -> float:
    if not least <= number(name, value) <= most:
        limits = f"at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
        raise ValueError(f"{name} must be {limits}, not {value}")
    return float(value)


def positive(name: str, value: Any) -> float:
    if number(name, value) < 1 / LARGEST:
        raise ValueError(f"{name} must be positive, and at least {1 / LARGEST:g}, not {value}")
    return float(value)


def probability(name: str, value: Any) -> float:
    if not 0 < number(name, value) < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, not {value}")
    return positive(name, value)


def whole(name: str, value: Any, *, least: int, most: float = math.inf) -> int:
    """Floats such as 1e6 are welcome."""
    if number(name, value) % 1:
        raise ValueError(f"{name} must be a whole number, not {value}")
    within(name, value, least, most)
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def instance(name: str, value: Any, wanted: type) -> None:
    if not isinstance(value, wanted):
        is_class = isinstance(value, type) and issubclass(value, wanted)
        hint = f": call {value.__name__}(...) to make one" if is_class else ""
        raise TypeError(f"{name} must be an instance of {wanted.__name__}, not {value!r}{hint}")


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def function(name: str, value: Any, *arguments: str) -> None:
    """A function, a partial or a callable object, which takes these arguments."""
    if not callable(value) or isinstance(value, type):
        raise TypeError(f"{name} must be a function, not {value!r}")
    try:
        inspect.signature(value, follow_wrapped=False).bind(*arguments)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must take the arguments ({', '.join(arguments)})") from None


def array(name: str, values: Any, ndim: int) -> np.ndarray:
    """A fresh array of finite floats that is not empty."""
    try:
        if type(values) is not np.ndarray:  # it may be a sparse matrix
            values = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
        result = values.astype(float, order="C", casting="same_kind")
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be {_wanted(ndim)}") from None
    if result.ndim != ndim or not result.size:
        raise ValueError(f"{name} must be {_wanted(ndim)}, not of shape {result.shape}")
    # This runs for each replication, and one sum of squares clears nearly every array.
    if not np.vdot(result, result) <= LARGEST and not (np.abs(result) <= LARGEST).all():
        raise ValueError(f"{name} must be finite, with no NaN, and at most {LARGEST:g} in size")
    return result


def _wanted(ndim: int) -> str:
    return "a list of numbers" if ndim == 1 else "a table of numbers, with rows of one length"


def same_length(name: str, rows: np.ndarray, other: str, vector: Any) -> None:
    if rows.shape[-1] != len(vector):
        raise ValueError(
            f"{name} has vectors of length {rows.shape[-1]}, but {other} has length {len(vector)}"
        )


def reward(value: Any) -> None:
    """A step, for an `update`: a wrapper may pass on what the engine has not checked."""
    if not abs(value) < math.inf:
        raise ValueError("a reward must be finite, with no NaN")
