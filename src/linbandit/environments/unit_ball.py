"""The decision set of Figure 2 of Abbasi-Yadkori, Pál and Szepesvári (2011)."""

import math

import numpy as np

from linbandit.core.environment import Drawable, Environment, check_instance, draw
from linbandit.core.problem import Kind
from linbandit.jit import Lane
from linbandit.numerics.vectors import dot


class UnitBall(Environment):
    """Every x with ‖x‖ ≤ 1, in the dimension of `theta`."""

    kind = Kind.BALL
    theta: Drawable

    def __post_init__(self) -> None:
        super().__post_init__()
        self.theta = check_instance("theta", self.theta, 1)

    def start(self, rng: np.random.Generator) -> None:
        self.theta = theta = draw("theta", self.theta, 1, rng)
        self.actions = np.zeros((1, len(theta)))
        self.best = math.sqrt((theta * theta).sum())

    def action_bound(self) -> float:
        return 1.0

    def mean(self, actions: Lane, arm: Lane) -> Lane:
        return dot(self.theta, actions[0])

    def best_mean(self, actions: Lane) -> Lane:
        return self.best
