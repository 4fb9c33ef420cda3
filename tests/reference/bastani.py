"""The policies of Bastani, Bayati and Khosravi (2021), refitted from all their data each round.

`scores` takes the round and the covariates, and a best score is played.
"""

from math import log, sqrt

import numpy as np


class Samples:
    def __init__(self, d):
        self.X, self.y = np.zeros((0, d)), np.zeros(0)

    def add(self, x, y):
        self.X, self.y = np.vstack([self.X, x]), np.append(self.y, y)

    def eigenvalues(self):
        return np.linalg.eigvalsh(self.X.T @ self.X)

    def least_squares(self):
        return np.linalg.lstsq(self.X, self.y)[0]

    def ridge(self, a):
        return np.linalg.solve(self.X.T @ self.X + a * np.eye(self.X.shape[1]), self.X.T @ self.y)

    def greedy_estimate(self):
        if not self.X.any():
            return np.zeros(self.X.shape[1])
        if np.linalg.matrix_rank(self.X) == self.X.shape[1]:
            return self.least_squares()
        return self.ridge(self.eigenvalues()[-1] / len(self.y) ** 2)


class OLSBandit:
    def __init__(self, arms, d, h):
        self.arms, self.d, self.h, self.t = arms, d, h, 1
        self.forced, self.all = ([Samples(d) for _ in range(arms)] for _ in range(2))

    def forced_arm(self):
        if self.t <= self.arms * self.d:
            return (self.t - 1) % self.arms
        times = {self.arms * (2**n - 1) + i + 1: i for n in range(30) for i in range(self.arms)}
        return times.get(self.t)

    def scores(self, t, x):
        if self.forced_arm() is not None:
            return np.eye(self.arms)[self.forced_arm()]
        rough, fine = (
            np.array([s.least_squares() @ x for s in f]) for f in (self.forced, self.all)
        )
        return np.where(rough >= rough.max() - self.h / 2, fine, -np.inf)

    def update(self, t, x, arm, reward):
        self.all[arm].add(x, reward)
        if self.forced_arm() is not None:
            self.forced[arm].add(x, reward)
        self.t += 1


class GreedyFirst:
    def __init__(self, arms, d, h, t0=None, threshold=1e-5):
        self.t0, self.threshold = 4 * arms * d if t0 is None else t0, threshold
        self.samples = [Samples(d) for _ in range(arms)]
        self.fallback = OLSBandit(arms, d, h)
        self.switched = 0 if self.t0 == 0 else None

    def scores(self, t, x):
        if self.switched is not None:
            return self.fallback.scores(t, x)
        return np.array([each.greedy_estimate() @ x for each in self.samples])

    def update(self, t, x, arm, reward):
        if self.switched is not None:
            return self.fallback.update(t, x, arm, reward)
        self.samples[arm].add(x, reward)
        if t == self.t0:
            self.smallest = [each.eigenvalues()[0] for each in self.samples]
            self.lambda0 = min(self.smallest) / (2 * t)
            self.switched = t if self.lambda0 < self.threshold else None
        elif t > 2 * self.t0:
            self.smallest[arm] = self.samples[arm].eigenvalues()[0]
            self.switched = t if min(self.smallest) < self.lambda0 * t / 4 else None


class Rival:
    """A normal law for each arm's mean, with σ given, or estimated from round Kd + `wait`."""

    wait, prior, is_weighted = 2, 1.0, False

    def __init__(self, arms, d, noise):
        self.arms, self.d, self.is_known, self.sigma = arms, d, noise is not None, noise or 100.0
        self.samples, self.residuals = [Samples(d) for _ in range(arms)], []

    def estimates(self):
        return np.array([each.ridge(1 / self.prior) for each in self.samples])

    def means_and_widths(self, t, x):
        designs = [each.X.T @ each.X + np.eye(self.d) / self.prior for each in self.samples]
        widths = np.sqrt([x @ np.linalg.solve(V, x) for V in designs])
        return self.estimates() @ x, self.scale(t) * widths

    def update(self, t, x, arm, reward):
        root_weight = 1 / self.sigma if self.is_weighted else 1.0
        self.samples[arm].add(root_weight * x, root_weight * reward)
        self.residuals.append(reward - self.estimates()[arm] @ x)
        if not self.is_known and t >= self.arms * self.d + self.wait:
            self.sigma = sqrt(np.sum(np.square(self.residuals)) / (t - self.d))


class OFUL(Rival):
    wait, L, S = 1, 1.0, 1.0

    def scale(self, t):
        size = self.arms * self.d
        return (
            self.sigma * sqrt(size * log(1 + (t - 1) * self.L**2 / size) - 2 * log(0.99)) + self.S
        )

    def update(self, t, x, arm, reward):
        super().update(t, x, arm, reward)
        self.L = max(self.L, np.linalg.norm(x))
        self.S = max(self.S, np.linalg.norm(self.estimates()))


class PriorFreeThompson(Rival):
    def scale(self, t):
        return 0.2 * self.sigma * sqrt(9 * self.arms * self.d * log(t / 0.99))


class PriorDependentThompson(Rival):
    is_weighted = True

    def __init__(self, arms, d, noise, prior):
        super().__init__(arms, d, noise)
        self.prior = prior

    def scale(self, t):
        return 1.0
