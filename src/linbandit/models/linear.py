"""What the policies that fit one ridge estimate share."""

from linbandit.core.policy import Declaration, Policy
from linbandit.core.problem import Kind, Problem
from linbandit.jit import Lane
from linbandit.models.forms import model_for
from linbandit.support import validation


class LinearPolicy(Policy):
    """A policy that learns a ridge estimate of θ*, its `model`. Subclass it, and write `select`.

    ridge: λ.

    >>> class Hopeful(lb.kit.LinearPolicy):
    ...     def select(self, t, actions):
    ...         return self.model.optimistic(actions, 1 / t, self.random)
    >>> len(lb.simulate(Hopeful(), lb.UnitBall(theta=[1, 0], noise=1), horizon=3, debug=True))
    3
    """

    plays = frozenset(Kind)
    ridge: float = 1.0

    def __post_init__(self) -> None:
        self.ridge = validation.positive("ridge", self.ridge)

    def declare(self) -> Declaration:
        by_vector = type(self).update is LinearPolicy.update
        return super().declare().but(estimate="model.estimate", by_vector=by_vector)

    def start(self, problem: Problem) -> None:
        self.model = model_for(problem, self.ridge)

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        self.model.update(actions, arm, reward)
