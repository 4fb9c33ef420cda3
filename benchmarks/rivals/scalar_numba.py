"""One fused loop for each workload, with constant sizes and fastmath.

They use Sherman–Morrison, keep running per-action variances and take the first of tied arms: all
faster than what linbandit does, and less safe. LLVM is free to vectorise across actions.
"""

import math

import numba
import numpy as np

from benchmarks.workloads import (
    ACTION_MEANS,
    ACTIONS,
    LOG_CONFIDENCE,
    MEANS,
    NOISE,
    RESPONSE_NOISE,
    SLOPES,
    THETA_ON_BALL,
    H,
    forced_arms,
)

fused = numba.njit(fastmath={"contract", "reassoc", "arcp", "nsz", "nnan"}, error_model="numpy")
ARMS, (K, D), P = len(MEANS), ACTIONS.shape, len(SLOPES)
COLUMNS = np.ascontiguousarray(ACTIONS.T)
BEST_ARM, BEST_ACTION = MEANS.max(), ACTION_MEANS.max()


@fused
def ucb_delta(rng, horizon):
    pulls, totals, upper = np.zeros(ARMS), np.zeros(ARMS), np.full(ARMS, 1e300)
    level, regret = 1 + 2 * (LOG_CONFIDENCE + math.log(ARMS)), 0.0
    for _ in range(horizon):
        arm, best = 0, upper[0]
        for a in range(1, ARMS):
            if upper[a] > best:
                arm, best = a, upper[a]
        n = pulls[arm] = pulls[arm] + 1
        totals[arm] += MEANS[arm] + NOISE * rng.standard_normal()
        upper[arm] = (totals[arm] + NOISE * math.sqrt((1 + n) * (level + math.log(1 + n)))) / n
        regret += BEST_ARM - MEANS[arm]
    return regret


@fused
def oful_fixed(rng, horizon):
    inverse, gain = np.eye(D), np.zeros(D)
    means, variances, scores = np.zeros(K), np.ones(K), np.zeros(K)
    log_det = regret = 0.0
    for _ in range(horizon):
        radius = NOISE * math.sqrt(log_det + 2 * LOG_CONFIDENCE) + 1
        for a in range(K):
            scores[a] = means[a] + radius * math.sqrt(variances[a])
        arm, best = 0, scores[0]
        for a in range(1, K):
            if scores[a] > best:
                arm, best = a, scores[a]
        growth = 1 + variances[arm]
        shrink = 1 / growth
        step = (ACTION_MEANS[arm] + NOISE * rng.standard_normal() - means[arm]) * shrink
        for i in range(D):
            total = 0.0
            for j in range(D):
                total += inverse[j, i] * ACTIONS[arm, j]
            gain[i] = total
        for i in range(D):
            scaled = gain[i] * shrink
            for j in range(D):
                inverse[i, j] -= scaled * gain[j]
        for a in range(K):
            covariance = 0.0
            for j in range(D):
                covariance += COLUMNS[j, a] * gain[j]
            means[a] += covariance * step
            variances[a] -= covariance * covariance * shrink
        log_det += math.log(growth)
        regret += BEST_ACTION - ACTION_MEANS[arm]
    return regret


@numba.njit(inline="always")
def _learn(inverses, estimates, fit, z, reward, gain):
    growth, error = 1.0, reward
    for i in range(P):
        total = 0.0
        for j in range(P):
            total += inverses[fit * P * P + i * P + j] * z[j]
        gain[i] = total
        growth += total * z[i]
        error -= estimates[fit * P + i] * z[i]
    for i in range(P):
        scaled = gain[i] / growth
        estimates[fit * P + i] += scaled * error
        for j in range(P):
            inverses[fit * P * P + i * P + j] -= scaled * gain[j]


