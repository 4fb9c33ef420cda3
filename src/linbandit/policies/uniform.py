"""Uniform play, which learns nothing."""

from linbandit.jit import Lane
from linbandit.policies.base import Policy


class Uniform(Policy):
    """Play each action on offer with the same probability."""

    def select(self, t: int, actions: Lane) -> Lane:
        return self.random.integer(len(actions))
