"""A delimited text file as a table. Where its form is in doubt, the error names the flag."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from linbandit.environments.tables.columns import (
    is_missing_number,
    numbers_in,
    refuse_doubtful_points,
    typed,
)
from linbandit.environments.tables.encoding import listed
from linbandit.kit import validation

SAMPLE_ROWS = 20
LAYOUT_ADVICE = "Skip lines above the table with --skip-rows, or state the --separator"


@dataclass(frozen=True, kw_only=True)
class Form:
    """How a file is written. The header and the separator are inferred unless they are stated."""

    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str = "utf-8"
    skip_rows: int = 0

    def __post_init__(self) -> None:
        decimal = validation.choice("--decimal", self.decimal or ".", [".", ","])
        validation.whole("--skip-rows", self.skip_rows, least=0)
        if self.thousands is not None:
            marks = [mark for mark in ",. '’" if mark != decimal]
            validation.choice(f"with --decimal {decimal} --thousands", self.thousands, marks)


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame  # its rows are numbered as in a spreadsheet
    label: str
    notes: list[str]


def read_table(file: Path, label: str, form: Form, ignore: Sequence[str] = ()) -> Table:
    cells, separator = _cells(file, form)
    is_blank = (cells == "").all(axis="columns")
    cells = cells[~is_blank]
    if len(cells) < 2 or cells.shape[1] < 2:
        raise ValueError(
            f"{file} has {len(cells):,} row(s) of {cells.shape[1]} column(s), which is too few. "
            f"{LAYOUT_ADVICE}"
        )
    has_header = _has_header(cells, label, form) if form.header is None else form.header
    if has_header:
        names = [name or f"Unnamed: {i}" for i, name in enumerate(cells.iloc[0], 1)]
        cells = cells.iloc[1:]
        naming = f"The columns are {listed(names)}. {LAYOUT_ADVICE}"
    else:
        names = [str(number) for number in range(1, cells.shape[1] + 1)]
        naming = (
            f"The first row is read as data, so give a column's number, from 1 to {len(names)}, "
            "or pass --header"
        )
    target = _position("--label", label, names, naming)
    ignored = {_position("--ignore", name, names, naming) for name in ignore}
    if target in ignored:
        raise ValueError(f"--ignore names the label, {names[target]!r}")
    texts = [cells[i].rename(name) for i, name in enumerate(names) if i not in ignored]
    if separator != "," and form.decimal is None:
        for text in texts:
            refuse_doubtful_points(text)
    columns = [typed(text, form.decimal, form.thousands) for text in texts]
    header = "a header" if has_header else "no header, so they are numbered from 1"
    notes = [f"Read {file}: {len(names)} columns separated by {separator!r}, with {header}."]
    if is_blank.any():
        notes.append(f"Skipped, as blank: row {listed(is_blank.index[is_blank])}.")
    if ignored:
        notes.append(f"Left out, as asked: {listed(names[i] for i in sorted(ignored))}.")
    return Table(pd.concat(columns, axis="columns"), names[target], notes)


def _cells(file: Path, form: Form) -> tuple[pd.DataFrame, str]:
    try:
        text = file.read_text(encoding=form.encoding)
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{file} cannot be read as {form.encoding} text ({error}). State its --encoding, such "
            "as cp1252 or utf-16, or save it as CSV in UTF-8"
        ) from None
    if "\0" in text:
        raise ValueError(
            f"{file} is not {form.encoding} text. State its --encoding, such as utf-16"
        )
    lines = text.removeprefix("\N{BYTE ORDER MARK}").rstrip("\n").split("\n")
    first = next((i for i in range(form.skip_rows, len(lines)) if lines[i].strip()), None)
    if first is None:
        raise ValueError(f"{file} has no rows to read")
    separator = form.separator or _sniffed(lines[first : first + SAMPLE_ROWS])
    try:
        cells = pd.read_csv(
            io.StringIO("\n" * first + "\n".join(lines[first:])),  # so that errors count all lines
            sep=separator,
            header=None,
            skiprows=first,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            engine="python",  # it tells a short row from one that ends in empty cells
        )
    except (pd.errors.ParserError, csv.Error) as error:
        raise ValueError(f"{file} is not one table: {error}. {LAYOUT_ADVICE}") from None
    cells.index += first + 1
    is_short = cells.isna().any(axis="columns")
    cells = cells.fillna("").apply(lambda column: column.str.strip())
    if (is_short := is_short & (cells != "").any(axis="columns")).any():
        raise ValueError(
            f"row {is_short.idxmax()} of {file} has fewer than the {cells.shape[1]} cells of row "
            f"{first + 1}: complete it or remove it"
        )
    return cells, separator


def _sniffed(lines: list[str]) -> str:
    try:
        return csv.Sniffer().sniff("\n".join(lines), delimiters=",;\t|").delimiter
    except csv.Error:
        return ","


def _has_header(cells: pd.DataFrame, label: str, form: Form) -> bool:
    verdicts = [_is_name(cells[i], form) for i in cells]
    first_row = cells.iloc[0].tolist()
    if not label.isdecimal() and label in first_row:
        if verdicts[first_row.index(label)] is not False:
            return True
    elif not label.isdecimal() and True in verdicts:
        return True  # the label is not there, and the error will list these names
    is_counting = first_row in ([str(i + start) for i in cells] for start in (0, 1))
    if is_counting or (True in verdicts) == (False in verdicts):
        raise ValueError(
            f"the first row may hold names or data: {listed(first_row)}. Pass --header or "
            "--no-header"
        )
    return True in verdicts


def _is_name(column: pd.Series, form: Form) -> bool | None:
    """Whether the first cell is unlike those below it, or None if that cannot be told."""
    is_number = numbers_in(column, form.decimal, form.thousands).notna()
    first, rest = column.iloc[0], column.iloc[1:]
    if is_missing_number(column.iloc[:1]).all():
        return None
    if is_number.iloc[1:].mean() > 0.5:
        return not is_number.iloc[0]
    if (rest == first).any():
        return False
    return True if rest.duplicated(keep=False).all() else None


def _position(flag: str, wanted: str, names: list[str], naming: str) -> int:
    if wanted in names:
        return names.index(wanted)
    folded = [name.casefold() for name in names]
    if folded.count(wanted.casefold()) == 1:
        return folded.index(wanted.casefold())
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    raise ValueError(f"{flag} {wanted!r} names no column. {naming}")
