"""LinUCB: Li, Chu, Langford and Schapire (2010)."""

from linbandit.core.problem import Kind, Problem
from linbandit.jit import Lane
from linbandit.policies.linear import LinearPolicy
from linbandit.policies.models import PerArmModel, model_for
from linbandit.support import validation


class LinUCB(LinearPolicy):
    """Play the x that maximises ⟨θ̂, x⟩ + α·‖x‖ in V̄⁻¹, for a fixed α.

    per_arm: fit a separate θ̂ to each row of the actions, as in that paper's disjoint model.
    """

    alpha: float = 1.0
    per_arm: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.alpha = validation.within("alpha", self.alpha, 0)
        self.per_arm = validation.flag("per_arm", self.per_arm)

    def start(self, problem: Problem) -> None:
        if self.per_arm and problem.kind is Kind.BALL:
            raise TypeError(
                "LinUCB with per_arm=True does not fit the unit ball, which has no arms"
            )
        self.model = model_for(problem, self.ridge, PerArmModel if self.per_arm else None)

    def select(self, t: int, actions: Lane) -> Lane:
        return self.model.optimistic(actions, self.alpha, self.random)

    def upper_bounds(self, t: int, actions: Lane) -> Lane:
        return self.model.upper_bounds(actions, self.alpha)
