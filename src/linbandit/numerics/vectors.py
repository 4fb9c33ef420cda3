"""Small operations on vectors, as steps."""

import numpy as np

from linbandit.jit import Lane, compiled_as, fma, sqrt, where


def _dot(x: Lane, y: Lane) -> Lane:
    if len(x) != len(y):
        raise ValueError("dot needs two vectors of one length")
    total = float(x[0]) * y[0]
    for j in range(1, len(x)):
        total = fma(x[j], y[j], total)
    return total


@compiled_as(_dot)
def dot(x: Lane, y: Lane) -> Lane:
    """⟨x, y⟩, for two vectors of one length.

    >>> print(lb.dot([1, 2], [3, 4]))
    11.0
    """
    if len(x) != len(y):
        raise ValueError("dot needs two vectors of one length")
    return np.asarray(x, float).dot(y)


def largest(values: Lane) -> Lane:
    """The largest entry of a vector.

    >>> print(lb.kit.largest(np.array([1.0, 3.0, 2.0])))
    3.0
    """
    best = values[0]
    for j in range(1, len(values)):
        best = max(values[j], best)
    return best


def pick(values: Lane, index: Lane) -> Lane:
    """`values[index]`, faster where there are few."""
    chosen = values[0]
    for j in range(1, len(values)):
        chosen = where(index == j, values[j], chosen)
    return chosen


def normalise(x: Lane) -> None:
    """Scale a vector to length 1, in place.

    >>> x = np.array([3.0, 4.0])
    >>> lb.kit.normalise(x)
    >>> x
    array([0.6, 0.8])
    """
    scale = 1.0 / sqrt(dot(x, x))
    for j in range(len(x)):
        x[j] *= scale


def _fma_into(out: Lane, factor: Lane, x: Lane, y: Lane) -> Lane:
    for j in range(len(out)):
        out[j] = fma(factor, x[j], y[j])
    return out


@compiled_as(_fma_into)
def fma_into(out: Lane, factor: Lane, x: Lane, y: Lane) -> Lane:
    """Fill `out` with factor·x + y, and return it."""
    return np.add(factor * x, y, out)
