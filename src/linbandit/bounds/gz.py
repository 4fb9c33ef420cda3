"""The bounds of Goldenshluger and Zeevi (2013).

Every argument is a single number, and a name means the same in all of them:

d, r
    The number of covariates without the intercept, and the bound on each one's size.
noise
    σ.
q, h
    The parameters of Algorithm 1.
eigenvalue
    λ of (A1).
margin, margin_slope
    ρ₀ and L of (A2).
diversity
    λ* of (A3).
deviation
    ϰ.

A bound on a probability is returned as printed, so it may exceed 1.
"""

import math
from typing import Any

import numpy as np

from linbandit.policies import forced_sampling
from linbandit.support.validation import flag, positive, whole, within

__all__ = [
    "burn_in",
    "forced_pulls",
    "largest_q",
    "lemma1",
    "lemma2",
    "lemma4",
    "proposition1",
    "proposition2",
    "proposition3",
    "startup_pulls",
    "theorem1_pulls",
    "theorem1_slope",
    "theorem2",
]

_MOST_SCHEDULED_TIMES = 10**7


def startup_pulls(*, q: float, d: int) -> int:
    """(4): ν₀, how often Algorithm 1 pulls each of two arms at the start.

    >>> lb.bounds.gz.startup_pulls(q=1 / 144, d=12)
    816
    """
    return forced_sampling.startup_pulls(_q(q), _dimension(d))


def forced_pulls(*, t: int, q: float, d: int, corrected: bool = False) -> tuple[float, float]:
    """(6): the least and the most forced pulls of either arm by a round t > 2ν₀.

    The printed lower bound counts scheduled times that fall within the start-up. The `corrected`
    one does not. The upper bound needs q ≤ ln 2.

    >>> lb.bounds.gz.forced_pulls(t=1000, q=0.1, d=2, corrected=True)
    (57.07..., 69.08...)
    """
    startup, skipped = startup_pulls(q=q, d=d), forced_sampling.separation_index(q)
    t = whole("t", t, least=2 * startup + 1)
    most = math.log(t + 1) / q + startup - skipped
    if flag("corrected", corrected):
        skipped = max(skipped, math.ceil(math.log(2 * startup + 1) / q) - 1)
    return math.log(t) / q - skipped + startup - 2, most


def largest_q(*, h: float, noise: float, d: int, eigenvalue: float, r: float = 1.0) -> float:
    """(15): the largest q that Theorem 1 covers. It also needs h ≤ ρ₀.

    >>> round(1 / lb.bounds.gz.largest_q(h=1, noise=1, d=2, eigenvalue=1 / 3))
    1944
    """
    h, noise, d, r = positive("h", h), positive("noise", noise), _dimension(d), positive("r", r)
    eigenvalue = positive("eigenvalue", eigenvalue)
    return min(
        (h / noise) ** 2 * eigenvalue / (192 * (1 + r**2 * d)),
        (eigenvalue / max(r, r**2)) ** 2 / (24 * (d + 1) ** 2),
    )


def burn_in(
    *, q: float, noise: float, d: int, margin: float, diversity: float, r: float = 1.0
) -> int:
    """(14): t*, the horizon beyond which Theorem 1 speaks.

    >>> lb.bounds.gz.burn_in(q=0.1, noise=1, d=1, margin=0.5, diversity=0.125)
    4194304
    """
    d, r = _dimension(d), positive("r", r)
    scale = within("noise", noise, 0) / positive("margin", margin)
    scale *= max(1, r) * (1 + r * d) / positive("diversity", diversity)
    return max(8 * startup_pulls(q=q, d=d) + 1, math.ceil(4096 * d * scale**2))


def theorem1_slope(
    *, noise: float, d: int, margin_slope: float, diversity: float, r: float = 1.0
) -> float:
    """The most regret for each unit of ln n that Theorem 1's proof allows in unforced rounds.

    This is twice (34), with the constant that (33) and Lemma 4 give.

    >>> round(lb.bounds.gz.theorem1_slope(noise=0.1, d=1, margin_slope=1, diversity=0.1))
    269311
    """
    rounds = _rounds_to_resolve(noise, d, diversity, r)
    return 8 * (d + 1) * positive("margin_slope", margin_slope) * lemma4(alpha=2, z=1) * rounds


