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


def rounded_checks(checks: pd.DataFrame) -> pd.DataFrame:
    digits = {"published": 10, "measured": 4, "standard_error": 2, "slack": 3}
    return checks.assign(
        **{name: checks[name].apply(rounded, digits=count) for name, count in digits.items()}
    )
