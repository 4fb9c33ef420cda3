"""log, exp, sin and cos from arithmetic alone, so that their bits are the same on every CPU.

The series are Taylor's. Each result is within 2 ulp. Plain Python has no fused multiply-add, so
its last bit may differ from the compiled one. It still avoids `math`, whose bits depend on the
system, because constants that `start` computes go into compiled runs. Arrays are left to NumPy.
"""

import math
from fractions import Fraction
from functools import reduce

import numpy as np

from linbandit.jit import Lane, compiled_as, each, floor, fma, from_bits, to_bits, where

_LOG_SERIES = tuple(2 / (2 * k + 1) for k in range(10, 0, -1))
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(14, 0, -1))
_SIN_SERIES = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(8, 0, -1))
_COS_SERIES = tuple((-1) ** k / math.factorial(2 * k) for k in range(8, 0, -1))
_LOG_2, _LOG_2_REST = math.log(2), 2.3190468138462996e-17  # their sum is ln 2 to 106 bits
_LOG_2_HEAD = math.floor(_LOG_2 * 2**32) / 2**32  # short, so its whole multiples are exact
_LOG_2_TAIL = _LOG_2 - _LOG_2_HEAD + _LOG_2_REST

_EXPONENT_SHIFT = np.uint64(52)
_MANTISSA = np.uint64(2**52 - 1)
_ROOT_HALF = math.sqrt(0.5)
_SQRT_HALF = to_bits(_ROOT_HALF)
_SQRT_HALF_TO_ONE = to_bits(1.0) - _SQRT_HALF
_TWO_52 = 2.0**52  # adding it leaves a whole number in a float's lowest bits
_TWO_52_BITS = to_bits(_TWO_52)


def _polynomial(x: Lane, coefficients: tuple[float, ...]) -> Lane:
    """Horner's rule on the odd and the even powers side by side, which halves the wait."""
    odd, even = coefficients[0], coefficients[1]
    for k in range(2, len(coefficients), 2):
        odd, even = fma(odd, x * x, coefficients[k]), fma(even, x * x, coefficients[k + 1])
    return fma(odd, x, even)


def _positive_log(x: Lane) -> Lane:
    # The shift carries into the exponent where the mantissa is above √2, so |excess| stays small.
    shifted = to_bits(x) + _SQRT_HALF_TO_ONE
    exponent = from_bits((shifted >> _EXPONENT_SHIFT) | _TWO_52_BITS) - (_TWO_52 + 1023)
    excess = from_bits((shifted & _MANTISSA) + _SQRT_HALF) - 1.0
    s = excess / (excess + 2.0)
    # ln(1 + e) = 2·atanh(s), and 2s = e − e·s keeps the rounding of s out of the leading term.
    correction = fma(s * s, _polynomial(s * s, _LOG_SERIES), -excess)
    return fma(exponent, _LOG_2, fma(s, correction, excess))


@compiled_as(_positive_log)
def positive_log(x: Lane) -> Lane:
    """`log` of a number that is known to be finite and at least 2⁻¹⁰²², which is quicker.

    >>> print(lb.kit.positive_log(1.0))
    0.0
    """
    return log(x)


def _log(x: Lane) -> Lane:
    tiny = x < 2.0**-1022
    value = positive_log(where(tiny, x * 2.0**64, x)) - where(tiny, 64 * _LOG_2, 0.0)
    return where(x > 0.0, where(x < math.inf, value, x), where(x == 0.0, -math.inf, math.nan))


