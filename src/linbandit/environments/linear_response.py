"""The linear response bandit: §2 of Goldenshluger and Zeevi (2013)."""

import math
from collections.abc import Callable

import numpy as np

from linbandit.core.environment import Drawable, Environment, check_instance, draw
from linbandit.core.problem import Kind
from linbandit.jit import Lane, fma, step
from linbandit.numerics.vectors import dot, largest, pick
from linbandit.support import validation


@step
def _unchanged(u: Lane) -> Lane:
    return u


class ArmsWithCovariates(Environment):
    """Each round has a vector `z`, and `expected` holds each arm's mean for it."""

    kind = Kind.CONTEXTS

    def _allocate(self, arms: int, size: int) -> None:
        self.actions = np.zeros((arms, arms * size))
        self.z, self.expected = np.ones(size), np.zeros(arms)

    def _in_blocks(self) -> Lane:
        for i in range(len(self.expected)):
            for j in range(len(self.z)):
                self.actions[i, i * len(self.z) + j] = self.z[j]
        return self.actions

    def mean(self, actions: Lane, arm: Lane) -> Lane:
        return pick(self.expected, arm)

    def best_mean(self, actions: Lane) -> Lane:
        return largest(self.expected)


class LinearResponse(ArmsWithCovariates):
    """Arm i earns βᵢᵀ(1, X) plus noise, for fresh covariates X in each round.

    betas: a row for each arm, with the intercept first.
    covariates: a function that turns a uniform draw from [−1, 1] into one covariate. By default
        X is uniform on [−1, 1]ᵈ.
    """

    betas: Drawable
    covariates: Callable[[float], float] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.betas = check_instance("betas", self.betas, 2)
        if self.covariates is not None:
            validation.function("covariates", self.covariates, "u")

    def start(self, rng: np.random.Generator) -> None:
        self.coefficients = draw("betas", self.betas, 2, rng)
        self.theta = self.coefficients.reshape(-1)
        self.transform = self.covariates or _unchanged
        self._allocate(*self.coefficients.shape)

    def action_bound(self) -> float | None:
        return None if self.covariates else math.sqrt(len(self.z))

    def offer(self, t: int) -> Lane:
        for j in range(1, len(self.z)):
            self.z[j] = self.transform(fma(self.random.uniform(), 2.0, -1.0))
        for i in range(len(self.expected)):
            self.expected[i] = dot(self.z, self.coefficients[i])
        return self._in_blocks()
