"""Random numbers, drawn in the kernel.

Each replication has a stream for each purpose, so all policies meet the same draws. Each way to
draw has two forms with the same values: one that is compiled, and one for plain Python.
"""

import functools
import math
from contextvars import ContextVar
from enum import IntEnum
from typing import Any

import numpy as np

from linbandit.jit import Batch, Lane, any_lane, compiled_as, sqrt
from linbandit.numerics.blocks import Block
from linbandit.numerics.distributions import Distributions
from linbandit.numerics.elementary import cos_sin, positive_log
from linbandit.numerics.ties import TieBreaking, unit_interval

_ZERO, _ONE = np.uint64(0), np.uint64(1)
_3, _11, _24, _40 = map(np.uint64, (3, 11, 24, 40))
BATCH = 1024  # draws, which stay in the cache


class Purpose(IntEnum):
    INSTANCE = 0
    CONTEXTS = 1
    NOISE = 2
    POLICY = 3
    PROBES = 4


@functools.lru_cache(maxsize=3)  # for each stream: all policies and cells of a study share them
def _seed_words(seed: int, key: tuple[int, ...], replications: range) -> np.ndarray:
    """Replication i takes words 4i to 4i + 3 of one PCG64 stream for this seed and key."""
    source = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key))
    return source.advance(4 * replications.start).random_raw((len(replications), 4))


def box_muller(u: Lane, v: Lane) -> tuple[Lane, Lane]:
    """Two independent standard normals from two uniforms on [0, 1)."""
    radius = sqrt(-2.0 * positive_log(1.0 - u))
    cos, sin = cos_sin(v)
    return radius * cos, radius * sin


