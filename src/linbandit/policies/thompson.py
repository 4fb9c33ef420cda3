"""Linear Thompson sampling: Agrawal and Goyal (2013)."""

import numpy as np

from linbandit.core.problem import Problem
from linbandit.jit import Lane
from linbandit.policies.linear import LinearPolicy
from linbandit.support import validation


class ThompsonSampling(LinearPolicy):
    """Draw θ̃ from N(θ̂, scale²·V̄⁻¹), and play the x that maximises ⟨θ̃, x⟩."""

    scale: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.scale = validation.positive("scale", self.scale)

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.sample = np.zeros(problem.dimension)

    def select(self, t: int, actions: Lane) -> Lane:
        self.model.draw_into(self.sample, self.scale, self.random)
        return self.model.best(actions, self.sample, self.random)
