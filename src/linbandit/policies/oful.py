"""Optimism in the face of uncertainty: Figure 1 of Abbasi-Yadkori, Pál and Szepesvári (2011)."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from linbandit import dot, sqrt
from linbandit.kit import (
    INTERSECTIONS,
    RADII,
    Component,
    Declaration,
    Kind,
    Lane,
    LinearPolicy,
    Model,
    Problem,
    Radius,
    model_for,
    validation,
)

LEEWAY = 1 + 1e-9  # a unit vector's norm may round to more than 1


class OFUL(LinearPolicy):
    """Play the x of the pair (x, θ) in D_t × C_{t−1} that maximises ⟨x, θ⟩.

    noise: R, the noise's sub-Gaussian scale.
    delta: δ, the chance that θ* ever leaves the confidence set.
    ridge: λ.
    norm_bound: S, a bound on ‖θ*‖; or a function of each replication's started environment.
    action_bound: L, a bound on the actions' norms. By default it is the environment's.
    radius: a name in `kit.RADII`, or a callable f(t, d, log_det), which needs neither noise nor
        delta. Round t is about to be played, and log_det is log(det V̄ / λᵈ). With a fourth
        argument, f(t, d, log_det, model) also gets the `kit.Model` of the data so far.
        On finite sets, "cmm" and "dmm" cut the "mixture" ellipsoid with those of other ridges, as
        Flynn et al. (2023) do: all others, at O(d³) a round, or four, at five times the cost.

    >>> problem = lb.RandomActions(arms=10, theta=[0.6, 0.8], noise=0.1)
    >>> lb.simulate(lb.OFUL(noise=0.1, delta=0.01), problem, horizon=200).updates.iloc[-1].item()
    200.0
    """

    noise: float | None = None
    delta: float | None = None
    norm_bound: float | Callable[[Any], float] = 1.0
    action_bound: float | None = None
    radius: str | Callable[..., float] = "determinant"

    def __post_init__(self) -> None:
        super().__post_init__()
        if callable(self.radius):
            extra = ["model"] if _sees_data(self.radius) else []
            validation.function("radius", self.radius, "t", "d", "log_det", *extra)
        else:
            validation.choice("radius", self.radius, [*RADII, *INTERSECTIONS])
        if isinstance(self.radius, str) or self.noise is not None:
            self.noise = validation.within("noise", self.noise, 0)
        if isinstance(self.radius, str) or self.delta is not None:
            self.delta = validation.probability("delta", self.delta)
        if callable(self.norm_bound):
            self.norm_bound = partial(self.norm_bound)  # a bare function would count as a step
        else:
            self.norm_bound = validation.within("norm_bound", self.norm_bound, 0)
        if self.action_bound is not None:
            self.action_bound = validation.positive("action_bound", self.action_bound)

    def declare(self) -> Declaration:
        declared = super().declare().but(by_vector=type(self).update is OFUL.update)
        return declared.but(solves="updates", action_bound=self.action_bound, growth=0.0)

    def start(self, problem: Problem) -> None:
        stated, known = self.action_bound, problem.action_bound
        if stated and known and known > stated * LEEWAY:
            raise ValueError(
                f"an action has norm {known:g}, above the stated norm bound "
                f"action_bound={stated:g}: scale the features or raise the bound"
            )
        # Where the environment does not know its longest action, each played one is checked.
        self.longest = stated * LEEWAY if stated and known is None else None
        self.model = self._model_for(problem)
        self.confidence = self._radius_for(problem)
        self.updates = 0.0

    def _intersects(self) -> bool:
        return isinstance(self.radius, str) and self.radius in INTERSECTIONS

    def _model_for(self, problem: Problem) -> Any:
        if self._intersects():
            if problem.kind is Kind.BALL:
                raise TypeError(f"radius={self.radius!r} needs a finite set, not the unit ball")
            return INTERSECTIONS[str(self.radius)](problem, self.ridge, self.norm_bound)
        return model_for(problem, self.ridge)

    def _radius_for(self, problem: Problem) -> Any:
        if callable(self.radius):
            form = _RadiusFromData if _sees_data(self.radius) else _UsersRadius
            return form(self.radius, problem.dimension)
        assert self.noise is not None and self.delta is not None
        return Radius(
            "mixture" if self._intersects() else self.radius,
            d=problem.dimension,
            noise=self.noise,
            delta=self.delta,
            ridge=self.ridge,
            norm_bound=self.norm_bound,
            action_bound=self.action_bound or problem.action_bound,
        )

    def select(self, t: int, actions: Lane) -> Lane:
        self.updates += 1.0
        radius = self.confidence_radius(t)
        return self.model.optimistic(actions, radius, self.random)

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        if self.longest is not None and dot(actions[arm], actions[arm]) > self.longest**2:
            raise ValueError("a played action is longer than the stated action_bound")
        self.model.update(actions, arm, reward)

    def upper_bounds(self, t: int, actions: Lane) -> Lane:
        return self.model.upper_bounds(actions, self.confidence_radius(t))

    def confidence_radius(self, t: int) -> Lane:
        return self.confidence.of(t, self.model)

    def confidence_distance(self, theta: Lane) -> Lane:
        return sqrt(self.model.squared_distance(theta))

    def confidence_log_det(self) -> Lane:
        return self.model.log_det()


def _sees_data(radius: Callable[..., float]) -> bool:
    """Whether it needs a fourth argument. A method of a subclass needs one too, but is refused."""
    try:
        parameters = inspect.signature(radius).parameters
    except ValueError:  # of a function written in C
        return False
    needed = [
        name
        for name, each in parameters.items()
        if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
    ]
    return len(needed) == 4 and needed[0] != "self"


class _UsersRadius(Component):
    def __init__(self, function: Callable[..., float], d: int) -> None:
        self.given, self.d = function, d
        # A step can call a partial or a callable object only from inside a function.
        self.function = function if inspect.isfunction(function) else lambda *a: function(*a)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.given, self.d)  # the lambda cannot be pickled

    def of(self, t: int, model: Model) -> Lane:
        return self.function(t, self.d, model.log_det())


class _RadiusFromData(_UsersRadius):
    def of(self, t: int, model: Model) -> Lane:
        return self.function(t, self.d, model.log_det(), model)
