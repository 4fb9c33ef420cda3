"""Algorithm 1 of Goldenshluger and Zeevi (2013), and its extension to K arms."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from linbandit import dot, exp, where
from linbandit.kit import (
    Component,
    Declaration,
    Lane,
    LeastSquares,
    Problem,
    any_lane,
    argmax_chances,
    block,
    check_blocks,
    freeze,
    largest,
    validation,
)
from linbandit.policies.forced_rounds import ForcesPulls

NEVER = 2.0**62  # beyond any horizon, and within an integer


def separation_index(q: float, arms: int = 2) -> int:
    """ν of (3): beyond it the times τ_s are far enough apart for every arm to take a turn."""
    return 1 + math.ceil(max(0.0, math.log(arms / math.expm1(q))) / q)


def startup_pulls(q: float, d: int, arms: int = 2) -> int:
    """ν₀ of (4)."""
    return max(separation_index(q, arms), d + 1)


class Schedule(Component):
    """(5): the arms take turns for ν₀ pulls each; later arm i is forced at τ_s + i, for s > ν."""

    def __init__(self, q: float, startup: int, arms: int) -> None:
        self.q, self.arms, self.startup_rounds = q, arms, arms * startup
        self.s, self.tau = separation_index(q, arms), -arms

    def turn(self, t: int) -> int:
        """The arm that is forced in round t, or a negative number. Rounds come in order."""
        if t <= self.startup_rounds:
            return (t - 1) % self.arms
        while t >= self.tau + self.arms:
            self.s += 1
            self.tau = int(min(exp(self.q * self.s), NEVER))
        return t - self.tau


class TwoFits(ForcesPulls):
    """Step 3 of Algorithm 1, for any schedule and regression. A subclass has the parameter h."""

    if TYPE_CHECKING:
        h: float

    def declare(self) -> Declaration:
        return super().declare().but(estimate="full_fits.estimate")

    def _allocate(self, problem: Problem, schedule: Any, regression: Callable[[int], Any]) -> None:
        arms, size = problem.arms, problem.dimension // problem.arms
        if problem.dimension % arms:
            raise TypeError(
                f"{type(self).__name__} plays arms with covariates: a policy that holds it should "
                "set self.plays to the same kinds"
            )
        self.schedule = schedule
        self.forced_fits = [regression(size) for _ in range(arms)]  # β̃ of (9)
        self.full_fits = [regression(size) for _ in range(arms)]  # β̂ of (9)
        self.scores = np.zeros(arms)
        ForcesPulls.start(self, problem)

    def _choose(self, t: int, actions: Lane) -> Lane:
        check_blocks(actions, len(self.scores))
        turn = self.schedule.turn(t)
        self.is_forced = turn >= 0
        if self.is_forced:
            return turn
        return self.random.argmax(self._score(actions))

    def probabilities(self, t: int, actions: Lane) -> Lane:
        turn = self.schedule.turn(t)
        if turn >= 0:
            return 1.0 * (np.arange(len(actions)) == turn)
        return argmax_chances(self._score(actions))

    def _score(self, actions: Lane) -> Lane:
        size = len(self.full_fits[0].estimate)
        for i in range(len(self.scores)):
            self.scores[i] = dot(self.forced_fits[i].estimate, block(actions, i, size))
        margin = largest(self.scores) - 0.5 * self.h
        for i in range(len(self.scores)):
            prediction = dot(self.full_fits[i].estimate, block(actions, i, size))
            self.scores[i] = where(self.scores[i] < margin, -math.inf, prediction)
        return self.scores

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        check_blocks(actions, len(self.scores))
        is_forced = self._is_forced_sample(actions, arm)
        size = len(self.full_fits[0].estimate)
        for i in range(len(self.scores)):
            if any_lane(arm == i):  # with `counts` and no mask, as this runs in every round
                self.full_fits[i].update(block(actions, i, size), reward, counts=arm == i)
        if is_forced:  # in a loop of its own, since that makes the one above quicker
            for i in range(len(self.scores)):
                if arm == i:
                    self.forced_fits[i].update(block(actions, i, size), reward)


class ForcedSampling(TwoFits):
    """Pull each arm on a sparse schedule; otherwise play the best arm by least squares.

    The forced samples alone decide, unless they put other arms within h/2 of the best. Then all
    samples decide among those arms.

    Parameters
    ----------
    q : float
        Forced pulls come at the times ⌊exp(q·s)⌋.
    h : float
        The localisation parameter. With 0 the forced samples always decide, as §6 suggests for
        separated arms.
    startup : int, optional
        Pulls of each arm at the start, in place of the paper's ν₀.

    Attributes
    ----------
    forced_fits, full_fits : list of kit.LeastSquares
        One for each arm.
    is_forced : bool
        Whether the last selection was forced.

    Examples
    --------
    >>> problem = lb.LinearResponse(betas=[[0, 1], [0, -1]], noise=0.1)
    >>> runs = lb.simulate(lb.ForcedSampling(q=0.5, h=1), problem, horizon=200)
    >>> print(runs.regret.iloc[-1] < 40)
    True
    """

    q: float
    h: float
    startup: int | None = None

    def __post_init__(self) -> None:
        self.q = validation.within("q", self.q, 1e-9, 100)
        self.h = validation.within("h", self.h, 0)
        if self.startup is not None:
            self.startup = validation.whole("startup", self.startup, least=1, most=10**12)

    def start(self, problem: Problem) -> None:
        freeze(self, "q")
        arms, size = problem.arms, problem.dimension // problem.arms
        if self.startup is None:
            self.startup = startup_pulls(self.q, size - 1, arms)
        freeze(self, "startup")
        self._allocate(problem, Schedule(self.q, self.startup, arms), LeastSquares)
