"""The problems on which Theorems 3 to 5 are tried, and a probe for their proofs' key step."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

import linbandit as lb
from linbandit import kit
from linbandit.checks import Shard


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """A problem, and the true constants that a policy is told. Its rewards lie in [−1, 1]."""

    name: str
    sets: Sequence[Any]
    order: Callable[[int], Any] | None = None  # of the sets, for a horizon
    theta: Sequence[float] = (0.0, 1.0)
    noise: float = 0.1
    delta: float = 0.01
    ridge: float = 1.0
    norm_bound: float = 1.0
    horizon: int = 20_000

    @property
    def constants(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("noise", "delta", "ridge", "norm_bound")}

    @property
    def columns(self) -> dict[str, Any]:
        """What the bounds need to know of it."""
        longest = max(np.linalg.norm(actions, axis=1).max() for actions in self.sets)
        return {"case": self.name, "d": len(self.theta), "action_bound": longest} | self.constants

    def in_units(self, scale: float) -> "Scenario":
        """The same rewards, from actions that are `scale` times as long."""
        return replace(
            self,
            name=f"{self.name} with L = {scale:g}",
            sets=[scale * np.array(actions) for actions in self.sets],
            theta=[value / scale for value in self.theta],
            norm_bound=self.norm_bound / scale,
        )

    def __str__(self) -> str:
        sets = " and ".join(f"{{{', '.join(map(vector, actions))}}}" for actions in self.sets)
        return (
            f"T{self.name[1:]}: {sets}, θ* = {vector(self.theta)}, R = {self.noise:g}, "
            f"δ = {self.delta:g}, λ = {self.ridge:g}, S = {self.norm_bound:g}, "
            f"n = {self.horizon:,}."
        )


def vector(values: Iterable[float]) -> str:
    return f"({', '.join(f'{value:g}' for value in values)})"


def described(*scenarios: Scenario) -> str:
    return " ".join(map(str, scenarios))


# Round 1 plays the longer action, which costs 0.9.
DECOY = Scenario(name="the decoy", sets=[[(1, 0), (0, 0.9)]])
# The longer action pays something, so a policy that starts there needs a reason to leave.
TRAP = replace(DECOY, name="the trap", theta=(0.28, 0.96))
# A gap of about the radius over √n is the hardest, so here the bounds come nearest.
NARROW = Scenario(name="the narrow gap", sets=[np.eye(2)], theta=(0.7, 0.69))
CHANGING = Scenario(
    name="the sets that take turns",
    sets=[np.roll([(0.6, 0.8, 0), (0, -1, 0), (0.5, -0.5, 0.5)], k, axis=1) for k in range(3)],
    theta=(0.36, 0.48, -0.8),
    noise=0.5,
)
ORDINARY = [TRAP, NARROW, CHANGING]
RESCALED = [
    TRAP.in_units(1000),
    TRAP.in_units(0.1),
    replace(TRAP, name="the trap with λ = 0.5", ridge=0.5),
]


class Optimism(lb.Probe):
    """`step_ratio` is the largest rₜ / (2·ρₜ₋₁·‖Xₜ‖ in V̄ₜ₋₁⁻¹), until θ* first leaves Cₜ.

    It keeps its own Cₜ, for the true constants, whatever the policy does.
    """

    reports = ("step_ratio", "log_det", "covered")
    noise: float
    delta: float
    ridge: float
    norm_bound: float

    def start(self, problem: kit.Problem, policy: Any) -> None:
        self.fit = lb.Ridge(problem.dimension, ridge=self.ridge)
        self.confidence = kit.Radius(
            "determinant",
            d=problem.dimension,
            noise=self.noise,
            delta=self.delta,
            ridge=self.ridge,
            norm_bound=self.norm_bound,
        )
        self.covered, self.step_ratio, self.log_det = 1.0, 0.0, 0.0

    def observe(
        self,
        t: int,
        policy: Any,
        environment: Any,
        actions: kit.Lane,
        arm: kit.Lane,
        reward: kit.Lane,
    ) -> None:
        self.log_det = self.fit.log_det
        radius = self.confidence.at(t, self.log_det)
        distance = lb.sqrt(self.fit.squared_distance(environment.theta))
        self.covered = lb.where(distance <= radius * (1.0 + 1e-12), self.covered, 0.0)
        regret = environment.best_mean(actions) - environment.mean(actions, arm)
        allowed = 2.0 * radius * lb.sqrt(self.fit.predict(actions[arm])[1])
        ratio = lb.where((self.covered > 0.0) & (regret > 0.0), regret / allowed, 0.0)
        self.step_ratio = max(self.step_ratio, ratio)
        self.fit.update(actions[arm], reward)


def play(
    policies: Callable[..., Mapping[str, lb.OFUL]], scenarios: Iterable[Scenario], shard: Shard
) -> pd.DataFrame:
    """Runs of `policies(**constants)` on each scenario, with its constants as columns."""
    tables = []
    for each in scenarios:
        order = each.order(each.horizon) if each.order else None
        runs = lb.simulate(
            policies(**each.constants),
            lb.ScriptedActions(sets=each.sets, order=order, theta=each.theta, noise=each.noise),
            horizon=each.horizon,
            checkpoints=[2**k for k in range(each.horizon.bit_length())],
            probe=Optimism(**each.constants),
            **shard.arguments,
        )
        tables.append(runs.assign(**each.columns))
    return pd.concat(tables, ignore_index=True)


def runs_of(runs: pd.DataFrame, policy: str, *scenarios: Scenario) -> pd.DataFrame:
    """The policy's runs on these scenarios, or on all."""
    runs = runs[runs.policy == policy]
    return runs[runs.case.isin([each.name for each in scenarios])] if scenarios else runs
