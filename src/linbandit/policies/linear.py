"""What the policies that fit one ridge estimate share."""

from linbandit.core.policy import Policy
from linbandit.core.problem import Kind, Problem
from linbandit.jit import Lane
from linbandit.policies.models import model_for
from linbandit.support import validation


class LinearPolicy(Policy):
    """A policy that learns a ridge estimate of θ*, its `model`."""

    plays = frozenset(Kind)
    ridge: float = 1.0

    def __post_init__(self) -> None:
        self.ridge = validation.positive("ridge", self.ridge)

    def start(self, problem: Problem) -> None:
        self.model = model_for(problem, self.ridge)

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        self.model.update(actions, arm, reward)
