"""Discounted LinUCB on a drifting θ*, after Russac, Vernade and Cappé (2019).

python examples/discounted.py
"""

import math

import numpy as np

import linbandit as lb


class Drifting(lb.Environment):
    """θ* turns once in `period` rounds, from a random angle, among actions fixed on the circle."""

    period: float
    arms: int = 12

    def start(self, rng):
        angles = 2 * np.pi * np.arange(self.arms) / self.arms
        self.actions = np.column_stack([np.cos(angles), np.sin(angles)])
        self.theta, self.offset = np.zeros(2), rng.uniform()

    def offer(self, t):
        angle = 2 * math.pi * (self.offset + t / self.period)
        self.theta[0], self.theta[1] = math.cos(angle), math.sin(angle)
        return self.actions


class DiscountedLinUCB(lb.Policy):
    """An observation of age s has the weight γˢ. The bonus uses V̄⁻¹, which bounds the paper's."""

    gamma: float = 0.98
    alpha: float = 0.5

    def start(self, problem):
        self.fit = lb.Ridge(problem.dimension)
        self.scores = np.zeros(problem.arms)

    def select(self, t, actions):
        for a in range(len(actions)):
            mean, variance = self.fit.predict(actions[a])
            self.scores[a] = mean + self.alpha * lb.sqrt(variance)
        return self.random.argmax(self.scores[: len(actions)])

    def update(self, actions, arm, reward):
        self.fit.forget(self.gamma)
        self.fit.update(actions[arm], reward)


if __name__ == "__main__":
    rivals = {"discounted": DiscountedLinUCB(), "LinUCB": lb.LinUCB(alpha=0.5)}
    runs = lb.simulate(rivals, Drifting(period=2000, noise=0.1), horizon=4000, replications=32)
    print(lb.summarise(runs))
