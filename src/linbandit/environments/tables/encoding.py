"""From a table to classes and a matrix of features, with a note of all that was done."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linbandit.environments.tables.columns import lookalikes, typed
from linbandit.kit import validation

MOST_CLASSES = 100
MOST_CATEGORIES = 200
FEWEST_IDENTIFIERS = 10  # in a shorter table, values differ by chance
IDENTIFIER_NAME = re.compile(r"(?i:^|^index|^unnamed: \d+|(^|[\W_])id)$|[a-z]I[dD]$")
SCALINGS = {
    "standard": "Each column of numbers is centred and scaled, and an intercept is added.",
    "unit-rows": "Each row is scaled to length 1, and no intercept is added.",
}


@dataclass(frozen=True)
class Encoded:
    features: np.ndarray
    answers: np.ndarray  # each row's index into `classes`
    classes: tuple[Hashable, ...]
    notes: tuple[str, ...]


def encode(frame: pd.DataFrame, label: Hashable, scaling: str) -> Encoded:
    answers, classes = _classes(typed(frame[label]))
    treated: dict[str, list[Hashable]] = defaultdict(list)
    kept = []
    for name in frame.columns.drop([label]):
        column = typed(frame[name])
        if reason := _useless(column):
            treated[f"Left out, as {reason}"].append(name)
            continue
        kept.append(column)
        for treatment in _treatments(column):
            treated[treatment].append(name)
    if lone := [c for c, n in zip(classes, np.bincount(answers), strict=True) if n == 1]:
        treated["Classes with one row only, which may be slips"] = lone
    notes = [f"{treatment}: {listed(names)}." for treatment, names in treated.items()]
    if not kept:
        raise ValueError(" ".join([f"no column beside {label!r} can be a feature.", *notes]))
    _check_size(kept, len(classes))
    features = _features(kept, scaling)
    counts = ", ".join(f"{c!r} ({n:,})" for c, n in zip(classes, np.bincount(answers), strict=True))
    size, rank = features.shape[1], np.linalg.matrix_rank(features)
    collinear = f", of rank {rank}: the collinear ones are kept" if rank < size else ""
    notes = [
        f"{len(frame):,} rows, all used. The classes of {label!r} are the arms: {counts}.",
        *notes,
        f"{SCALINGS[scaling]} That gives {size} features{collinear}.",
    ]
    return Encoded(features, answers, classes, tuple(notes))


def listed(names: Iterable[Hashable], most: int = 12) -> str:
    shown = [repr(name)[:40] for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if shown[most:] else "")


def _classes(labels: pd.Series) -> tuple[np.ndarray, tuple[Hashable, ...]]:
    """Numbered as they first appear, so that what they are called changes nothing."""
    name = f"the label {labels.name!r}"
    if labels.isna().any():
        raise ValueError(
            f"{name} is missing in row {listed(labels.index[labels.isna()])}: give each row a "
            "class, or remove it"
        )
    if len(alike := lookalikes(labels)):
        raise ValueError(
            f"{name} has {listed(alike)} (row {listed(alike.index)}): spell each class in one "
            "way, or give different classes names that differ more"
        )
    answers, values = pd.factorize(labels)
    if len(values) < 2:
        raise ValueError(f"{name} has one class only, {values.tolist()[0]!r}, and two are needed")
    is_fractional = labels.dtype == float and (labels % 1).any()
    if len(values) > MOST_CLASSES or (
        len(values) > FEWEST_IDENTIFIERS and (is_fractional or 2 * len(values) > len(labels))
    ):
        raise ValueError(
            f"{name} has {len(values):,} different values in {len(labels):,} rows, so it looks "
            f"continuous or like an identifier: it must hold classes, at most {MOST_CLASSES}"
        )
    return answers, tuple(int(v) if isinstance(v, float) and v.is_integer() else v for v in values)


def _all_different_integers(column: pd.Series) -> bool:
    return len(column) > FEWEST_IDENTIFIERS and column.is_unique and not (column % 1).any()


def _useless(column: pd.Series) -> str | None:
    values = column.nunique(dropna=False)
    if values == 1:
        return "constant or empty"
    if column.dtype == float:
        is_named_so = IDENTIFIER_NAME.search(str(column.name))
        return "identifiers" if is_named_so and _all_different_integers(column) else None
    if values > FEWEST_IDENTIFIERS and 2 * values > len(column):
        return "identifiers or free text"
    return f"text with over {MOST_CATEGORIES} values" if values > MOST_CATEGORIES else None


def _treatments(column: pd.Series) -> Iterable[str]:
    if column.dtype != float:
        yield "Categories, encoded as indicators"
        if column.hasnans:
            yield "With missing values, which form a category"
        if len(alike := lookalikes(column)):
            yield f"With the lookalikes {listed(alike)}, which are kept apart"
        return
    if (too_large := column.abs() > validation.LARGEST).any():
        raise ValueError(
            f"column {column.name!r} has {column[too_large].iloc[0]} in row {too_large.idxmax()}, "
            f"but numbers must be finite and at most {validation.LARGEST:g} in size"
        )
    yield "Numbers"
    if column.hasnans:
        yield "With missing values, which get the median and an indicator"
    if _all_different_integers(column) and column.is_monotonic_increasing:
        yield "Kept, but rising like an identifier, which can give the class away"


def _check_size(columns: list[pd.Series], classes: int) -> None:
    widths = {
        c.name: 1 + c.hasnans if c.dtype == float else c.nunique(dropna=False) - 1 for c in columns
    }
    size = 1 + sum(widths.values())
    if classes * size > validation.MOST_DIMENSIONS:
        raise ValueError(
            f"{classes} classes times {size:,} features is above the limit of "
            f"{validation.MOST_DIMENSIONS:,}: "
            f"leave out columns, such as {max(widths, key=widths.__getitem__)!r}"
        )


def _features(columns: list[pd.Series], scaling: str) -> np.ndarray:
    is_standard = scaling == "standard"
    parts = [np.ones(len(columns[0]))] if is_standard else []
    for column in columns:
        if column.dtype == float:
            values = column.fillna(column.median()).to_numpy()
            parts.append(_standardised(values) if is_standard else values)
            parts += [column.isna().to_numpy()] if column.hasnans else []
        else:
            codes, categories = pd.factorize(column, use_na_sentinel=False)
            # The intercept stands for the first category.
            parts += [codes == code for code in range(is_standard, len(categories))]
    features = np.column_stack(parts).astype(float)
    if is_standard:
        return features
    lengths = np.linalg.norm(features, axis=1, keepdims=True)
    return features / np.where(lengths > 0, lengths, 1)


def _standardised(values: np.ndarray) -> np.ndarray:
    """By the middle 98%, or a few wild values would squash the others to nothing."""
    middle = values.clip(*np.quantile(values, [0.01, 0.99], method="nearest"))
    typical = middle if np.ptp(middle) else values
    return (values - typical.mean()) / (typical.std() or 1.0)
