"""The generators that `np.random` and `random` draw from in a user's function under `njit`."""

import random
from collections.abc import Callable
from typing import Any

from numba import _helperlib


class _InNumba(random.Random):
    """It seeds, saves and restores the calling thread's generator, which lies at `address()`."""

    def __init__(self, address: Callable[[], int]) -> None:
        self.address = address

    def getstate(self) -> Any:
        return _helperlib.rnd_get_state(self.address())

    def setstate(self, state: Any) -> None:
        _helperlib.rnd_set_state(self.address(), state)

    def seed(self, bits: Any = None, version: int = 2) -> None:
        *words, index = random.Random(bits).getstate()[1]
        self.setstate((index, words))

    def random(self) -> Any:
        """Only to tell whether it has been used."""
        return self.getstate()


def numbas_generators() -> list[random.Random]:
    return [_InNumba(_helperlib.rnd_get_np_state_ptr), _InNumba(_helperlib.rnd_get_py_state_ptr)]
