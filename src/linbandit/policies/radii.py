"""Radii of the confidence ellipsoid {θ : ‖θ̂ₙ − θ‖ in V̄ₙ ≤ radius}, after n observations.

Numbers refer to Abbasi-Yadkori, Pál and Szepesvári (2011), and log_det is log(det V̄ₙ / λᵈ).
"""

import math
from collections.abc import Callable

from linbandit.jit import Component, Lane, sqrt, step
from linbandit.numerics.elementary import log


class Radius(Component):
    """A formula below, with the constants that it may use."""

    def __init__(
        self,
        name: str,
        *,
        d: int,
        noise: float,
        delta: float,
        ridge: float,
        norm_bound: float,
        action_bound: float,
    ) -> None:
        self.formula = FORMULAS[name]
        self.d, self.noise, self.ridge = float(d), float(noise), float(ridge)
        self.log_confidence = -float(log(delta))  # log(1/δ)
        self.bias = math.sqrt(ridge) * norm_bound  # √λ·S
        self.squared_action_bound = float(action_bound) ** 2  # L²

    def at(self, t: int, log_det: Lane) -> Lane:
        """For round t, which follows t − 1 observations."""
        return self.formula(self, t - 1.0, log_det)


class UsersRadius(Component):
    def __init__(self, function: Callable[..., float], d: int) -> None:
        self.function, self.d = function, d

    def at(self, t: int, log_det: Lane) -> Lane:
        return self.function(t, self.d, log_det)


@step
def determinant(c: Radius, n: Lane, log_det: Lane) -> Lane:
    """Theorem 2's Cₙ."""
    return c.noise * sqrt(log_det + 2.0 * c.log_confidence) + c.bias


@step
def worst_case(c: Radius, n: Lane, log_det: Lane) -> Lane:
    """Theorem 2's C′ₙ as printed, which is too small for d = 1."""
    growth = log(1.0 + n * c.squared_action_bound / c.ridge)
    return c.noise * sqrt(c.d * (growth + c.log_confidence)) + c.bias


@step
def dani(c: Radius, n: Lane, log_det: Lane) -> Lane:
    """(2), from Dani, Hayes and Kakade. It needs n ≥ 2, whose value serves before that."""
    log_n = log(max(n, 2.0))
    union = 2.0 * log_n + c.log_confidence
    return c.noise * max(sqrt(128.0 * c.d * log_n * union), 8.0 / 3.0 * union)


@step
def rusmevichientong_tsitsiklis(c: Radius, n: Lane, log_det: Lane) -> Lane:
    """Their bound made uniform in n, as in §4. It needs n ≥ 2, whose value serves before that."""
    log_n = log(max(n, 2.0))
    kappa_squared = 3.0 + 2.0 * log(c.squared_action_bound / c.ridge + c.d)
    union = (c.d + 2.0) * log_n + c.log_confidence
    return 2.0 * kappa_squared * c.noise * sqrt(log_n * union) + c.bias


@step
def mixture(c: Radius, n: Lane, log_det: Lane) -> Lane:
    """Cₙ's two terms added in squares, from mixing the likelihood ratio over a normal prior."""
    return sqrt(c.bias * c.bias + c.noise * c.noise * (log_det + 2.0 * c.log_confidence))


FORMULAS = {
    "determinant": determinant,
    "worst-case": worst_case,
    "dani": dani,
    "rusmevichientong-tsitsiklis": rusmevichientong_tsitsiklis,
    "mixture": mixture,
}
NEED_ACTION_BOUND = ("worst-case", "rusmevichientong-tsitsiklis")
