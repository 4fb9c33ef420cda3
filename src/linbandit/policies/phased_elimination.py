"""Phased elimination: Lattimore and Szepesvári, Bandit Algorithms (2020), chapter 22."""

import math

import numpy as np

from linbandit import Policy, dot, log, sqrt
from linbandit.kit import (
    Kind,
    Lane,
    Problem,
    argmax_chances,
    freeze,
    is_offer,
    largest,
    not_inlined,
    products_into,
    validation,
)

EXCESS = 0.01  # by which the design's largest variance may exceed the least possible
ROUNDING = 1e-9
NOT_THE_SET = "PhasedElimination needs the fixed set itself, and was given other actions"


class PhasedElimination(Policy):
    """Measure the active actions to within ε by a G-optimal design, drop the worse, and halve ε.

    Phase ℓ has ε = 2^−ℓ. Its design π minimises g, the largest ‖x‖² in (Σ π(a)·aaᵀ)⁻¹ over the
    active x. Of K actions, a is played ⌈2g·π(a)·(R/ε)²·log(Kℓ(ℓ + 1)/δ)⌉ times, the one with the
    most pulls left first. Least squares on that phase alone then drops those over 2ε behind.

    The book has d for g. Here g is the design's own, which is within 1% of the dimension of the
    active actions' span. The state has Kd numbers, on independent arms too.

    Parameters
    ----------
    noise : float
        R, the noise's sub-Gaussian scale. As ε begins at ½, the gaps should be at most about 1.
    delta : float
        δ, the chance that an estimate is ever too low by more than ε; and the same for too high.

    Attributes
    ----------
    phase : float
    active, design : ndarray of shape (K,)
        Whether each action is still in play, and π.

    Examples
    --------
    >>> problem = lb.FixedActions(actions=[[1, 0], [0, 1], [0.6, 0.6]], theta=[0.2, 0.9], noise=0.1)
    >>> policy, probe = lb.PhasedElimination(noise=0.1, delta=0.01), lb.Trace(["active"])
    >>> lb.simulate(policy, problem, horizon=500, probe=probe, compiled=False).active.iloc[-1]
    array([False,  True, False])
    """

    plays = frozenset({Kind.ARMS, Kind.FIXED})
    noise: float
    delta: float

    def __post_init__(self) -> None:
        self.noise = validation.within("noise", self.noise, 0)
        self.delta = validation.probability("delta", self.delta)

    def start(self, problem: Problem) -> None:
        freeze(self, "noise", "delta")
        arms = problem.arms
        self.active, self.bounds = np.ones(arms, dtype=bool), np.full(arms, math.inf)
        self.phase, self.epsilon = 0.0, 1.0
        self.rows, self.coordinates = (np.zeros((arms, problem.dimension)) for _ in range(2))
        self.design, self.planned = np.zeros(arms), np.zeros(arms)
        self.pulls, self.totals = np.zeros(arms), np.zeros(arms)
        # An agent's rewards may be late or lost, so a phase lasts until they have come.
        self.unplayed, self.awaited = np.zeros(arms), 0.0

    def select(self, t: int, actions: Lane) -> Lane:
        self._prepare(actions)
        arm = self.random.argmax(self.unplayed)
        self.unplayed[arm] -= 1.0
        return arm

    def probabilities(self, t: int, actions: Lane) -> Lane:
        self._prepare(actions)
        return argmax_chances(self.unplayed)

    def upper_bounds(self, t: int, actions: Lane) -> Lane:
        self._check(actions)
        return self.bounds.copy()

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        self._check(actions)
        validation.reward(reward)
        if self.pulls[arm] < self.planned[arm]:
            self.awaited -= 1.0
        self.pulls[arm] += 1.0
        self.totals[arm] += reward
        self.unplayed[arm] = min(self.unplayed[arm], self.planned[arm] - self.pulls[arm])

    def _check(self, actions: Lane) -> None:
        if len(actions) != len(self.active):
            raise ValueError(NOT_THE_SET)
        is_fixed = is_offer(actions, Kind.FIXED) or is_offer(actions, Kind.ARMS)
        if not is_fixed and (self.phase == 0.0 or (actions != self.rows).any()):
            raise ValueError(NOT_THE_SET)

    def _prepare(self, actions: Lane) -> None:
        self._check(actions)
        while self.awaited == 0.0:  # a log may hold all that the first phase needs
            if self.phase > 0.0:
                self._eliminate()
            self._plan(actions)

    @not_inlined
    def _eliminate(self) -> None:
        rows = self.coordinates
        gram = (rows.T * self.pulls) @ rows
        for j in range(len(gram)):
            if gram[j, j] == 0.0:  # beyond the span
                gram[j, j] = 1.0
        means = np.where(self.active, rows @ np.linalg.solve(gram, self.totals @ rows), -math.inf)
        self.bounds[:] = np.where(self.active, means + self.epsilon, self.bounds)
        self.active[:] = largest(means) - means <= 2.0 * self.epsilon
        self.pulls[:], self.totals[:] = 0.0, 0.0

    @not_inlined
    def _plan(self, actions: Lane) -> None:
        self.phase, self.epsilon = self.phase + 1.0, max(0.5 * self.epsilon, 1e-50)
        self.rows[:] = actions  # by which a wrapper's copy is known
        self.coordinates[:] = actions * self.active[:, None]
        g = _optimal_design(self.coordinates, self.design)
        if g == 0.0:  # only zero vectors are left
            self.design[:] = self.active / self.active.sum()
        level = log(len(actions) * self.phase * (self.phase + 1.0) / self.delta)
        ratio = self.noise / self.epsilon
        pulls = np.clip(np.ceil(2.0 * g * level * ratio * ratio * self.design), 1.0, 1e12)
        self.planned[:] = np.where(self.design > 0.0, pulls, 0.0)
        self.unplayed[:] = np.where(self.design > 0.0, self.planned - self.pulls, -math.inf)
        self.awaited = np.maximum(self.unplayed, 0.0).sum()


