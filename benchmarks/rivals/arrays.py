"""NumPy across replications, and the same steps under JAX's `jit` and `scan`.

The replication axis is last. `xp` is `numpy` or `jax.numpy`. Each step maps the state and one
round's draws to the new state and the regret. Both take their draws from NumPy's SFC64, in blocks,
as that is faster on a CPU than JAX's own generators.
"""

import functools
import math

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

BLOCK = 100  # rounds of draws at a time
VECTOR_BITS = (256, 512)  # XLA's default, and AVX-512's; neither is always the faster
NEWTON_STEPS = 2  # from linbandit's starting point, enough for its tolerance in most rounds


def combine(xp, rows, weights):
    """Σ rows[j]·weights[j]. XLA fuses a written-out sum, where it would call a slow reduction."""
    if xp is np:
        return np.einsum("j...,j...->...", rows, weights)
    return functools.reduce(xp.add, (rows[j] * weights[j] for j in range(len(weights))))


def argmax(xp, scores):
    if xp is np:
        return scores.argmax(axis=0)
    best, arm = scores[0], xp.zeros(scores.shape[1], dtype=int)
    for a in range(1, len(scores)):
        best, arm = xp.maximum(scores[a], best), xp.where(scores[a] > best, a, arm)
    return arm


def at(xp, values, arm):
    return values[arm, xp.arange(len(arm))]


def put(xp, values, arm, new):
    if xp is np:
        values[arm, np.arange(len(arm))] = new
        return values
    return xp.where(xp.arange(len(values))[:, None] == arm, new, values)


def ucb_bound(xp, n, total):
    level = 1 + 2 * (LOG_CONFIDENCE + math.log(len(MEANS))) + xp.log(1 + n)
    return (total + NOISE * xp.sqrt((1 + n) * level)) / n


def ucb_delta(xp, state, noise):
    pulls, totals, upper = state
    arm = argmax(xp, upper)
    mean = xp.asarray(MEANS)[arm]
    n, total = at(xp, pulls, arm) + 1, at(xp, totals, arm) + mean + NOISE * noise
    bound = ucb_bound(xp, n, total)
    state = put(xp, pulls, arm, n), put(xp, totals, arm, total), put(xp, upper, arm, bound)
    return state, MEANS.max() - mean


def oful_fixed(xp, state, noise):
    inverse, means, variances, log_det = state
    radius = NOISE * xp.sqrt(log_det + 2 * LOG_CONFIDENCE) + 1
    arm = argmax(xp, means + radius * xp.sqrt(variances))
    mean, growth = xp.asarray(ACTION_MEANS)[arm], 1 + at(xp, variances, arm)
    gain = combine(xp, inverse, xp.asarray(ACTIONS.T)[:, arm])
    covariances = ACTIONS @ gain
    scaled = covariances / growth
    means = means + scaled * (mean + NOISE * noise - at(xp, means, arm))
    inverse = inverse - gain[:, None] * (gain / growth)
    state = inverse, means, variances - scaled * covariances, log_det + xp.log(growth)
    return state, ACTION_MEANS.max() - mean


def _learn(xp, fit, z, reward, arm):
    """Both arms' fits, indexed [feature, (feature,) arm, replication]."""
    inverse, estimate = fit
    gain = combine(xp, inverse, z)
    scaled = gain * ((xp.arange(2)[:, None] == arm) / (1 + combine(xp, gain, z)))
    error = reward - combine(xp, estimate, z)
    return inverse - scaled[:, None] * gain, estimate + scaled * error


def forced_sampling(xp, state, noise, uniforms, forced):
    full, sparse = state
    z = xp.concatenate([xp.ones_like(noise)[None], 2 * uniforms - 1])
    gap = combine(xp, SLOPES[:, None], z)
    fine, rough = (combine(xp, fit[1][:, 1] - fit[1][:, 0], z) for fit in state)
    arm = xp.where(forced >= 0, forced, xp.where(abs(rough) > H / 2, rough, fine) > 0)
    reward = arm * gap + RESPONSE_NOISE * noise
    if xp is np:
        sparse = _learn(xp, sparse, z, reward, arm) if forced >= 0 else sparse
    else:
        from jax import lax

        sparse = lax.cond(forced >= 0, lambda: _learn(xp, sparse, z, reward, arm), lambda: sparse)
    return (_learn(xp, full, z, reward, arm), sparse), xp.maximum(gap, 0) - arm * gap


