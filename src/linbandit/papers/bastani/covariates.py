"""Two arms with clipped normal covariates, and new parameters in each run."""

import math

import numpy as np

import linbandit as lb
from linbandit.kit import ArmsWithCovariates, Kind, Lane

ARMS = 2


class ClippedCovariates(ArmsWithCovariates):
    """Arm i earns βᵢᵀx, where x is normal with each coordinate clipped to [−1, 1].

    intercept: if it is not 0, x has a 1 in front, whose coefficients are scaled by it.
    is_mixed: draw βᵢ from N(s/2, I/4), with one fair sign s for both arms, and not from N(0, I).
    """

    kind = Kind.CONTEXTS  # again, since this class's `offer` keeps the blocks
    covariates: int
    variance: float
    intercept: float
    is_mixed: bool

    def start(self, rng: np.random.Generator) -> None:
        self.first = 1 if self.intercept else 0
        self.deviation = math.sqrt(self.variance)
        self.betas = rng.normal(size=(ARMS, self.first + self.covariates))
        if self.is_mixed:
            self.betas = (self.betas + (1 if rng.random() < 0.5 else -1)) / 2
        self.betas[:, : self.first] *= self.intercept
        self.allocate(*self.betas.shape)

    def offer(self, t: int) -> Lane:
        for j in range(self.first, len(self.z)):
            self.z[j] = max(-1.0, min(self.deviation * self.random.normal(), 1.0))
        for i in range(len(self.expected)):
            self.expected[i] = lb.dot(self.z, self.betas[i])
        return self.in_blocks()
