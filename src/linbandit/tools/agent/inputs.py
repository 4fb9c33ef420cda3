"""What a caller hands to an agent: read as its library's users mean it, or refused."""

from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from linbandit.support import validation

Columns = tuple[Any, ...] | None


def reward(given: Any) -> float:
    """True is 1, as a click is."""
    if np.ma.is_masked(given):
        raise ValueError("reward is masked: if it will never come, call discard")
    value = given.item() if isinstance(given, np.ndarray | np.generic) and not given.ndim else given
    return validation.number("reward", float(value) if type(value) is bool else value)


def vectors(name: str, given: Any, ndim: int, dimension: int) -> np.ndarray:
    if any(map(np.ma.is_masked, _pieces(given))):
        raise ValueError(f"{name} has masked entries: fill them, and leave rows out with among=")
    if isinstance(given, pd.DataFrame | pd.Series | np.ndarray):
        given = np.asarray(given)  # a frame with truth values beside numbers gives objects
        if given.dtype == object and all(isinstance(x, Real | np.bool_) for x in given.flat):
            given = given.astype(float)
    result = validation.array(name, given, ndim)
    if result.shape[-1] != dimension:
        raise ValueError(f"{name} has shape {result.shape}, but the dimension is {dimension}")
    return result


def columns(given: Any, earlier: Columns) -> Columns:
    """The features' names, which may not change once a frame or a series has given them."""
    for piece in (given, *_pieces(given)):
        names = tuple(
            piece.index if isinstance(piece, pd.Series) else getattr(piece, "columns", ())
        )
        if earlier and set(getattr(piece, "_fields", ())) == set(earlier):
            names = piece._fields  # else `itertuples` may have renamed some
        if names == tuple(range(len(names))):  # pandas numbers what has no names
            continue
        if earlier is not None and names != earlier:
            raise ValueError(f"the columns are {list(names)}, but were {list(earlier)} before")
        earlier = names
    return earlier


def allowed(among: Any, actions: Any, rows: int) -> np.ndarray:
    """The indices that `among` allows, in order."""
    if np.ma.is_masked(among):
        raise ValueError("among has masked entries: fill them with True or False")
    found = np.asarray(sorted(among) if isinstance(among, set | frozenset) else among)
    if found.dtype == bool and found.shape == (rows,):
        _check_aligned(actions=actions if np.ndim(actions) == 2 else None, among=among)
        found = np.flatnonzero(found)
    if not found.size:
        raise ValueError("among allows no arm")
    if found.ndim != 1 or found.dtype.kind not in "iu" or found.min() < 0 or found.max() >= rows:
        raise ValueError(f"among must list indices from 0 to {rows - 1}, or {rows} truth values")
    if len(found) == rows and found.max() <= 1 and (found != np.arange(rows)).any():
        raise ValueError(
            "among is ambiguous: its 0s and 1s could be indices or a mask. Give a mask as truth "
            "values, and indices in rising order"
        )
    is_labelled = isinstance(actions, pd.DataFrame) and list(actions.index) != list(range(rows))
    if is_labelled and isinstance(among, pd.Index):
        raise ValueError("among is ambiguous: it counts rows from 0, but looks like their labels")
    return np.unique(found)


def logged_rounds(rewards: Any, **others: Any) -> Iterator[tuple[Any, ...]]:
    """Each row's number, reward and `others`. A masked reward never came, so its row is skipped."""
    _check_aligned(rewards=rewards, **others)
    table = [_rows(rewards)]
    for name, given in others.items():
        table.append([None] * len(table[0]) if given is None else _rows(given))
        if len(table[-1]) != len(table[0]):
            raise ValueError(
                f"{name} has {len(table[-1])} rows, but there are {len(table[0])} rewards"
            )
    rows = enumerate(zip(*table, strict=True))
    return ((number, *row) for number, row in rows if row[0] is not np.ma.masked)


def _rows(given: Any) -> list[Any]:
    # A list may hold tables of several lengths. A frame, iterated, would give its header.
    return list(given if isinstance(given, list | tuple) else np.atleast_1d(given))


def _pieces(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


def _check_aligned(**given: Any) -> None:
    """Users of pandas match rows by label, and an agent by position, so the two must agree."""
    labels = {k: v.index for k, v in given.items() if isinstance(v, pd.DataFrame | pd.Series)}
    if not all(index.equals(next(iter(labels.values()))) for index in labels.values()):
        raise ValueError(f"{' and '.join(labels)} label their rows differently: align them first")