@fused
def forced_sampling(rng, schedule):
    """Fits 0 and 1 have all samples, and 2 and 3 the forced ones."""
    inverses, estimates = np.zeros(4 * P * P), np.zeros(4 * P)
    for row in range(4 * P):
        inverses[row * P + row % P] = 1e6
    z, gain, regret = np.ones(P), np.zeros(P), 0.0
    for forced in schedule:
        for j in range(1, P):
            z[j] = 2 * rng.random() - 1
        gap = rough = fine = 0.0
        for j in range(P):
            gap += SLOPES[j] * z[j]
            fine += (estimates[P + j] - estimates[j]) * z[j]
            rough += (estimates[3 * P + j] - estimates[2 * P + j]) * z[j]
        arm = forced if forced >= 0 else int((rough if abs(rough) > H / 2 else fine) > 0)
        reward = arm * gap + RESPONSE_NOISE * rng.standard_normal()
        _learn(inverses, estimates, np.uint64(arm), z, reward, gain)
        if forced >= 0:
            _learn(inverses, estimates, np.uint64(2 + arm), z, reward, gain)
        regret += max(gap, 0.0) - arm * gap
    return regret


@fused
def oful_ball(rng, horizon):
    v00 = v11 = 1.0
    v01 = regret = 0.0
    b0, b1 = 1e-9 * rng.standard_normal(2)  # these break the first two rounds' symmetries
    nudge = 1e-14 * rng.standard_normal()
    for _ in range(horizon):
        det = v00 * v11 - v01 * v01
        squared_radius = (NOISE * math.sqrt(math.log(det) + 2 * LOG_CONFIDENCE) + 1) ** 2
        half = 0.5 * (v00 - v11)
        root = math.sqrt(half * half + v01 * v01) + 1e-100
        small, large = 0.5 * (v00 + v11) - root, 0.5 * (v00 + v11) + root
        u0, u1 = (-v01, half + root) if half >= 0 else (root - half, -v01)
        scale = 1 / math.sqrt(u0 * u0 + u1 * u1)
        u0, u1 = u0 * scale, u1 * scale
        c0, c1 = (u0 * b0 + u1 * b1) / small + nudge, (u0 * b1 - u1 * b0) / large
        a0, a1 = squared_radius / small, squared_radius / large
        w0, w1, gap = a0 * c0 * c0, a1 * c1 * c1, a0 - a1
        room = gap * gap - w1
        most = gap * math.sqrt(w0 / room) if room > 0 else 0.0
        if 0 < most * w1 < 0.5 * room * gap:
            shift = most - most * most * w1 / (room * gap)
        else:
            shift = max(math.sqrt(w0), math.sqrt(w1) - gap)
        while True:
            r0, r1 = 1 / shift, 1 / (shift + gap)
            t0, t1 = w0 * r0 * r0, w1 * r1 * r1
            if t0 + t1 < 1 + 1e-14:
                break
            shift += 2 * (t0 + t1 - 1) * (t0 + t1) / ((t0 + t1 + 3) * (t0 * r0 + t1 * r1))
        p0, p1 = c0 * r0, c1 * r1
        scale = 1 / math.sqrt(p0 * p0 + p1 * p1)
        x0, x1 = (p0 * u0 - p1 * u1) * scale, (p0 * u1 + p1 * u0) * scale
        mean = THETA_ON_BALL[0] * x0 + THETA_ON_BALL[1] * x1
        reward = mean + NOISE * rng.standard_normal()
        v00, v01, v11 = v00 + x0 * x0, v01 + x0 * x1, v11 + x1 * x1
        b0, b1 = b0 + x0 * reward, b1 + x1 * reward
        regret += 1 - mean
    return regret


def _player(loop, prepare=int):
    def play(horizon, replications):
        rng, rounds = np.random.Generator(np.random.SFC64(0)), prepare(horizon)
        return np.array([loop(rng, rounds) for _ in range(replications)])

    return play


PLAYERS = {
    "W1": _player(ucb_delta),
    "W2": _player(oful_fixed),
    "W3": _player(forced_sampling, forced_arms),
    "W4": _player(oful_ball),
}
