"""The form of `Model` that is fastest on each kind of decision set.

Each takes its shortcuts on the round's offer alone. On other actions it gives the general answer,
or refuses an observation that it could not keep.
"""

import numpy as np

from linbandit.core.problem import OTHER_ACTIONS, Kind, Problem, is_offer
from linbandit.jit import Lane, any_lane, compiled_as, fma, sqrt
from linbandit.models.fixed_set import FixedSetModel
from linbandit.models.model import Model
from linbandit.numerics.ball import FarthestPoint
from linbandit.numerics.elementary import positive_log
from linbandit.numerics.least_squares import Ridge
from linbandit.numerics.random import Stream
from linbandit.numerics.vectors import dot, fma_into, normalise
from linbandit.support import validation
from linbandit.support.marks import broadcasts


class ArmsModel(Model):
    """On independent arms V̄ is diagonal, so time and memory are linear in their number."""

    def __init__(self, problem: Problem, ridge: float) -> None:
        self.ridge, self.scores, self.columns = float(ridge), np.zeros(problem.arms), None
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

    def _knows(self, actions: Lane) -> bool:
        return is_offer(actions, Kind.ARMS) and len(actions) == len(self.means)

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        if not self._knows(actions):
            x = actions[arm]
            arm = np.argmax(x)
            if len(x) != len(self.means) or np.count_nonzero(x) != 1 or x[arm] != 1.0:
                raise ValueError(OTHER_ACTIONS)
        validation.reward(reward)
        before, mean = self.diagonal[arm], self.means[arm]
        variance, residual = 1.0 / (before + 1.0), reward - mean
        self.diagonal[arm], self.widths[arm] = before + 1.0, sqrt(variance)
        self.means[arm] = fma(variance, residual, mean)
        self.total_log_det += positive_log(1.0 + 1.0 / before)
        self.loss = fma(before * variance * residual, residual, self.loss)

    def log_det(self) -> Lane:
        return self.total_log_det

    def predict(self, actions: Lane, a: Lane) -> tuple[Lane, Lane]:
        if self._knows(actions):
            return self.means[a], 1.0 / self.diagonal[a]
        return dot(self.means, actions[a]), dot(actions[a], actions[a] / self.diagonal)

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
        if not self._knows(actions):
            return self._score_in_loops(actions, radius)
        return fma_into(self.scores, radius, self.widths, self.means)

    def best(self, actions: Lane, theta: Lane, random: Stream) -> Lane:
        if not self._knows(actions):
            return super().best(actions, theta, random)
        if len(theta) != len(self.means):
            raise ValueError("theta must have a number for each arm")
        return random.argmax(theta)


class PerArmModel(Model):
    """A parameter for each arm. On arms with covariates these are the blocks of one V̄."""

    def __init__(self, problem: Problem, ridge: float) -> None:
        in_blocks = problem.structure is Kind.CONTEXTS
        self.size = problem.dimension // problem.arms if in_blocks else problem.dimension
        self.stride = self.size if in_blocks else 0
        self.fits = [Ridge(self.size, ridge=ridge) for _ in range(problem.arms)]
        self.scores, self.columns = np.zeros(problem.arms), None

    def _estimate(self) -> Lane:
        self._need_blocks()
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

    def _knows(self, actions: Lane) -> bool:
        """Whether row a concerns fit a alone."""
        if len(actions[0]) != self.size + self.stride * (len(self.fits) - 1):
            raise ValueError("a vector's length differs from the dimension of its regression")
        is_whole = is_offer(actions, Kind.CONTEXTS) and len(actions) == len(self.fits)
        return is_whole or self.stride == 0

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        if not self._knows(actions):
            for a in range(len(self.fits)):
                if arm != a and np.count_nonzero(self._block(actions[arm], a)):
                    raise ValueError(OTHER_ACTIONS)
        elif len(actions) > len(self.fits):
            raise ValueError(OTHER_ACTIONS)
        for a in range(len(actions)):
            if any_lane(arm == a):
                self.fits[a].update(self._block(actions[a], a), reward, counts=arm == a)

    def log_det(self) -> Lane:
        total = self.fits[0].log_det
        for a in range(1, len(self.fits)):
            total += self.fits[a].log_det
        return total

    def predict(self, actions: Lane, a: int) -> tuple[Lane, Lane]:
        if self._knows(actions):
            return self.fits[a].predict(self._block(actions[a], a))
        mean = variance = 0.0
        for i in range(len(self.fits)):
            its_mean, its_variance = self.fits[i].predict(self._block(actions[a], i))
            mean, variance = mean + its_mean, variance + its_variance
        return mean, variance

    def _need_blocks(self) -> None:
        if self.stride == 0:
            raise TypeError("with per_arm=True each arm has its own θ̂, and they are not one vector")

    def squared_distance(self, theta: Lane) -> Lane:
        self._need_blocks()
        total = 0.0
        for a in range(len(self.fits)):
            total += self.fits[a].squared_distance(self._block(theta, a))
        return total

    def draw_into(self, theta: Lane, scale: Lane, random: Stream) -> None:
        self._need_blocks()
        for a in range(len(self.fits)):
            self.fits[a].draw_into(self._block(theta, a), scale, random)


class BallModel(Model):
    """The chosen point is written into the single row of `actions`."""

    is_on_ball = True

    def __init__(self, problem: Problem, ridge: float) -> None:
        super().__init__(problem, ridge)
        self.farthest = FarthestPoint(problem.dimension)

    def _check(self, actions: Lane) -> None:
        if len(actions) != 1:
            raise ValueError(OTHER_ACTIONS)

    def optimistic(self, actions: Lane, radius: Lane, random: Stream) -> Lane:
        self._check(actions)
        self.farthest.solve(self.fit, radius, random)
        actions[0, :] = self.farthest.direction
        return 0

    def best(self, actions: Lane, theta: Lane, random: Stream) -> Lane:
        self._check(actions)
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

    Parameters
    ----------
    problem : Problem
    ridge : float
        λ.
    per_arm : bool
        Fit a separate θ̂ to each row of the actions.
    rarely : bool
        Bounds are wanted in few rounds, so no update should prepare them.

    Examples
    --------
    >>> from linbandit.kit import Kind, Problem, model_for
    >>> model_for(Problem(dimension=5000, arms=5000, kind=Kind.ARMS)).estimate.shape
    (5000,)
    """
    kind, ridge = problem.structure, validation.positive("ridge", ridge)
    if per_arm and kind is Kind.BALL:
        raise TypeError("per_arm=True does not fit the unit ball, which has no arms")
    if per_arm and kind is not Kind.ARMS:  # on independent arms one estimate is separate already
        return PerArmModel(problem, ridge)
    is_general = rarely and kind in (Kind.FIXED, Kind.CONTEXTS)
    return (Model if is_general else FASTEST[kind])(problem, ridge)
