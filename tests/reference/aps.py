"""Abbasi-Yadkori, Pál and Szepesvári (2011), Improved Algorithms for Linear Stochastic Bandits.

The radii share one signature: n observations so far, dimension d, log_det = log(det V / λ^d),
noise R, delta δ, ridge λ, norm_bound S and action_bound L.
"""

from math import inf, log, sqrt

import numpy as np


def determinant_radius(n, d, log_det, noise, delta, ridge, norm_bound, action_bound):
    """The radius of C_n in Theorem 2."""
    return noise * sqrt(2 * (log_det / 2 - log(delta))) + sqrt(ridge) * norm_bound


def worst_case_radius(n, d, log_det, noise, delta, ridge, norm_bound, action_bound):
    """The radius of C'_n in Theorem 2."""
    growth = 1 + n * action_bound**2 / ridge
    return noise * sqrt(d * log(growth / delta)) + sqrt(ridge) * norm_bound


def dani_radius(n, d, log_det, noise, delta, ridge, norm_bound, action_bound):
    """Equation (2), at t = max(n, 2). It has no bias term."""
    t = max(n, 2)
    return noise * max(sqrt(128 * d * log(t) * log(t**2 / delta)), 8 / 3 * log(t**2 / delta))


def rusmevichientong_tsitsiklis_radius(
    n, d, log_det, noise, delta, ridge, norm_bound, action_bound
):
    """The uniform bound after (2), at t = max(n, 2), with κ² = 3 + 2 log((L² + tr λI) / λ)."""
    t = max(n, 2)
    kappa_squared = 3 + 2 * log((action_bound**2 + d * ridge) / ridge)
    spread = sqrt(log(t)) * sqrt(d * log(t) + log(t**2 / delta))
    return 2 * kappa_squared * noise * spread + sqrt(ridge) * norm_bound


def mixture_radius(n, d, log_det, noise, delta, ridge, norm_bound, action_bound):
    """Not in the paper: mixing over a Gaussian prior makes the two parts of C_n add in squares."""
    return sqrt(ridge * norm_bound**2 + noise**2 * (log_det + 2 * log(1 / delta)))


def upper_bound(x, centre, V, radius):
    """The largest <x, θ> over the ellipsoid ‖θ - centre‖_V ≤ radius."""
    return x @ centre + radius * sqrt(x @ np.linalg.solve(V, x))


def farthest_distance(centre, V, radius):
    """The largest ‖θ‖ over the ellipsoid, which is the largest `upper_bound` on the unit ball.

    Let a be the squared semi-axes and c the centre in their basis. With one quadratic constraint
    there is no duality gap, so the squared distance is the infimum over μ > max a of the convex
    function μ + Σ c² μ / (μ - a). Bisect on its slope in s = μ - max a. When the centre is
    orthogonal to the longest axis the infimum may be at s = 0, and the bisection tends there.
    """
    eigenvalues, axes = np.linalg.eigh(V)
    a, c = radius**2 / eigenvalues, axes.T @ centre
    gap, pull = a.max() - a, c * np.sqrt(a)
    low, high = 0.0, np.linalg.norm(pull)
    if high == 0:  # centred on the origin, or a single point
        return np.linalg.norm(c) + sqrt(a.max())
    for _ in range(100):
        s = (low + high) / 2
        slope = 1 - np.sum((pull / (s + gap)) ** 2)
        low, high = (s, high) if slope < 0 else (low, s)
    return sqrt((a.max() + high) * (1 + np.sum(c**2 / (high + gap))))


class OFUL:
    """Figure 1. `settings` are the noise, delta, ridge, norm_bound and action_bound of `radius`."""

    def __init__(self, d, radius, **settings):
        self.d, self.radius, self.settings = d, radius, settings
        self.n = 0
        self.V = settings["ridge"] * np.eye(d)
        self.b = np.zeros(d)

    def estimate(self):
        """Equation (1)."""
        return np.linalg.solve(self.V, self.b)

    def log_det(self):
        """log(det V / λ^d)."""
        return np.linalg.slogdet(self.V / self.settings["ridge"])[1]

    def current_radius(self):
        return self.radius(n=self.n, d=self.d, log_det=self.log_det(), **self.settings)

    def ellipsoid(self):
        """The centre, matrix and radius of the confidence set that the policy acts on."""
        return self.estimate(), self.V.copy(), self.current_radius()

    def ball_optimum(self):
        """The largest upper confidence bound over the unit ball."""
        return farthest_distance(*self.ellipsoid())

    def scores(self, t, actions):
        ellipsoid = self.ellipsoid()
        return np.array([upper_bound(x, *ellipsoid) for x in actions])

    def update(self, actions, arm, reward):
        x = actions[arm]
        self.n += 1
        self.V = self.V + np.outer(x, x)
        self.b = self.b + reward * x


class RarelySwitchingOFUL(OFUL):
    """Figure 3 with C = `growth`.

    It solves in round 1 and whenever det V_{t-1} > (1 + C) times its value at the last solve.
    Between solves the `printed` form is greedy for the frozen θ̃. The other form freezes the whole
    ellipsoid and stays optimistic over each new decision set. They agree on a fixed set.

    `V`, `estimate` and `current_radius` follow all the data. `ball_optimum` uses the ellipsoid of
    the last solve, so call `scores` first in each round.
    """

    def __init__(self, d, radius, growth, printed, **settings):
        super().__init__(d, radius, **settings)
        self.growth, self.printed = growth, printed
        self.updates = 0
        self.solving = False
        self.frozen = self.frozen_log_det = self.theta_tilde = None

    def ellipsoid(self):
        return self.frozen

    def scores(self, t, actions):
        self.solving = t == 1 or self.log_det() > log(1 + self.growth) + self.frozen_log_det
        if self.solving:
            self.frozen, self.frozen_log_det = super().ellipsoid(), self.log_det()
            self.updates += 1
        if self.printed and not self.solving:
            return actions @ self.theta_tilde
        return super().scores(t, actions)

    def update(self, actions, arm, reward):
        if self.solving:
            centre, V, radius = self.frozen
            direction = np.linalg.solve(V, actions[arm])
            length = sqrt(actions[arm] @ direction)
            # Every θ is optimistic for the zero action: take the centre.
            self.theta_tilde = centre + radius * direction / length if length > 0 else centre
        super().update(actions, arm, reward)


class UCBDelta:
    """UCB(δ), equation (4), with the widths scaled by the noise level. Row i is arm i."""

    def __init__(self, arms, delta, noise, width):
        self.arms, self.delta, self.noise, self.width = arms, delta, noise, width
        self.rewards = [[] for _ in range(arms)]

    def half_width(self, t, n):
        """The width in round t for an arm pulled n > 0 times, with δ shared among the arms."""
        delta, t = self.delta / self.arms, max(t, 2)
        widths = {
            "self-normalised": sqrt((1 + n) / n**2 * (1 + 2 * log(sqrt(1 + n) / delta))),  # (3)
            "hoeffding": sqrt(2 * n * log(2 * t / delta)) / n,  # (13)
            "peeling": sqrt(4 * n / 1.99 * log(6 * log(t) / delta)) / n,  # (14)
        }
        return self.noise * widths[self.width]

    def scores(self, t, actions):
        return np.array(
            [np.mean(r) + self.half_width(t, len(r)) if r else inf for r in self.rewards]
        )

    def update(self, actions, arm, reward):
        self.rewards[arm].append(reward)
