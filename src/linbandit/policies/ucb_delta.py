"""UCB(δ): §6 of Abbasi-Yadkori, Pál and Szepesvári (2011)."""

import math

import numpy as np

from linbandit import Environment, Policy, log, sqrt
from linbandit.kit import (
    Component,
    Declaration,
    Kind,
    Lane,
    PerInstance,
    Problem,
    argmax_chances,
    compiled_as,
    fma,
    freeze,
    is_written_in,
    positive_log,
    validation,
)
from linbandit.policies.rows import arm_of, by_row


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

    Parameters
    ----------
    delta : float
        δ, shared equally among the arms.
    noise : float, optional
        The noise's sub-Gaussian scale, which multiplies the width. By default the paper's 1, or the
        environment's `noise` if that is larger. Where that is not known, data that contradict 1
        raise an error.
    width : {"self-normalised", "hoeffding", "peeling"}
        (3), (13) or (14).

    Attributes
    ----------
    pulls, totals : ndarray of shape (arms,)
        Each arm's count and sum of rewards.

    Examples
    --------
    >>> problem = lb.GaussianArms(means=[0, 1], noise=0.1)
    >>> runs = lb.simulate(lb.UCBDelta(delta=0.01, noise=0.1), problem, horizon=200)
    >>> print(runs.regret.iloc[-1] < 5)
    True
    """

    plays = frozenset({Kind.ARMS})
    delta: float
    noise: float | None = None
    width: str = "self-normalised"

    def __post_init__(self) -> None:
        self.delta = validation.probability("delta", self.delta)
        if self.noise is not None:
            self.noise = validation.within("noise", self.noise, 0)
        validation.choice("width", self.width, ["self-normalised", *LEVELS])

    def start(self, problem: Problem) -> None:
        freeze(self, "delta", "width")
        self.scale = PerInstance("noise", self.noise, least=0, default=_noise_of)
        if self.noise is None:
            self.noise = self.scale.value
        freeze(self, "noise")
        self.pulls, self.totals = np.zeros(problem.arms), np.zeros(problem.arms)
        form = GrowingBounds if self.width in LEVELS else LastingBounds
        self.bounds = form(self, problem.arms)
        self.squares = self.count = 0.0  # of the standardised errors of the arms' means

    def declare(self) -> Declaration:
        return super().declare().but(estimate="sample_means")

    @property
    def sample_means(self) -> np.ndarray:
        """Each arm's mean reward, or 0 before its first pull."""
        return self.totals / np.maximum(self.pulls, 1)

    def _bounds(self, t: int) -> Lane:
        if self.scale.is_assumed is not None:
            self._check_noise()
        return self.bounds.at(t)

    def _check_noise(self) -> None:
        """By the tail of a sum of squares (Hsu, Kakade and Zhang 2012), at a level of 10⁻⁹."""
        level = log(1e9 * (self.count + 2.0) ** 2)
        most = self.count + 2.0 * sqrt(self.count * level) + 2.0 * level
        if self.scale.is_assumed and self.squares > most * self.scale.value**2:
            raise ValueError(
                "noise was left out, and the rewards vary more than 1 allows: state it"
            )
        if self.bounds.noise != self.scale.value:  # an agent has been told the value since
            self.bounds.noise = self.scale.value
            for a in range(len(self.pulls)):
                if self.pulls[a] > 0.0:
                    mean = self.totals[a] / self.pulls[a]
                    self.bounds.update(a, mean, self.pulls[a], self.scale.value)

    def upper_bounds(self, t: int, actions: Lane) -> Lane:
        return by_row(self._bounds(t), actions).copy()

    def select(self, t: int, actions: Lane) -> Lane:
        if is_written_in(self.upper_bounds, UCBDelta):  # which spares a copy in each round
            return self.random.argmax(by_row(self._bounds(t), actions))
        return self.random.argmax(self.upper_bounds(t, actions))

    def probabilities(self, t: int, actions: Lane) -> Lane:
        return argmax_chances(self.upper_bounds(t, actions))

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        validation.reward(reward)
        arm = arm_of(actions, arm, len(self.pulls))
        pulls, total = self.pulls[arm] + 1.0, self.totals[arm] + reward
        if self.scale.is_assumed and pulls > 1.0:
            self.squares += (reward - total / pulls) ** 2 * pulls / (pulls - 1.0)
            self.count += 1.0
        self.pulls[arm], self.totals[arm] = pulls, total
        self.bounds.update(arm, total / pulls, pulls, self.scale.value)


def _noise_of(environment: Environment | None) -> tuple[float, bool]:
    if environment is None or environment.is_table:  # whose rewards vary with the row
        return 1.0, False
    return max(1.0, environment.noise), is_written_in(environment.reward, Environment)


class LastingBounds(Component):
    """Width (3) does not depend on t, so an arm's bound lasts until its next pull."""

    def __init__(self, policy: UCBDelta, arms: int) -> None:
        self.noise, self.log_confidence = policy.scale.value, float(log(arms / policy.delta))
        self.upper = np.full(arms, math.inf)

    def at(self, t: int) -> Lane:
        return self.upper

    def update(self, arm: Lane, mean: Lane, pulls: Lane, noise: Lane) -> None:
        self.upper[arm] = fma(noise, self_normalised_width(pulls, self.log_confidence), mean)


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

    def update(self, arm: Lane, mean: Lane, pulls: Lane, noise: Lane) -> None:
        self.means[arm], self.scales[arm] = mean, noise / sqrt(pulls)
