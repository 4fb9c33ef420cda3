"""Standard policies that the two papers' algorithms are compared with."""

from math import inf, log, sqrt

import numpy as np

from reference.aps import farthest_distance


class LinUCB:
    """Li et al. (2010), with one parameter shared by all arms: <x, θ̂> + α √(xᵀ V⁻¹ x)."""

    def __init__(self, d, alpha, ridge):
        self.alpha = alpha
        self.V = ridge * np.eye(d)
        self.b = np.zeros(d)

    def estimate(self):
        return np.linalg.solve(self.V, self.b)

    def score(self, x):
        return x @ self.estimate() + self.alpha * sqrt(x @ np.linalg.solve(self.V, x))

    def ball_optimum(self):
        """The largest score over the unit ball."""
        return farthest_distance(self.estimate(), self.V, self.alpha)

    def scores(self, t, actions):
        return np.array([self.score(x) for x in actions])

    def update(self, actions, arm, reward):
        x = actions[arm]
        self.V = self.V + np.outer(x, x)
        self.b = self.b + reward * x


class PerArmLinUCB:
    """Li et al. (2010), Algorithm 1: a separate ridge fit for each row index."""

    def __init__(self, arms, d, alpha, ridge):
        self.fits = [LinUCB(d, alpha, ridge) for _ in range(arms)]

    def scores(self, t, actions):
        return np.array([self.fits[row].score(x) for row, x in enumerate(actions)])

    def update(self, actions, arm, reward):
        self.fits[arm].update(actions, arm, reward)


class Greedy(LinUCB):
    """Play the best row under the ridge estimate."""

    def __init__(self, d, ridge):
        super().__init__(d, 0.0, ridge)


class UCB1:
    """Auer et al. (2002), Figure 1: mean + √(2 ln n / N), after n plays in all and N of the arm."""

    def __init__(self, arms):
        self.rewards = [[] for _ in range(arms)]

    def scores(self, t, actions):
        n = sum(len(r) for r in self.rewards)
        return np.array(
            [np.mean(r) + sqrt(2 * log(n) / len(r)) if r else inf for r in self.rewards]
        )

    def update(self, actions, arm, reward):
        self.rewards[arm].append(reward)


def thompson_moments(V, b, scale):
    """Agrawal and Goyal (2013), Algorithm 1: the draw's mean V⁻¹ b and covariance scale² V⁻¹."""
    return np.linalg.solve(V, b), scale**2 * np.linalg.solve(V, np.eye(len(b)))
