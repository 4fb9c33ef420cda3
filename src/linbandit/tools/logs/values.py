"""`policy_value`: four estimates of a fixed policy's reward per round, from a log."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from linbandit.core.policy import Policy
from linbandit.environments.tables.columns import listed, numbers_in
from linbandit.environments.tables.encoding import column_of, numbers_of
from linbandit.policies.uniform import Uniform
from linbandit.tools.logs.log import Log
from linbandit.tools.logs.reward_models import Given, LeastSquares, Means

ROUNDING = 1e-3  # by which stored chances may miss a sum of 1


def policy_value(
    policy: Any,
    log: pd.DataFrame,
    *,
    action: Hashable,
    reward: Hashable,
    propensity: Hashable = None,
    by: Hashable | Sequence[Hashable] = None,
    predictions: Any = None,
) -> pd.DataFrame:
    """The reward per round of a policy that does not learn, by four estimators.

    They are inverse propensity weighting (IPW), its self-normalised form, the direct method, which
    trusts a model of the reward, and the doubly robust estimator of Dudík, Langford and Li (2011).

    Parameters
    ----------
    policy : Uniform, dict, column name, Series, DataFrame or array
        `lb.Uniform()`; a dict from actions to their chances; the action that it takes in each row,
        as a column's name or of shape (rows,); or its chances, of shape (rows, arms). A DataFrame's
        columns are the actions, and an array has them in sorted order.
    log, action, reward, propensity
        As in `replay`.
    by : column name or list of them, optional
        The model is the mean reward for each action and each combination of these columns. By
        default it is least squares on the context, for each action.
    predictions : DataFrame or array of shape (rows, arms), optional
        Your own model's expected rewards instead. The errors then take it as fixed.

    Returns
    -------
    DataFrame
        A row for each `estimator`, with `value`, `standard_error` and `effective_sample_size`,
        which is (Σ w)² / Σ w² for the importance weights w. The direct method uses no weights,
        and its error leaves out the bias of a wrong model. `attrs` has `arms` and `notes`.

    Examples
    --------
    >>> log = pd.DataFrame({"ad": list("aaab"), "click": [0, 0, 1, 1], "p": [0.75] * 3 + [0.25]})
    >>> values = lb.policy_value(lb.Uniform(), log, action="ad", reward="click", propensity="p")
    >>> print(*values.iloc[0][["estimator", "effective_sample_size"]], values.value[0].round(3))
    IPW 3.0 0.667
    """
    parsed = Log(log, action, reward, propensity, "standard")
    table = values_of(policy, parsed, by, predictions)
    table.attrs = {"arms": parsed.arms, "notes": parsed.notes}
    return table


def values_of(policy: Any, log: Log, by: Any = None, predictions: Any = None) -> pd.DataFrame:
    chances, rows, rewards = _chances(policy, log), np.arange(len(log)), log.rewards
    model = _model(log, by, predictions)
    weights = log.weights(chances[rows, log.actions], "this policy")
    expected = np.einsum("ia,ia->i", chances, model.predictions)
    surprises = rewards - model.predictions[rows, log.actions]
    normalised = weights @ rewards / weights.sum()
    # A fitted model moves with each reward, and carries that reward's noise into the estimate.
    unweighted = chances.copy()
    unweighted[rows, log.actions] -= weights
    direct = expected + model.influence(chances) * model.residuals
    robust = expected + (weights + model.influence(unweighted)) * model.residuals
    estimates = {  # each value, and the terms whose mean has its variance
        "IPW": ((weights * rewards).mean(), weights * rewards),
        "self-normalised IPW": (normalised, weights * (rewards - normalised) / weights.mean()),
        "direct method": (expected.mean(), direct),
        "doubly robust": ((expected + weights * surprises).mean(), robust),
    }
    size = weights.sum() ** 2 / (weights @ weights)
    return pd.DataFrame(
        {
            "estimator": name,
            "value": value,
            "standard_error": terms.std(ddof=1) / np.sqrt(len(log)),
            "effective_sample_size": np.nan if name == "direct method" else size,
        }
        for name, (value, terms) in estimates.items()
    )


def _model(log: Log, by: Any, predictions: Any) -> Given:
    if predictions is not None:
        if by is not None:
            raise ValueError("give either by or predictions, since each is a model of the reward")
        return Given(log, _for_each_arm("predictions", predictions, log, np.nan))
    if by is None:
        return LeastSquares(log)
    names = list(by) if isinstance(by, list | tuple) else [by]
    return Means(log, [column_of(log.context, "by", name) for name in names])


def _chances(policy: Any, log: Log) -> np.ndarray:
    """Of each arm in each row."""
    shape = len(log), len(log.arms)
    if type(policy) is Uniform:
        return np.full(shape, 1 / shape[1])
    if isinstance(policy, Policy):
        raise TypeError(
            f"policy must be fixed, and a {type(policy).__name__} may learn: use replay, or give "
            "its action or its chances in each row"
        )
    if isinstance(policy, Mapping):
        policy = pd.DataFrame(dict(policy), index=log.frame.index)
    elif np.ndim(policy) == 0:
        policy = column_of(log.frame, "policy", policy)
    if np.ndim(policy) == 1:
        taken = _aligned("policy", policy, log).iloc[:, 0]
        return np.eye(shape[1])[_indices("policy", taken, log)]
    chances = _for_each_arm("policy", policy, log, 0.0)
    sums = chances.sum(axis=1)
    if (is_bad := (chances < 0).any(axis=1) | (abs(sums - 1) > ROUNDING)).any():
        raise ValueError(
            f"the policy's chances must be at least 0 and sum to 1, but in row "
            f"{log.frame.index[is_bad.argmax()]} they are {chances[is_bad.argmax()]}"
        )
    return chances / sums[:, None]


def _aligned(name: str, values: Any, log: Log) -> pd.DataFrame:
    if len(values) != len(log):
        raise ValueError(f"{name} must have the log's {len(log):,} rows, not {len(values):,}")
    if isinstance(values, pd.Series | pd.DataFrame) and not values.index.equals(log.frame.index):
        raise ValueError(f"{name} must have the log's index; to go by position, pass an array")
    return pd.DataFrame(values, index=log.frame.index)


def _for_each_arm(name: str, values: Any, log: Log, absent: float) -> np.ndarray:
    """Of shape (rows, arms), with `absent` for an action that a DataFrame leaves out."""
    frame, result = _aligned(name, values, log), np.full((len(log), len(log.arms)), absent)
    if isinstance(values, pd.DataFrame):
        arms = _indices(name, frame.columns.to_series(), log)
    elif frame.shape[1] == len(log.arms):
        arms = np.arange(len(log.arms))
        as_sorted = pd.Series(log.actions).groupby(log.logged_actions.to_numpy()).first()
        if not as_sorted.is_monotonic_increasing:
            raise ValueError(
                f"{name} is ambiguous, since the actions sort one way as text and another as "
                "numbers: give a DataFrame with the actions as its columns"
            )
    else:
        raise ValueError(f"{name} must have a column for each action: {listed(log.arms)}")
    for arm, (_, column) in zip(arms, frame.items(), strict=True):
        result[:, arm] = numbers_of(column, f"column of {name}")
    if len(set(arms)) < len(arms) or np.isnan(result[0]).any():
        raise ValueError(f"{name} must have one column for each action: {listed(log.arms)}")
    return result


def _indices(name: str, actions: pd.Series, log: Log) -> np.ndarray:
    """Actions are matched as text or else as numbers, since a file's 3 may be "3" or 3.0."""
    codes, values = pd.factorize(actions, use_na_sentinel=False)
    texts, names = (
        pd.Series([str(v).strip() for v in x], dtype=object) for x in (values, log.arms)
    )
    numbers = numbers_in(names).dropna().drop_duplicates(keep=False)
    arms = texts.map(dict(zip(names, names.index, strict=True)))
    arms = arms.fillna(numbers_in(texts).map(dict(zip(numbers, numbers.index, strict=True))))
    if arms.hasnans:
        raise ValueError(
            f"{name} has the action {listed(texts[arms.isna()])}, but the log only "
            f"{listed(log.arms)}"
        )
    return arms.to_numpy(int)[codes]
