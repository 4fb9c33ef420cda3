"""Optimism in the face of uncertainty: Figure 1 of Abbasi-Yadkori, Pál and Szepesvári (2011)."""

from collections.abc import Callable

from linbandit.core.problem import Problem
from linbandit.jit import Component, Lane, any_lane
from linbandit.numerics.vectors import dot
from linbandit.policies import radii
from linbandit.policies.linear import LinearPolicy
from linbandit.support import validation

LEEWAY = 1 + 1e-9  # a unit vector's norm may round to more than 1


class OFUL(LinearPolicy):
    """Play the x of the pair (x, θ) in D_t × C_{t−1} that maximises ⟨x, θ⟩.

    noise: R, the noise's sub-Gaussian scale.
    delta: δ, the chance that θ* ever leaves the confidence set.
    ridge: λ.
    norm_bound: S, a bound on ‖θ*‖.
    action_bound: L, a bound on the actions' norms. By default it is the environment's.
    radius: the name of one of `radii.FORMULAS`, or a function f(t, d, log_det), which needs neither
        noise nor delta. Round t is about to be played, and log_det is log(det V̄ / λᵈ).
    """

    noise: float | None = None
    delta: float | None = None
    norm_bound: float = 1.0
    action_bound: float | None = None
    radius: str | Callable[..., float] = "determinant"

    def __post_init__(self) -> None:
        super().__post_init__()
        if callable(self.radius):
            validation.function("radius", self.radius, "t", "d", "log_det")
        else:
            validation.choice("radius", self.radius, radii.FORMULAS)
        if isinstance(self.radius, str) or self.noise is not None:
            self.noise = validation.within("noise", self.noise, 0)
        if isinstance(self.radius, str) or self.delta is not None:
            self.delta = validation.probability("delta", self.delta)
        self.norm_bound = validation.within("norm_bound", self.norm_bound, 0)
        if self.action_bound is not None:
            self.action_bound = validation.positive("action_bound", self.action_bound)

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self._start_confidence(problem)

    def _start_confidence(self, problem: Problem) -> None:
        self.confidence = radius_for(self, problem)
        self.updates = 0.0
        # Where the environment knows its longest action, the bound has been checked already.
        is_unchecked = self.action_bound is not None and problem.action_bound is None
        self.guard = _NormGuard(self.action_bound or 0.0) if is_unchecked else _NoGuard()

    def select(self, t: int, actions: Lane) -> Lane:
        self.updates += 1.0
        radius = self.confidence.at(t, self.model.log_det())
        return self.model.optimistic(actions, radius, self.random)

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        self.guard.check(actions[arm])
        self.model.update(actions, arm, reward)

    def upper_bounds(self, t: int, actions: Lane) -> Lane:
        return self.model.upper_bounds(actions, self.confidence.at(t, self.model.log_det()))


class _NoGuard(Component):
    def check(self, x: Lane) -> None:
        pass


class _NormGuard(_NoGuard):
    def __init__(self, bound: float) -> None:
        self.squared_bound = (bound * LEEWAY) ** 2

    def check(self, x: Lane) -> None:
        if any_lane(dot(x, x) > self.squared_bound):
            raise ValueError("a played action is longer than the stated action_bound")


def radius_for(policy: OFUL, problem: Problem) -> radii.Radius | radii.UsersRadius:
    check_action_bound(policy, problem.action_bound or 0.0)
    if not isinstance(policy.radius, str):
        return radii.UsersRadius(policy.radius, problem.dimension)
    action_bound = policy.action_bound or problem.action_bound
    if action_bound is None and policy.radius in radii.NEED_ACTION_BOUND:
        raise ValueError(f"radius={policy.radius!r} needs action_bound, the largest action's norm")
    assert policy.noise is not None and policy.delta is not None
    return radii.Radius(
        policy.radius,
        d=problem.dimension,
        noise=policy.noise,
        delta=policy.delta,
        ridge=policy.ridge,
        norm_bound=policy.norm_bound,
        action_bound=action_bound or 0.0,
    )


def check_action_bound(policy: OFUL, norm: float) -> None:
    if policy.action_bound is not None and norm > policy.action_bound * LEEWAY:
        raise ValueError(
            f"an action has norm {norm:g}, above the stated norm bound "
            f"action_bound={policy.action_bound:g}: scale the features or raise the bound"
        )
