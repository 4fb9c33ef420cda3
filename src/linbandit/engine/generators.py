"""The generators that the user's Python can reach, each seeded for the replication.

These are those behind `np.random` and `random`, also under `njit`, those in its globals, closures
and attributes, and those that it makes without a seed. They get their own states back afterwards.
"""

import contextlib
import functools
import hashlib
import random
import threading
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from linbandit.engine.own import OwnWalk, lock
from linbandit.jit import numbas_generators
from linbandit.support.fingerprint import GLOBAL_GENERATORS
from linbandit.support.libraries import PACKAGE, is_self_contained, module_of, name_of, package_of
from linbandit.support.snapshot import GENERATORS, pickled
from linbandit.support.walk import Walk

_UNSEEDABLE = {"secrets", "urandom", "getrandom", "SystemRandom", "uuid1", "uuid4"}
_DRAWING = ("numba", "numpy.matlib", "pandas", "scipy", "sklearn", "statistics")
_name_of = functools.lru_cache(maxsize=4096)(name_of)


class Search(OwnWalk):
    """It opens every object but a generator."""

    def state(self, value: Any) -> Iterable[object]:
        return () if isinstance(value, GENERATORS) else super().state(value)


def _generators(walk: Walk) -> list[Any]:
    return [value for value in walk.objects.values() if isinstance(value, GENERATORS)]


class Generators:
    """Those that a walk has met. `library_names` has what its code uses of libraries.

    They `are_all` if that code is known to have no other source of chance, such as a clock.
    """

    def __init__(self, walk: Walk, seed: int) -> None:
        self.seed, found = seed, _generators(walk)
        self.has_users_code = bool(walk.functions or found)
        self.may_draw = bool(found) or any(map(may_draw, walk.others))
        self.are_all = not any(map(_may_draw_unseen, walk.others))
        self.generators = [*GLOBAL_GENERATORS, *found]  # copies must share these
        self.library_names = list(map(_name_of, walk.others))
        for code, name in zip(walk.others, self.library_names, strict=True):
            if _UNSEEDABLE.intersection(name.split(".")):
                raise TypeError(
                    f"{walk.places.get(id(code), 'a parameter')}: no seed can fix what "
                    f"{name} draws. Draw from self.random, or in an environment's start from rng."
                )
        self._cores = _cores(self.generators)
        if "numba" in map(package_of, self.library_names):
            self._cores += numbas_generators()
        self._key: tuple[int, ...] = ()
        self._entropies, self._is_borrowed = 0, False

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[None]:
        """Within it `tie` may be called. Code that cannot draw leaves the generators alone."""
        with contextlib.ExitStack() as restore:
            if self.may_draw and not self._is_borrowed:
                restore.enter_context(lock)
                for core in self._cores:
                    restore.callback(_set_state, core, _state(core))
                self._supply_entropy(restore)
                self._is_borrowed = True
                restore.callback(setattr, self, "_is_borrowed", False)
            yield

    def tie(self, *key: int) -> None:
        """Seed them all, from the seed and `key`."""
        self._key, self._entropies = key, 0
        for index, core in enumerate(self._cores if self.may_draw else ()):
            _reseed(core, self._bits("generator", index))

    def have_drawn(self) -> bool:
        """Whether any has been used since `tie`. They must be tied again afterwards."""
        if not self.may_draw:
            return False
        made_one, following = self._entropies > 0, list(map(_draw, self._cores))
        self.tie(*self._key)
        return made_one or following != list(map(_draw, self._cores))

    @contextlib.contextmanager
    def tied_if_used(self, *key: int) -> Iterator[None]:
        """For one call of a step. No two calls should have the same `key`."""
        if not self.may_draw:
            yield
            return
        with self.borrowed():
            self.tie(*key)
            yield

    def made_by(self, started: object) -> list[Any]:
        """The generators that a started object has made and kept."""
        found = _generators(Search(started)) if self.has_users_code else []
        return _cores([*self._cores, *found])[len(self._cores) :]

    def tie_made(self, cores: Iterable[Any]) -> None:
        for index, core in enumerate(cores):
            _reseed(core, self._bits("made", index))

    def _bits(self, *what: object) -> int:
        digest = hashlib.sha256(repr((self.seed, self._key, what)).encode()).digest()
        return int.from_bytes(digest[:16])

    def _supply_entropy(self, restore: contextlib.ExitStack) -> None:
        """Stand in for the operating system, which `default_rng()` and `Random()` would ask."""
        module: Any = np.random.bit_generator
        randbits, seed, thread = module.randbits, random.Random.seed, threading.get_ident()

        def entropy(count: int) -> int:
            if threading.get_ident() != thread:
                return randbits(count)
            self._entropies += 1
            return self._bits("entropy", self._entropies)

        def seed_or_entropy(generator: random.Random, a: Any = None, version: int = 2) -> None:
            seed(generator, entropy(128) if a is None else a, version)

        for owner, name, value in (
            (module, "randbits", entropy),
            (random.Random, "seed", seed_or_entropy),
        ):
            restore.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)


def have_same_state(first: Any, second: Any) -> bool:
    return pickled(_state(first)) == pickled(_state(second))


@functools.lru_cache(maxsize=4096)
def may_draw(code: object) -> bool:
    module = module_of(code)
    is_known_not_to = is_self_contained(code) and "random" not in module
    return package_of(module) != PACKAGE and (module.startswith(_DRAWING) or not is_known_not_to)


@functools.lru_cache(maxsize=4096)
def _may_draw_unseen(code: object) -> bool:
    return package_of(module_of(code)) != PACKAGE and not is_self_contained(code)


def _cores(generators: list[Any]) -> list[Any]:
    """What holds each one's state, once."""
    cores = (getattr(generator, "bit_generator", generator) for generator in generators)
    return list({id(core): core for core in cores}.values())


def _state(core: Any) -> Any:
    if isinstance(core, np.random.RandomState):
        return core.get_state(legacy=False)
    return core.getstate() if isinstance(core, random.Random) else core.state


def _set_state(core: Any, state: Any) -> None:
    if isinstance(core, np.random.RandomState):
        core.set_state(state)
    elif isinstance(core, random.Random):
        core.setstate(state)
    else:
        core.state = state


def _reseed(core: Any, bits: int) -> None:
    if isinstance(core, np.random.RandomState):
        core.seed(np.frombuffer(bits.to_bytes(16, "little"), "<u4"))
    elif isinstance(core, random.Random):
        core.seed(bits)
    else:
        core.state = type(core)(bits).state


def _draw(core: Any) -> float:
    return core.random_raw() if isinstance(core, np.random.BitGenerator) else core.random()
