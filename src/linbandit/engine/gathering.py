"""Putting the state of separately started replications into one compiled batch."""

import inspect
from collections.abc import Sequence
from itertools import repeat
from operator import is_
from typing import Any

import numpy as np

from linbandit.core.state import is_numeric
from linbandit.engine.copies import components, follow
from linbandit.engine.instances import is_equal
from linbandit.jit import Batch, Component, Layout, Role
from linbandit.numerics.random import Stream
from linbandit.support import bytecode
from linbandit.support.fingerprint import Fingerprint

_ANY_WAY = "or pass compiled=False"


def gather(batch: Batch, layout: Layout, template: Component, copies: Sequence[Component]) -> None:
    """Give replication i the state of `copies[i]`, where the layout has the `template`.

    All else is compiled from the template, so it must be the same in every copy.
    """
    for path, owner in components(template):
        if isinstance(owner, Stream):
            continue
        owners = _counterparts(owner, [follow(each, path) for each in copies] if path else copies)
        for name, first in vars(owner).items():
            values = list(map(dict.get, owners, repeat(name)))
            if isinstance(first, Component) or all(map(is_, values, repeat(first))):
                continue
            leaf, label = layout.leaves.get((id(owner), name)), f"{type(owner).__name__}.{name}"
            if leaf is not None and leaf.role is Role.STATE:
                batch.write(owner, name, _stacked(label, values, leaf.value))
            elif _may_be_read(layout, name) and not all(_is_same(first, v) for v in values):
                raise ValueError(
                    f"{label} differs between replications, so it must be a float or a writable "
                    f"array, {_ANY_WAY}"
                )


def _counterparts(owner: Component, others: Sequence[Any]) -> list[dict[str, Any]]:
    if set(map(type, others)) != {type(owner)}:
        raise ValueError(
            f"{type(owner).__name__} is of another class in some replications: keep to one, "
            f"{_ANY_WAY}"
        )
    return list(map(vars, others))


def _stacked(label: str, values: list[Any], first: np.ndarray) -> np.ndarray:
    try:
        stacked = np.array(values)
    except ValueError:
        stacked = None
    if stacked is None or stacked.shape[1:] != first.shape:
        raise ValueError(f"{label} must have one shape in all replications, {_ANY_WAY}")
    if not np.can_cast(stacked.dtype, first.dtype):
        raise ValueError(
            f"{label} must have one type in all replications, not {first.dtype} and "
            f"{stacked.dtype}: convert it with float(), {_ANY_WAY}"
        )
    return stacked


def _is_same(first: Any, second: Any) -> bool:
    if first is second or isinstance(first, Component):
        return True
    if is_numeric(first):
        return is_equal(first, second)
    if isinstance(first, list | tuple) and type(second) is type(first):
        return len(first) == len(second) and all(map(_is_same, first, second))
    return Fingerprint(first).digest == Fingerprint(second).digest


def _may_be_read(layout: Layout, name: str) -> bool:
    """Whether any code that could be a step has this name."""
    parts = [part for _, part in components(layout.root)]
    held = [value for part in parts for value in vars(part).values() if inspect.isfunction(value)]
    functions = Fingerprint(*map(type, parts), *held).functions
    steps = (f for f in functions if f.__name__ not in ("start", "__init__", "__post_init__"))
    return any(name in bytecode.read(function.__code__).names for function in steps)
