"""What every environment is."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from linbandit.core.problem import Configured, Kind
from linbandit.jit import Component, Lane, fma, shared, where
from linbandit.numerics.random import Purpose, Stream
from linbandit.numerics.vectors import dot
from linbandit.support import validation

# Values, or a function that draws them afresh for each replication.
Drawable: TypeAlias = ArrayLike | Callable[[np.random.Generator], ArrayLike]

MOST_ARMS = MOST_DIMENSIONS = 10_000
NOISE_LAWS = ("gaussian", "sign", "uniform")


class Environment(Configured):
    """Subclass it. `start` sets `actions`, with an action a row, and `theta`.

    noise: the standard deviation of Gaussian noise, or the largest size R of the bounded laws.
    noise_law: "gaussian", "sign" for ±R, or "uniform" on [−R, R]. Each is R-sub-Gaussian.
    """

    kind: ClassVar[Kind] = Kind.CHANGING
    if TYPE_CHECKING:
        random: ClassVar[Stream]
        actions: Any = None
        theta: Any = None

    noise: float
    noise_law: str = "gaussian"

    def __post_init__(self) -> None:
        self.noise = validation.within("noise", self.noise, 0)
        validation.choice("noise_law", self.noise_law, NOISE_LAWS)

    def start(self, rng: np.random.Generator) -> None:
        """Set up one replication, in plain Python. What is random comes from `rng`."""
        raise NotImplementedError

    def action_bound(self) -> float | None:
        """The largest norm that an action can have, if it is known."""
        return None

    def check_horizon(self, horizon: int) -> None:
        """Raise a ValueError if there are not that many rounds to offer."""

    def offer(self, t: int) -> Lane:
        """Round t's actions. A step, which may draw from `self.random`."""
        return self.actions

    def mean(self, actions: Lane, arm: Lane) -> Lane:
        """The expected reward of `actions[arm]`. A step."""
        return dot(self.theta, actions[arm])

    def best_mean(self, actions: Lane) -> Lane:
        best = -math.inf
        for a in range(len(actions)):
            best = max(self.mean(actions, a), best)
        return best


class Noise(Component):
    """One draw a round, whichever action is played."""

    def __init__(self, environment: Environment) -> None:
        self.scale = float(environment.noise)
        self.is_gaussian = environment.noise_law == "gaussian"
        self.is_sign = environment.noise_law == "sign"
        self.random = Stream(Purpose.NOISE)

    def added_to(self, mean: Lane) -> Lane:
        if self.is_gaussian:
            return fma(self.scale, self.random.normal(), mean)
        draw = fma(self.random.uniform(), 2.0, -1.0)
        return fma(self.scale, where(draw < 0.0, -1.0, 1.0) if self.is_sign else draw, mean)


def check_instance(name: str, instance: Drawable, ndim: int) -> Drawable:
    if callable(instance):
        return partial(instance)  # a bare function would count as a step, and need its own kernel
    return shared(validation.array(name, instance, ndim))


def draw(name: str, instance: Any, ndim: int, rng: np.random.Generator) -> np.ndarray:
    """One replication's values: shared if they were given, and its own if they are drawn."""
    return validation.array(name, instance(rng), ndim) if callable(instance) else instance


def check_dimensions(name: str, actions: Any, theta: Any) -> None:
    if not callable(actions) and not callable(theta) and actions.shape[-1] != len(theta):
        raise ValueError(
            f"{name} has vectors of length {actions.shape[-1]}, but theta has length {len(theta)}"
        )


def largest_norm(actions: np.ndarray) -> float:
    return float(np.linalg.norm(actions, axis=-1).max())


def identity(arms: int) -> np.ndarray:
    """Shared, and not copied: the untouched zeros of a large one take no memory."""
    matrix = np.eye(validation.whole("the number of means", arms, least=1, most=MOST_ARMS))
    matrix.flags.writeable = False
    return matrix
