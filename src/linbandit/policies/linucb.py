"""LinUCB: Li, Chu, Langford and Schapire (2010)."""

from linbandit.kit import Declaration, Kind, Lane, LinearPolicy, Problem, model_for, validation


class LinUCB(LinearPolicy):
    """Play the x that maximises ⟨θ̂, x⟩ + α·‖x‖ in V̄⁻¹, for a fixed α.

    alpha: α.
    per_arm: fit a separate θ̂ to each row of the actions, as in that paper's disjoint model.
    ridge: λ.

    >>> problem = lb.RandomActions(arms=10, theta=[0.6, 0.8], noise=0.1)
    >>> runs = lb.simulate(lb.LinUCB(alpha=0.5), problem, horizon=200)
    >>> print(runs.regret.iloc[-1] < 20)
    True
    """

    alpha: float = 1.0
    per_arm: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.alpha = validation.within("alpha", self.alpha, 0)
        self.per_arm = validation.flag("per_arm", self.per_arm)
        if self.per_arm:
            vars(self)["plays"] = self.plays - {Kind.BALL}  # which has no arms

    def declare(self) -> Declaration:
        return super().declare().but(by_vector=False) if self.per_arm else super().declare()

    def start(self, problem: Problem) -> None:
        self.model = model_for(problem, self.ridge, per_arm=self.per_arm)

    def select(self, t: int, actions: Lane) -> Lane:
        return self.model.optimistic(actions, self.alpha, self.random)

    def upper_bounds(self, t: int, actions: Lane) -> Lane:
        return self.model.upper_bounds(actions, self.alpha)

    def confidence_radius(self, t: int) -> Lane:
        return self.alpha
