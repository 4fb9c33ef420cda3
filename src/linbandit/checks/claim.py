"""What a paper's module declares: experiments, figures and claims.

The workflow, the report and the gate are all derived from these declarations.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas as pd

    from linbandit.checks.reading import Reading


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    CLOSE = "close"
    NOT_REPRODUCED = "not-reproduced"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"
    NOT_CHECKABLE = "not-checkable"


@dataclass(frozen=True, kw_only=True)
class Paper:
    """Declared as `PAPER` in a paper's `__init__`."""

    title: str  # as headings name it
    citation: str
    summary: str  # a few sentences for the report's first screen
    modules: Sequence[str]  # in the paper's order, which is the report's
    order: int = 100  # papers are reported by this, then by their folders' names
    brief: bool = False  # on the first page it gets its summary and totals, and no line per claim
    figure: str = ""  # the name of a figure to show on the first page


@dataclass(frozen=True, kw_only=True)
class Shard:
    """The part of an experiment that one job computes."""

    seed: int
    replications: range
    threads: int = 1
    quick: bool = False  # a first look: experiments shorten their longest horizons
    settings: Mapping[str, Any] = field(default_factory=dict)  # the experiment's, as overridden

    @property
    def arguments(self) -> dict[str, Any]:
        return {"seed": self.seed, "replications": self.replications, "threads": self.threads}


@dataclass(frozen=True, kw_only=True, eq=False)
class Experiment:
    """A seeded computation that gives one flat table.

    With `replications`, the table has a `replication` column, and replication i's rows do not
    depend on the shard that holds it. Without, the experiment is always a single job.

    `settings` are defaults that a user may override by name: each a number, a string, a boolean
    or a list of them. `run` reads them from `Shard.settings`. Experiments that declare the same
    name are overridden together.
    """

    run: Callable[[Shard], pd.DataFrame]
    replications: int | None = None
    seconds: float = 1  # of one core for the whole, compiling aside; sizes and orders the jobs
    settings: Mapping[str, Any] = field(default_factory=dict)
    marks: Mapping[str, str] = field(default_factory=dict)
    quick: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Figure:
    """`numbers` turns the experiments' tables into the figure's CSV, which alone is drawn.

    A figure without `draw` is a table, and is printed in the report.
    """

    name: str
    caption: str
    experiments: Sequence[Experiment]
    numbers: Callable[..., pd.DataFrame]
    draw: Callable[[pd.DataFrame], matplotlib.figure.Figure] | None = None


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """One application of a claim's criterion."""

    holds: bool
    measured: float
    standard_error: float = 0.0  # 0 for an exact computation
    slack: float = math.nan  # bound over observed value, for claims that are bounds
    detail: str = ""  # a sentence or two of measured numbers
    close: bool = False  # it does not hold, but comes within 5%


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A statement of a paper, and how it is put to the test.

    `check` takes the experiments' tables, and applies one criterion twice: to the statement, then
    to its control. The control of a claim that is expected to reproduce is wrong on purpose and
    must be rejected; that of any other claim is the repaired form and must be accepted.
    """

    id: str
    section: str  # such as "Theorem 3"; claims that share one are reported together
    statement: str
    quantity: str  # what `published` and `measured` are values of
    criterion: str
    control: str
    check: Callable[..., tuple[Evidence, Evidence]] | None  # None if not checkable
    experiments: Sequence[Experiment] = ()
    figures: Sequence[Figure] = ()
    published: float | None = None  # only a number that the paper prints
    printed: str = ""  # settings that the paper gives
    chosen: str = ""  # settings that we chose
    inferred: str = ""  # settings that follow from the authors' other material
    fitted: str = ""  # settings that we fitted to a published number
    note: str = ""  # what a reader should make of it; the reason, if there is no verdict
    expected: Verdict = Verdict.REPRODUCED
    failure: Verdict = Verdict.NOT_REPRODUCED  # REFUTED where failing is a counterexample
    origin: str = "paper"
    severity: str = ""
    credit: str = ""
    reading: Reading | None = None

    def control_behaved(self, control: Evidence) -> bool:
        if self.expected == Verdict.REPRODUCED:
            return not control.holds
        return bool(control.holds or control.close) != (self.expected == Verdict.CLOSE)

    def verdict(self, evidence: Evidence, control: Evidence) -> Verdict:
        if not self.control_behaved(control):
            return Verdict.INCONCLUSIVE
        if evidence.holds:
            return Verdict.REPRODUCED
        return Verdict.CLOSE if evidence.close else self.failure


def experiment(
    *,
    replications: int | None = None,
    seconds: float = 1,
    settings: Mapping[str, Any] | None = None,
    printed: Mapping[str, Any] | None = None,
    chosen: Mapping[str, Any] | None = None,
    inferred: Mapping[str, Any] | None = None,
    fitted: Mapping[str, Any] | None = None,
    quick: Mapping[str, Any] | None = None,
) -> Callable[[Callable[[Shard], pd.DataFrame]], Experiment]:
    groups = {"printed": printed, "inferred": inferred, "chosen": chosen, "fitted": fitted}
    values = dict(settings or {})
    marks = {}
    for mark, group in groups.items():
        for name, value in (group or {}).items():
            if name in values:
                raise ValueError(f"the setting {name!r} is declared twice")
            values[name], marks[name] = value, mark
    return lambda run: Experiment(
        run=run,
        replications=replications,
        seconds=seconds,
        settings=values,
        marks=marks,
        quick=quick or {},
    )
