"""What every probe is."""

from typing import Any

import numpy as np

from linbandit.core.problem import Configured, Problem
from linbandit.jit import Batch, Lane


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
