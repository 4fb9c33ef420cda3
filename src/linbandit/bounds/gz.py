"""The bounds of Goldenshluger and Zeevi (2013).

In all of them `d` counts the covariates without the intercept, `r` bounds their size, `noise` is
σ, `eigenvalue` is λ of (A1), `margin` is ρ₀ of (A2) and `diversity` is λ* of (A3). A bound on a
probability is returned as printed, so it may exceed 1.
"""

import math

import numpy as np

from linbandit.policies.forced_sampling import separation_index, startup_pulls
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
    "theorem1_slope",
    "theorem2",
]

_MOST_SCHEDULED_TIMES = 10**7


def forced_pulls(*, t: int, q: float, d: int, corrected: bool = False) -> tuple[float, float]:
    """(6): the least and the most forced pulls of either arm by a round t > 2ν₀.

    The printed lower bound counts scheduled times that fall within the start-up. The `corrected`
    one does not. The upper bound needs q ≤ ln 2.
    """
    q, d = _q(q), _dimension(d)
    skipped, startup = separation_index(q), startup_pulls(q, d)
    t = whole("t", t, least=2 * startup + 1)
    most = math.log(t + 1) / q + startup - skipped
    if flag("corrected", corrected):
        skipped = max(skipped, math.ceil(math.log(2 * startup + 1) / q) - 1)
    return math.log(t) / q - skipped + startup - 2, most


def largest_q(*, h: float, noise: float, d: int, eigenvalue: float, r: float = 1.0) -> float:
    """(15): the largest q that Theorem 1 covers. It also needs h ≤ ρ₀."""
    h, noise, d, r = positive("h", h), positive("noise", noise), _dimension(d), positive("r", r)
    eigenvalue = positive("eigenvalue", eigenvalue)
    return min(
        (h / noise) ** 2 * eigenvalue / (192 * (1 + r**2 * d)),
        (eigenvalue / max(r, r**2)) ** 2 / (24 * (d + 1) ** 2),
    )


def burn_in(
    *, q: float, noise: float, d: int, margin: float, diversity: float, r: float = 1.0
) -> int:
    """(14): t*, the horizon beyond which Theorem 1 speaks."""
    d, r = _dimension(d), positive("r", r)
    scale = within("noise", noise, 0) / positive("margin", margin)
    scale *= max(1, r) * (1 + r * d) / positive("diversity", diversity)
    return max(8 * startup_pulls(_q(q), d) + 1, math.ceil(4096 * d * scale**2))


def theorem1_slope(
    *, noise: float, d: int, margin_slope: float, diversity: float, r: float = 1.0
) -> float:
    """The most regret for each unit of ln n that Theorem 1's proof allows in unforced rounds.

    This is twice (34), with the constant that (33) and Lemma 4 give. `margin_slope` is L of (A2).
    """
    d, r = _dimension(d), positive("r", r)
    scale = within("noise", noise, 0) * max(1, r) / positive("diversity", diversity)
    rounds = 4096 * d * (1 + r**2 * d) * scale**2
    return 8 * (d + 1) * positive("margin_slope", margin_slope) * lemma4(alpha=2, z=1) * rounds


