"""The instances on which Theorems 3 to 5 are tried, and a probe for their proofs' key step."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from linbandit.checks.claim import Shard
from linbandit.core.probe import Probe
from linbandit.core.problem import Problem
from linbandit.engine.simulation import simulate
from linbandit.environments.changing import ScriptedActions
from linbandit.jit import Batch, Lane, sqrt, where
from linbandit.kit import Radius
from linbandit.policies.oful import OFUL

DELTA = 0.01


@dataclass(frozen=True, kw_only=True)
class Case:
    """An instance, and the true constants that a policy is told. Its rewards lie in [−1, 1]."""

    name: str
    sets: Sequence[Any]
    order: Callable[[int], Any] | None = None  # of the sets, for a horizon
    theta: Sequence[float] = (0.0, 1.0)
    noise: float = 0.1
    ridge: float = 1.0
    norm_bound: float = 1.0
    horizon: int = 20_000

    def in_units(self, scale: float) -> "Case":
        """The same rewards, from actions that are `scale` times as long."""
        return replace(
            self,
            name=f"{self.name} with L = {scale:g}",
            sets=[scale * np.array(actions) for actions in self.sets],
            theta=[value / scale for value in self.theta],
            norm_bound=self.norm_bound / scale,
        )


# Round 1 plays the longer action, which costs 0.9.
DECOY = Case(name="the decoy", sets=[[(1, 0), (0, 0.9)]])
# The longer action pays something, so a policy that starts there needs a reason to leave.
TRAP = replace(DECOY, name="the trap", theta=(0.28, 0.96))
# A gap of about the radius over √n is the hardest, so here the bounds come nearest.
NARROW = Case(name="the narrow gap", sets=[np.eye(2)], theta=(0.7, 0.69))
CHANGING = Case(
    name="the changing sets",
    sets=[np.roll([(0.6, 0.8, 0), (0, -1, 0), (0.5, -0.5, 0.5)], k, axis=1) for k in range(3)],
    theta=(0.36, 0.48, -0.8),
    noise=0.5,
)
RESCALED = [
    TRAP.in_units(1000),
    TRAP.in_units(0.1),
    replace(TRAP, name="the trap with λ = 0.5", ridge=0.5),
]

DECOY_TEXT = "the actions (1, 0) and (0, 0.9), with θ* = (0, 1) and δ = 0.01"
ORDINARY_TEXT = (
    "A trap for greedy play, with the actions (1, 0) and (0, 0.9), θ* = (0.28, 0.96) and R = 0.1; "
    "two unit actions with a narrow gap of 0.01; and three sets that take turns in d = 3, with "
    "R = 0.5. λ = S = L = 1, δ = 0.01, n = 20,000; 64 runs."
)


class Optimism(Probe):
    """`step_ratio` is the largest rₜ / (2·ρₜ₋₁·‖Xₜ‖ in V̄ₜ₋₁⁻¹), until θ* first leaves Cₜ.

    The radius ρ is Theorem 2's for the true constants, whatever radius the policy uses.
    """

    constants: Mapping[str, Any]

    def start(self, problem: Problem, policy: Any) -> None:
        self.confidence = Radius("determinant", d=problem.dimension, **self.constants)
        self.covered, self.step_ratio, self.log_det = 1.0, 0.0, 0.0

    def observe(
        self, t: int, policy: Any, environment: Any, actions: Lane, arm: Lane, reward: Lane
    ) -> None:
        self.log_det = policy.model.log_det()
        radius = self.confidence.at(t, self.log_det)
        distance = sqrt(policy.model.squared_distance(environment.theta))
        self.covered = where(distance <= radius * (1.0 + 1e-12), self.covered, 0.0)
        regret = environment.best_mean(actions) - environment.mean(actions, arm)
        allowed = 2.0 * radius * sqrt(policy.model.predict(actions, arm)[1])
        ratio = where((self.covered > 0.0) & (regret > 0.0), regret / allowed, 0.0)
        self.step_ratio = max(self.step_ratio, ratio)

    def columns(self, batch: Batch, policy: Any, environment: Any) -> dict[str, np.ndarray]:
        return {name: batch.read(self, name) for name in ("step_ratio", "log_det", "covered")}


def play(
    policies: Callable[..., Mapping[str, OFUL]], cases: Iterable[Case], shard: Shard
) -> pd.DataFrame:
    """Runs of `policies(**constants)` on each case, with its constants as columns."""
    tables = []
    for case in cases:
        constants = {name: getattr(case, name) for name in ("noise", "ridge", "norm_bound")}
        constants["delta"] = DELTA
        order = case.order(case.horizon) if case.order else None
        sets = ScriptedActions(sets=case.sets, order=order, theta=case.theta, noise=case.noise)
        runs = simulate(
            policies(**constants),
            sets,
            horizon=case.horizon,
            checkpoints=[2**k for k in range(case.horizon.bit_length())],
            probe=Optimism(constants=constants),
            **shard.arguments,
        )
        sizes = {"d": len(case.theta), "action_bound": sets.action_bound()}
        tables.append(runs.assign(case=case.name, **constants, **sizes))
    return pd.concat(tables, ignore_index=True)
