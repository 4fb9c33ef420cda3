"""Fused scalar loops for the drawn and the fresh workloads, with the liberties of `scalar_numba`.

Each plays all its replications in one call, and draws their instances itself. Actions are columns,
so that LLVM can vectorise across them.
"""

import math

import numba
import numpy as np

from benchmarks.everyday_workloads import WORKLOADS
from benchmarks.rivals import scalar_numba
from benchmarks.rivals.scalar_numba import fused
from benchmarks.workloads import LOG_CONFIDENCE, NOISE

ARMS = WORKLOADS["means"].arms
DRAWN, FRESH, D = WORKLOADS["drawn"].arms, WORKLOADS["fresh"].arms, WORKLOADS["fresh"].dimension
PADDED = -(-FRESH // 8) * 8  # whole vector registers, so that no loop has a scalar tail
inlined = numba.njit(inline="always")


@inlined
def _argmax(scores, count):
    arm, best = 0, scores[0]
    for a in range(1, count):
        if scores[a] > best:
            arm, best = a, scores[a]
    return np.uint64(arm)


@inlined
def _sherman_morrison(inverse, columns, stride, arm, gain, shrink):
    for i in range(D):
        total = 0.0
        for j in range(D):
            total += inverse[j * D + i] * columns[np.uint64(j * stride) + arm]
        gain[i] = total
    for i in range(D):
        scaled = gain[i] * shrink
        for j in range(D):
            inverse[i * D + j] -= scaled * gain[j]


@fused
def ucb_drawn(rng, horizon, regrets):
    means, pulls, totals, upper = np.zeros(ARMS), np.zeros(ARMS), np.zeros(ARMS), np.zeros(ARMS)
    level = 1 + 2 * (LOG_CONFIDENCE + math.log(ARMS))
    for run in range(len(regrets)):
        for a in range(ARMS):
            means[a], pulls[a], totals[a], upper[a] = rng.random(), 0.0, 0.0, 1e300
        earned = 0.0
        for _ in range(horizon):
            arm = _argmax(upper, ARMS)
            n = pulls[arm] = pulls[arm] + 1
            totals[arm] += means[arm] + NOISE * rng.standard_normal()
            upper[arm] = (totals[arm] + NOISE * math.sqrt((1 + n) * (level + math.log(1 + n)))) / n
            earned += means[arm]
        regrets[run] = horizon * means.max() - earned


@fused
def oful_drawn(rng, horizon, regrets):
    for run in range(len(regrets)):
        actions, theta = rng.standard_normal((D, DRAWN)), rng.standard_normal(D)
        actions /= np.sqrt((actions * actions).sum(axis=0))
        expected = (theta / np.sqrt((theta * theta).sum())) @ actions
        columns, inverse, gain = actions.ravel(), np.eye(D).ravel(), np.zeros(D)
        means, variances, scores = np.zeros(DRAWN), np.ones(DRAWN), np.zeros(DRAWN)
        log_det = earned = 0.0
        for _ in range(horizon):
            radius = NOISE * math.sqrt(log_det + 2 * LOG_CONFIDENCE) + 1
            for a in range(DRAWN):
                scores[a] = means[a] + radius * math.sqrt(variances[a])
            arm = _argmax(scores, DRAWN)
            growth = 1 + variances[arm]
            shrink = 1 / growth
            step = (expected[arm] + NOISE * rng.standard_normal() - means[arm]) * shrink
            _sherman_morrison(inverse, columns, DRAWN, arm, gain, shrink)
            for a in range(DRAWN):
                covariance = 0.0
                for j in range(D):
                    covariance += columns[j * DRAWN + a] * gain[j]
                means[a] += covariance * step
                variances[a] -= covariance * covariance * shrink
            log_det += math.log(growth)
            earned += expected[arm]
        regrets[run] = horizon * expected.max() - earned


@fused
def linucb_fresh(rng, horizon, regrets):
    columns, gain = np.ones(D * PADDED), np.zeros(D)
    expected, means, variances = np.zeros(PADDED), np.zeros(PADDED), np.zeros(PADDED)
    scores, scales = np.zeros(PADDED), np.zeros(PADDED)
    for run in range(len(regrets)):
        inverse, estimate, regret = np.eye(D).ravel(), np.zeros(D), 0.0
        for _ in range(horizon):
            for j in range(D):
                for a in range(FRESH):
                    columns[j * PADDED + a] = rng.standard_normal()
            # The columns stay unnormalised: their scale is applied to the sums instead.
            for a in range(PADDED):
                squared_norm = total = mean = variance = 0.0
                for i in range(D):
                    x = columns[i * PADDED + a]
                    half = 0.5 * inverse[i * D + i] * x
                    for j in range(D):
                        if j < i:  # with constant bounds both loops unroll
                            half += inverse[i * D + j] * columns[j * PADDED + a]
                    squared_norm, total = squared_norm + x * x, total + x
                    mean, variance = mean + estimate[i] * x, variance + 2 * half * x
                scale = scales[a] = 1 / math.sqrt(squared_norm)
                expected[a] = total * scale * D**-0.5
                means[a], variances[a] = mean * scale, variance * scale * scale
                scores[a] = (mean + math.sqrt(variance)) * scale
            arm = _argmax(scores, FRESH)
            scale, shrink = scales[arm], 1 / (1 + variances[arm])
            step = (expected[arm] + NOISE * rng.standard_normal() - means[arm]) * shrink * scale
            _sherman_morrison(inverse, columns, PADDED, arm, gain, shrink * scale * scale)
            for i in range(D):
                estimate[i] += gain[i] * step
            regret += expected[_argmax(expected, FRESH)] - expected[arm]
        regrets[run] = regret


def _player(loop):
    def play(horizon, replications):
        regrets = np.zeros(replications)
        loop(np.random.Generator(np.random.SFC64(0)), horizon, regrets)
        return regrets

    return play


PLAYERS = {
    "few": scalar_numba.PLAYERS["W2"],
    "means": _player(ucb_drawn),
    "drawn": _player(oful_drawn),
    **dict.fromkeys(["fresh", "if", "array"], _player(linucb_fresh)),
    **scalar_numba.PLAYERS,
}
