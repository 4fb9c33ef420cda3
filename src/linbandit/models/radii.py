"""Radii of the confidence ellipsoid {θ : ‖θ̂ₙ − θ‖ in V̄ₙ ≤ radius}, after n observations.

Numbers refer to Abbasi-Yadkori, Pál and Szepesvári (2011), and log_det is log(det V̄ₙ / λᵈ).
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from linbandit.core.problem import PerInstance
from linbandit.core.steps import is_built_in, is_our_step
from linbandit.jit import Component, Lane, sqrt
from linbandit.numerics.elementary import log
from linbandit.numerics.vectors import dot
from linbandit.support import validation

NormBound: TypeAlias = float | Callable[[Any], float] | None


def per_instance_norm(given: NormBound, d: int) -> PerInstance:
    """S. Left out, it is max(1, ‖θ*‖), or 1 where no θ* is known."""
    return PerInstance("norm_bound", given, least=0, default=partial(_norm_of_theta, d))


def _norm_of_theta(d: int, environment: Any) -> tuple[float, bool]:
    theta = getattr(environment, "theta", None)
    if not isinstance(theta, np.ndarray) or theta.shape != (d,):
        # A table has no θ*. With S of a reward's size, an untried arm still looks as good as any.
        payoffs = (
            vars(environment).get("payoffs") if getattr(environment, "is_table", False) else None
        )
        size = 1.0 if payoffs is None else max(1.0, float(np.abs(payoffs).max()))
        return size, theta is None and environment is not None and is_built_in(environment)
    norm = math.hypot(*theta.tolist())
    # With a `mean` of the user's, `theta` may be something else.
    is_linear = is_our_step(environment.mean)
    return norm if norm > validation.LEEWAY else 1.0, is_linear


class Radius(Component):
    """One of the formulas in `RADII`, with its constants.

    Parameters
    ----------
    name : str
    d : int
        The dimension.
    noise, delta, ridge, norm_bound, action_bound
        As for `OFUL`.

    Examples
    --------
    >>> radius = lb.kit.Radius("determinant", d=2, noise=1, delta=0.05, ridge=1, norm_bound=1)
    >>> print(f"{radius.at(1, 0.0):.3f}")
    3.448
    """

    def __init__(
        self,
        name: str,
        *,
        d: int,
        noise: float,
        delta: float,
        ridge: float,
        norm_bound: NormBound,
        action_bound: float | None = None,
    ) -> None:
        self.formula = RADII[validation.choice("name", name, RADII)]
        if action_bound is None and self.needs_action_bound():
            raise ValueError(f"radius={name!r} needs action_bound, the largest action's norm")
        self.d, self.noise = float(d), validation.within("noise", noise, 0)
        self.ridge = validation.positive("ridge", ridge)
        self.log_confidence = -float(log(validation.probability("delta", delta)))  # log(1/δ)
        self.root_ridge = math.sqrt(ridge)
        self.norm_bound = per_instance_norm(1.0 if self.formula is dani else norm_bound, d)
        self.squared_action_bound = float(action_bound or 0.0) ** 2  # L²

    def at(self, t: int, log_det: Lane) -> Lane:
        """For round t, which follows t − 1 observations."""
        return self.formula(self, t - 1.0, log_det)

    def of(self, t: int, model: Lane) -> Lane:
        """The same, at a model's own `log_det`."""
        return self.at(t, model.log_det())

    def needs_action_bound(self) -> bool:
        return self.formula in (worst_case, rusmevichientong_tsitsiklis)

    def rules_out_norm_bound(self, model: Lane, actions: Lane, arm: Lane) -> Lane:
        """Whether ‖θ*‖ ≤ S fails along the played action or along θ̂, by Theorem 2 at δ = 10⁻⁹."""
        radius = self.noise * sqrt(model.log_det() + 2.0 * math.log(1e9)) + self.bias()
        theta, bound = model.estimate, self.norm_bound.value
        mean, variance = model.predict(actions, arm)
        excess = abs(mean) - radius * sqrt(variance) - bound * sqrt(dot(actions[arm], actions[arm]))
        mean, variance = model.predict(theta[None], 0)
        return max(excess, mean - radius * sqrt(variance) - bound * sqrt(dot(theta, theta))) > 0.0

    def bias(self) -> Lane:
        """√λ·S."""
        return self.root_ridge * self.norm_bound.value


def determinant(c: Radius, n: Lane, log_det: Lane) -> Lane:
    """Theorem 2's Cₙ."""
    return c.noise * sqrt(log_det + 2.0 * c.log_confidence) + c.bias()


def worst_case(c: Radius, n: Lane, log_det: Lane) -> Lane:
    """Theorem 2's C′ₙ as printed, which is too small for d = 1."""
    growth = log(1.0 + n * c.squared_action_bound / c.ridge)
    return c.noise * sqrt(c.d * (growth + c.log_confidence)) + c.bias()


def dani(c: Radius, n: Lane, log_det: Lane) -> Lane:
    """(2), from Dani, Hayes and Kakade. It needs n ≥ 2, whose value serves before that."""
    log_n = log(max(n, 2.0))
    union = 2.0 * log_n + c.log_confidence
    return c.noise * max(sqrt(128.0 * c.d * log_n * union), 8.0 / 3.0 * union)


def rusmevichientong_tsitsiklis(c: Radius, n: Lane, log_det: Lane) -> Lane:
    """Their bound made uniform in n, as in §4. It needs n ≥ 2, whose value serves before that."""
    log_n = log(max(n, 2.0))
    kappa_squared = 3.0 + 2.0 * log(c.squared_action_bound / c.ridge + c.d)
    union = (c.d + 2.0) * log_n + c.log_confidence
    return 2.0 * kappa_squared * c.noise * sqrt(log_n * union) + c.bias()


def mixture(c: Radius, n: Lane, log_det: Lane) -> Lane:
    """Cₙ's two terms added in squares, from mixing the likelihood ratio over a normal prior."""
    return sqrt(c.bias() * c.bias() + c.noise * c.noise * (log_det + 2.0 * c.log_confidence))


RADII = {
    "determinant": determinant,
    "worst-case": worst_case,
    "dani": dani,
    "rusmevichientong-tsitsiklis": rusmevichientong_tsitsiklis,
    "mixture": mixture,
}
