"""Random numbers, drawn in the kernel.

Each replication has a stream for each purpose, so all policies meet the same draws.
"""

import math
from enum import IntEnum

import numpy as np

from linbandit.jit import (
    Batch,
    Component,
    Lane,
    any_lane,
    floor,
    from_bits,
    sqrt,
    step,
    to_bits,
    where,
)
from linbandit.numerics.elementary import cos_sin, positive_log
from linbandit.numerics.vectors import largest

TIE = 1e-13  # scores this close, relative to their size, differ by rounding alone

_ONE, _ONE_BITS = np.uint64(1), to_bits(1.0)
_3, _11, _12, _24, _27, _30, _31, _40 = map(np.uint64, (3, 11, 12, 24, 27, 30, 31, 40))
# SplitMix64's increment and multipliers (Steele, Lea and Flood 2014, with Stafford's mixer 13)
_GOLDEN, _MIX_1, _MIX_2 = map(
    np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)
_ONE_TIE = 2**32


class Purpose(IntEnum):
    INSTANCE = 0
    CONTEXTS = 1
    NOISE = 2
    POLICY = 3


def instance_generator(seed: int, replication: int) -> np.random.Generator:
    sequence = np.random.SeedSequence(seed, spawn_key=(Purpose.INSTANCE, replication))
    return np.random.default_rng(sequence)


@step
def _unit_interval(bits: Lane) -> Lane:
    return from_bits((bits >> _12) | _ONE_BITS) - 1.0


@step
def _mix(bits: Lane) -> Lane:
    bits = (bits ^ (bits >> _30)) * _MIX_1
    bits = (bits ^ (bits >> _27)) * _MIX_2
    return bits ^ (bits >> _31)


@step
def box_muller(u: Lane, v: Lane) -> tuple[Lane, Lane]:
    """Two independent standard normals from two uniforms on [0, 1)."""
    radius = sqrt(-2.0 * positive_log(1.0 - u))
    cos, sin = cos_sin(v)
    return radius * cos, radius * sin


class Stream(Component):
    """Doty-Humphrey's SFC64, which gives the bits of NumPy's generator of that name."""

    def __init__(self, purpose: Purpose) -> None:
        self._purpose = purpose.name
        self.a = self.b = self.c = self.key = self.round = np.uint64(0)
        self.counter = _ONE
        self.spare = math.nan
        self.last_tally = np.zeros(1, dtype=int)  # a bare number would become a float

    def seed(self, batch: Batch, seed: int, replications: range) -> None:
        """Replication i takes words 4i to 4i + 3 of one PCG64 stream for this seed and purpose."""
        source = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(Purpose[self._purpose],)))
        words = source.advance(4 * replications.start).random_raw((len(replications), 4))
        for name, column in zip(("a", "b", "c", "key"), words.T, strict=True):
            batch.write(self, name, column)

    def bits(self) -> Lane:
        a, b, c, counter = self.a, self.b, self.c, self.counter
        result = a + b + counter
        self.a = b ^ (b >> _11)
        self.b = c + (c << _3)
        self.c = ((c << _24) | (c >> _40)) + result
        self.counter = counter + _ONE
        return result

    def uniform(self) -> Lane:
        """Uniform on [0, 1)."""
        return _unit_interval(self.bits())

    def integer(self, n: Lane) -> Lane:
        """Uniform on 0, …, n − 1."""
        return int(self.uniform() * n)

    def normal(self) -> Lane:
        """Standard normal."""
        value = self.spare
        if any_lane(value != value):  # all lanes draw in step, so all are out of spares at once
            value, self.spare = box_muller(self.uniform(), self.uniform())
        else:
            self.spare = math.nan
        return value

    def begin_round(self, t: int) -> None:
        self.round = np.uint64(t)

    def tie_breaker(self, k: int) -> Lane:
        """The round's k-th spare uniform. It moves no state, so other lanes cannot disturb it."""
        return _unit_interval(_mix(_mix(self.key + self.round * _GOLDEN) + np.uint64(k) * _GOLDEN))

    def argmax(self, scores: Lane) -> Lane:
        """The index of the largest score, with ties broken at random."""
        best = largest(scores)
        least = min(best * (1.0 - TIE), best * (1.0 + TIE))
        # One sum counts the leaders in its high bits and adds their indices in its low bits.
        # A NaN counts as a leader, so it is noticed below at no cost here.
        tally = where(scores[0] < least, 0, _ONE_TIE)
        for a in range(1, len(scores)):
            tally += where(scores[a] < least, 0, _ONE_TIE + a)
        # A branch, which the CPU can predict, spares the next round the wait for these scores.
        if not any_lane(tally != self.last_tally[0]):
            return self.last_tally[0] - _ONE_TIE
        if any_lane(tally >= 2 * _ONE_TIE):
            return self._any_leader(scores, least, tally >> 32)
        self.last_tally[0] = tally
        return tally - _ONE_TIE

    def _any_leader(self, scores: Lane, least: Lane, leaders: Lane) -> Lane:
        skip, arm = floor(self.tie_breaker(0) * leaders), leaders
        for a in range(len(scores)):
            if any_lane(scores[a] != scores[a]):
                raise FloatingPointError("a policy's score is NaN")
            arm = where((scores[a] >= least) & (skip == 0.0), a, arm)
            skip -= where(scores[a] >= least, 1.0, 0.0)
        return arm