@compiled_as(lambda x: each(_log, x))
def log(x: Lane) -> Lane:
    """The natural logarithm of a number, or of each entry of an array: −∞ at 0, and NaN below it.

    >>> print(lb.log(8) / lb.log(2))
    3.0
    """
    if isinstance(x, np.ndarray):
        return np.log(x, dtype=float)
    if not 0.0 < x < math.inf:
        return np.float64(-math.inf if x == 0.0 else x if x > 0.0 else math.nan)
    mantissa, exponent = math.frexp(x)
    if mantissa < _ROOT_HALF:
        mantissa, exponent = 2.0 * mantissa, exponent - 1
    excess = mantissa - 1.0
    s = excess / (excess + 2.0)
    square, series = s * s, 0.0
    for coefficient in _LOG_SERIES:
        series = (series + coefficient) * square
    return np.float64(exponent * _LOG_2 + (s * (series - excess) + excess))


def _power_of_two(n: Lane) -> Lane:
    return from_bits(to_bits(n + (_TWO_52 + 1023)) << _EXPONENT_SHIFT)


def _exp(x: Lane) -> Lane:
    x = min(max(x, -750.0), 750.0)
    n = floor(fma(x, 1 / _LOG_2, 0.5))
    reduced = fma(-n, _LOG_2_REST, fma(-n, _LOG_2, x))
    half = floor(0.5 * n)  # 2ⁿ in two factors, as it may not be a float itself
    value = fma(reduced, _polynomial(reduced, _EXP_SERIES), 1.0)
    return value * _power_of_two(half) * _power_of_two(n - half)


@compiled_as(lambda x: each(_exp, x))
def exp(x: Lane) -> Lane:
    """e to the power of a number or an array. A number's floor is the same compiled or not.

    >>> print(lb.exp(0), int(lb.exp(10)))
    1.0 22026
    """
    if isinstance(x, np.ndarray):
        return np.exp(x, dtype=float)
    if not -746.0 < x < 710.0:
        return np.float64(math.inf if x > 0.0 else 0.0 if x < 0.0 else math.nan)
    x = float(x)
    n = math.floor(x / _LOG_2 + 0.5)
    reduced, series = x - n * _LOG_2_HEAD - n * _LOG_2_TAIL, 0.0
    for coefficient in _EXP_SERIES:
        series = (series + coefficient) * reduced
    value = _scaled(series + 1.0, n)
    # Schedules take ⌊exp(q·s)⌋, so next to a whole number the last bit decides a round.
    if x and 0.5 < value < 2.0**53 and abs(value - round(value)) < 2e-15 * value:
        value = _compiled_bits_of_exp(x)
    return np.float64(value)


def _scaled(value: float, n: int) -> float:
    return value * math.ldexp(1.0, n // 2) * math.ldexp(1.0, n - n // 2)


def _compiled_bits_of_exp(x: float) -> float:
    def fused(*terms: float) -> float:
        first, second, added = map(Fraction, terms)
        return float(first * second + added)

    n = math.floor(fused(x, 1 / _LOG_2, 0.5))
    reduced = fused(-n, _LOG_2_REST, fused(-n, _LOG_2, x))
    odd, even = (
        reduce(lambda total, term: fused(total, reduced * reduced, term), _EXP_SERIES[first::2])
        for first in (0, 1)
    )
    return _scaled(fused(reduced, fused(odd, reduced, even), 1.0), n)


def cos_sin(turns: Lane) -> tuple[Lane, Lane]:
    """The cosine and sine of 2π·turns, for turns in [0, 1], with the same bits on every CPU.

    >>> [round(float(value), 3) for value in lb.kit.cos_sin(1 / 6)]
    [0.5, 0.866]
    """
    quarters = floor(fma(turns, 4.0, 0.5))
    angle = fma(quarters, -0.25, turns) * (2 * math.pi)
    square = angle * angle
    cos = fma(square, _polynomial(square, _COS_SERIES), 1.0)
    sin = fma(angle * square, _polynomial(square, _SIN_SERIES), angle)
    # Turn by the quarters, whose own cosine and sine are 0 or ±1.
    along, across = abs(quarters - 2.0) - 1.0, min(quarters, abs(quarters - 3.0) - 1.0)
    return fma(cos, along, -(sin * across)), fma(sin, along, cos * across)
