"""The form of `Model` that is fastest on each kind of decision set."""

import math
import warnings

import numpy as np

from linbandit.core.covariates import is_in_blocks
from linbandit.core.problem import Kind, Problem
from linbandit.jit import Lane, any_lane, compiled_as, fma, is_read_only, sqrt, where
from linbandit.models.model import Model
from linbandit.numerics.ball import FarthestPoint
from linbandit.numerics.elementary import positive_log
from linbandit.numerics.least_squares import Ridge
from linbandit.numerics.random import Stream
from linbandit.numerics.vectors import dot, fma_into, normalise
from linbandit.support import validation
from linbandit.support.marks import broadcasts

REFRESH_GROWTH = math.log(16)
LOST_RIDGE = 1e-12
OTHER_ACTIONS = (
    "this model relies on the structure of the environment's actions, and was given others: start "
    "it with dataclasses.replace(problem, altered=True)"
)


def _is_the_offer(actions: Lane, rows: int) -> bool:
    """An offer is read-only, unlike an array that a step has made. Compiled, this is a constant."""
    return is_read_only(actions) and len(actions) == rows


class FixedSetModel(Model):
    """Each action's mean and variance are kept up to date, in O(d) instead of O(d²).

    That subtracts from variances. By Lemma 12 none shrinks faster than det V̄ grows, so they are
    taken afresh from the factor before more than four bits can cancel, and after the factor has
    learnt anything that they have not.
    """

    scratch = ("scores", "gain")

    def __init__(self, problem: Problem, ridge: float) -> None:
        super().__init__(problem, ridge)
        self.means, self.variances, self.widths = (np.zeros(problem.arms) for _ in range(3))
        self.gain = np.zeros(problem.dimension)
        self.refresh_above = -math.inf
        self.known_log_det = 0.0  # of the factor that the means and variances belong to

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        is_current = self.known_log_det == self.fit.log_det
        growth = self.fit.update(actions[arm], reward)
        if _is_the_offer(actions, len(self.means)):
            self.fit.backward(self.fit.gain, self.gain)
            self.shift(actions, growth, self.fit.surprise)
            self.known_log_det = where(is_current, self.fit.log_det, -1.0)
        else:
            self.known_log_det = -1.0

    def _shift(self, actions: Lane, growth: Lane, surprise: Lane) -> None:
        for a in range(len(actions)):
            covariance = dot(self.gain, actions[a])
            self.means[a] = fma(covariance, surprise, self.means[a])
            self.variances[a] = fma(-growth * covariance, covariance, self.variances[a])
            self.widths[a] = sqrt(self.variances[a])  # here, the roots overlap with the products

    @compiled_as(_shift)
    def shift(self, actions: Lane, growth: Lane, surprise: Lane) -> None:
        covariances = actions.dot(self.gain)
        self.means += covariances * surprise
        self.variances -= growth * covariances * covariances
        np.sqrt(self.variances, self.widths)

    def _score(self, actions: Lane, radius: Lane) -> Lane:
        if not _is_the_offer(actions, len(self.means)):
            return super()._score(actions, radius)
        log_det = self.fit.log_det
        if (log_det > self.refresh_above) | (log_det != self.known_log_det):
            for a in range(len(actions)):
                self.means[a], self.variances[a] = self.predict(actions, a)
                self.widths[a] = sqrt(self.variances[a])
            self.refresh_above, self.known_log_det = log_det + REFRESH_GROWTH, log_det
        return fma_into(self.scores, radius, self.widths, self.means)


class ArmsModel(Model):
    """On independent arms V̄ is diagonal, so time and memory are linear in their number."""

    def __init__(self, problem: Problem, ridge: float) -> None:
        self.ridge, self.scores = float(ridge), np.zeros(problem.arms)
        self.diagonal, self.means = np.full(problem.arms, self.ridge), np.zeros(problem.arms)
        self.widths = np.sqrt(1.0 / self.diagonal)
        self.total_log_det = self.loss = 0.0  # as in `Ridge`

    @property
    @broadcasts
    def estimate(self) -> Lane:
        return self.means.copy()

    @property
    def residual_sum_of_squares(self) -> Lane:
        return max(self.loss - self.ridge * dot(self.means, self.means), 0.0)

    @property
    @broadcasts
    def smallest_eigenvalue(self) -> Lane:
        return self.diagonal.min(axis=-1)

    def _check(self, actions: Lane) -> None:
        if _is_the_offer(actions, len(self.means)):
            return
        if np.count_nonzero(actions) != len(actions) or (np.diagonal(actions) != 1.0).any():
            raise ValueError(OTHER_ACTIONS)

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        self._check(actions)
        before, mean = self.diagonal[arm], self.means[arm]
        variance, surprise = 1.0 / (before + 1.0), reward - mean
        self.diagonal[arm], self.widths[arm] = before + 1.0, sqrt(variance)
        self.means[arm] = fma(variance, surprise, mean)
        self.total_log_det += positive_log(1.0 + 1.0 / before)
        self.loss = fma(before * variance * surprise, surprise, self.loss)

    def log_det(self) -> Lane:
        return self.total_log_det

    def predict(self, actions: Lane, a: Lane) -> tuple[Lane, Lane]:
        return self.means[a], 1.0 / self.diagonal[a]

    def squared_distance(self, theta: Lane) -> Lane:
        if len(theta) != len(self.means):
            raise ValueError("theta must have a number for each arm")
        total = 0.0
        for a in range(len(self.means)):
            difference = theta[a] - self.means[a]
            total = fma(difference * difference, self.diagonal[a], total)
        return total

    def _draw_into(self, theta: Lane, scale: Lane, random: Stream) -> None:
        for a in range(len(self.means)):
            theta[a] = fma(scale * self.widths[a], random.normal(), self.means[a])

    @compiled_as(_draw_into)
    def draw_into(self, theta: Lane, scale: Lane, random: Stream) -> None:
        random.normals_into(theta)
        theta[:] = scale * self.widths * theta + self.means

    def _score(self, actions: Lane, radius: Lane) -> Lane:
        self._check(actions)
        return fma_into(self.scores, radius, self.widths, self.means)[: len(actions)]

    def best(self, actions: Lane, theta: Lane, random: Stream) -> Lane:
        self._check(actions)
        return random.argmax(theta[: len(actions)])