def theorem1_pulls(
    *, noise: float, d: int, margin_slope: float, diversity: float, r: float = 1.0
) -> float:
    """(17): the most inferior pulls for each unit of √n that its proof allows in unforced rounds.

    C₃ is the constant that (33) and Lemma 4 give.

    >>> round(lb.bounds.gz.theorem1_pulls(noise=0.1, d=1, margin_slope=1, diversity=0.1))
    7799
    """
    root = math.sqrt(_rounds_to_resolve(noise, d, diversity, r))
    return 16 * (d + 1) * positive("margin_slope", margin_slope) * lemma4(alpha=1, z=1) * root


def theorem2(*, n: int, noise: float, density: float = 0.5) -> float:
    """The least Bayes regret of any policy: (c_f σ²/2) · Σ 1/(t − 1 + 4π²σ²), for t = 2, …, n.

    The arms earn X and θ, where θ has the density 2·cos²(πθ) on [−1/2, 1/2]. `density` is c_f, the
    least density of X on [−1, 1]; the default is the uniform law's.

    >>> round(lb.bounds.gz.theorem2(n=10**6, noise=1), 2)
    2.53
    """
    from scipy.special import digamma

    n, variance = whole("n", n, least=1), within("noise", noise, 0, 1e4) ** 2
    prior = 4 * math.pi**2 * variance
    total = digamma(n + prior) - digamma(1 + prior)
    return float(within("density", density, 0, 0.5) / 2 * variance * total)


def proposition1(
    *,
    deviation: float,
    pulls: int,
    noise: float,
    d: int,
    eigenvalue: float,
    r: float = 1.0,
    norm: float | None = None,
    corrected: bool = False,
) -> float:
    """(18): the chance that a prediction from forced `pulls` errs by `deviation` or more.

    `norm` is u, by default √(1 + r²d). The printed form fails for large σ; the `corrected` one is
    2·exp(−ϰ²λT/(4σ²u²)) + d(d + 3)·exp(−λ²T/(8(d + 1)²(r² ∨ r⁴))).

    >>> lb.bounds.gz.proposition1(deviation=10, pulls=7602, noise=1000, d=1, eigenvalue=1 / 3)
    0.0095...
    """
    deviation, pulls = positive("deviation", deviation), whole("pulls", pulls, least=1)
    d, r = _dimension(d), positive("r", r)
    norm = math.sqrt(1 + r**2 * d) if norm is None else positive("norm", norm)
    return float(_forced_tail(deviation, float(pulls), norm, noise, d, eigenvalue, r, corrected))


