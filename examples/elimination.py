"""Phased elimination, after Lattimore and Szepesvári, Bandit Algorithms (2020), chapter 22.

python examples/elimination.py
"""

import numpy as np

import linbandit as lb
from linbandit.kit import Kind


class PhasedElimination(lb.Policy):
    """Measure the active actions to a precision ε, drop those 2ε behind, halve ε, start afresh.

    Playing the least known action stands in for the book's G-optimal design. It never looks at
    the phase's rewards, so the bounds for a fixed design hold, up to the ridge's small bias.
    """

    plays = frozenset({Kind.FIXED, Kind.ARMS})
    noise: float = 0.1
    delta: float = 0.01

    def start(self, problem):
        self.fit = lb.Ridge(problem.dimension, ridge=1e-4)
        self.active = np.ones(problem.arms, dtype=bool)
        self.means, self.variances = np.zeros(problem.arms), np.zeros(problem.arms)
        self.phase, self.precision = 1, 0.5

    def predict(self, actions):
        for a in range(len(actions)):
            self.means[a], self.variances[a] = -np.inf, -1.0
            if self.active[a]:
                self.means[a], self.variances[a] = self.fit.predict(actions[a])

    def select(self, t, actions):
        self.predict(actions)
        level = lb.log(2 * len(actions) * self.phase * (self.phase + 1) / self.delta)
        if self.noise * lb.sqrt(2 * level * self.variances.max()) <= self.precision:
            self.active[:] = self.means >= self.means.max() - 2 * self.precision
            self.phase, self.precision = self.phase + 1, self.precision / 2
            self.fit.forget(0.0)
            self.predict(actions)
        return self.random.argmax(self.variances)

    def update(self, actions, arm, reward):
        self.fit.update(actions[arm], reward)


if __name__ == "__main__":
    actions = np.random.default_rng(0).uniform(-0.5, 0.5, size=(20, 3))
    problem = lb.FixedActions(actions=actions, theta=[0.6, 0.0, 0.8], noise=0.1)
    rivals = {"elimination": PhasedElimination(), "OFUL": lb.OFUL(noise=0.1, delta=0.01)}
    print(lb.summarise(lb.simulate(rivals, problem, horizon=10_000, replications=32)))
