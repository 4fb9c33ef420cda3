"""The simulated problem of §4.3, and its constants by quadrature.

X is uniform on [−1, 1]ᵈ and the gap between the arms is g = Σ ±X_j/√d. No constant depends on
the signs, so they are all taken as +.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from linbandit import LinearResponse

DIMENSIONS = (2, 4, 6, 8, 10, 12)
HORIZONS = tuple(250 * k for k in (1, 2, 3, 4, 6, 12, 20, 30))
H = 1.0
EIGENVALUE = 1 / 3  # λ of (A1): E[ZZᵀ] is diag(1, 1/3, …, 1/3)
SETTINGS = (
    "X uniform on [−1, 1]ᵈ, β₁ = 0, β₂ = (0, ±1, …, ±1)/√d with fresh signs in each run, and "
    "q = min(0.1, 1/d²)."
)
_BOUNDARY_POINTS, _LEAST_STEPS = 10**6, 30


def printed_q(d: int) -> float:
    return min(0.1, d**-2)


def betas(signs: np.ndarray) -> np.ndarray:
    return np.array([np.zeros(len(signs) + 1), [0, *signs / math.sqrt(len(signs))]])


def with_random_signs(d: int, noise: float) -> LinearResponse:
    return LinearResponse(betas=lambda rng: betas(2.0 * rng.integers(2, size=d) - 1), noise=noise)


def with_plus_signs(d: int, noise: float) -> LinearResponse:
    """Regret has the same law as with random signs."""
    return LinearResponse(betas=betas(np.ones(d)), noise=noise)


def _sum_of(count: int) -> Any:
    """The law of a sum of `count` covariates."""
    from scipy import stats

    return stats.irwinhall(count, loc=-count, scale=2)


@cache
def boundary_density(d: int) -> float:
    """f(0), where the density of g is largest. So (A2) holds with L = 2·f(0)."""
    return math.sqrt(d) * float(_sum_of(d).pdf(0))


@cache
def moments_beyond(d: int, margin: float) -> np.ndarray:
    """E[ZZᵀ·1{g ≥ margin}]. Its mirror image has the same eigenvalues."""
    least = margin * math.sqrt(d)
    totals, weights = _quadrature(least, d, knot=d)
    weights = weights * _sum_of(d).pdf(totals)
    mass, first, second = (weights @ totals**power for power in range(3))
    square = second
    if d > 1:
        x, weights = _quadrature(-1, 1, knot=least + d - 1)
        square = weights @ (x**2 * _sum_of(d - 1).sf(least - x)) / 2
    moments = np.full((d + 1, d + 1), (second - d * square) / max(d * (d - 1), 1))
    np.fill_diagonal(moments, square)
    moments[0] = moments[:, 0] = [mass] + d * [first / d]
    return moments


def _quadrature(low: float, high: float, *, knot: float) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights that are exact for splines whose knots are 2 apart."""
    knots = np.arange(low + (knot - low) % 2, high, 2)
    edges = np.array([low, *knots, max(low, high)])
    nodes, weights = np.polynomial.legendre.leggauss(16)
    halves = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + halves * (nodes + 1)).ravel(), (halves * weights).ravel()


def diversity(d: int, margin: float) -> float:
    """λ* of (A3)."""
    return float(np.linalg.eigvalsh(moments_beyond(d, margin))[0])


def mass(d: int, margin: float) -> float:
    """p* of (13)."""
    return float(moments_beyond(d, margin)[0, 0])


def class_constants(d: int, margin: float) -> dict[str, Any]:
    """d, L and λ*, by the names that the bounds give them."""
    return {"d": d, "margin_slope": 2 * boundary_density(d), "diversity": diversity(d, margin)}


def mean_gap(d: int) -> float:
    """E|g|: the expected cost of forcing each arm once."""
    return 2 * math.sqrt(d) * float(moments_beyond(d, 0.0)[0, 1])


def side_moments(d: int) -> np.ndarray:
    """Q₋ and Q₊: E[ZZᵀ] over the side on which each arm is the better."""
    upper = moments_beyond(d, 0.0)
    return np.array([np.diag([1] + d * [EIGENVALUE]) - upper, upper])


@cache
def boundary_moments(d: int) -> np.ndarray:
    """E[ZZᵀ | g = 0]. The covariates sum to 0 there, so one variance fixes all covariances."""
    moments = np.zeros((d + 1, d + 1))
    moments[0, 0] = 1
    if d > 1:
        x, weights = _quadrature(-1, 1, knot=d - 1)
        square = weights @ (x**2 * _sum_of(d - 1).pdf(-x)) / (2 * _sum_of(d).pdf(0))
        moments[1:, 1:] = square * (d * np.eye(d) - 1) / (d - 1)
    return moments


def _gap_variance(d: int, noise: float) -> np.ndarray:
    """At a z on the boundary the estimated gap errs by about N(0, v/t), with v = zᵀ·this·z.

    This normal approximation is ours, not the paper's.
    """
    return noise**2 * np.linalg.inv(side_moments(d)).sum(axis=0)


def regret_constant(d: int, noise: float) -> float:
    """Unforced regret over ln n, as n grows: f(0)·E[v | g = 0]/2."""
    return boundary_density(d) * float(np.trace(_gap_variance(d, noise) @ boundary_moments(d))) / 2


@cache
def pulls_constant(d: int, noise: float) -> float:
    """Unforced inferior pulls over √n, as n grows: 2·f(0)·√(2/π)·E[√v | g = 0]."""
    steps = round(_BOUNDARY_POINTS ** (1 / max(d - 1, 2)))
    if steps < _LEAST_STEPS:
        raise ValueError(f"the grid on the boundary is too coarse for d = {d}; it serves up to 5")
    free = (2 * np.indices((steps,) * (d - 1)).reshape(d - 1, steps ** (d - 1)) + 1) / steps - 1
    z = np.vstack([np.ones(free.shape[1]), free, -free.sum(axis=0)])
    z = z[:, abs(z[-1]) <= 1].T
    v = ((z @ _gap_variance(d, noise)) * z).sum(axis=1)
    return 2 * boundary_density(d) * math.sqrt(2 / math.pi) * float(np.sqrt(v).mean())
