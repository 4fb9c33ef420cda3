"""UCB(δ): §6 of Abbasi-Yadkori, Pál and Szepesvári (2011)."""

import math

import numpy as np

from linbandit import Policy, log, sqrt
from linbandit.kit import (
    Component,
    Declaration,
    Kind,
    Lane,
    Problem,
    compiled_as,
    fma,
    positive_log,
    validation,
)


def self_normalised_width(pulls: Lane, log_confidence: Lane) -> Lane:
    """(3), where `log_confidence` is log(d/δ)."""
    return sqrt((1.0 + pulls) * (1.0 + 2.0 * log_confidence + positive_log(1.0 + pulls))) / pulls


def hoeffding_level(t: Lane, log_confidence: Lane) -> Lane:
    """(13) over √N, so that the width is this over √N again."""
    return sqrt(2.0 * (log(2.0 * t) + log_confidence))


def peeling_level(t: Lane, log_confidence: Lane) -> Lane:
    """(14) over √N."""
    return sqrt(4.0 / 1.99 * (log(6.0 * log(t)) + log_confidence))


LEVELS = {"hoeffding": hoeffding_level, "peeling": peeling_level}


class UCBDelta(Policy):
    """Play the arm with the largest mean plus width, which is (4).

    delta: δ, shared equally among the arms.
    noise: the noise's sub-Gaussian scale, which multiplies the width. The paper's is 1.
    width: "self-normalised" for (3), "hoeffding" for (13) or "peeling" for (14).

    `pulls` and `totals` hold each arm's count and sum of rewards.

    >>> problem = lb.GaussianArms(means=[0, 1], noise=0.1)
    >>> runs = lb.simulate(lb.UCBDelta(delta=0.01, noise=0.1), problem, horizon=200)
    >>> print(runs.regret.iloc[-1] < 5)
    True
    """

    plays = frozenset({Kind.ARMS})
    delta: float
    noise: float = 1.0
    width: str = "self-normalised"

    def __post_init__(self) -> None:
        self.delta = validation.probability("delta", self.delta)
        self.noise = validation.within("noise", self.noise, 0)
        validation.choice("width", self.width, ["self-normalised", *LEVELS])

    def start(self, problem: Problem) -> None:
        self.pulls, self.totals = np.zeros(problem.arms), np.zeros(problem.arms)
        form = GrowingBounds if self.width in LEVELS else LastingBounds
        self.bounds = form(self, problem.arms)

    def declare(self) -> Declaration:
        return super().declare().but(estimate="sample_means")

    @property
    def sample_means(self) -> np.ndarray:
        """Each arm's mean reward, or 0 before its first pull."""
        return self.totals / np.maximum(self.pulls, 1)

    def upper_bounds(self, t: int, actions: Lane) -> Lane:
        return self.bounds.at(t).copy()

    def select(self, t: int, actions: Lane) -> Lane:
        if type(self).upper_bounds is UCBDelta.upper_bounds:  # which spares a copy in each round
            return self.random.argmax(self.bounds.at(t))
        return self.random.argmax(self.upper_bounds(t, actions))

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        pulls, total = self.pulls[arm] + 1.0, self.totals[arm] + reward
        self.pulls[arm], self.totals[arm] = pulls, total
        self.bounds.update(arm, total / pulls, pulls)


class LastingBounds(Component):
    """Width (3) does not depend on t, so an arm's bound lasts until its next pull."""

    def __init__(self, policy: UCBDelta, arms: int) -> None:
        self.noise, self.log_confidence = policy.noise, float(log(arms / policy.delta))
        self.upper = np.full(arms, math.inf)

    def at(self, t: int) -> Lane:
        return self.upper

    def update(self, arm: Lane, mean: Lane, pulls: Lane) -> None:
        self.upper[arm] = fma(self.noise, self_normalised_width(pulls, self.log_confidence), mean)


class GrowingBounds(LastingBounds):
    """Widths (13) and (14) grow with t, and are defined from t = 2."""

    def __init__(self, policy: UCBDelta, arms: int) -> None:
        super().__init__(policy, arms)
        self.level = LEVELS[policy.width]
        self.means, self.scales = np.full(arms, math.inf), np.zeros(arms)

    def _at(self, t: int) -> Lane:
        level = self.level(max(float(t), 2.0), self.log_confidence)
        for a in range(len(self.upper)):
            self.upper[a] = fma(level, self.scales[a], self.means[a])
        return self.upper

    @compiled_as(_at)
    def at(self, t: int) -> Lane:
        level = self.level(max(float(t), 2.0), self.log_confidence)
        return np.add(level * self.scales, self.means, self.upper)

    def update(self, arm: Lane, mean: Lane, pulls: Lane) -> None:
        self.means[arm], self.scales[arm] = mean, self.noise / sqrt(pulls)
