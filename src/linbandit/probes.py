"""Measurements that see the true parameter, which policies never do."""

import math
from typing import Any

import numpy as np

from linbandit.jit import Batch, Lane, sqrt, where
from linbandit.least_squares import design_matrices, estimates
from linbandit.problem import Configured, Kind, Problem
from linbandit.vectors import copy_where


class Probe(Configured):
    """Watches a run and adds columns to its table."""

    def start(self, problem: Problem, policy: Any) -> None:
        """Set up the state, in plain Python."""

    def observe(
        self, t: int, policy: Any, environment: Any, actions: Lane, arm: Lane, reward: Lane
    ) -> None:
        """A step, called in each round just before the policy learns the reward."""

    def columns(self, batch: Batch, policy: Any, environment: Any) -> dict[str, np.ndarray]:
        """A value for each replication at a checkpoint, from `batch.read(component, name)`."""
        return {}


class Trace(Probe):
    """The checkpoint's own round: `arm`, `reward`, and the `actions` on offer as an array."""

    def start(self, problem: Problem, policy: Any) -> None:
        self.arm = self.reward = self.offered = 0.0
        self.actions = np.zeros((problem.arms, problem.dimension))

    def observe(
        self, t: int, policy: Any, environment: Any, actions: Lane, arm: Lane, reward: Lane
    ) -> None:
        self.arm, self.reward, self.offered = arm, reward, len(actions)
        for a in range(len(actions)):
            copy_where(True, actions[a], self.actions[a])

    def columns(self, batch: Batch, policy: Any, environment: Any) -> dict[str, np.ndarray]:
        offered = batch.read(self, "offered").astype(int)
        actions = np.empty(len(offered), dtype=object)
        for i, rows in enumerate(batch.read(self, "actions")):
            actions[i] = rows[: offered[i]]
        arm = batch.read(self, "arm").astype(int)
        return {"arm": arm, "reward": batch.read(self, "reward"), "actions": actions}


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


class Estimation(Probe):
    """`estimation_error`, ‖θ̂ − θ*‖, and the `smallest_eigenvalue` of the design matrix.

    For forced sampling they are those of the estimates from all samples, with arms as blocks.
    """

    def start(self, problem: Problem, policy: Any) -> None:
        if not hasattr(policy, "model") and not hasattr(policy, "full_fits"):
            raise TypeError(f"Estimation needs an estimate, and {type(policy).__name__} has none")
        if getattr(policy, "per_arm", False) and problem.kind is not Kind.CONTEXTS:
            raise TypeError("Estimation needs one estimate of θ*, and per_arm=True makes several")

    def columns(self, batch: Batch, policy: Any, environment: Any) -> dict[str, np.ndarray]:
        fits = getattr(policy, "full_fits", None) or policy.model.all_fits()
        factors = [(batch.read(f, "lower"), batch.read(f, "inverse_diagonal")) for f in fits]
        error = np.hstack([estimates(lower) for lower, _ in factors])
        error -= batch.read(environment, "theta")
        smallest = [np.linalg.eigvalsh(design_matrices(*factor))[:, 0] for factor in factors]
        return {
            "estimation_error": np.linalg.norm(error, axis=1),
            "smallest_eigenvalue": np.min(smallest, axis=0),
        }
