"""Reading the state of components by dotted paths, such as "model.estimate"."""

import copy
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from linbandit.jit import Batch, Component


def parts(root: Component) -> Iterator[Component]:
    """The component and all that it holds, each once."""
    found, seen = [root], {id(root)}
    for component in found:
        yield component
        for value in vars(component).values():
            for item in value if isinstance(value, list | tuple) else [value]:
                if isinstance(item, Component) and id(item) not in seen:
                    seen.add(id(item))
                    found.append(item)


def value_of(component: Any, path: str) -> Any:
    """An attribute or property of a plain component. A list on the way is indexed or stacked.

    >>> from linbandit.kit import value_of
    >>> value_of([lb.Ridge(3), lb.Ridge(3)], "estimate").shape
    (2, 3)
    """
    return _follow(component, path, getattr, axis=0)


def read(batch: Batch, component: Any, path: str) -> np.ndarray:
    """`value_of` in each replication of a running batch, with the replication as the first axis.

    >>> from linbandit.kit import read
    >>> class Size(lb.Probe):
    ...     def columns(self, batch, policy, environment):
    ...         return {"size": np.linalg.norm(read(batch, policy, "model.estimate"), axis=1)}
    >>> problem = lb.RandomActions(arms=10, theta=[0.6, 0.8], noise=0.1)
    >>> runs = lb.simulate(lb.LinUCB(), problem, horizon=500, probe=Size())
    >>> print(f"{runs['size'].iloc[-1]:.1f}")
    1.0
    """

    def last(owner: Any, name: str) -> np.ndarray:
        member = inspect.getattr_static(owner, name)
        if not isinstance(member, property):
            return batch.read(owner, name)
        columns = _columns(batch, owner)
        if getattr(member.fget, "broadcasts", False):
            return getattr(_with_state(owner, columns, slice(None)), name)
        count = len(next(iter(columns.values())))
        return np.array([getattr(_with_state(owner, columns, i), name) for i in range(count)])

    return _follow(component, path, last, axis=1)


def _follow(owner: Any, path: str, last: Callable[[Any, str], Any], axis: int) -> Any:
    name, _, rest = path.partition(".")
    if not isinstance(owner, list | tuple):
        return _follow(getattr(owner, name), rest, last, axis) if rest else last(owner, name)
    if name.isdigit():
        return _follow(owner[int(name)], rest, last, axis)
    return np.stack([_follow(item, path, last, axis) for item in owner], axis)


def is_numeric(value: object) -> bool:
    is_array = isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf"
    return is_array or isinstance(value, int | float)


def _columns(batch: Batch, root: Component) -> dict[tuple[int, str], np.ndarray]:
    return {
        (id(part), name): batch.read(part, name)
        for part in parts(root)
        for name, value in vars(part).items()
        if is_numeric(value)
    }


def _with_state(part: Any, columns: dict[tuple[int, str], np.ndarray], rows: int | slice) -> Any:
    """A plain copy that holds the state of these replications."""
    if isinstance(part, list):
        return [_with_state(item, columns, rows) for item in part]
    if not isinstance(part, Component):
        return part
    plain = copy.copy(part)
    for name, value in vars(part).items():
        column = columns.get((id(part), name))
        vars(plain)[name] = _with_state(value, columns, rows) if column is None else column[rows]
    return plain
