"""The decision set of Figure 2 of Abbasi-Yadkori, Pál and Szepesvári (2011)."""

import math

import numpy as np

from linbandit import Environment, dot, sqrt
from linbandit.kit import Drawable, Kind, Lane, check_instance, draw_instance


class UnitBall(Environment):
    """Every x with ‖x‖ ≤ 1, in the dimension of `theta`.

    theta: θ*, of shape (d,), or a function that draws it from a NumPy generator.

    `actions` is a single row. A policy writes its point there, as `kit.Model` does, and returns 0.

    >>> ball = lb.UnitBall(theta=[0.6, 0.8], noise=0.1)
    >>> print(lb.simulate(lb.LinUCB(), ball, horizon=50, debug=True).regret.iloc[-1] < 15)
    True
    """

    kind = Kind.BALL
    theta: Drawable

    def __post_init__(self) -> None:
        super().__post_init__()
        self.theta = check_instance("theta", self.theta, 1)

    def start(self, rng: np.random.Generator) -> None:
        self.theta = theta = draw_instance("theta", self.theta, 1, rng)
        self.actions = np.zeros((1, len(theta)))
        self.best = math.sqrt((theta * theta).sum())

    def action_bound(self) -> float:
        return 1.0

    def mean(self, actions: Lane, arm: Lane) -> Lane:
        return dot(self.theta, actions[0])

    def best_mean(self, actions: Lane) -> Lane:
        return self.best if self.keeps_all else sqrt(dot(self.theta, self.theta))
