"""The runs that people really make, at any size."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

import linbandit as lb
from benchmarks.own_policies import WholeArray, WithIf
from benchmarks.workloads import GAMES, NOISE, OFUL, RESPONSE_NOISE, play, unit_vectors


@dataclass(frozen=True)
class Workload:
    """`arms` or `dimension` is None where the workload has no such size of its own."""

    title: str
    policy: lb.Policy
    environment: Callable[[int, int], lb.Environment]
    arms: int | None
    dimension: int | None
    replications: int
    horizon: int

    def run(self):
        """As `interleaved` takes it."""
        game = self.policy, self.environment(self.arms, self.dimension)
        return partial(play, game), self.horizon, self.replications


def on_sphere(rng, *shape):
    vectors = rng.standard_normal(shape)
    return vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))


def fixed_means(arms, _):
    return lb.GaussianArms(means=np.linspace(0, 0.9, arms), noise=NOISE)


def drawn_means(arms, _):
    return lb.GaussianArms(means=lambda rng: rng.random(arms), noise=NOISE)


def fixed_set(arms, d):
    vectors = unit_vectors(arms + 1, d)
    return lb.FixedActions(actions=vectors[:arms], theta=vectors[arms], noise=NOISE)


def drawn_set(arms, d):
    return lb.FixedActions(
        actions=lambda rng: on_sphere(rng, arms, d),
        theta=lambda rng: on_sphere(rng, d),
        noise=NOISE,
    )


def fresh_sets(arms, d):
    return lb.RandomActions(arms=arms, theta=[d**-0.5] * d, noise=NOISE)


def covariates(arms, d):
    slopes = np.linspace(0, d**-0.5, arms)
    return lb.LinearResponse(betas=np.outer(slopes, [0] + [1] * d), noise=RESPONSE_NOISE)


def ball(_, d):
    return lb.UnitBall(theta=np.tile([0.6, 0.8], d // 2) / (d // 2) ** 0.5, noise=NOISE)


UCB, FORCED = GAMES["W1"][0], GAMES["W3"][0]
WORKLOADS = {
    "few": Workload("OFUL, a few runs", OFUL, fixed_set, 16, 8, 10, 10_000),
    "means": Workload("UCB(δ), drawn means", UCB, drawn_means, 10, None, 2000, 1000),
    "drawn": Workload("OFUL, drawn actions and θ", OFUL, drawn_set, 100, 10, 1000, 1000),
    "fresh": Workload("LinUCB, fresh actions", lb.LinUCB(), fresh_sets, 20, 10, 100, 2000),
    "if": Workload("a user's LinUCB with `if`", WithIf(), fresh_sets, 20, 10, 100, 2000),
    "array": Workload("a user's whole-array LinUCB", WholeArray(), fresh_sets, 20, 10, 100, 2000),
    "W1": Workload("W1", UCB, fixed_means, 10, None, 64, 50_000),
    "W2": Workload("W2", OFUL, fixed_set, 16, 8, 64, 50_000),
    "W3": Workload("W3", FORCED, covariates, 2, 6, 64, 50_000),
    "W4": Workload("W4", OFUL, ball, None, 2, 64, 50_000),
}
