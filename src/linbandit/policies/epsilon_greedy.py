"""ε-greedy: Sutton and Barto (2018), chapter 2, on a ridge estimate."""

from linbandit.core.policy import Policy
from linbandit.jit import Lane, where
from linbandit.policies.linear import LinearPolicy
from linbandit.support import validation


class EpsilonGreedy(LinearPolicy):
    """With probability ε play an action at random, and otherwise the x that maximises ⟨θ̂, x⟩."""

    plays = Policy.plays
    epsilon: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        self.epsilon = validation.within("epsilon", self.epsilon, 0, 1)

    def select(self, t: int, actions: Lane) -> Lane:
        explores = self.random.uniform() < self.epsilon
        greedy = self.model.optimistic(actions, 0.0, self.random)
        return where(explores, self.random.integer(len(actions)), greedy)
