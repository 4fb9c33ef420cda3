"""Rarely switching OFUL: Figure 3 of Abbasi-Yadkori, Pál and Szepesvári (2011)."""

import math

import numpy as np

from linbandit import OFUL, log
from linbandit.kit import (
    Component,
    Declaration,
    Kind,
    Lane,
    Model,
    Problem,
    Stream,
    model_for,
    validation,
)


class RarelySwitchingOFUL(OFUL):
    """OFUL that solves in round 1, and again whenever det V̄ has grown by the factor 1 + C.

    growth: C. The other parameters are OFUL's.
    printed: between solves, follow the last optimistic parameter, as Figure 3 does. That can cost
        linear regret when the decision set changes. By default the whole confidence set is kept
        instead. On a fixed set the two agree.

    >>> problem = lb.RandomActions(arms=10, theta=[0.6, 0.8], noise=0.1)
    >>> policy = lb.RarelySwitchingOFUL(growth=1, noise=0.1, delta=0.01)
    >>> print(lb.simulate(policy, problem, horizon=200).updates.max() < 20)
    True
    """

    growth: float
    printed: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self._intersects():
            raise ValueError(f"radius={self.radius!r} is for OFUL: it gives no ellipsoid to keep")
        self.growth = validation.positive("growth", self.growth)
        self.printed = validation.flag("printed", self.printed)

    def declare(self) -> Declaration:
        return super().declare().but(growth=self.growth)

    def _model_for(self, problem: Problem) -> Model:
        return model_for(problem, self.ridge, rarely=True)

    def start(self, problem: Problem) -> None:
        super().start(problem)
        self.plan: _SameAction | _SameParameter | _SameConfidenceSet
        if problem.structure in (Kind.ARMS, Kind.FIXED, Kind.BALL):
            self.plan = _SameAction()
        elif self.printed:
            self.plan = _SameParameter(problem)
        else:
            self.plan = _SameConfidenceSet(problem, self.ridge)
        self.log_growth = float(log(1.0 + self.growth))
        self.switch_above = -math.inf

    def select(self, t: int, actions: Lane) -> Lane:
        log_det = self.model.log_det()
        if log_det > self.switch_above:
            self.plan.renew(self.model, actions, self.confidence_radius(t), self.random)
            self.switch_above = log_det + self.log_growth
            self.updates += 1.0
        return self.plan.follow(self.model, actions, self.random)


class _SameAction(Component):
    """On a fixed set, both forms repeat the action of the last solve."""

    def __init__(self) -> None:
        self.arm = 0

    def renew(self, model: Model, actions: Lane, radius: Lane, random: Stream) -> None:
        self.arm = model.optimistic(actions, radius, random)

    def follow(self, model: Model, actions: Lane, random: Stream) -> Lane:
        return self.arm


class _SameParameter(Component):
    """X_t = argmax ⟨θ̃_τ, x⟩ over D_t."""

    def __init__(self, problem: Problem) -> None:
        self.theta = np.zeros(problem.dimension)

    def renew(self, model: Model, actions: Lane, radius: Lane, random: Stream) -> None:
        arm = model.optimistic(actions, radius, random)
        model.fit.extreme_into(self.theta, actions[arm], radius)

    def follow(self, model: Model, actions: Lane, random: Stream) -> Lane:
        return model.best(actions, self.theta, random)


class _SameConfidenceSet(Component):
    """X_t = argmax ⟨θ, x⟩ over D_t × C_{τ−1}."""

    def __init__(self, problem: Problem, ridge: float) -> None:
        self.frozen = Model(problem, ridge)
        self.radius = 0.0

    def renew(self, model: Model, actions: Lane, radius: Lane, random: Stream) -> None:
        self.frozen.fit.copy_from(model.fit)
        self.radius = radius

    def follow(self, model: Model, actions: Lane, random: Stream) -> Lane:
        return self.frozen.optimistic(actions, self.radius, random)