def theorem2(*, n: int, noise: float, density: float = 0.5) -> float:
    """The least Bayes regret of any policy: (c_f σ²/2) · Σ 1/(t − 1 + 4π²σ²), for t = 2, …, n.

    The arms earn X and θ, where θ has the density 2·cos²(πθ) on [−1/2, 1/2]. `density` is c_f, the
    least density of X on [−1, 1]; the default is the uniform law's.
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
    """
    deviation, noise = positive("deviation", deviation), positive("noise", noise)
    pulls, d, r = whole("pulls", pulls, least=1), _dimension(d), positive("r", r)
    eigenvalue, longest = positive("eigenvalue", eigenvalue), math.sqrt(1 + r**2 * d)
    norm = longest if norm is None else positive("norm", norm)
    tail = _gaussian(deviation * math.sqrt(eigenvalue * pulls / 2) / noise / norm)
    bad_design = lemma1(deviation=eigenvalue / (2 * (d + 1)), samples=pulls, d=d, r=r)
    if flag("corrected", corrected):
        return 2 * tail + bad_design
    return math.sqrt(2 / math.pi * pulls) * longest / (deviation * noise) * tail + 2 * bad_design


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

    `mass` is p* of (13), and t > 8ν₀. `corrected` is passed on to `proposition1`.
    """
    q, d, r = _q(q), _dimension(d), positive("r", r)
    t = whole("t", t, least=8 * startup_pulls(q, d) + 1)
    deviation = positive("margin", margin) / (4 * (1 + r * d))
    bad_estimate = (d + 1) * sum(
        rounds
        * proposition1(
            deviation=deviation,
            pulls=pulls,
            noise=noise,
            d=d,
            eigenvalue=eigenvalue,
            r=r,
            norm=1,
            corrected=corrected,
        )
        for arm in range(2)
        for pulls, rounds in _rounds_by_pulls(q, d, arm, first=t // 2 - 1, last=t - 1).items()
    )
    spread = positive("diversity", diversity) / (max(1, r**2) * (d + 1))
    return (
        bad_estimate + _gaussian(within("mass", mass, 0, 0.5) * math.sqrt(t) / 8),
        bad_estimate + (d + 1) * (d + 2) * _gaussian(spread * math.sqrt(t) / 8),
    )


def proposition3(
    *, deviation: float, t: int, noise: float, d: int, diversity: float, r: float = 1.0
) -> tuple[float, float]:
    """The chances that ‖β̂ − β‖, and that |(β̂ − β)ᵀZ|, reach `deviation` while λ_min ≥ λ*·t/8."""
    d, r = _dimension(d), positive("r", r)
    size = positive("deviation", deviation) * positive("diversity", diversity)
    size *= math.sqrt(whole("t", t, least=1) / 128) / positive("noise", noise)

    def tail(x: float) -> float:
        return 2 * _gaussian(x) + 2 * d * _gaussian(x / (r * math.sqrt(d)))

    return tail(size), tail(size / math.sqrt(1 + r**2 * d))


def lemma1(*, deviation: float, samples: int, d: int, r: float = 1.0) -> float:
    """The chance that a first or second sample moment errs by more than `deviation`."""
    d, r = _dimension(d), positive("r", r)
    size = positive("deviation", deviation) * math.sqrt(whole("samples", samples, least=1))
    return d * (d + 3) * _gaussian(size / max(r, r**2))


def lemma2(*, level: float, t: int, noise: float, weight_bound: float = 1.0) -> float:
    """The chance that a sum of t Gaussian errors with predictable weights exceeds `level`."""
    scale = positive("noise", noise) * positive("weight_bound", weight_bound)
    return _gaussian(positive("level", level) / (scale * math.sqrt(whole("t", t, least=1))))


def lemma4(*, alpha: float, z: float) -> float:
    """(39): K_α·z^(−α/2), which bounds Σ 2^(−αk)·exp(−z/4ᵏ) over k ≥ 0 when α ≤ 2z."""
    half = within("alpha", alpha, 1e-9, 200) / 2
    constant = half**half / (1 - 4**-half) + math.gamma(half) / (2 * math.log(2))
    return constant * within("z", z, half) ** -half


def _gaussian(x: float) -> float:
    return math.exp(-x * x / 2)


def _q(q: float) -> float:
    return within("q", q, 1e-9, 100)


def _dimension(d: int) -> int:
    return whole("d", d, least=1)


def _rounds_by_pulls(q: float, d: int, arm: int, *, first: int, last: int) -> dict[int, int]:
    """For each value of T_i, how many of the rounds from `first` to `last` have it."""
    startup, count = startup_pulls(q, d), math.ceil(math.log(last + 1) / q)
    whole("ln(t)/q, the number of scheduled times,", count, least=1, most=_MOST_SCHEDULED_TIMES)
    times = np.floor(np.exp(q * np.arange(separation_index(q) + 1, count + 1))) + arm
    edges = np.clip([first, *times[times > 2 * startup], last + 1], first, last + 1)
    return {startup + k: int(rounds) for k, rounds in enumerate(np.diff(edges)) if rounds}
