"""Policies to audit.

linbandit audit examples/policies.py:GrowingBonus
"""

import numpy as np

import linbandit as lb


class GrowingBonus(lb.Policy):
    """An upper confidence bound whose bonus grows like √(log t). It passes."""

    noise: float = 0.5
    ridge: float = 1.0
    norm_bound: float = 1.0

    def start(self, problem):
        self.fit = lb.Ridge(problem.dimension, ridge=self.ridge)
        self.scores = np.zeros(problem.arms)

    def select(self, t, actions):
        bonus = self.noise * lb.sqrt(2 * lb.log(1.0 + t)) + lb.sqrt(self.ridge) * self.norm_bound
        for a in range(len(actions)):
            mean, variance = self.fit.predict(actions[a])
            self.scores[a] = mean + bonus * lb.sqrt(variance)
        best = self.random.argmax(self.scores[: len(actions)])
        explores = self.random.uniform() * t < 1
        return lb.where(explores, self.random.integer(len(actions)), best)

    def update(self, actions, arm, reward):
        self.fit.update(actions[arm], reward)


# These pass.
oful = lb.OFUL(noise=0.1, delta=0.05)
repaired = lb.RarelySwitchingOFUL(noise=0.1, delta=0.05, growth=1.0)
ucb = lb.UCBDelta(noise=0.1, delta=0.05)
forced = lb.ForcedSampling(q=0.1, h=1.0)

# These fail.
printed = lb.RarelySwitchingOFUL(noise=0.1, delta=0.05, growth=1.0, printed=True)
greedy = lb.Greedy()
