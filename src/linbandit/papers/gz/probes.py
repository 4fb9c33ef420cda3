"""What the checks read from a run of `ForcedSampling`."""

from typing import Any

import numpy as np

from linbandit import Probe, where
from linbandit.kit import Batch, Lane, Problem, fma, read

from .design import boundary_moments, side_moments


class ForcedRounds(Probe):
    """`forced_regret` and `forced_inferior_pulls`: the forced rounds' share of each total."""

    def start(self, problem: Problem, policy: Any) -> None:
        self.forced_regret = self.forced_inferior_pulls = 0.0

    def observe(
        self, t: int, policy: Any, environment: Any, actions: Lane, arm: Lane, reward: Lane
    ) -> None:
        if policy.is_forced:
            self.charge(environment, actions, arm)

    def charge(self, environment: Any, actions: Lane, arm: Lane) -> None:
        loss = environment.best_mean(actions) - environment.mean(actions, arm)
        self.forced_regret += loss
        self.forced_inferior_pulls += where(loss > 0.0, 1.0, 0.0)

    def columns(self, batch: Batch, policy: Any, environment: Any) -> dict[str, np.ndarray]:
        return {name: batch.read(self, name) for name in ("forced_regret", "forced_inferior_pulls")}


class Estimates(ForcedRounds):
    """Also the first arm's two estimates, on the problem of `with_plus_signs`.

    For the `full` and the `forced` one: the `pulls` and the smallest `eigenvalue` behind it, its
    `error` ‖β̂ − β‖, its `prediction_error` at the round's Z, and that error's `variance` given
    the design, over σ².

    `ideal_error` is for variance reduction. It is t times the squared error, at the boundary, of
    the gap that the noise gives under the oracle's allocation and the limiting design, scaled so
    that its mean is exactly σ² whatever the policy does.
    """

    def start(self, problem: Problem, policy: Any) -> None:
        super().start(problem, policy)
        self.rounds = self.full_pulls = self.forced_pulls = 0.0
        self.scores = np.zeros((2, problem.dimension // 2))  # Σ Zε on either side of the boundary

    def observe(
        self, t: int, policy: Any, environment: Any, actions: Lane, arm: Lane, reward: Lane
    ) -> None:
        self.rounds += 1.0
        self.full_pulls += where(arm == 0, 1.0, 0.0)
        if policy.is_forced:
            self.charge(environment, actions, arm)
            self.forced_pulls += where(arm == 0, 1.0, 0.0)
        noise = reward - environment.mean(actions, arm)
        upper = where(environment.expected[1] > environment.expected[0], noise, 0.0)
        for j in range(len(environment.z)):
            self.scores[0, j] = fma(environment.z[j], noise - upper, self.scores[0, j])
            self.scores[1, j] = fma(environment.z[j], upper, self.scores[1, j])

    def columns(self, batch: Batch, policy: Any, environment: Any) -> dict[str, np.ndarray]:
        columns = super().columns(batch, policy, environment)
        z = batch.read(environment, "z")
        beta = batch.read(environment, "theta")[:, : z.shape[1]]
        for name in ("full", "forced"):
            design = read(batch, policy, f"{name}_fits.0.design")
            error = read(batch, policy, f"{name}_fits.0.estimate") - beta
            columns |= {
                f"{name}_pulls": batch.read(self, f"{name}_pulls"),
                f"{name}_eigenvalue": np.linalg.eigvalsh(design)[:, 0],
                f"{name}_error": np.linalg.norm(error, axis=1),
                f"{name}_prediction_error": (error * z).sum(axis=1),
                f"{name}_variance": np.einsum("ri,rij,rj->r", z, np.linalg.pinv(design), z),
            }
        return columns | {"ideal_error": self.ideal_error(batch)}

    def ideal_error(self, batch: Batch) -> np.ndarray:
        d = self.scores.shape[1] - 1
        inverses, boundary = np.linalg.inv(side_moments(d)), boundary_moments(d)
        gap = np.einsum("s,sij,rsj->ri", [-1, 1], inverses, batch.read(self, "scores"))
        squared = np.einsum("ri,ij,rj->r", gap, boundary, gap) / batch.read(self, "rounds")
        return squared / np.trace(inverses.sum(axis=0) @ boundary)
