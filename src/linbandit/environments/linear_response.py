"""The linear response bandit: §2 of Goldenshluger and Zeevi (2013)."""

import math
from collections.abc import Callable

import numpy as np

from linbandit import dot
from linbandit.kit import (
    ArmsWithCovariates,
    Drawable,
    Kind,
    Lane,
    check_instance,
    draw_instance,
    fma,
    validation,
)


class LinearResponse(ArmsWithCovariates):
    """Arm i earns βᵢᵀ(1, X) plus noise, for fresh covariates X in each round.

    betas: a row for each arm, with the intercept first.
    covariates: a function that turns a uniform draw from [−1, 1] into one covariate. By default
        X is uniform on [−1, 1]ᵈ.

    `theta` is the replication's betas, row after row. A probe may also read `z` = (1, X), and
    each arm's `expected` reward.

    >>> problem = lb.LinearResponse(betas=[[0, 1], [0, -1]], noise=0.1)
    >>> print(lb.simulate(lb.Greedy(), problem, horizon=50, debug=True).regret.iloc[-1] < 10)
    True
    """

    kind = Kind.CONTEXTS  # again, since this class's `offer` keeps the blocks
    betas: Drawable
    covariates: Callable[[float], float] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.betas = check_instance("betas", self.betas, 2)
        if self.covariates is not None:
            validation.function("covariates", self.covariates, "u")

    def start(self, rng: np.random.Generator) -> None:
        betas = draw_instance("betas", self.betas, 2, rng)
        self.theta = betas.reshape(-1)
        self.allocate(*betas.shape)

    def action_bound(self) -> float | None:
        return None if self.covariates else math.sqrt(len(self.z))

    def offer(self, t: int) -> Lane:
        size = len(self.z)
        for j in range(1, size):
            u = fma(self.random.uniform(), 2.0, -1.0)
            self.z[j] = u if self.covariates is None else self.covariates(u)
        for i in range(len(self.expected)):
            self.expected[i] = dot(self.z, self.theta[i * size : (i + 1) * size])
        return self.in_blocks()
