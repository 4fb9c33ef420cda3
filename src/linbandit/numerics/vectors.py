"""Small operations on vectors, as steps."""

from linbandit.jit import Lane, fma, sqrt, step, where


@step
def dot(x: Lane, y: Lane) -> Lane:
    """⟨x, y⟩, for two vectors of one length.

    >>> print(lb.dot(np.array([1.0, 2.0]), np.array([3.0, 4.0])))
    11.0
    """
    if len(x) != len(y):
        raise ValueError("dot needs two vectors of one length")
    total = x[0] * y[0]
    for j in range(1, len(x)):
        total = fma(x[j], y[j], total)
    return total


@step
def largest(values: Lane) -> Lane:
    """The largest entry of a vector.

    >>> print(lb.kit.largest(np.array([1.0, 3.0, 2.0])))
    3.0
    """
    best = values[0]
    for j in range(1, len(values)):
        best = max(values[j], best)
    return best


@step
def pick(values: Lane, index: Lane) -> Lane:
    """`values[index]`, faster where there are few."""
    chosen = values[0]
    for j in range(1, len(values)):
        chosen = where(index == j, values[j], chosen)
    return chosen


@step
def copy_where(condition: Lane, source: Lane, target: Lane) -> None:
    for j in range(len(source)):
        target[j] = where(condition, source[j], target[j])


@step
def normalise(x: Lane) -> None:
    scale = 1.0 / sqrt(dot(x, x))
    for j in range(len(x)):
        x[j] *= scale