def proposition2(
    *,
    t: int,
    q: float,
    noise: float,
    d: int,
    eigenvalue: float,
    margin: float,
    mass: float,
    diversity: float,
    r: float = 1.0,
    corrected: bool = False,
) -> tuple[float, float]:
    """(19) and (20): the chances that S_i(t) ≤ p*·t/8, and that λ_min(Σ_i) ≤ λ*·t/8.

    `mass` is p* of (13), and t > 8ν₀. Both sum (18), so as printed they fail for large σ too; the
    `corrected` ones sum the corrected `proposition1`.

    >>> lb.bounds.gz.proposition2(t=10**6, q=0.001, noise=1e12, d=1, eigenvalue=1 / 3,
    ...     margin=0.25, mass=0.375, diversity=0.0125)[0]
    0.007...
    """
    q, d, r = _q(q), _dimension(d), positive("r", r)
    t = whole("t", t, least=8 * startup_pulls(q=q, d=d) + 1)
    deviation = positive("margin", margin) / (4 * (1 + r * d))
    bad_estimate = 0.0
    for arm in range(2):
        pulls, rounds = _rounds_by_pulls(q, d, arm, first=t // 2 - 1, last=t - 1)
        tails = _forced_tail(deviation, pulls, 1.0, noise, d, eigenvalue, r, corrected)
        bad_estimate += (d + 1) * float((rounds * tails).sum())
    spread = positive("diversity", diversity) / (max(1, r**2) * (d + 1))
    return (
        bad_estimate + _gaussian(within("mass", mass, 0, 0.5) * math.sqrt(t) / 8),
        bad_estimate + (d + 1) * (d + 2) * _gaussian(spread * math.sqrt(t) / 8),
    )


def proposition3(
    *, deviation: float, t: int, noise: float, d: int, diversity: float, r: float = 1.0
) -> tuple[float, float]:
    """The chances that ‖β̂ − β‖, and that |(β̂ − β)ᵀZ|, reach `deviation` while λ_min ≥ λ*·t/8.

    >>> lb.bounds.gz.proposition3(deviation=0.5, t=10**6, noise=1, d=1, diversity=0.1)
    (0.00022..., 0.030...)
    """
    d, r = _dimension(d), positive("r", r)
    size = positive("deviation", deviation) * positive("diversity", diversity)
    size *= math.sqrt(whole("t", t, least=1) / 128) / positive("noise", noise)

    def tail(x: float) -> float:
        return 2 * _gaussian(x) + 2 * d * _gaussian(x / (r * math.sqrt(d)))

    return tail(size), tail(size / math.sqrt(1 + r**2 * d))


def lemma1(*, deviation: float, samples: int, d: int, r: float = 1.0) -> float:
    """The chance that a first or second moment of `samples` covariates errs by over `deviation`.

    >>> lb.bounds.gz.lemma1(deviation=0.1, samples=1000, d=1)
    0.026...
    """
    d, r = _dimension(d), positive("r", r)
    deviation, samples = positive("deviation", deviation), whole("samples", samples, least=1)
    return float(_moment_tail(deviation, float(samples), d, r))


def lemma2(*, level: float, t: int, noise: float, weight_bound: float = 1.0) -> float:
    """The chance that a sum of t Gaussian errors exceeds `level`.

    Each has a predictable weight, of size at most `weight_bound`.

    >>> lb.bounds.gz.lemma2(level=20, t=100, noise=1)
    0.135...
    """
    scale = positive("noise", noise) * positive("weight_bound", weight_bound)
    return _gaussian(positive("level", level) / (scale * math.sqrt(whole("t", t, least=1))))


def lemma4(*, alpha: float, z: float) -> float:
    """(39): K_α·z^(−α/2), which bounds Σ 2^(−αk)·exp(−z/4ᵏ) over k ≥ 0 when α ≤ 2z.

    >>> lb.bounds.gz.lemma4(alpha=2, z=10)
    0.205...
    """
    half = within("alpha", alpha, 1e-9, 200) / 2
    constant = half**half / (1 - 4**-half) + math.gamma(half) / (2 * math.log(2))
    return constant * within("z", z, half) ** -half


def _gaussian(x: float) -> float:
    return math.exp(-x * x / 2)


def _q(q: float) -> float:
    return within("q", q, 1e-9, 100)


def _dimension(d: int) -> int:
    return whole("d", d, least=1)


def _rounds_to_resolve(noise: float, d: int, diversity: float, r: float) -> float:
    """ρ₀²·t/z, for the z of (33)."""
    d, r = _dimension(d), positive("r", r)
    scale = within("noise", noise, 0) * max(1, r) / positive("diversity", diversity)
    return 4096 * d * (1 + r**2 * d) * scale**2


def _moment_tail(deviation: float, samples: Any, d: int, r: float) -> Any:
    size = deviation / max(r, r**2)
    return d * (d + 3) * np.exp(-size * size * samples / 2)


def _forced_tail(
    deviation: float,
    pulls: Any,
    norm: float,
    noise: float,
    d: int,
    eigenvalue: float,
    r: float,
    corrected: bool,
) -> Any:
    """(18), for one number of pulls or an array of them."""
    noise, eigenvalue = positive("noise", noise), positive("eigenvalue", eigenvalue)
    size = deviation / noise / norm
    tail = np.exp(-size * size * eigenvalue * pulls / 4)
    bad_design = _moment_tail(eigenvalue / (2 * (d + 1)), pulls, d, r)
    if flag("corrected", corrected):
        return 2 * tail + bad_design
    prefactor = np.sqrt(2 / math.pi * pulls * (1 + r**2 * d)) / (deviation * noise)
    return prefactor * tail + 2 * bad_design


def _rounds_by_pulls(
    q: float, d: int, arm: int, *, first: int, last: int
) -> tuple[np.ndarray, np.ndarray]:
    """The values of T_i in the rounds from `first` to `last`, and how many rounds have each."""
    startup, count = startup_pulls(q=q, d=d), math.ceil(math.log(last + 1) / q)
    whole("ln(t)/q, the number of scheduled times,", count, least=1, most=_MOST_SCHEDULED_TIMES)
    indices = np.arange(forced_sampling.separation_index(q) + 1, count + 1)
    times = np.floor(np.exp(q * indices)) + arm
    rounds = np.diff(np.clip(np.r_[first, times[times > 2 * startup], last + 1], first, last + 1))
    (later,) = rounds.nonzero()
    return startup + later, rounds[later]
