"""Greedy play, as studied by Bastani, Bayati and Khosravi (2021)."""

from linbandit.jit import Lane
from linbandit.policies.linear import LinearPolicy


class Greedy(LinearPolicy):
    """Play the x that maximises ⟨θ̂, x⟩ for the ridge estimate θ̂."""

    def select(self, t: int, actions: Lane) -> Lane:
        return self.model.optimistic(actions, 0.0, self.random)
