"""A ridge estimate of θ*, in the form that is fastest on each kind of decision set.

All forms give the same answers. Linear policies are written once, on top of them.
"""

import math
import warnings

import numpy as np

from linbandit.core.problem import Kind, Problem
from linbandit.jit import Component, Lane, any_lane, fma, sqrt, where
from linbandit.numerics.ball import FarthestPoint
from linbandit.numerics.least_squares import Ridge
from linbandit.numerics.random import Stream
from linbandit.numerics.vectors import copy_where, dot, normalise

REFRESH_GROWTH = math.log(16)
LOST_RIDGE = 1e-12


class Model(Component):
    """One parameter for all actions, whatever they are."""

    def __init__(self, problem: Problem, ridge: float) -> None:
        self.fit = Ridge(problem.dimension, ridge=ridge)
        self.scores = np.zeros(problem.arms)

    def all_fits(self) -> list[Ridge]:
        return [self.fit]

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        self.fit.update(actions[arm], reward)

    def log_det(self) -> Lane:
        return self.fit.log_det

    def predict(self, actions: Lane, a: Lane) -> tuple[Lane, Lane]:
        """⟨θ̂, x⟩ and ‖x‖² in V̄⁻¹, for row a."""
        return self.fit.predict(actions[a])

    def squared_distance(self, theta: Lane) -> Lane:
        return self.fit.squared_distance(theta)

    def draw_into(self, theta: Lane, scale: Lane, random: Stream) -> None:
        self.fit.draw_into(theta, scale, random)

    def upper_bounds(self, actions: Lane, radius: Lane) -> Lane:
        """Each action's largest ⟨θ, x⟩ over all θ within `radius` of θ̂."""
        for a in range(len(actions)):
            mean, variance = self.predict(actions, a)
            self.scores[a] = fma(radius, sqrt(variance), mean)
        return self.scores[: len(actions)]

    def optimistic(self, actions: Lane, radius: Lane, random: Stream) -> Lane:
        return random.argmax(self.upper_bounds(actions, radius))

    def reconsider(self, due: Lane, arm: Lane, actions: Lane, radius: Lane, random: Stream) -> Lane:
        """`optimistic` where it is `due`, and elsewhere the same action as before."""
        return where(due, self.optimistic(actions, radius, random), arm)

    def best(self, actions: Lane, theta: Lane, random: Stream) -> Lane:
        """The action that maximises ⟨θ, x⟩."""
        for a in range(len(actions)):
            self.scores[a] = dot(theta, actions[a])
        return random.argmax(self.scores[: len(actions)])


class FixedSetModel(Model):
    """Each action's mean and variance are kept up to date, in O(d) instead of O(d²).

    That subtracts from variances. By Lemma 12 none shrinks faster than det V̄ grows, so they are
    taken afresh from the factor before more than four bits can cancel.
    """

    def __init__(self, problem: Problem, ridge: float) -> None:
        super().__init__(problem, ridge)
        self.means, self.variances, self.widths = (np.zeros(problem.arms) for _ in range(3))
        self.gain = np.zeros(problem.dimension)
        self.refresh_above = -math.inf

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        growth = self.fit.update(actions[arm], reward)
        self.fit.backward(self.fit.gain, self.gain)
        surprise = self.fit.surprise
        for a in range(len(actions)):
            covariance = dot(self.gain, actions[a])
            self.means[a] = fma(covariance, surprise, self.means[a])
            self.variances[a] = fma(-growth * covariance, covariance, self.variances[a])
            self.widths[a] = sqrt(self.variances[a])  # here, the roots overlap with the products

    def upper_bounds(self, actions: Lane, radius: Lane) -> Lane:
        stale = self.fit.log_det > self.refresh_above
        if any_lane(stale):
            for a in range(len(actions)):
                mean, variance = self.predict(actions, a)
                self.means[a] = where(stale, mean, self.means[a])
                self.variances[a] = where(stale, variance, self.variances[a])
                self.widths[a] = sqrt(self.variances[a])
            self.refresh_above = where(stale, self.fit.log_det + REFRESH_GROWTH, self.refresh_above)
        for a in range(len(actions)):
            self.scores[a] = fma(radius, self.widths[a], self.means[a])
        return self.scores


class PerArmModel(Model):
    """A parameter for each arm. On arms with covariates these are the blocks of one V̄."""

    def __init__(self, problem: Problem, ridge: float) -> None:
        in_blocks = problem.kind is Kind.CONTEXTS
        self.size = problem.dimension // problem.arms if in_blocks else problem.dimension
        self.stride = self.size if in_blocks else 0
        self.fits = [Ridge(self.size, ridge=ridge) for _ in range(problem.arms)]
        self.scores = np.zeros(problem.arms)

    def all_fits(self) -> list[Ridge]:
        return self.fits

    def _block(self, vector: Lane, a: int) -> Lane:
        return vector[a * self.stride : a * self.stride + self.size]

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        for a in range(len(actions)):
            if any_lane(arm == a):
                self.fits[a].update(self._block(actions[a], a), reward, arm == a)

    def log_det(self) -> Lane:
        total = self.fits[0].log_det
        for a in range(1, len(self.fits)):
            total += self.fits[a].log_det
        return total

    def predict(self, actions: Lane, a: int) -> tuple[Lane, Lane]:
        return self.fits[a].predict(self._block(actions[a], a))

    def squared_distance(self, theta: Lane) -> Lane:
        total = 0.0
        for a in range(len(self.fits)):
            total += self.fits[a].squared_distance(self._block(theta, a))
        return total

    def draw_into(self, theta: Lane, scale: Lane, random: Stream) -> None:
        for a in range(len(self.fits)):
            self.fits[a].draw_into(self._block(theta, a), scale, random)


class BallModel(Model):
    def __init__(self, problem: Problem, ridge: float) -> None:
        super().__init__(problem, ridge)
        self.farthest = FarthestPoint(problem.dimension)

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        self.fit.update(actions[0], reward)

    def optimistic(self, actions: Lane, radius: Lane, random: Stream) -> Lane:
        return self.reconsider(True, 0, actions, radius, random)

    def reconsider(self, due: Lane, arm: Lane, actions: Lane, radius: Lane, random: Stream) -> Lane:
        self.farthest.solve(self.fit, radius, random)
        copy_where(due, self.farthest.direction, actions[0])
        return 0

    def best(self, actions: Lane, theta: Lane, random: Stream) -> Lane:
        copy_where(True, theta, actions[0])
        normalise(actions[0])
        return 0


FASTEST: dict[Kind, type[Model]] = {
    Kind.ARMS: FixedSetModel,
    Kind.FIXED: FixedSetModel,
    Kind.CHANGING: Model,
    Kind.CONTEXTS: PerArmModel,
    Kind.BALL: BallModel,
}


def model_for(problem: Problem, ridge: float, form: type[Model] | None = None) -> Model:
    if ridge < LOST_RIDGE * (problem.action_bound or 0) ** 2:
        warnings.warn(
            f"ridge={ridge:g} is tiny beside actions of norm {problem.action_bound:g}: in "
            "directions that the played actions do not span, rounding will decide the estimate",
            RuntimeWarning,
            stacklevel=2,
        )
    return (form or FASTEST[problem.kind])(problem, ridge)
