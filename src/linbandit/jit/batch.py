"""The state of several replications of one root component, and the means to run them.

State is addressed by the component that the layout was made from and the attribute's name. Values
have the replication as their first axis.
"""

from typing import Protocol

import numpy as np
from numba.core import config
from numpy.typing import ArrayLike

from linbandit.jit.kernels import Kernel
from linbandit.jit.layout import Component, Layout, Leaf, Role

JIT_IS_DISABLED = bool(config.DISABLE_JIT)  # Numba's own switch for debugging


class Batch(Protocol):
    def read(self, owner: Component, name: str) -> np.ndarray: ...

    def write(self, owner: Component, name: str, values: ArrayLike) -> None: ...

    def run(self, first: int, last: int) -> None: ...


class CompiledBatch:
    def __init__(self, layout: Layout, count: int, kernel: Kernel) -> None:
        self._layout, self._count, self._kernel = layout, count, kernel
        groups, slot_bytes = -(-count // kernel.width), 8 * kernel.width
        words = groups * layout.size * kernel.width
        # Aligned for vector loads, and padded so that two threads never share a cache line.
        memory = np.zeros(words + kernel.width + 32, dtype=np.int64)
        skip = 16 + -(memory.ctypes.data + 128) % slot_bytes // 8
        self.words = memory[skip : skip + words].reshape(groups, layout.size, kernel.width)
        self._arguments = (
            self.words.ctypes.data,
            groups,
            layout.size * slot_bytes,
            layout.table.ctypes.data,
        )
        for leaf in layout.leaves.values():
            by_address = leaf.role is Role.SHARED and leaf.value.ndim
            value = leaf.value.ctypes.data if by_address else leaf.value.reshape(-1, 1)
            (self.words[:, leaf.slots] if by_address else self._slots(leaf))[...] = value

    def _slots(self, leaf: Leaf) -> np.ndarray:
        slots = self.words[:, leaf.slots]
        return slots if leaf.value.dtype == bool else slots.view(leaf.value.dtype)

    def read(self, owner: Component, name: str) -> np.ndarray:
        leaf = self._layout.leaves[id(owner), name]
        if leaf.role is Role.SHARED:
            return np.broadcast_to(leaf.value, (self._count, *leaf.value.shape))
        values = self._slots(leaf).swapaxes(1, 2).reshape(-1, *leaf.value.shape)
        return values[: self._count].astype(leaf.value.dtype)

    def write(self, owner: Component, name: str, values: ArrayLike) -> None:
        slots = self._slots(self._layout.leaves[id(owner), name]).swapaxes(1, 2)
        # Spare lanes repeat the last replication, so they meet no fault that it does not.
        rows = np.minimum(np.arange(len(slots) * self._kernel.width), self._count - 1)
        slots[...] = np.asarray(values)[rows].reshape(slots.shape)

    def run(self, first: int, last: int) -> None:
        self._kernel.function(*self._arguments, first, last)