@not_inlined
def _optimal_design(rows: Lane, design: Lane) -> Lane:
    """Fill `design` with π, and return g: Frank and Wolfe's method, with Wolfe's away steps.

    The rows are rewritten in coordinates of their span in which Σ π(a)·aaᵀ is the identity. So a
    variance is a squared length, and a step costs O(Kd).
    """
    rank = _begin_at_a_basis(rows, design)
    variances, overlaps = (rows * rows).sum(axis=1), np.zeros(len(rows))
    while largest(variances) > (1.0 + EXCESS) * rank:
        a = _first_best(variances)
        least = _first_best(np.where(design > 0.0, -variances, -math.inf))
        if rank - variances[least] > (variances[a] - rank) * (1.0 + ROUNDING):
            a = least
        # π becomes (π + gain·1ₐ)/(1 + gain), with the gain that makes the determinant largest.
        x, variance = rows[a].copy(), variances[a]
        gain = max((variance - rank) / ((rank - 1.0) * variance), -design[a])
        design[a] += gain
        design /= 1.0 + gain
        products_into(overlaps, rows, x)
        shrink, stretch = (1.0 / sqrt(1.0 + gain * variance) - 1.0) / variance, sqrt(1.0 + gain)
        for b in range(len(rows)):
            for j in range(len(x)):
                rows[b, j] = stretch * (rows[b, j] + shrink * overlaps[b] * x[j])
            variances[b] = dot(rows[b], rows[b])
    return largest(variances)


@not_inlined
def _begin_at_a_basis(rows: Lane, design: Lane) -> Lane:
    """Spread π evenly on a basis among the rows, found by Gauss's elimination. Return its size."""
    design[:], sizes = 0.0, np.abs(rows).max(axis=0)
    for j in range(len(sizes)):
        a = _first_best(np.abs(rows[:, j]))
        x = rows[a].copy()
        if abs(x[j]) > ROUNDING * sizes[j]:
            design[a] = 1.0
            for b in range(len(rows)):
                share = rows[b, j] / x[j]
                rows[b] -= share * x
                rows[b, j] = share
        else:
            rows[:, j] = 0.0
    rank = design.sum()
    design /= max(rank, 1.0)
    rows *= sqrt(rank)
    return rank


@not_inlined
def _first_best(values: Lane) -> Lane:
    """Symmetry makes ties, and rounding should not decide them."""
    best = largest(values)
    return np.argmax(values >= best - ROUNDING * abs(best))
