"""The workflow's jobs, derived from the claims. Snakemake schedules them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from linbandit.checks import overview, store
from linbandit.checks.catalogue import Catalogue, experiments_of, require_unique
from linbandit.checks.claim import Claim, Experiment, Figure
from linbandit.checks.judging import judge, surprises
from linbandit.checks.options import Options
from linbandit.checks.report import OVERVIEW, OVERVIEW_CAPTION, Report, grouped
from linbandit.checks.rounding import rounded_checks
from linbandit.checks.sharding import Piece, batches, merge
from linbandit.support.fingerprint import Fingerprint
from linbandit.support.plotting import render

NUMERICS = ("numba", "numpy", "pandas", "scipy")
GRAPHICS = ("matplotlib", "seaborn")
CHECKS = Path("figures/checks.csv")


@dataclass(frozen=True, kw_only=True)
class Job:
    rule: str
    name: str  # unique over all rules
    digest: str  # of all the code, settings and inputs that shape its outputs
    inputs: Sequence[Path] = ()  # all paths are relative to the output folder
    outputs: Sequence[Path]
    make: Callable[[int], Sequence[bytes]]  # from a number of threads to the outputs' contents
    seconds: float = 0
    caption: str = ""
    category: str = ""

    @property
    def receipt(self) -> Path:
        return Path("results/receipts", self.digest)


class Plan:
    """The jobs by name. Their `make` reads inputs from `root`, the output folder."""

    def __init__(self, catalogue: Catalogue, options: Options, root: Path) -> None:
        self.catalogue = catalogue.only(options.only) if options.only else catalogue
        self.options = options
        self.root = root
        self._places: dict[Experiment, list[tuple[Path, int]]] = {}

    @cached_property
    def jobs(self) -> dict[str, Job]:
        catalogue = self.catalogue
        simulations = [self._simulate(b) for b in batches(catalogue.experiments, self.options)]
        verdicts = [
            self._judge(module, [entry.claim for entry in entries])
            for module, entries in grouped(catalogue.entries, lambda entry: entry.module).items()
        ]
        figures = [self._figure(figure) for figure in catalogue.figures]
        report = self._report(verdicts, [job for job in figures if job.rule == "table"])
        jobs = [*simulations, *verdicts, *figures, self._overview(verdicts), report]
        jobs.append(self._gate(report))
        require_unique("job", (job.name for job in jobs))
        return {job.name: job for job in jobs}

    def run(self, job: Job, threads: int) -> None:
        store.write(self.paths(job.outputs), job.make(threads), self.root / job.receipt)

    def is_done(self, job: Job) -> bool:
        """Whether the files are, byte for byte, what this very code and config wrote."""
        return store.is_intact(self.paths(job.outputs), self.root / job.receipt)

    def paths(self, relative: Iterable[Path]) -> list[Path]:
        return [self.root / path for path in relative]

    def _simulate(self, batch: Sequence[Piece]) -> Job:
        digest = _digest(Piece.run, *((piece.experiment.run, piece.shard) for piece in batch))
        module = ".".join(batch[0].experiment.run.__module__.split(".")[-2:])
        name = f"{module}.{batch[0].name}.{digest}"
        output = Path(f"results/simulate/{name}.pkl.gz")
        for position, piece in enumerate(batch):
            self._places.setdefault(piece.experiment, []).append((output, position))
        return Job(
            rule="simulate",
            name=name,
            digest=digest,
            outputs=[output],
            make=lambda threads: [store.pack([piece.run(threads) for piece in batch])],
            seconds=sum(piece.seconds for piece in batch),
        )

    def _judge(self, module: str, claims: Sequence[Claim]) -> Job:
        digest = _digest(
            judge,
            merge,
            *(
                (c.id, c.check, c.published, c.expected, c.failure, self._sources(c))
                for c in claims
            ),
        )
        return Job(
            rule="judge",
            name=f"{module}.{digest}",
            digest=digest,
            inputs=self._inputs(claims),
            outputs=[Path(f"results/judge/{module}.{digest}.pkl.gz")],
            make=lambda _: [store.pack(judge(claims, self._table))],
        )

    def _figure(self, figure: Figure) -> Job:
        def make(_: int) -> Sequence[bytes]:
            return _files(figure.numbers(*map(self._table, figure.experiments)), figure.draw)

        user = next(e for e in self.catalogue.entries if figure in e.claim.figures)
        code = (_files, merge, figure.numbers, figure.draw)
        return Job(
            rule="figure" if figure.draw else "table",
            name=figure.name,
            digest=_digest(*code, figure.name, self._sources(figure), libraries=GRAPHICS),
            inputs=self._inputs([figure]),
            outputs=_figure_paths(figure.name)[: None if figure.draw else 1],
            make=make,
            caption=figure.caption,
            category=user.paper.title,
        )

    def _overview(self, verdicts: Sequence[Job]) -> Job:
        def make(_: int) -> Sequence[bytes]:
            return _files(overview.slack_numbers(self._checks(verdicts)), overview.draw_slack)

        code = (_files, overview.slack_numbers, overview.draw_slack)
        return Job(
            rule="figure",
            name=OVERVIEW,
            digest=_digest(*code, [job.digest for job in verdicts], libraries=GRAPHICS),
            inputs=[job.outputs[0] for job in verdicts],
            outputs=_figure_paths(OVERVIEW),
            make=make,
            caption=OVERVIEW_CAPTION,
            category="Summary",
        )

    def _report(self, verdicts: Sequence[Job], tables: Sequence[Job]) -> Job:
        def make(_: int) -> Sequence[bytes]:
            checks = rounded_checks(self._checks(verdicts))
            printed = {job.name: _read_csv(self.root / job.outputs[0]) for job in tables}
            text = Report(self.catalogue, self.options, checks, printed).markdown()
            summary = checks.drop(columns=["detail", "control_detail"])
            return [text.encode(), summary.to_csv().encode()]

        sources = [*verdicts, *tables]
        code = (Report, rounded_checks, self.catalogue, self.options)
        return Job(
            rule="report",
            name="checks",
            digest=_digest(*code, [job.digest for job in sources]),
            inputs=[job.outputs[0] for job in sources],
            outputs=[Path("paper_checks.md"), CHECKS],
            make=make,
        )

    def _gate(self, report: Job) -> Job:
        def make(_: int) -> Sequence[bytes]:
            verdicts = _read_csv(self.root / CHECKS).set_index("id").verdict.to_dict()
            if found := list(surprises(self.catalogue.claims, verdicts)):
                hint = f"See {self.root / report.outputs[0]}."
                sys.exit("\n".join(["The gate failed:", *found, hint]))
            return [b"Every verdict is the expected one.\n"]

        return Job(
            rule="gate",
            name="gate",
            digest=_digest(surprises, report.digest),
            inputs=[CHECKS],
            outputs=[Path("results/gate.txt")],
            make=make,
        )

    def _sources(self, user: Claim | Figure) -> str:
        return repr([self._places[experiment] for experiment in user.experiments])

    def _inputs(self, users: Iterable[Claim | Figure]) -> list[Path]:
        return sorted({path for each in experiments_of(users) for path, _ in self._places[each]})

    def _table(self, experiment: Experiment) -> pd.DataFrame:
        places = self._places[experiment]
        return merge(experiment, [store.unpack(self.root / path)[at] for path, at in places])

    def _checks(self, verdicts: Sequence[Job]) -> pd.DataFrame:
        return pd.concat([store.unpack(self.root / job.outputs[0]) for job in verdicts])


def _digest(*roots: object, libraries: tuple[str, ...] = ()) -> str:
    return Fingerprint(*roots, _versions(NUMERICS + libraries)).digest[:16]


@cache
def _versions(libraries: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(version, libraries))


def _figure_paths(name: str) -> list[Path]:
    return [Path(f"figures/{name}.{suffix}") for suffix in ("csv", "png", "pdf")]


def _files(table: pd.DataFrame, draw: Callable | None) -> list[bytes]:
    csv = table.to_csv(index=False, float_format="%.9g").encode()
    return [csv, *(render(draw, table) if draw else ())]


def _read_csv(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, na_values=[""])
