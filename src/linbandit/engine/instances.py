"""An environment's instance in each replication."""

from typing import Any

import numpy as np

from linbandit.core.environment import Environment, problem_of
from linbandit.core.state import is_numeric
from linbandit.engine.copies import components, is_kept
from linbandit.engine.sources import Sources
from linbandit.engine.starting import ENVIRONMENT, place_of, started
from linbandit.numerics.random import Purpose, Stream
from linbandit.numerics.seeds import instance_generator, instance_generators
from linbandit.support.libraries import is_ours

# With these a correct `start` leaves other numbers each time.
_UNREPEATABLE = ("empty", "empty_like", "ndarray", "time", "perf_counter", "monotonic")


class _Watched(np.random.Generator):
    """Notes any use: to spawn from a generator, or to copy it, leaves its state as it was."""

    def __getattribute__(self, name: str) -> Any:
        if name != "__dict__":
            vars(self)["is_used"] = True
        return super().__getattribute__(name)


class Instances:
    """`template` is replication 0's, whichever replications are run. They may `vary`."""

    def __init__(self, environment: Environment, seed: int) -> None:
        self.original = environment
        self.sources = sources = Sources(environment, seed=seed)
        rng = _Watched(instance_generator(seed, 0).bit_generator)
        with sources.borrowed():
            self.template, has_drawn = self._start(0, rng)
            self._draws_elsewhere = sources.have_drawn() or has_drawn
            self.vary = self._draws_elsewhere or "is_used" in vars(rng)
            self.problem = problem_of(self.template)
            if sources.has_users_code:
                self._check_repeatable()

    def _start(self, replication: int, rng: np.random.Generator) -> tuple[Environment, bool]:
        self.sources.tie(replication, ENVIRONMENT)
        return started(self.original, Purpose.CONTEXTS, self.sources, replication, rng)

    def of(self, replication: int) -> Environment:
        """A started copy of its own."""
        with self.sources.borrowed():
            return self._start(replication, instance_generator(self.sources.seed, replication))[0]

    def many(self, replications: range) -> list[Environment]:
        """Started copies whose state is only read."""
        with self.sources.borrowed():
            quickly = None if self._draws_elsewhere else self._start_quickly(replications)
            return quickly or [self.of(replication) for replication in replications]

    def _start_quickly(self, replications: range) -> list[Environment] | None:
        """Without copying or seeding anything for each. None if that turns out to be needed."""
        kind, given = type(self.original), vars(self.original)
        # The built-ins leave their parameters alone.
        if not is_ours(kind) and not all(map(is_kept, given.values())):
            return None
        if sum(isinstance(part, Environment) for _, part in components(self.template)) > 1:
            return None
        stream, instances = Stream(Purpose.CONTEXTS), []
        stream.restart(self.sources.seed, 0, for_start=True)
        self.sources.tie(replications.start, ENVIRONMENT)
        given = given | {"random": stream}
        for rng in instance_generators(self.sources.seed, replications):
            instance = object.__new__(kind)
            instance.__dict__ = given.copy()
            instance.start(rng)
            instances.append(instance)
        return None if self.sources.have_drawn() or not stream.is_untouched() else instances

    def _check_repeatable(self) -> None:
        if any(use.name.rpartition(".")[2] in _UNREPEATABLE for use in self.sources.uses):
            return
        again = vars(self.of(0))
        for name, value in vars(self.template).items():
            other = again.get(name)
            if value is not other and is_numeric(value) and not is_equal(value, other):
                raise TypeError(
                    f"{place_of(self.template, 'start')}: {name} came out differently twice from "
                    "one seed, so it depends on an iterator, a counter or a source that no seed "
                    "fixes. Draw it from rng."
                )


def is_equal(first: Any, second: Any) -> bool:
    """Of numbers or arrays, among which NaN equals NaN."""
    return is_numeric(second) and np.array_equal(first, second, equal_nan=True)
