"""A stream's next draws, made many at a time for plain Python, where a single one is slow."""

import numpy as np

FIRST_SIZE, MOST_SIZE = 256, 8192  # blocks grow, so that a short run wastes little


class Block:
    """At least `least` words of SFC64 from the state (a, b, c, counter). `used` are handed out."""

    __slots__ = ("_first", "_normals", "bits", "size", "uniforms", "used")

    def __init__(self, state: tuple[np.uint64, ...], least: int, previous: "Block | None") -> None:
        self._first, self.used = np.array(state, dtype=np.uint64), 0
        self.size: int = max(least, min(4 * previous.size, MOST_SIZE) if previous else FIRST_SIZE)
        self.bits = self._generator().random_raw(self.size)
        self.uniforms = (self.bits >> np.uint64(12)).view(np.int64) * 2.0**-52
        self._normals: list[np.ndarray | None] = [None, None]

    def _generator(self) -> np.random.SFC64:
        generator = np.random.SFC64(0)
        generator.state = generator.state | {"state": {"state": self._first}}
        return generator

    def state(self) -> np.ndarray:
        """The state after the words that have been used."""
        generator = self._generator()
        generator.random_raw(self.used)
        return generator.state["state"]["state"]

    def normals(self, position: int) -> np.ndarray:
        """Box and Muller's pair in place of each pair of uniforms. One starts at `position`."""
        first = position % 2
        normals = self._normals[first]
        if normals is None:
            normals = self._normals[first] = np.zeros(self.size)
            radius = np.sqrt(-2.0 * np.log(1.0 - self.uniforms[first:-1:2]))
            angle = 2.0 * np.pi * self.uniforms[first + 1 :: 2]
            normals[first:-1:2] = radius * np.cos(angle)
            normals[first + 1 :: 2] = radius * np.sin(angle)
        return normals
