"""Radii to audit, written for δ = 0.05 and R = λ = S = 1.

linbandit audit examples/radii.py:fixed_time
"""

import math

LEVEL = math.log(1 / 0.05)


def theorem2(t, d, log_det):
    """Theorem 2 of Abbasi-Yadkori, Pál and Szepesvári. It passes."""
    return math.sqrt(log_det + 2 * LEVEL) + 1


def mixture(t, d, log_det):
    """The same two terms, added in squares. It is narrower, and passes."""
    return math.sqrt(log_det + 2 * LEVEL + 1)


def fixed_time(t, d, log_det):
    """A χ² tail bound plus the bias: right for a design fixed beforehand, at one time. It fails."""
    return math.sqrt(d + 2 * math.sqrt(d * LEVEL) + 2 * LEVEL) + 1
