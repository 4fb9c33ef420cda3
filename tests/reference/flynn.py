"""Flynn, Reeb, Kandemir and Peters (2023): bounds from martingale mixtures, by linear solves."""

from math import log, sqrt

import numpy as np
from scipy.optimize import minimize_scalar


class AMM:
    """U(λ, ρ(λ)), where U(a, r) = xᵀV_a⁻¹b + r·√(xᵀV_a⁻¹x)."""

    def __init__(self, d, noise, delta, ridge, norm_bound):
        self.noise, self.delta, self.ridge, self.norm_bound = noise, delta, ridge, norm_bound
        self.gram, self.b = np.zeros((d, d)), np.zeros(d)

    def V(self, a):
        return a * np.eye(len(self.b)) + self.gram

    def estimate(self, a):
        return np.linalg.solve(self.V(a), self.b)

    def squared_radius(self, a):
        """ρ(a)² = R²(g + 2 log(1/δ)) + aS² + F(a) − F(λ), with F(a) = bᵀV_a⁻¹b."""
        g = np.linalg.slogdet(self.V(self.ridge) / self.ridge)[1]
        fit = self.b @ self.estimate(a) - self.b @ self.estimate(self.ridge)
        return self.noise**2 * (g + 2 * log(1 / self.delta)) + a * self.norm_bound**2 + fit

    def bound(self, x, a):
        return x @ self.estimate(a) + sqrt(
            self.squared_radius(a) * (x @ np.linalg.solve(self.V(a), x))
        )

    def score(self, x):
        return self.bound(x, self.ridge)

    def scores(self, t, actions):
        return np.array([self.score(x) for x in actions])

    def squared_distance(self, theta, a):
        return (theta - self.estimate(a)) @ self.V(a) @ (theta - self.estimate(a))

    def holds(self, theta, a):
        return self.squared_distance(theta, a) <= self.squared_radius(a)

    def update(self, actions, arm, reward):
        self.gram = self.gram + np.outer(actions[arm], actions[arm])
        self.b = self.b + reward * actions[arm]


class DMM(AMM):
    """The least over five values of a. An empty ellipsoid bounds nothing."""

    def grid(self):
        return self.ridge * np.array([0.1, 0.3, 1, 3, 10])

    def score(self, x):
        return min(self.bound(x, a) for a in self.grid() if self.squared_radius(a) >= 0)


class CMM(AMM):
    """The least over all a > 0, or AMM's where the set is empty."""

    def grid(self):
        return self.ridge * np.logspace(-9, 9, 37)

    def least(self, function):
        logs = np.log(self.grid())
        best = np.argmin([function(a) for a in self.grid()])
        bracket = logs[max(best - 1, 0)], logs[min(best + 1, len(logs) - 1)]
        return minimize_scalar(lambda u: function(np.exp(u)), bounds=bracket).fun

    def scores(self, t, actions):
        if self.least(self.squared_radius) < 0:
            return super().scores(t, actions)
        return np.array([self.least(lambda a, x=x: self.bound(x, a)) for x in actions])
