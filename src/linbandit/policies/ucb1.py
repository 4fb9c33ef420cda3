"""UCB1: Auer, Cesa-Bianchi and Fischer (2002)."""

import math

import numpy as np

from linbandit import Policy, log, sqrt, where
from linbandit.kit import Declaration, Kind, Lane, Problem, argmax_chances, compiled_as, validation
from linbandit.policies.rows import arm_of, by_row


class UCB1(Policy):
    """Play each arm once, then the one that maximises its mean + √(2·ln n / its pulls).

    Attributes
    ----------
    pulls, totals : ndarray of shape (arms,)
        Each arm's count and sum of rewards.

    Examples
    --------
    >>> problem = lb.GaussianArms(means=[0, 1], noise=0.1)
    >>> runs = lb.simulate(lb.UCB1(), problem, horizon=200)
    >>> print(runs.regret.iloc[-1] < 20)
    True
    """

    plays = frozenset({Kind.ARMS})

    def start(self, problem: Problem) -> None:
        self.pulls, self.totals = np.zeros(problem.arms), np.zeros(problem.arms)
        self.plays_so_far = 0

    def declare(self) -> Declaration:
        return super().declare().but(estimate="sample_means")

    @property
    def sample_means(self) -> np.ndarray:
        """Each arm's mean reward, or 0 before its first pull."""
        return self.totals / np.maximum(self.pulls, 1)

    def _upper_bounds(self, t: int, actions: Lane) -> Lane:
        level, upper = 2.0 * log(self.plays_so_far), np.empty(len(self.pulls))
        for a in range(len(upper)):
            pulls = self.pulls[a]
            bound = self.totals[a] / pulls + sqrt(level / pulls)
            upper[a] = where(pulls > 0.0, bound, math.inf)
        return by_row(upper, actions)

    @compiled_as(_upper_bounds)
    def upper_bounds(self, t: int, actions: Lane) -> Lane:
        pulls = self.pulls
        upper = self.totals / pulls + np.sqrt(2.0 * log(self.plays_so_far) / pulls)
        if np.count_nonzero(pulls) < len(pulls):
            upper[pulls == 0.0] = math.inf
        return by_row(upper, actions)

    def select(self, t: int, actions: Lane) -> Lane:
        return self.random.argmax(self.upper_bounds(t, actions))

    def probabilities(self, t: int, actions: Lane) -> Lane:
        return argmax_chances(self.upper_bounds(t, actions))

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        validation.reward(reward)
        arm = arm_of(actions, arm, len(self.pulls))
        self.plays_so_far += 1
        self.pulls[arm] += 1.0
        self.totals[arm] += reward