class PerArmModel(Model):
    """A parameter for each arm. On arms with covariates these are the blocks of one V̄."""

    def __init__(self, problem: Problem, ridge: float) -> None:
        in_blocks = problem.structure is Kind.CONTEXTS
        self.size = problem.dimension // problem.arms if in_blocks else problem.dimension
        self.stride = self.size if in_blocks else 0
        self.fits = [Ridge(self.size, ridge=ridge) for _ in range(problem.arms)]
        self.scores = np.zeros(problem.arms)

    def _estimate(self) -> Lane:
        if self.stride == 0:
            raise TypeError("a step cannot read the estimates of per_arm=True as one vector")
        theta = np.zeros(len(self.fits) * self.size)
        for a in range(len(self.fits)):
            self.fits[a].estimate_into(self._block(theta, a))
        return theta

    @property
    @broadcasts
    @compiled_as(_estimate)
    def estimate(self) -> Lane:
        """θ̂ where the fits are its blocks, and otherwise a row for each arm."""
        rows = [fit.estimate for fit in self.fits]
        return np.concatenate(rows, axis=-1) if np.any(self.stride) else np.stack(rows, axis=-2)

    @property
    def residual_sum_of_squares(self) -> Lane:
        total = 0.0
        for a in range(len(self.fits)):
            total += self.fits[a].residual_sum_of_squares
        return total

    @property
    @broadcasts
    def smallest_eigenvalue(self) -> Lane:
        return np.min([fit.smallest_eigenvalue for fit in self.fits], axis=0)

    def _block(self, vector: Lane, a: int) -> Lane:
        return vector[a * self.stride : a * self.stride + self.size]

    def _check(self, actions: Lane) -> None:
        if _is_the_offer(actions, len(self.fits)):
            return
        if self.stride and not is_in_blocks(actions, self.size):
            raise ValueError(OTHER_ACTIONS)

    def _score(self, actions: Lane, radius: Lane) -> Lane:
        self._check(actions)
        return self._score_in_loops(actions, radius)

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        self._check(actions)
        for a in range(len(actions)):
            if any_lane(arm == a):
                self.fits[a].update(self._block(actions[a], a), reward, counts=arm == a)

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
    """The chosen point is written into the single row of `actions`."""

    def __init__(self, problem: Problem, ridge: float) -> None:
        super().__init__(problem, ridge)
        self.farthest = FarthestPoint(problem.dimension)

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        self.fit.update(actions[0], reward)

    def optimistic(self, actions: Lane, radius: Lane, random: Stream) -> Lane:
        self.farthest.solve(self.fit, radius, random)
        actions[0, :] = self.farthest.direction
        return 0

    def best(self, actions: Lane, theta: Lane, random: Stream) -> Lane:
        actions[0, :] = theta
        normalise(actions[0])
        return 0


FASTEST: dict[Kind, type[Model]] = {
    Kind.ARMS: ArmsModel,
    Kind.FIXED: FixedSetModel,
    Kind.CHANGING: Model,
    Kind.CONTEXTS: PerArmModel,
    Kind.BALL: BallModel,
}


def model_for(
    problem: Problem, ridge: float = 1.0, *, per_arm: bool = False, rarely: bool = False
) -> Model:
    """The fastest form of `Model` for the problem. Call it in `start`.

    ridge: λ.
    per_arm: fit a separate θ̂ to each row of the actions.
    rarely: bounds are wanted in few rounds, so no update should prepare them.

    >>> from linbandit.kit import Kind, Problem, model_for
    >>> model_for(Problem(dimension=5000, arms=5000, kind=Kind.ARMS)).estimate.shape
    (5000,)
    """
    kind = problem.structure
    if validation.positive("ridge", ridge) < LOST_RIDGE * (problem.action_bound or 0) ** 2:
        warnings.warn(
            f"ridge={ridge:g} is tiny beside actions of norm {problem.action_bound:g}: in "
            "directions that the played actions do not span, rounding will decide the estimate",
            RuntimeWarning,
            stacklevel=2,
        )
    if per_arm and kind is Kind.BALL:
        raise TypeError("per_arm=True does not fit the unit ball, which has no arms")
    if per_arm and kind is not Kind.ARMS:  # on independent arms one estimate is separate already
        return PerArmModel(problem, ridge)
    is_general = rarely and kind in (Kind.FIXED, Kind.CONTEXTS)
    return (Model if is_general else FASTEST[kind])(problem, ridge)
