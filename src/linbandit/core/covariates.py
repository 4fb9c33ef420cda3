"""What the environments of arms with covariates share."""

import numpy as np

from linbandit.core.environment import Environment
from linbandit.core.problem import Kind
from linbandit.jit import Lane, compiled_as
from linbandit.numerics.vectors import largest, pick

NO_BLOCKS = (
    "offer() must keep a row for each arm, with its covariates in its own block; return "
    "self.in_blocks(), or define mean(self, actions, arm) too"
)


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
        is_whole = len(actions) == len(self.expected)
        if not self.keeps_offer and not (is_whole and is_in_blocks(actions, len(self.z))):
            raise ValueError(NO_BLOCKS)
        return pick(self.expected, arm)

    def best_mean(self, actions: Lane) -> Lane:
        return largest(self.expected) if self.keeps_mean else super().best_mean(actions)


def is_in_blocks(actions: Lane, size: int) -> Lane:
    """Whether row a is zero outside its block a, of that size."""
    inside: Lane = 0
    for a in range(len(actions)):
        inside += np.count_nonzero(actions[a, a * size : (a + 1) * size])
    return inside == np.count_nonzero(actions)
