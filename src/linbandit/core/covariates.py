"""What the environments of arms with covariates share."""

import numpy as np

from linbandit.core.environment import Environment
from linbandit.core.problem import Kind
from linbandit.jit import Lane, compiled_as
from linbandit.numerics.vectors import largest, pick


class ArmsWithCovariates(Environment):
    """A base class. `offer` fills `z`, the round's covariates, and `expected`, each arm's mean.

    >>> from linbandit.kit import ArmsWithCovariates
    >>> class Threshold(ArmsWithCovariates):
    ...     def start(self, rng):
    ...         self.allocate(arms=2, size=1)
    ...     def offer(self, t):
    ...         self.z[0] = self.expected[1] = self.random.normal()
    ...         return self.in_blocks()
    >>> len(lb.simulate(lb.Greedy(), Threshold(noise=0.1), horizon=3, debug=True))
    3
    """

    kind = Kind.CONTEXTS

    def allocate(self, arms: int, size: int) -> None:
        """For `start`: make `z`, of `size` ones, and `expected` and `actions`."""
        self.actions = np.zeros((arms, arms * size))
        self.z, self.expected = np.ones(size), np.zeros(arms)

    def _in_blocks(self) -> Lane:
        for i in range(len(self.expected)):
            for j in range(len(self.z)):
                self.actions[i, i * len(self.z) + j] = self.z[j]
        return self.actions

    @compiled_as(_in_blocks)
    def in_blocks(self) -> Lane:
        """The actions, with `z` in block i of row i."""
        arms = len(self.expected)
        self.actions.reshape(arms * arms, -1)[:: arms + 1] = self.z
        return self.actions

    def mean(self, actions: Lane, arm: Lane) -> Lane:
        return pick(self.expected, arm)

    def best_mean(self, actions: Lane) -> Lane:
        return largest(self.expected) if self.keeps_mean else super().best_mean(actions)
