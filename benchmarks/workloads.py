"""The four workloads, and linbandit's way to play them."""

import math

import numpy as np

import linbandit as lb

NOISE, DELTA = 0.1, 1e-4
LOG_CONFIDENCE = math.log(1 / DELTA)
MEANS = np.linspace(0, 0.9, 10)
THETA_ON_BALL = np.array([0.6, 0.8])
COVARIATES, RESPONSE_NOISE, Q, H = 6, 1.0, 1 / 36, 1.0


def unit_vectors(count: int, d: int) -> np.ndarray:
    vectors = np.random.default_rng(0).normal(size=(count, d))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def fixed_actions(d: int) -> lb.FixedActions:
    vectors = unit_vectors(17, d)
    return lb.FixedActions(actions=vectors[:16], theta=vectors[16], noise=NOISE)


def betas(d: int) -> np.ndarray:
    return np.array([[0.0] * (d + 1), [0.0] + [d**-0.5] * d])


ACTIONS, THETA = np.split(unit_vectors(17, 8), [16])
ACTION_MEANS = ACTIONS @ THETA[0]
SLOPES = betas(COVARIATES)[1]

OFUL = lb.OFUL(noise=NOISE, delta=DELTA)
GAMES = {
    "W1": (lb.UCBDelta(delta=DELTA, noise=NOISE), lb.GaussianArms(means=MEANS, noise=NOISE)),
    "W2": (OFUL, fixed_actions(8)),
    "W3": (
        lb.ForcedSampling(q=Q, h=H),
        lb.LinearResponse(betas=betas(COVARIATES), noise=RESPONSE_NOISE),
    ),
    "W4": (OFUL, lb.UnitBall(theta=THETA_ON_BALL, noise=NOISE)),
}


def play(game: tuple, horizon: int, replications: int, threads: int = 1, **options) -> np.ndarray:
    runs = lb.simulate(
        *game, horizon=horizon, replications=replications, threads=threads, **options
    )
    return runs.regret[runs.t == horizon].to_numpy()


def forced_arms(horizon: int) -> np.ndarray:
    """W3's schedule for the rivals: each round's forced arm, or −1."""
    nu = 1 + math.ceil(math.log(2 / math.expm1(Q)) / Q)
    arms = np.full(horizon + 2, -1)
    times = np.exp(Q * np.arange(nu + 1, math.log(horizon + 1) / Q)).astype(int)
    arms[times], arms[times + 1] = 0, 1
    arms[1 : 2 * nu + 1] = np.arange(2 * nu)[: horizon + 1] % 2
    return arms[1 : horizon + 1]
