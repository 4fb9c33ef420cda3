"""What happened in the round of each checkpoint."""

from typing import Any

import numpy as np

from linbandit.core.probe import Probe
from linbandit.core.problem import Problem
from linbandit.jit import Batch, Lane
from linbandit.numerics.vectors import copy_where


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
