"""The time to read a table, over pandas' time for the same file."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import linbandit as lb
from benchmarks.timing import show, spread, timed
from linbandit.environments.tables.reading import TableReader

ROWS = 500_000
BLOCK = 50_000  # written once and repeated, since writing is far slower than reading
REPEATS = 3


def _files(rng):
    """Each file's columns, and the options with which pandas writes and reads it."""
    label = {"label": rng.integers(7, size=BLOCK)}
    counts = {f"n{i}": rng.integers(4000, size=BLOCK) for i in range(10)}
    flags = {f"is{i}": rng.binomial(1, 0.1, BLOCK) for i in range(44)}
    reals = {f"x{i}": rng.normal(size=BLOCK).round(5) for i in range(20)}
    gaps = {name: np.where(rng.random(BLOCK) < 0.01, np.nan, x) for name, x in reals.items()}
    words = {f"w{i}": rng.choice(["north", "south", "coast"], BLOCK) for i in range(5)}
    return {
        "55 columns of integers": (counts | flags | label, {}),
        "21 columns, with decimal commas": (reals | label, {"sep": ";", "decimal": ","}),
        "26 columns, with words and gaps": (label | words | gaps, {}),
    }


def tables():
    results = []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table.csv")
        for name, (columns, options) in _files(np.random.default_rng(0)).items():
            header, _, block = pd.DataFrame(columns).to_csv(index=False, **options).partition("\n")
            file.write_text(f"{header}\n{block * (ROWS // BLOCK)}", encoding="utf-8")
            theirs, reading, encoding = np.transpose(
                [_seconds(file, options) for _ in range(REPEATS)]
            )
            results.append(
                {
                    "file": name,
                    "pandas, s": f"{np.median(theirs):.2f}",
                    "reading": spread(reading / theirs),
                    "reading and making the features": spread((reading + encoding) / theirs),
                }
            )
    show(f"Tables of {ROWS:,} rows: our time over that of pandas.read_csv", results)


def _seconds(file, options):
    theirs, expected = timed(lambda: pd.read_csv(file, **options))
    reading, frame = timed(TableReader(label="label").read, file)
    encoding, _ = timed(lambda: lb.Dataset(frame, label="label"))
    numbers = expected.drop(columns="label").select_dtypes("number")
    np.testing.assert_array_equal(frame[numbers.columns], numbers)
    return theirs, reading, encoding
