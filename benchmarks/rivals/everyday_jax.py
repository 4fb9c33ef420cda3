"""The drawn and the fresh workloads under JAX, in the manner of `arrays`: replications last."""

import math

import numpy as np

from benchmarks.everyday_workloads import WORKLOADS, on_sphere
from benchmarks.rivals.arrays import BLOCK, argmax, at, combine, put, scanned, ucb_bound
from benchmarks.workloads import LOG_CONFIDENCE, NOISE


def _column(xp, columns, arm):
    return xp.take_along_axis(columns, arm[None, None], axis=1)[:, 0]


def ucb_drawn(xp, state, noise):
    means, best, pulls, totals, upper = state
    arm = argmax(xp, upper)
    mean = at(xp, means, arm)
    n, total = at(xp, pulls, arm) + 1, at(xp, totals, arm) + mean + NOISE * noise
    upper = put(xp, upper, arm, ucb_bound(xp, n, total))
    return (means, best, put(xp, pulls, arm, n), put(xp, totals, arm, total), upper), best - mean


def oful_drawn(xp, state, noise):
    columns, expected, best, inverse, means, variances, log_det = state
    radius = NOISE * xp.sqrt(log_det + 2 * LOG_CONFIDENCE) + 1
    scores = means + radius * xp.sqrt(variances)
    # Among so many actions, two maxima are faster than XLA's argmax or a written-out one.
    indices = xp.arange(len(scores), dtype=float)[:, None]
    arm = xp.where(scores == scores.max(axis=0), indices, 0.0).max(axis=0).astype(int)
    mean, growth = at(xp, expected, arm), 1 + at(xp, variances, arm)
    gain = combine(xp, inverse, _column(xp, columns, arm))
    covariances = combine(xp, columns, gain)
    scaled = covariances / growth
    means = means + scaled * (mean + NOISE * noise - at(xp, means, arm))
    inverse = inverse - gain[:, None] * (gain / growth)
    learnt = inverse, means, variances - scaled * covariances, log_det + xp.log(growth)
    return (columns, expected, best, *learnt), best - mean


def linucb_fresh(xp, state, noise, normals):
    inverse, estimate = state
    columns = normals / xp.sqrt(combine(xp, normals, normals))
    expected = combine(xp, columns, [1 / math.sqrt(len(columns))] * len(columns))
    gains = combine(xp, inverse[:, :, None], columns)
    means, variances = combine(xp, columns, estimate), combine(xp, columns, gains)
    arm = argmax(xp, means + xp.sqrt(variances))
    mean, gain = at(xp, expected, arm), _column(xp, gains, arm)
    scaled = gain / (1 + at(xp, variances, arm))
    estimate = estimate + scaled * (mean + NOISE * noise - at(xp, means, arm))
    return (inverse - gain[:, None] * scaled, estimate), expected.max(axis=0) - mean


STEPS = {"means": ucb_drawn, "drawn": oful_drawn, "fresh": linucb_fresh}


def _start(name, rng, size):
    arms, d = WORKLOADS[name].arms, WORKLOADS[name].dimension
    zeros = np.zeros((arms, size))
    if name == "means":
        means = rng.random((arms, size))
        return means, means.max(axis=0), zeros, zeros, zeros + np.inf
    inverse = np.repeat(np.eye(d)[..., None], size, axis=-1)
    if name == "fresh":
        return inverse, np.zeros((d, size))
    columns = np.ascontiguousarray(on_sphere(rng, size, arms, d).T)
    expected = combine(np, columns, on_sphere(rng, size, d).T)
    return columns, expected, expected.max(axis=0), inverse, zeros, zeros + 1, np.zeros(size)


def player(name, vector_bits, batches):
    """It plays the replications in that many equal batches."""
    advance, workload = scanned(STEPS[name], vector_bits), WORKLOADS[name]

    def play(horizon, replications):
        rng, size, regrets = np.random.Generator(np.random.SFC64(0)), replications // batches, []
        for _ in range(batches):
            carried = _start(name, rng, size), np.zeros(size)
            for _ in range(0, horizon, BLOCK):
                draws = [rng.standard_normal((BLOCK, size))]
                if name == "fresh":
                    draws += [rng.standard_normal((BLOCK, workload.dimension, workload.arms, size))]
                carried = advance(carried, draws)
            regrets.append(carried[1])
        return np.concatenate(regrets)

    return play