def oful_ball(xp, state, noise):
    v00, v01, v11, b0, b1, nudge = state
    log_det = xp.log(v00 * v11 - v01 * v01)
    squared_radius = (NOISE * xp.sqrt(log_det + 2 * LOG_CONFIDENCE) + 1) ** 2
    half, middle = 0.5 * (v00 - v11), 0.5 * (v00 + v11)
    root = xp.sqrt(half * half + v01 * v01) + 1e-100
    u0, u1 = xp.where(half >= 0, -v01, root - half), xp.where(half >= 0, half + root, -v01)
    scale = 1 / xp.sqrt(u0 * u0 + u1 * u1)
    u0, u1, short, long = u0 * scale, u1 * scale, 1 / (middle + root), 1 / (middle - root)
    c0, c1 = (u0 * b0 + u1 * b1) * long + nudge, (u0 * b1 - u1 * b0) * short
    w0, w1 = squared_radius * long * c0 * c0, squared_radius * short * c1 * c1
    gap = squared_radius * (long - short)
    inverse = 1 / xp.maximum(gap * gap - w1, 1e-100)
    root = xp.sqrt(w0 * inverse)
    close = root * (gap - root * w1 * inverse * gap)
    shift = xp.maximum(close, xp.maximum(xp.sqrt(w0), xp.sqrt(w1) - gap))
    for _ in range(NEWTON_STEPS):
        r0, r1 = 1 / shift, 1 / (shift + gap)
        t0, t1 = w0 * r0 * r0, w1 * r1 * r1
        shift = shift + 2 * (t0 + t1 - 1) * (t0 + t1) / ((t0 + t1 + 3) * (t0 * r0 + t1 * r1))
    p0, p1 = c0 / shift, c1 / (shift + gap)
    scale = 1 / xp.sqrt(p0 * p0 + p1 * p1)
    x0, x1 = (p0 * u0 - p1 * u1) * scale, (p0 * u1 + p1 * u0) * scale
    mean = THETA_ON_BALL[0] * x0 + THETA_ON_BALL[1] * x1
    reward = mean + NOISE * noise
    return (
        v00 + x0 * x0,
        v01 + x0 * x1,
        v11 + x1 * x1,
        b0 + x0 * reward,
        b1 + x1 * reward,
        nudge,
    ), 1 - mean


def _start(name, replications):
    def each(values):
        return np.repeat(np.asarray(values, dtype=float)[..., None], replications, axis=-1)

    if name == "W1":
        return each(0 * MEANS), each(0 * MEANS), each(MEANS + np.inf)
    if name == "W2":
        return each(np.eye(8)), each(np.zeros(16)), each(np.ones(16)), each(0)
    if name == "W3":
        return ((each(np.dstack([1e6 * np.eye(7)] * 2)), each(np.zeros((7, 2)))),) * 2
    b0, b1, nudge = np.random.default_rng(0).normal(size=(3, replications))
    # The small terms break the first two rounds' symmetries at random, as linbandit does.
    return each(1), each(0), each(1), 1e-9 * b0, 1e-9 * b1, 1e-14 * nudge


STEPS = {"W1": ucb_delta, "W2": oful_fixed, "W3": forced_sampling, "W4": oful_ball}


def _play(name, advance, horizon, replications):
    rng, schedule = np.random.Generator(np.random.SFC64(0)), forced_arms(horizon)
    carried = _start(name, replications), np.zeros(replications)
    for first in range(0, horizon, BLOCK):
        draws = [rng.standard_normal((BLOCK, replications))]
        if name == "W3":
            draws += [rng.random((BLOCK, 6, replications)), schedule[first : first + BLOCK]]
        carried = advance(carried, draws)
    return np.asarray(carried[1])


def numpy_player(name):
    def advance(carried, draws):
        state, total = carried
        for draw in zip(*draws, strict=True):
            state, regret = STEPS[name](np, state, *draw)
            total += regret
        return state, total

    return functools.partial(_play, name, advance)


def scanned(step, vector_bits):
    """`step` over a block of draws, compiled by XLA for vectors of that width."""
    import jax

    jax.config.update("jax_enable_x64", True)

    def body(carried, draw):
        state, regret = step(jax.numpy, carried[0], *draw)
        return (state, carried[1] + regret), None

    return jax.jit(
        lambda carried, draws: jax.lax.scan(body, carried, draws)[0],
        compiler_options={"xla_cpu_prefer_vector_width": vector_bits},
    )


def jax_player(name, vector_bits):
    return functools.partial(_play, name, scanned(STEPS[name], vector_bits))
