"""Numbers as text that does not show the last bits, in which machines differ."""

from __future__ import annotations

import math

import pandas as pd

DECIMALS = 9  # what is smaller may be all rounding error, as an identity's residual is


def rounded(value: float, digits: int = 4) -> str:
    """To `digits` significant digits, though counts stay whole. NaN gives no text."""
    if math.isnan(value):
        return ""
    # Rounding twice puts 0.0625 ± 1 ulp on one side of the tie; adding 0 drops the sign of -0.
    value = round(float(f"{value:.10g}"), DECIMALS) + 0.0
    if 10**digits <= abs(value) < 1e7:
        return f"{value if value.is_integer() else float(f'{value:.{digits}g}'):.0f}"
    return f"{value:.{digits}g}"


def brief(value: float) -> str:
    """For a sentence: three significant digits, or a large number's whole part."""
    value = float(f"{value:.10g}")
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else rounded(value, 3) or "undefined"


def with_error(sample: pd.Series) -> str:
    """The mean and its standard error, both to the error's second digit."""
    error = sample.sem()
    if not error > 10**-DECIMALS:
        return brief(sample.mean())
    decimals = max(0, 1 - math.floor(math.log10(error)))
    return f"{sample.mean():,.{decimals}f} ± {error:,.{decimals}f}"


def rounded_checks(checks: pd.DataFrame) -> pd.DataFrame:
    digits = {"published": 10, "measured": 4, "standard_error": 2, "slack": 3}
    return checks.assign(
        **{name: checks[name].apply(rounded, digits=count) for name, count in digits.items()}
    )
