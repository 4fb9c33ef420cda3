"""Uniform play, which learns nothing."""

from linbandit.core.policy import Policy
from linbandit.jit import Lane


class Uniform(Policy):
    """Play each action on offer with the same probability."""

    def select(self, t: int, actions: Lane) -> Lane:
        return self.random.integer(len(actions))
