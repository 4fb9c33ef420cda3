"""Delayed rewards, as a wrapper around any policy.

python examples/delayed.py
"""

import numpy as np

import linbandit as lb
from linbandit.kit import declaration_of, validation


class Delayed(lb.Policy):
    """`inner` learns each reward `delay` rounds late. With no delay it plays as it does alone."""

    inner: lb.Policy
    delay: int

    def __post_init__(self):
        self.delay = validation.whole("delay", self.delay, least=0)
        self.plays = self.inner.plays
        self.remembered = declaration_of(self.inner).remembers

    def start(self, problem):
        self.inner.start(problem)
        slots = self.delay + 1  # a ring of the rounds whose rewards are on their way
        self.offers = np.zeros((slots, problem.arms, problem.dimension))
        self.rows, self.arms = np.zeros(slots, dtype=int), np.zeros(slots, dtype=int)
        self.rewards, self.slot = np.zeros(slots), 0
        self.notes = np.zeros((slots, len(self.remembered)))

    def select(self, t, actions):
        self.slot = slot = t % (self.delay + 1)
        if t > self.delay + 1:
            for k, name in enumerate(self.remembered):
                setattr(self.inner, name, self.notes[slot, k])
            for rows in range(1, self.offers.shape[1] + 1):  # on lanes, a length cannot be state
                if rows == self.rows[slot]:
                    self.inner.update(self.offers[slot, :rows], self.arms[slot], self.rewards[slot])
        arm = self.inner.select(t, actions)
        for k, name in enumerate(self.remembered):
            self.notes[slot, k] = getattr(self.inner, name)
        self.offers[slot, : len(actions)] = actions
        self.rows[slot], self.arms[slot] = len(actions), arm
        return arm

    def update(self, actions, arm, reward):
        self.rewards[self.slot] = reward


if __name__ == "__main__":
    oful = lb.OFUL(noise=0.1, delta=0.01)
    rivals = {f"delay {delay}": Delayed(inner=oful, delay=delay) for delay in (0, 10, 100)}
    problem = lb.RandomActions(arms=10, theta=[0.6, 0.8], noise=0.1)
    print(lb.summarise(lb.simulate(rivals, problem, horizon=2000, replications=32)))
