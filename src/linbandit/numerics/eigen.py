"""Eigenvectors of a small symmetric matrix, by Jacobi's rotations."""

from linbandit.jit import Lane, any_lane, fma, sqrt, where

MOST_SWEEPS = 100  # never reached by finite input


def diagonalise(matrix: Lane, axes: Lane) -> None:
    """Turn `matrix` until it is diagonal, and leave its eigenvectors as the rows of `axes`."""
    d = len(axes)
    for i in range(d):
        for j in range(d):
            axes[i, j] = 1.0 if j == i else 0.0
    for _ in range(MOST_SWEEPS):
        turned = False
        for p in range(d):
            for q in range(p):
                turned |= _rotate(matrix, axes, p, q)
        if not turned or d == 2:
            break


def _rotate(matrix: Lane, axes: Lane, p: int, q: int) -> bool:
    first, second, cross = matrix[p, p], matrix[q, q], matrix[p, q]
    needed = cross * cross > abs(1e-32 * first * second)  # a zero eigenvalue may round below 0
    if not any_lane(needed):
        return False
    half = 0.5 * (second - first)
    root = sqrt(fma(half, half, cross * cross))
    tan = where(needed, cross / (half + where(half < 0.0, -root, root)), 0.0)
    cos = 1.0 / sqrt(fma(tan, tan, 1.0))
    sin = tan * cos
    for k in range(len(axes)):
        x, y = axes[p, k], axes[q, k]
        axes[p, k], axes[q, k] = fma(cos, x, -(sin * y)), fma(sin, x, cos * y)
        x, y = matrix[p, k], matrix[q, k]
        if k != p and k != q:
            matrix[p, k] = matrix[k, p] = fma(cos, x, -(sin * y))
            matrix[q, k] = matrix[k, q] = fma(sin, x, cos * y)
    matrix[p, p], matrix[q, q] = fma(-tan, cross, first), fma(tan, cross, second)
    matrix[p, q] = matrix[q, p] = where(needed, 0.0, cross)
    return True
