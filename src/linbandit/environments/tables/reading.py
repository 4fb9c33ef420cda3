"""A delimited text file or a Parquet file as a table, with a note of all that was skipped."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd
from pandas.io.common import get_handle

from linbandit.environments.tables import sniffing
from linbandit.environments.tables.columns import MISSING_NUMBER, listed, typed

SAMPLE_ROWS = 200
ADVICE = "If the table was misread, pass --header, --skip-rows or --separator (such as space)"
ZIP_CLUTTER = r"^__MACOSX/|\.DS_Store$|/$"
FOREIGN = {
    "ARFF": rb"(?im)^@relation\s",
    "LIBSVM": rb"\A(#.*\n)*([-+.,\d]+([ \t]+(qid|\d+):[-+.\deE]+)*[ \t]+\d+:\S+\s*\n){2}",
    "Vowpal Wabbit": rb"\A([^|,;\t\n]*\|\w*( [^\s|:]+:[-+.\deE]+)+\s*\n){2}",
    "JSON": rb'\A[\[\s]*\{\s*"',
    "Excel or OpenDocument": rb"(?s)\A\xd0\xcf\x11\xe0|\APK\x03.*(Content_Types|xl/work|oasis)",
    "NumPy": rb"(?s)\A\x93NUMPY|\APK\x03.{27,99}\.npy",
    "MATLAB or HDF5": rb"\AMATLAB \d|\A\x89HDF",
    "gzip": rb"\A\x1f\x8b",  # under a name that does not say so
}


@dataclass(kw_only=True)
class TableReader:
    """The command's flags. What is None is inferred."""

    label: str
    ignore: Sequence[str] = ()
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    skip_rows: int = 0
    drop_unlabelled: bool = False
    bins: int | None = None

    def read(self, file: Path) -> pd.DataFrame:
        """Rows are numbered as in a spreadsheet. Sets `notes`, and `label` to the exact name."""
        try:
            content = _unpacked(file)
        except Exception as error:  # each decompressor has errors of its own
            raise ValueError(f"{file} cannot be read: {error}") from None
        for name, pattern in FOREIGN.items():
            if not self.skip_rows and re.search(pattern, content[:100_000]):
                raise ValueError(f"{file} is in the {name} format: convert it to CSV or Parquet")
        try:
            frame = self._parquet(content) if content[:4] == b"PAR1" else self._delimited(content)
        except (pd.errors.ParserError, csv.Error, re.error) as error:
            raise ValueError(f"{file} is not one table: {str(error).strip()}. {ADVICE}") from None
        if len(rows := frame.index[typed(frame.iloc[:, self.target], is_label=True).isna()]):
            if not self.drop_unlabelled:
                raise ValueError(f"no label in row {listed(rows)}: mend it, or --drop-unlabelled")
            self._note(f"Dropped {len(rows):,} with no label: row", rows)
            frame = frame.drop(rows)
        columns = {
            i: typed(frame.iloc[:, i], self.decimal, is_label=i == self.target and not self.bins)
            for i in self.used
        }
        if self.bins:
            if columns[self.target].dtype != float:
                raise ValueError(f"--bins needs numbers, but the label {self.label!r} holds text")
            columns[self.target] = pd.qcut(columns[self.target], self.bins, duplicates="drop")
        return pd.concat(columns.values(), axis="columns")

    def _choose(self, names: list[str], how: str) -> None:
        self.target = _position("--label", self.label, names)
        ignored = {_position("--ignore", name, names) for name in self.ignore}
        if self.target in ignored:
            raise ValueError(f"--ignore names the label, {names[self.target]!r}")
        self.label, self.used = names[self.target], sorted(set(range(len(names))) - ignored)
        self.notes = [f"Read {len(names)} columns {how}."]
        self._note("Left out, as asked:", [names[i] for i in sorted(ignored)])

    def _note(self, text: str, items: Sequence[object]) -> None:
        self.notes += [f"{text} {listed(items)}."] if len(items) else []

    def _parquet(self, content: bytes) -> pd.DataFrame:
        try:
            frame = pd.read_parquet(io.BytesIO(content)).rename(columns=str)
        except ImportError:
            raise ValueError("Parquet needs the extra `parquet`: pip install pyarrow") from None
        self._choose(list(frame.columns), "of Parquet")
        return frame.set_axis(range(1, len(frame) + 1))

    def _lines(self, content: bytes) -> list[str]:
        try:
            text = io.TextIOWrapper(io.BytesIO(content), self.encoding).read()
            if "\0" in text:
                raise UnicodeError("it has NUL characters")
        except (UnicodeError, LookupError) as error:
            advice = "State its --encoding, such as cp1252 or utf-16, or save it as CSV in UTF-8"
            raise ValueError(f"the file is not {self.encoding} text ({error}). {advice}") from None
        lines = text.removeprefix("\N{BYTE ORDER MARK}").split("\n")
        while len(lines) > 1 and not lines[-1]:
            lines.pop()
        return [""] * len(lines[: self.skip_rows]) + lines[self.skip_rows :]

    def _delimited(self, content: bytes) -> pd.DataFrame:
        lines, head = self._lines(content), self.skip_rows + SAMPLE_ROWS
        shown = separator = self.separator or sniffing.separator_of(lines[:head])
        if separator == " ":
            lines = [line.replace("\t", " ").strip() for line in lines]
        elif len(separator) > 1:  # a regular expression, which pandas' fast parser cannot take
            lines, separator = [re.sub(separator, "\t", line.strip()) for line in lines], "\t"
        dialect: dict = {"delimiter": separator, "skipinitialspace": True}
        sample = lines[:head] + lines[head :: len(lines) // SAMPLE_ROWS + 1]  # it may be sorted
        sample += islice(filter(re.compile(r"\.\d").search, lines[head:]), 10)  # 1.234 may be rare
        rows = [[cell.strip() for cell in row] for row in csv.reader(sample, **dialect)]
        top, cells = sniffing.table_in(rows, self.label)
        header = sniffing.has_header(cells, self.label) if self.header is None else self.header
        names = [(cells[i][0] or f"Unnamed: {i + 1}") if header else str(i + 1) for i in cells]
        self._choose(names, f"separated by {shown!r}, with {'a' if header else 'no'} header")
        self._note("Skipped, as above the table:", [row[0] for row in rows[:top] if any(row)])
        frame = self._parse(lines, dialect, top + header, cells.iloc[1 if header else 0 :])
        return frame.set_axis(names, axis="columns")

    def _parse(self, lines: list, dialect: dict, above: int, sample: pd.DataFrame) -> pd.DataFrame:
        width, is_numeric = sample.shape[1], sample.apply(sniffing.are_numbers).all()
        texts = [i for i in self.used if i == self.target or not is_numeric[i]]
        if not self.decimal and (numeric := [i for i in self.used if i not in texts]):
            self.decimal = sniffing.decimal_of(sample[numeric], dialect["delimiter"])
        missing = [case(text) for text in [*MISSING_NUMBER, "NaN"] for case in (str, str.upper)]
        content = "\n".join(lines).encode()
        parse = partial(
            pd.read_csv,
            names=range(width + 1),  # one more, to catch a long row
            skiprows=above,
            skip_blank_lines=False,
            decimal=self.decimal or ".",
            dtype=dict.fromkeys(texts, object),
            na_values={i: [""] if i in texts else missing for i in range(width + 1)},
            keep_default_na=False,
            **dialect,
        )
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = parse(io.BytesIO(content))
        # Parsing in parts is twice as fast, but may type those of one column in different ways.
        if any(frame[i].dtype.kind == "O" for i in self.used if i not in texts):
            frame = parse(io.BytesIO(content), low_memory=False)
        frame.index = pd.RangeIndex(len(frame)) + above + 1
        is_blank = frame.isna().all(axis="columns")
        # pandas pads a short row in silence, and lets a stray quote join two. Looking is slow.
        last = max((i for i in sample if any(sample[i])), default=0)
        suspects = frame.index[frame.pop(width).notna() | (frame[last].isna() & ~is_blank)]
        suspects = range(1, len(lines) + 1) if above + len(frame) < len(lines) else suspects
        reader = csv.reader((lines[i - 1] for i in suspects), strict=True, **dialect)
        for i, row in zip(suspects, reader, strict=False):
            if i > above and any(row) and (len(row) < width or any(row[width:])):
                raise csv.Error(f"row {i} has {len(row)} cells, and most have {width}")
        self._note("Skipped, as blank: row", frame.index[is_blank])
        return frame[~is_blank]


def _unpacked(file: Path) -> bytes:
    if file.suffix.lower() == ".zip":  # pandas counts folders, and what macOS adds, as files
        with zipfile.ZipFile(file) as archive:
            names = [name for name in archive.namelist() if not re.search(ZIP_CLUTTER, name)]
            if len(names) == 1:
                return archive.read(names[0])
    with get_handle(file, "rb", compression="infer", is_text=False) as opened:
        return opened.handle.read()


def _position(flag: str, wanted: str, names: list[str]) -> int:
    alike = [i for i, name in enumerate(names) if name.casefold() == wanted.casefold()]
    if wanted in names or len(alike) == 1:
        return names.index(wanted) if wanted in names else alike[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    raise ValueError(f"{flag} {wanted!r} names none of the columns, {listed(names)}. {ADVICE}")
