"""The NumPy generator from which each replication draws its instance."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import PCG64, Generator, SeedSequence
from numpy.random.bit_generator import ISpawnableSeedSequence

from linbandit.numerics.random import Purpose

FEW = 16  # replications, for which NumPy's own hashing is quicker
# The constants of SeedSequence (O'Neill's seed_seq_fe), whose output NumPy promises to keep
_ABSORB, _GENERATE = (0x43B0D7E5, 0x931E8875), (0x8B51F9DD, 0x58F38DED)
_LEFT, _RIGHT = np.uint32(0xCA01F9DD), np.uint32(0x4973F715)


def _sequence(seed: int, replication: int) -> SeedSequence:
    return SeedSequence(seed, spawn_key=(Purpose.INSTANCE, replication))


def instance_generator(seed: int, replication: int) -> Generator:
    return Generator(PCG64(_sequence(seed, replication)))


def instance_generators(seed: int, replications: range) -> Iterator[Generator]:
    """`instance_generator` for each. Hashing their seeds together makes it several times faster."""
    if len(replications) <= FEW or replications.stop > 2**32:
        return (instance_generator(seed, replication) for replication in replications)
    # The replication is the last word that a sequence absorbs, at four hashes for each word.
    pool = SeedSequence(seed, spawn_key=(Purpose.INSTANCE,)).pool
    absorbed = max(4, -(-seed.bit_length() // 32)) + 1
    last = np.arange(replications.start, replications.stop, dtype=np.uint32)[:, None]
    pools = _fold(_LEFT * pool - _RIGHT * _hash(last, *_ABSORB, skip=4 * absorbed, count=4))
    halves = _hash(np.tile(pools, 2), *_GENERATE, skip=0, count=8)
    states = halves.astype("<u4").view("<u8").astype(np.uint64)
    return (
        Generator(PCG64(_Hashed(seed, replication, state)))
        for replication, state in zip(replications, states, strict=True)
    )


def _hash(words: np.ndarray, first: int, factor: int, *, skip: int, count: int) -> np.ndarray:
    powers = [first * pow(factor, skip + k, 2**32) % 2**32 for k in range(count + 1)]
    constants = np.array(powers, dtype=np.uint32)
    return _fold((words ^ constants[:-1]) * constants[1:])


def _fold(words: np.ndarray) -> np.ndarray:
    return words ^ (words >> np.uint32(16))


class _Hashed(ISpawnableSeedSequence):
    """A seed sequence whose state for PCG64 is known. For all else it makes the real one."""

    def __init__(self, seed: int, replication: int, state: np.ndarray) -> None:
        self._key, self._state = (seed, replication), state

    @cached_property
    def _real(self) -> SeedSequence:
        return _sequence(*self._key)

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        if n_words == 4 and dtype is np.uint64:
            return self._state
        return self._real.generate_state(n_words, dtype)

    def spawn(self, n_children: int) -> Any:
        return self._real.spawn(n_children)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __reduce__(self) -> Any:
        return self._real.__reduce__()
