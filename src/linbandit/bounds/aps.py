"""The bounds of Abbasi-Yadkori, Pál and Szepesvári (2011), with that paper's numbers.

Arguments have the names that the policies use. S bounds ‖θ*‖, L bounds ‖x‖, and `log_det` is
log(det V̄ₙ / λᵈ). Each function returns one number.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from linbandit.models import radii
from linbandit.policies.ucb_delta import LEVELS, self_normalised_width
from linbandit.support import validation

__all__ = [
    "lai_robbins",
    "lemma10",
    "radius",
    "theorem1",
    "theorem3",
    "theorem3_corrected",
    "theorem4",
    "theorem5",
    "theorem5_corrected",
    "theorem7",
    "width",
]


def lemma10(*, n: int, d: int, ridge: float = 1.0, action_bound: float = 1.0) -> float:
    """G = d·log(1 + nL²/(λd)), the largest `log_det` that n actions can give.

    n, d: the rounds played and the dimension.
    ridge, action_bound: λ and L.

    >>> round(lb.bounds.aps.lemma10(n=10_000, d=2), 2)
    17.03
    """
    n, d = validation.whole("n", n, least=0), validation.whole("d", d, least=1)
    squared_norm = validation.positive("action_bound", action_bound) ** 2
    return d * math.log1p(n * squared_norm / (validation.positive("ridge", ridge) * d))


def radius(
    *,
    n: int,
    d: int,
    noise: float,
    delta: float,
    ridge: float = 1.0,
    norm_bound: float = 1.0,
    action_bound: float = 1.0,
    log_det: float | None = None,
    formula: str = "determinant",
) -> float:
    """The radius that `OFUL(radius=formula)` uses after n observations; by default Theorem 2's.

    Without `log_det`, Lemma 10's largest value stands for it.

    n, d: the rounds played and the dimension.
    noise, delta, ridge, norm_bound, action_bound: R, δ, λ, S and L.

    >>> round(lb.bounds.aps.radius(n=10_000, d=2, noise=0.1, delta=1e-4), 2)
    1.6
    """
    largest = lemma10(n=n, d=d, ridge=ridge, action_bound=action_bound)
    confidence = radii.Radius(
        validation.choice("formula", formula, radii.RADII),
        d=d,
        noise=validation.within("noise", noise, 0),
        delta=validation.probability("delta", delta),
        ridge=ridge,
        norm_bound=validation.within("norm_bound", norm_bound, 0),
        action_bound=action_bound,
    )
    log_det = largest if log_det is None else validation.within("log_det", log_det, 0)
    return float(confidence.at(n + 1, log_det))


def theorem1(*, log_det: float, noise: float, delta: float) -> float:
    """R²·(log_det + 2·log(1/δ)), which bounds ‖Σ ηx‖² in V̄⁻¹ at all times.

    log_det: log(det V̄ / det V).
    noise, delta: R and δ.

    >>> round(lb.bounds.aps.theorem1(log_det=10, noise=1, delta=0.05), 2)
    15.99
    """
    log_det = validation.within("log_det", log_det, 0)
    return radius(n=0, d=1, noise=noise, delta=delta, norm_bound=0, log_det=log_det) ** 2


def theorem3(
    *,
    n: int,
    d: int,
    noise: float,
    delta: float,
    ridge: float = 1.0,
    norm_bound: float = 1.0,
    action_bound: float = 1.0,
) -> float:
    """OFUL's regret as printed: 4·√(nd·log(λ + nL/d))·(√λ·S + R·√(2·log(1/δ) + d·log(1+nL/(λd)))).

    It holds for λ ≥ 1, L ≤ 1 and S ≥ 1. Elsewhere use `theorem3_corrected`.

    n, d: the rounds played and the dimension.
    noise, delta, ridge, norm_bound, action_bound: R, δ, λ, S and L.

    >>> round(lb.bounds.aps.theorem3(n=10_000, d=2, noise=0.1, delta=1e-4), 2)
    2633.97
    """
    root = math.sqrt(validation.positive("action_bound", action_bound))  # the paper has L for L²
    reach = radius(
        n=n, d=d, noise=noise, delta=delta, ridge=ridge, norm_bound=norm_bound, action_bound=root
    )
    potential = n * d * math.log(ridge + n * action_bound / d)
    if potential < 0:
        raise ValueError("the printed bound is not real when ridge + n·action_bound/d is below 1")
    return 4 * math.sqrt(potential) * reach


def theorem4(
    *,
    n: int,
    d: int,
    noise: float,
    delta: float,
    growth: float,
    ridge: float = 1.0,
    norm_bound: float = 1.0,
    action_bound: float = 1.0,
) -> float:
    """Rarely switching OFUL's regret as printed: √(1 + C)·`theorem3` + 4·√(d·log(n/d)), n ≥ d.

    n, d: the rounds played and the dimension.
    noise, delta, ridge, norm_bound, action_bound: R, δ, λ, S and L.
    growth: C.

    >>> round(lb.bounds.aps.theorem4(n=10_000, d=2, noise=0.1, delta=1e-4, growth=1), 2)
    3741.5
    """
    factor = math.sqrt(1 + validation.positive("growth", growth))
    without_delay = theorem3(
        n=validation.whole("n", n, least=validation.whole("d", d, least=1)),
        d=d,
        noise=noise,
        delta=delta,
        ridge=ridge,
        norm_bound=norm_bound,
        action_bound=action_bound,
    )
    return factor * without_delay + 4 * math.sqrt(d * math.log(n / d))


def theorem3_corrected(
    *,
    n: int,
    d: int,
    noise: float,
    delta: float,
    ridge: float = 1.0,
    norm_bound: float = 1.0,
    action_bound: float = 1.0,
    growth: float = 0.0,
) -> float:
    """max(1, `radius`)·√(8(1 + C)·n·G), for expected rewards in [−1, 1] and any λ, S and L.

    With `growth` it replaces Theorem 4 as well.

    n, d: the rounds played and the dimension.
    noise, delta, ridge, norm_bound, action_bound: R, δ, λ, S and L.

    >>> round(lb.bounds.aps.theorem3_corrected(n=10_000, d=2, noise=0.1, delta=1e-4), 2)
    1862.5
    """
    design: dict = {"n": n, "d": d, "ridge": ridge, "action_bound": action_bound}
    reach = radius(noise=noise, delta=delta, norm_bound=norm_bound, **design)
    delay = 1 + validation.within("growth", growth, 0)
    return max(1, reach) * math.sqrt(8 * delay * n * lemma10(**design))


def theorem5(
    *,
    n: int,
    d: int,
    gap: float,
    noise: float,
    delta: float,
    ridge: float = 1.0,
    norm_bound: float = 1.0,
    action_bound: float = 1.0,
) -> float:
    """OFUL's regret as printed, where every inferior action loses at least `gap`; λ, S ≥ 1.

    It fails for small R and for short actions: see `theorem5_corrected`.

    n, d: the rounds played and the dimension.
    noise, delta, ridge, norm_bound, action_bound: R, δ, λ, S and L.

    >>> round(lb.bounds.aps.theorem5(n=10**6, d=2, gap=1, noise=1, delta=0.1), 2)
    13865.37
    """
    n, gap = validation.whole("n", n, least=1), validation.positive("gap", gap)
    ridge = validation.within("ridge", ridge, 1)
    scale = validation.positive("noise", noise) * validation.within("norm_bound", norm_bound, 1)
    confidence = -2 * math.log(validation.probability("delta", delta))
    log_det = lemma10(n=n, d=d, ridge=ridge, action_bound=action_bound) + d * math.log(ridge)
    log_pulls = math.log(64 * ridge * action_bound) + 2 * math.log(scale / gap)
    log_pulls += 2 * math.log(log_det + confidence)
    logs = math.log(action_bound * n) + (d - 1) * log_pulls + confidence
    return 16 * ridge * scale * scale / gap * logs**2


def theorem5_corrected(
    *,
    n: int,
    d: int,
    gap: float,
    noise: float,
    delta: float,
    ridge: float = 1.0,
    norm_bound: float = 1.0,
    action_bound: float = 1.0,
    same_best: bool = False,
) -> float:
    """8·max(1, `radius`²)·G/gap, for expected rewards in [−1, 1] and any R, λ, S and L.

    That grows as (d·log n)². With `same_best`, which says that one action is the best in every
    round, G is lowered as in the paper's proof, and the bound grows as (log n + d·log log n)².

    n, d: the rounds played and the dimension.
    noise, delta, ridge, norm_bound, action_bound: R, δ, λ, S and L.
    gap: Δ, the least that an inferior action loses.

    >>> round(lb.bounds.aps.theorem5_corrected(n=99, d=2, gap=1, noise=1, delta=0.1), 2)
    1286.77
    """
    n, gap = validation.whole("n", n, least=1), validation.positive("gap", gap)
    same_best = validation.flag("same_best", same_best)
    design: dict = {"ridge": ridge, "action_bound": action_bound}

    def regret(log_det: float) -> float:
        reach = radius(
            n=n, d=d, noise=noise, delta=delta, norm_bound=norm_bound, log_det=log_det, **design
        )
        return 8 * max(1, reach) ** 2 * log_det / gap

    log_det = lemma10(n=n, d=d, **design)
    if same_best and d > 1:
        # The best action raises one eigenvalue. By interlacing, the inferior pulls bound the rest.
        inferior = math.floor(min(n, regret(log_det) / gap))
        split = lemma10(n=n, d=1, **design) + lemma10(n=inferior, d=d - 1, **design)
        log_det = min(log_det, split)
    return regret(log_det)


def width(
    *,
    pulls: int,
    arms: int,
    delta: float,
    noise: float = 1.0,
    formula: str = "self-normalised",
    t: int | None = None,
) -> float:
    """The half-width that `UCBDelta(width=formula)` gives an arm; by default (3), of Lemma 6.

    "hoeffding" is (13) and "peeling" is (14). They need the round t ≥ 2.

    pulls, arms: N, the arm's pulls so far, and d, the number of arms.
    delta, noise: δ, which the arms share, and the noise's sub-Gaussian scale.

    >>> round(lb.bounds.aps.width(pulls=100, arms=10, delta=1e-4), 2)
    0.54
    """
    validation.choice("formula", formula, ["self-normalised", *LEVELS])
    count = float(validation.whole("pulls", pulls, least=0))
    noise = validation.within("noise", noise, 0)
    share = validation.probability("delta", delta) / validation.whole("arms", arms, least=1)
    if formula not in LEVELS:
        return noise * float(self_normalised_width(count, -math.log(share))) if count else math.inf
    level = LEVELS[formula](float(validation.whole("t", t, least=2)), -math.log(share))
    return noise * float(level) / math.sqrt(count) if count else math.inf


def theorem7(*, means: ArrayLike, delta: float, noise: float = 1.0) -> float:
    """UCB(δ)'s regret at any horizon: Σ 3Δ + (16R²/Δ)·log(2dR/(Δδ)) over the inferior arms.

    The paper states it for R = 1. Other values rescale the rewards.

    means: each arm's expected reward, of shape (d,).
    delta, noise: δ and R.

    >>> round(lb.bounds.aps.theorem7(means=[1, 0.5, 0], delta=0.01), 2)
    333.73
    """
    gaps = _gaps(means)
    noise, delta = validation.positive("noise", noise), validation.probability("delta", delta)
    return math.fsum(
        3 * gap + 16 * noise**2 / gap * math.log(2 * len(gaps) * noise / (gap * delta))
        for gap in gaps[gaps > 0]
    )


def lai_robbins(*, means: ArrayLike, n: int, noise: float = 1.0) -> float:
    """Σ (2R²/Δ)·log n: as n grows, the least mean regret of a consistent policy on normal arms.

    means: each arm's expected reward, of shape (d,).
    n, noise: the rounds played, and the noise's standard deviation R.

    >>> round(lb.bounds.aps.lai_robbins(means=[1, 0.5, 0], n=10_000), 2)
    55.26
    """
    gaps = _gaps(means)
    rate = 2 * validation.positive("noise", noise) ** 2 * math.fsum(1 / gaps[gaps > 0])
    return rate * math.log(validation.whole("n", n, least=1))


def _gaps(means: ArrayLike) -> np.ndarray:
    values = validation.array("means", means, 1)
    return values.max() - values
