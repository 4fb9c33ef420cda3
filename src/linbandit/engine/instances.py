"""An environment's instance in each replication."""

from threading import Event

import numpy as np

from linbandit.core.environment import Environment, problem_of
from linbandit.engine.game import started
from linbandit.jit import Batch, Layout, Role
from linbandit.numerics.random import Purpose, instance_generator


class Instances:
    """`template` is replication 0's, whichever replications are run."""

    def __init__(self, environment: Environment, seed: int) -> None:
        self._environment, self._seed = environment, seed
        rng = instance_generator(seed, 0)
        untouched = rng.bit_generator.state
        self.template = started(environment, Purpose.CONTEXTS, rng)
        self._vary = rng.bit_generator.state != untouched
        self.problem = problem_of(self.template)
        self._layout = Layout(self.template)

    def load(self, batch: Batch, replications: range, stopped: Event) -> None:
        """Give each replication of the batch its own instance, unless the run is `stopped`."""
        if not self._vary:
            return
        drawn = []
        for replication in replications:
            if stopped.is_set():
                return
            drawn.append(self._leaves(replication))
        for leaf, values in zip(
            self._layout.leaves.values(), zip(*drawn, strict=True), strict=True
        ):
            if leaf.role is Role.STATE:
                batch.write(leaf.owner, leaf.name, values)

    def _leaves(self, replication: int) -> list[np.ndarray]:
        rng = instance_generator(self._seed, replication)
        layout = Layout(started(self._environment, Purpose.CONTEXTS, rng))
        for leaf, first in zip(layout.leaves.values(), self._layout.leaves.values(), strict=True):
            if leaf.value.shape != first.value.shape:
                raise ValueError(f"{leaf.name} must have one shape in all replications")
            is_fresh = leaf.role is Role.SHARED and leaf.value is not first.value
            if is_fresh and not np.array_equal(leaf.value, first.value):
                raise ValueError(
                    f"{leaf.name} differs between replications, so it must be a float or a "
                    "writable array"
                )
        return [leaf.value for leaf in layout.leaves.values()]
