"""Linear Thompson sampling: Agrawal and Goyal (2013), and Abeille and Lazaric (2017)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from linbandit import Policy
from linbandit.kit import (
    RADII,
    Declaration,
    Lane,
    LinearPolicy,
    Problem,
    freeze,
    is_written_in,
    validation,
)
from linbandit.policies.oful import OFUL

CONSTANTS = ("noise", "delta", "norm_bound", "action_bound")


class ThompsonSampling(LinearPolicy):
    """Draw θ̃ from N(θ̂, (scale·ρ)²·V̄⁻¹), and play the x that maximises ⟨θ̃, x⟩.

    Parameters
    ----------
    scale : float
        With no `radius`, the noise's standard deviation makes this the posterior of a normal prior.
    ridge : float
        λ.
    radius : str or callable, optional
        ρ in each round, as for `OFUL`: a name in `kit.RADII`, or a function. By default ρ is 1.
        Bounds on the regret for a fixed θ* need "determinant", which explores far more.
    noise, delta, norm_bound, action_bound : optional
        The constants of `radius`, as for `OFUL`.

    Examples
    --------
    >>> problem = lb.RandomActions(arms=10, theta=[0.6, 0.8], noise=0.1)
    >>> runs = lb.simulate(lb.ThompsonSampling(scale=0.1), problem, horizon=200)
    >>> print(runs.regret.iloc[-1] < 20)
    True
    >>> inflated = lb.ThompsonSampling(radius="determinant", noise=0.1, delta=0.01)
    >>> print(lb.simulate(inflated, problem, horizon=200, compiled=False).regret.iloc[-1] < 40)
    True
    """

    scale: float = 1.0
    radius: str | Callable[..., float] | None = None
    noise: float | None = None
    delta: float | None = None
    norm_bound: float | Callable[[Any], float] | None = None
    action_bound: float | None = None

    optimist = None  # with a radius, an OFUL that keeps it and checks its constants

    def __post_init__(self) -> None:
        super().__post_init__()
        self.scale = validation.positive("scale", self.scale)
        if self.radius is None:
            if given := [name for name in CONSTANTS if getattr(self, name) is not None]:
                raise TypeError(
                    f"{given[0]} is a constant of radius, so give radius='determinant' too; for a "
                    "plain posterior draw, give the noise's standard deviation as scale"
                )
            return
        if not callable(self.radius):
            validation.choice("radius", self.radius, RADII)
        self._optimist()  # which refuses bad constants
        if callable(self.norm_bound):
            self.norm_bound = partial(self.norm_bound)  # a bare function would count as a step

    def _optimist(self) -> OFUL:
        return OFUL(**{name: getattr(self, name) for name in ("ridge", "radius", *CONSTANTS)})

    def declare(self) -> Declaration:
        by_vector = is_written_in(self.update, ThompsonSampling)
        return super().declare().but(by_vector=by_vector, action_bound=self.action_bound)

    def start(self, problem: Problem) -> None:
        freeze(self, "ridge", "radius", *CONSTANTS)
        self.sample = np.zeros(problem.dimension)
        if self.radius is None:
            super().start(problem)
        else:
            self.optimist = self._optimist()
            self.optimist.start(problem)
            self.model = self.optimist.model
            freeze(self, "model")  # another would learn nothing

    def inflation(self, t: int) -> Lane:
        """ρ in round t. A step."""
        if self.optimist is None:
            return 1.0
        if is_written_in(self.confidence_radius, Policy):
            return self.optimist.confidence_radius(t)
        return self.confidence_radius(t)

    def select(self, t: int, actions: Lane) -> Lane:
        self.model.draw_into(self.sample, self.scale * self.inflation(t), self.random)
        return self.model.best(actions, self.sample, self.random)

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        if self.optimist is None:
            super().update(actions, arm, reward)
        else:
            self.optimist.update(actions, arm, reward)
