"""A table as a log of decisions, and the checks that its propensities can be believed."""

import re
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from linbandit.environments.tables.columns import dense
from linbandit.environments.tables.encoding import classes_of, column_of, features_of, numbers_of

FALSE_ALARMS = 1e-6  # about the chance that a uniform log is refused
FEWEST_EXPECTED = 10  # rows for each arm in a group, for the χ² law to hold
ROUNDING = 0.05  # propensities are often stored with few digits
PROPENSITY_NAME = re.compile(
    r"(?i).*propensit.*|p[ _.-]?scores?|((action|arm|logging|logged)[ _.-]?)?prob(ability)?"
)
REWARD_NAME = re.compile(r"(?i)reward|click(ed)?")


class Log:
    """For each row: `features`, the index in `arms` of its action, its reward and its propensity.

    The arms are sorted, so that the actions 0, 1, 2, … are the arms of those numbers.
    """

    def __init__(
        self, table: Any, action: Hashable, reward: Hashable, propensity: Hashable, scaling: str
    ) -> None:
        self.frame = frame = dense("log", table)
        roles = {"action": action, "reward": reward}
        roles |= {} if propensity is None else {"propensity": propensity}
        columns = {role: column_of(frame, role, name) for role, name in roles.items()}
        if len(set(roles.values())) < len(roles):
            raise ValueError(f"{', '.join(roles)} must name different columns")
        if frame.empty:
            raise ValueError("the log has no rows")
        self.actions, self.arms, notes = classes_of(columns["action"], "action", is_sorted=True)
        self.logged_actions = columns["action"]
        self.rewards = numbers_of(columns["reward"], "reward")
        self.context = frame.drop(columns=list(roles.values()))
        self.features, more = features_of(self.context, len(self.arms), scaling)
        self.notes = (*notes, *more)
        if propensity is None:
            self._require_uniform()
            self.propensities = np.full(len(frame), 1 / len(self.arms))
        else:
            self.propensities = _propensities(columns["propensity"])

    def __len__(self) -> int:
        return len(self.rewards)

    def weights(self, chances: np.ndarray | float, whose: str) -> np.ndarray:
        """A policy's chance of each logged action over the log's, which must average about 1."""
        weights = chances / self.propensities
        mean, error = weights.mean(), np.sqrt(max(weights.var(), 1.0) / len(self))
        if mean == 0 or abs(mean - 1) > ROUNDING + 6 * error:
            raise ValueError(
                f"this log cannot speak for {whose}: the importance weights must average 1, but "
                f"average {mean:.3g}. Either the logging policy gave some arm next to no chance, "
                "or rows were left out, or the propensities are not the chances of the logged "
                "actions"
            )
        return weights

    def _require_uniform(self) -> None:
        advice = "Name the column with the chance of each logged action as the propensity"
        if names := propensity_columns(self.context):
            raise ValueError(f"the column {names[0]!r} looks like propensities. {advice}")
        arms, groups = len(self.arms), list(_groups(self.features))
        for where, rows in groups:
            counts = np.bincount(self.actions[rows], minlength=arms)
            if where and counts.sum() < FEWEST_EXPECTED * arms:
                continue
            test = stats.power_divergence(counts, lambda_="log-likelihood")
            if test.pvalue * len(groups) < FALSE_ALARMS:
                raise ValueError(
                    f"the log is not uniform: of {counts.sum():,} rows{where}, the action "
                    f"{self.arms[counts.argmax()]!r} has {counts.max():,} and "
                    f"{self.arms[counts.argmin()]!r} has {counts.min():,}. {advice}"
                )


def propensity_columns(frame: pd.DataFrame) -> list[Hashable]:
    named = (name for name in frame.columns if PROPENSITY_NAME.fullmatch(str(name)))
    return [name for name in named if _mostly_chances(frame[name])]


def reward_columns(frame: pd.DataFrame) -> list[Hashable]:
    return [name for name in frame.columns if REWARD_NAME.fullmatch(str(name))]


def _mostly_chances(column: pd.Series) -> bool:
    return pd.to_numeric(column.dropna(), errors="coerce").between(0, 1).mean() > 0.5


def _propensities(column: pd.Series) -> np.ndarray:
    values = numbers_of(column, "propensity")
    if (is_bad := (values < 1e-100) | (values > 1)).any():
        raise ValueError(
            f"the propensity {column.name!r} is {values[is_bad][0]:g} in row "
            f"{column.index[is_bad.argmax()]}, but must be above 0 and at most 1"
        )
    return values


def _groups(features: np.ndarray) -> Iterator[tuple[str, Any]]:
    """All rows, and for each feature those below, above and between its outer quartiles."""
    yield "", slice(None)
    for values in features.T:
        values = np.ascontiguousarray(values)
        low, high = np.quantile(values[:: len(values) // 10_000 + 1], [0.25, 0.75])
        for rows in (values <= low, values > low, (values > low) & (values < high), values >= high):
            yield " that are alike in one feature", rows
        yield " that are alike in one feature", values < high
