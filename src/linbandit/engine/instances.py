"""An environment's instance in each replication."""

import functools
from typing import Any

import numpy as np

from linbandit.core.copies import components, is_constant
from linbandit.core.environment import Environment, problem_of
from linbandit.core.state import is_numeric
from linbandit.core.steps import is_built_in, place_of
from linbandit.engine.isolation import Isolation
from linbandit.engine.outside import Outside
from linbandit.engine.starting import ENVIRONMENT, checked, started
from linbandit.numerics.random import Purpose, Stream
from linbandit.numerics.seeds import instance_generator, instance_generators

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

    def __init__(
        self,
        environment: Environment,
        seed: int,
        horizon: int | None = None,
        outside: Outside | None = None,
    ) -> None:
        self.outside = outside or Outside([environment], {})
        self.isolation = isolation = Isolation(environment, seed=seed, outside=self.outside)
        rng = _Watched(instance_generator(seed, 0).bit_generator)
        with isolation.borrowed():
            isolation.tie(0, ENVIRONMENT)
            self.original = checked(environment, Environment, isolation)
            _refuse_lost_theta(self.original)
            if horizon is not None:
                self.original.check_horizon(horizon)
            self.template, has_drawn = self._start(0, rng)
            self.is_built_in = is_built_in(self.template)
            self._draws_elsewhere = has_drawn or isolation.have_drawn() or not isolation.are_all
            self.vary = self._draws_elsewhere or "is_used" in vars(rng)
            self.problem = problem_of(self.template, horizon)
            if isolation.has_users_code:
                self._check_repeatable()

    def _start(self, replication: int, rng: np.random.Generator) -> tuple[Environment, bool]:
        self.isolation.tie(replication, ENVIRONMENT)
        return started(self.original, Purpose.CONTEXTS, self.isolation, replication, rng)

    def of(self, replication: int) -> Environment:
        """A started copy of its own, with which a replication begins."""
        with self.isolation.borrowed():
            self.outside.renew()
            return self._start(replication, instance_generator(self.isolation.seed, replication))[0]

    def many(self, replications: range) -> list[Environment]:
        """Started copies whose state is only read."""
        with self.isolation.borrowed():
            is_slow = self._draws_elsewhere or self.outside.has_changed()
            quickly = None if is_slow else self._start_quickly(replications)
            return quickly or [self.of(replication) for replication in replications]

    def _start_quickly(self, replications: range) -> list[Environment] | None:
        """Without copying or seeding anything for each. None if that turns out to be needed."""
        kind: Any = type(self.original)
        given = vars(self.original)
        # The built-ins leave their parameters alone.
        values = (value for name, value in given.items() if name != "_given")
        if not self.is_built_in and not all(map(is_constant, values)):
            return None
        if sum(isinstance(part, Environment) for _, part in components(self.template)) > 1:
            return None
        stream, instances = Stream(Purpose.CONTEXTS), []
        stream.restart(self.isolation.seed, 0, for_start=True)
        self.isolation.tie(replications.start, ENVIRONMENT)
        given = given | {"random": stream}
        while_starting = _unguarded(kind) if self.is_built_in else kind
        for rng in instance_generators(self.isolation.seed, replications):
            instance = object.__new__(while_starting)
            instance.__dict__.update(given)
            instance.start(rng)
            if self.is_built_in:
                instance.__class__ = kind
            instances.append(instance)
        has_drawn = self.isolation.have_drawn() or not stream.is_untouched()
        return None if has_drawn or self.outside.has_changed() else instances

    def _check_repeatable(self) -> None:
        """With nothing undone: a `start` that takes the next of a list means each to differ."""
        is_exempt = any(n.rpartition(".")[2] in _UNREPEATABLE for n in self.isolation.library_names)
        again = vars(self._start(0, instance_generator(self.isolation.seed, 0))[0])
        for name, value in vars(self.template).items():
            other = value if is_exempt and name != "theta" else again.get(name)
            if value is not other and is_numeric(value) and not is_equal(value, other):
                raise TypeError(
                    f"{place_of(self.template, 'start')}: {name} came out differently twice from "
                    "one seed, so it depends on a global that start changes, or on a source that "
                    "no seed fixes. Draw it from rng, and copy a global before you change it."
                )


def _refuse_lost_theta(environment: Any) -> None:
    is_set = "theta" in vars(environment).keys() - environment.__dataclass_fields__
    if is_set and not environment._frozen and is_built_in(environment):
        name = type(environment).__name__
        raise TypeError(f"theta is no parameter of {name}, whose start would replace it")


@functools.cache
def _unguarded(kind: type[Environment]) -> type[Environment]:
    """Watching what is set takes a fifth of a built-in's `start`, which sets nothing wrongly."""
    return type(kind.__name__, (kind,), {"__setattr__": object.__setattr__})


def is_equal(first: Any, second: Any) -> bool:
    """Of numbers or arrays, among which NaN equals NaN."""
    return is_numeric(second) and np.array_equal(first, second, equal_nan=True)
