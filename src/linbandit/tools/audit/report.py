"""An audit's result, on a terminal and as files."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from tabulate import tabulate

from linbandit.support import folders
from linbandit.support.plotting import render
from linbandit.tools.audit.setting import FALSE_ALARMS, Setting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILES = ("report.md", "checks.csv", "curves.csv", "curves.png", "curves.pdf")
HOLDS, BROKEN, UNDECIDED, NOT_JUDGED = "holds", "BROKEN", "undecided", "not judged"


@dataclass(frozen=True, kw_only=True, repr=False)
class AuditReport:
    """`checks` has a row for each test, `measures` one for each case, and `curves` the figure's."""

    subject: str
    setting: Setting
    guarantees: list[str]
    checks: pd.DataFrame
    measures: pd.DataFrame
    notes: list[str]
    cases: dict[str, str]
    curves: pd.DataFrame
    draw: Callable[[pd.DataFrame], Figure]

    @property
    def passed(self) -> bool:
        """No guarantee is broken."""
        return BROKEN not in set(self.checks.verdict)

    def write(self, folder: str | Path) -> None:
        tables = [
            table.to_csv(index=False, float_format="%.6g").encode()
            for table in (self.checks, self.curves)
        ]
        contents = [self._markdown().encode(), *tables, *render(self.draw, self.curves)]
        folders.write(Path(folder), dict(zip(FILES, contents, strict=True)))

    def __repr__(self) -> str:
        return "\n\n".join([f"Audit of {self.subject}", *self._body("simple"), self._outcome()])

    def _outcome(self) -> str:
        if not self.passed:
            broken = (
                self.checks[self.checks.verdict == BROKEN].groupby("guarantee", sort=False).case
            )
            return "FAILED: " + "; ".join(f"{g} on {', '.join(cases)}" for g, cases in broken) + "."
        held, undecided = ((self.checks.verdict == each).sum() for each in (HOLDS, UNDECIDED))
        doubt = f", and {undecided} undecided at this horizon" if undecided else ""
        return f"PASSED: {held} checks hold{doubt}. That is evidence on these cases, and no proof."

    def _body(self, style: str) -> list[str]:
        rule = (
            "A guarantee is broken when more runs fail than `allowed`, which a failure rate of δ "
            f"does with probability at most {FALSE_ALARMS:g}."
        )
        return [
            *map(_wrapped, [f"Setting: {self.setting}.", *self.guarantees, rule]),
            *(_table(table, style) for table in (self.checks, self.measures)),
            *map(_wrapped, self.notes),
        ]

    def _markdown(self) -> str:
        parts = [
            "# Audit",
            textwrap.indent(self.subject, "    "),  # as code, so that it stays text
            f"**{self._outcome()}**",
            *self._body("pipe"),
            "![The curves of each case](curves.png)",
            "The numbers are in [checks.csv](checks.csv) and [curves.csv](curves.csv).",
            "## Cases",
            "\n".join(f"- **{name}**: {text}" for name, text in self.cases.items()),
        ]
        return "\n\n".join(parts) + "\n"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 100, break_on_hyphens=False)


def _table(table: pd.DataFrame, style: str) -> str:
    cells = table.map(_rounded).astype(object).where(table.notna(), None)
    return tabulate(cells, "keys", style, showindex=False, missingval="–")


def _rounded(cell: object) -> object:
    return float(f"{round(cell, 9):.3g}") if isinstance(cell, float) else cell
