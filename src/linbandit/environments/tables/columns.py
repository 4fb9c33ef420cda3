"""Whether a column of text holds numbers or categories."""

import re

import pandas as pd

MISSING_TEXT = ["", "?"]
# Among categories these may be meant: NA is also North America.
MISSING_NUMBER = [*MISSING_TEXT, "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "."]
FEW_VALUES = 10  # so few numbers among words are categories, as in 2, 4, "more"
DRESSED_NUMBER = "[-+(]?[$€£¥]? ?-?[0-9][0-9.,'’ \u00a0\u202f]*[%$€£¥)-]?"


def numbers_in(cells: pd.Series, decimal: str | None, thousands: str | None) -> pd.Series:
    """Each cell of text as a number, or NaN."""
    cells = cells.str.replace("\N{MINUS SIGN}", "-")
    if thousands:
        mark = "[ \u00a0\u202f]" if thousands.isspace() else re.escape(thousands)
        is_grouped = cells.str.match(f"[-+]?[0-9]{{1,3}}(?:{mark}[0-9]{{3}})+(?:[^0-9]|$)")
        cells = cells.mask(is_grouped, cells.str.replace(mark, "", regex=True))
    if decimal == ",":
        cells = cells.mask(cells.str.contains(".", regex=False)).str.replace(",", ".")
    return pd.to_numeric(cells, errors="coerce").astype(float)


def is_missing_number(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(MISSING_NUMBER)


def typed(column: pd.Series, decimal: str | None = None, thousands: str | None = None) -> pd.Series:
    """The column as floats or as categories, with NaN for what is missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    if column.dtype.kind in "biuf":
        return column.astype(float)
    cells = column.astype(str).where(column.notna(), "").str.strip()
    numbers = numbers_in(cells, decimal, thousands)
    words = cells[numbers.isna() & ~is_missing_number(cells)]
    if words.empty and numbers.notna().any():
        return numbers
    is_dressed = len(words) and words.str.fullmatch(DRESSED_NUMBER).all()
    if is_dressed or (numbers.nunique() > FEW_VALUES and numbers.count() > len(words)):
        advice = (
            "State how numbers are written with --decimal and --thousands, and remove any units"
            if re.fullmatch(DRESSED_NUMBER, words.iloc[0])
            else "Mend the cell, or empty it if the value is missing"
        )
        raise ValueError(
            f"column {column.name!r} holds numbers, but row {words.index[0]} has "
            f"{words.iloc[0][:40]!r}. {advice}; or leave the column out with --ignore"
        )
    return cells.str.normalize("NFC").mask(cells.isin(MISSING_TEXT)).astype("category")


def lookalikes(column: pd.Series) -> pd.Series:
    """The first rows of words that differ only in case, width or a final stop, as Yes and yes."""
    words = column.dropna().astype(str).drop_duplicates()
    keys = words.str.normalize("NFKC").str.casefold().str.rstrip(".")
    # Single letters are codes, whose case is meant.
    return words[(keys.duplicated(keep=False) & (words.str.len() > 1)).to_numpy()]


def refuse_doubtful_points(cells: pd.Series) -> None:
    """A column of 987 and 1.234, and never 1.23, may well have points between its thousands."""
    cells = cells[~is_missing_number(cells) & (cells != "0")]
    is_grouped = cells.str.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
    is_whole = cells.str.fullmatch("-?[0-9]{1,3}")
    if is_grouped.any() and is_whole.any() and (is_grouped | is_whole).all():
        row = is_grouped.idxmax()
        raise ValueError(
            f"column {cells.name!r} has {cells[row]!r} in row {row}, whose point may mark "
            "thousands. Pass --decimal , --thousands . if it does, and --decimal . if not"
        )
