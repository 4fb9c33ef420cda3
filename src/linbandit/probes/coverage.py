"""Whether a confidence set holds the true parameter."""

import math
from typing import Any

import numpy as np

from linbandit.core.probe import Probe
from linbandit.core.problem import Problem
from linbandit.jit import Batch, Lane, sqrt, where


class Coverage(Probe):
    """Whether θ* lay in OFUL's confidence set in every round so far.

    `misses` counts the rounds in which it did not, `worst_ratio` is the largest distance over
    radius, and `radius` and `log_det` are those of the checkpoint's round.
    """

    def start(self, problem: Problem, policy: Any) -> None:
        if not hasattr(policy, "confidence"):
            raise TypeError(
                f"Coverage needs a confidence set, and {type(policy).__name__} has none"
            )
        self.misses = self.worst_ratio = self.log_det = 0.0
        self.radius = math.nan

    def observe(
        self, t: int, policy: Any, environment: Any, actions: Lane, arm: Lane, reward: Lane
    ) -> None:
        self.log_det = policy.model.log_det()
        self.radius = policy.confidence.at(t, self.log_det)
        distance = sqrt(policy.model.squared_distance(environment.theta))
        # With ‖θ*‖ = S the first set has θ* on its boundary, and rounding must not count a miss.
        self.misses += where(distance <= self.radius * (1.0 + 1e-12), 0.0, 1.0)
        self.worst_ratio = max(self.worst_ratio, distance / self.radius)

    def columns(self, batch: Batch, policy: Any, environment: Any) -> dict[str, np.ndarray]:
        names = ("misses", "worst_ratio", "radius", "log_det")
        return {name: batch.read(self, name) for name in names}
