"""A labelled table as an environment."""

from collections.abc import Hashable
from dataclasses import field

import numpy as np
import pandas as pd

from linbandit import where
from linbandit.environments.tables.encoding import SCALINGS, encode, listed
from linbandit.kit import ArmsWithCovariates, Lane, shared, validation


class Dataset(ArmsWithCovariates):
    """Each round shows a row, and the arm of its class earns 1, so regret counts the errors.

    Each replication meets every row once, in an order of its own.

    label: the column of classes. The other columns become the features.
    scaling: "standard" centres and scales each column of numbers and adds an intercept;
        "unit-rows" only scales each row to length 1.

    `rows` or `len()` is the longest horizon, `classes` names the arms, and `notes` says what was
    done to each column.
    """

    frame: pd.DataFrame = field(kw_only=False, repr=False)
    label: Hashable
    scaling: str = "standard"
    noise: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        _check(self.frame, self.label)
        validation.choice("scaling", self.scaling, SCALINGS)
        encoded = encode(self.frame, self.label, self.scaling)
        self.features, self.answers = shared(encoded.features), shared(encoded.answers, int)
        self.classes, self.notes, self.rows = encoded.classes, encoded.notes, len(self.answers)

    def __len__(self) -> int:
        return self.rows

    def oracle_error_rate(self) -> float:
        """The share of errors of least squares for each arm, fitted to all rows and labels."""
        rewards = np.eye(len(self.classes))[self.answers]
        predictions = self.features @ np.linalg.lstsq(self.features, rewards)[0]
        return float(np.mean(predictions.argmax(axis=1) != self.answers))

    def check_horizon(self, horizon: int) -> None:
        if horizon > self.rows:
            raise ValueError(
                f"horizon must be at most the dataset's {self.rows:,} rows, not {horizon:,}"
            )

    def start(self, rng: np.random.Generator) -> None:
        self.order = rng.permutation(self.rows)
        self.allocate(len(self.classes), self.features.shape[1])

    def action_bound(self) -> float:
        return float(np.linalg.norm(self.features, axis=1).max())

    def offer(self, t: int) -> Lane:
        row = self.order[t - 1]
        for j in range(len(self.z)):
            self.z[j] = self.features[row, j]
        for i in range(len(self.expected)):
            self.expected[i] = where(self.answers[row] == i, 1.0, 0.0)
        return self.in_blocks()


def _check(frame: pd.DataFrame, label: Hashable) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"frame must be a pandas DataFrame, not a {type(frame).__name__}")
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise ValueError(f"more than one column is called {listed(repeated)}")
    if label not in list(frame.columns):
        raise ValueError(f"label {label!r} is not among the columns: {listed(frame.columns)}")
    if frame.empty:
        raise ValueError("the table has no rows")