class Stream(Distributions, TieBreaking):
    """A replication's random numbers, which a policy or an environment has as `self.random`.

    It draws with `uniform`, `normal`, `beta`, `gamma` and `choice`, which take the arguments of
    NumPy's generator, and with `integer(n, size=None)`. `argmax(scores)` breaks ties at random.
    It is Doty-Humphrey's SFC64, which gives the bits of NumPy's generator of that name.

    Examples
    --------
    >>> class Coin(lb.Policy):
    ...     def select(self, t, actions):
    ...         return self.random.integer(len(actions))
    >>> arms = lb.GaussianArms(means=[0, 1], noise=0)
    >>> 400 < lb.simulate(Coin(), arms, horizon=1000, compiled=False).regret.max().item() < 600
    True
    """

    # For plain Python alone: draws made ahead, and a seed that is applied only if it is needed.
    _block: Any = None
    _origin: Any = None

    def __init__(self, purpose: Purpose) -> None:
        self._purpose = purpose.name
        self.reset()

    def reset(self) -> None:
        """Forget the seed and all draws."""
        vars(self).pop("_origin", None), vars(self).pop("_block", None)
        self.a = self.b = self.c = self.key = self.round = self.ties = _ZERO
        self.counter = _ONE
        self.spare = math.nan
        self.last_tally = np.zeros(1, dtype=int)  # a bare number would become a float

    def __getstate__(self) -> Any:
        self.settle()
        return super().__getstate__()

    def purpose(self) -> Purpose:
        return Purpose[self._purpose]

    def seed(self, batch: Batch, seed: int, replications: range) -> None:
        """Give each replication of a fresh batch its own stream."""
        words = _seed_words(seed, (self.purpose(),), replications)
        for name, column in zip(("a", "b", "c", "key"), words.T, strict=True):
            batch.write(self, name, column)

    def restart(self, seed: int, replication: int, *, for_start: bool = False) -> None:
        """Become that replication's stream, in plain Python. `start` has draws of its own."""
        self._origin, self._block, self.spare = (seed, replication, for_start), None, math.nan

    def is_untouched(self) -> bool:
        """Whether nothing has been drawn since `restart`."""
        return self._origin is not None

    def position(self) -> tuple[object, ...]:
        """In plain Python, something that every draw changes."""
        return self._block and self._block.used, self.spare

    def settle(self) -> None:
        """Bring the attributes up to date with the draws that plain Python has made."""
        origin, block = vars(self).pop("_origin", None), vars(self).pop("_block", None)
        if origin is not None:
            seed, replication, for_start = origin
            key = (self.purpose(), 0) if for_start else (self.purpose(),)
            words = _seed_words(seed, key, range(replication, replication + 1))
            self.a, self.b, self.c, self.key = words[0]
            self.counter = _ONE
        elif block is not None:
            self.a, self.b, self.c, self.counter = block.state()
        self.round = np.uint64(self.round)

    def _take(self, count: int) -> int:
        """Where the next `count` draws lie in the block."""
        block = self._block
        if block is None or block.used + count > block.size:
            self.settle()
            block = self._block = Block((self.a, self.b, self.c, self.counter), count, block)
        block.used += count
        return block.used - count

    def _bits(self) -> Lane:
        a, b, c, counter = self.a, self.b, self.c, self.counter
        result = a + b + counter
        self.a = b ^ (b >> _11)
        self.b = c + (c << _3)
        self.c = ((c << _24) | (c >> _40)) + result
        self.counter = counter + _ONE
        return result

    @compiled_as(_bits)
    def bits(self) -> Lane:
        """64 random bits."""
        position = self._take(1)
        return self._block.bits[position]

    def _uniform(self) -> Lane:
        return unit_interval(self.bits())

    @compiled_as(_uniform)
    def next_uniform(self) -> Lane:
        """Uniform on [0, 1)."""
        position = self._take(1)
        return self._block.uniforms[position]

    def _normal(self) -> Lane:
        value = self.spare
        if value != value:
            value, self.spare = box_muller(self.next_uniform(), self.next_uniform())
        else:
            self.spare = math.nan
        return value

    @compiled_as(_normal)
    def next_normal(self) -> Lane:
        """Standard normal."""
        value, self.spare = self.spare, math.nan
        if value != value:
            position = self._take(2)
            normals = self._block.normals(position)
            value, self.spare = normals[position], normals[position + 1]
        return value

    def _uniforms_into(self, out: Lane) -> None:
        for j in range(len(out)):
            out[j] = self.next_uniform()

    @compiled_as(_uniforms_into)
    def uniforms_into(self, out: Lane) -> None:
        """Fill the vector `out` with the next values of `uniform`."""
        position = self._take(len(out))
        out[:] = self._block.uniforms[position : position + len(out)]

    def _normals_into(self, out: Lane) -> None:
        if len(out) and not any_lane(self.spare != self.spare):
            out[0], out = self.next_normal(), out[1:]
        # A loop with no branch lets the CPU overlap its turns, but needs all lanes out of spares.
        paired = 0 if any_lane(self.spare == self.spare) else len(out) // 2 * 2
        for first in range(0, paired, BATCH):  # drawn apart, so that the transform is vectorised
            batch = out[first : min(first + BATCH, paired)]
            self.uniforms_into(batch)
            for j in range(len(batch) // 2):
                batch[2 * j], batch[2 * j + 1] = box_muller(batch[2 * j], batch[2 * j + 1])
        for j in range(paired, len(out)):
            out[j] = self.next_normal()

    @compiled_as(_normals_into)
    def normals_into(self, out: Lane) -> None:
        """Fill the vector `out` with the next values of `normal`."""
        if len(out) and self.spare == self.spare:
            out[0], out = self.next_normal(), out[1:]
        position = self._take(len(out) + len(out) % 2)
        normals = self._block.normals(position)
        out[:] = normals[position : position + len(out)]
        if len(out) % 2:
            self.spare = normals[position + len(out)]

    def _exchange(self, other: "Stream") -> None:
        self.a, other.a = other.a, self.a
        self.b, other.b = other.b, self.b
        self.c, other.c = other.c, self.c
        self.key, other.key = other.key, self.key
        self.counter, other.counter = other.counter, self.counter
        self.spare, other.spare = other.spare, self.spare
        self.ties, other.ties = other.ties, self.ties

    @compiled_as(_exchange)
    def exchange(self, other: "Stream") -> None:
        """Go on with the other's draws, and let it go on with these."""
        self.__dict__, other.__dict__ = other.__dict__, self.__dict__


# The streams of the replication that plain Python is starting or playing.
current_streams: ContextVar[dict[Purpose, Stream]] = ContextVar("streams")


class Borrowed:
    """The `random` of a component that the engine did not start itself, as it is inside another.

    It is the outer one's stream, so a policy draws the same inside a wrapper as alone.
    """

    def __init__(self, purpose: Purpose) -> None:
        self._purpose = purpose

    def __get__(self, component: object, owner: type | None = None) -> Stream:
        stream = current_streams.get({}).get(self._purpose)
        if component is None or stream is None:
            raise AttributeError("self.random exists only under simulate, Agent and audit")
        vars(component)["random"] = stream
        return stream
