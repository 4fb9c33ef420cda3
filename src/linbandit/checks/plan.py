"""The workflow's jobs, derived from the claims. Snakemake schedules them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from linbandit.checks import markdown, overview, store
from linbandit.checks.catalogue import Catalogue, experiments_of, grouped, require_unique
from linbandit.checks.claim import Claim, Experiment, Figure
from linbandit.checks.details import details
from linbandit.checks.findings import Findings
from linbandit.checks.first_page import first_page
from linbandit.checks.judging import judge, surprises
from linbandit.checks.loading import Entry, Source
from linbandit.checks.options import Options
from linbandit.checks.sharding import Piece, batches, merge, settings_that_ran
from linbandit.support import folders
from linbandit.support.fingerprint import Fingerprint
from linbandit.support.plotting import render

NUMERICS = ("numba", "numpy", "pandas", "scipy")
GRAPHICS = ("matplotlib", "seaborn")
CHECKS, PUBLISHED = "figures/checks.csv", "figures/published.csv"


@dataclass(frozen=True, kw_only=True)
class Job:
    rule: str
    name: str  # unique over all rules
    digest: str  # of all the code, settings, data and inputs that shape its outputs
    inputs: Sequence[str] = ()  # all paths are relative to the output folder
    outputs: Sequence[str]
    make: Callable[[int], Sequence[bytes]]  # from a number of threads to the outputs' contents
    seconds: float = 0
    caption: str = ""
    category: str = ""


class Plan:
    """The jobs by name. Their `make` reads inputs from `root`, the output folder."""

    def __init__(self, catalogue: Catalogue, options: Options, root: Path) -> None:
        self.catalogue = catalogue.only(options.only) if options.only else catalogue
        self.options = options
        self.root = root
        self._places: dict[Experiment, list[tuple[str, int]]] = {}
        self._owners: dict[Experiment, list[Source]] = {}
        for source, claims in self.catalogue.papers.items():
            figures = [figure for claim in claims for figure in claim.figures]
            for each in experiments_of([*claims, *figures]):
                self._owners.setdefault(each, []).append(source)

    @cached_property
    def jobs(self) -> dict[str, Job]:
        catalogue = self.catalogue
        simulations = [self._simulate(b) for b in batches(catalogue.experiments, self.options)]
        modules = grouped(catalogue.entries, lambda entry: entry.module)
        verdicts = [self._judge(entries) for entries in modules.values()]
        figures = [self._figure(figure) for figure in catalogue.figures]
        tables = [job for job in figures if job.rule == "table"]
        report = self._report(list(zip(verdicts, modules.values(), strict=True)), tables)
        jobs = [*simulations, *verdicts, *figures, self._overview(verdicts), report]
        jobs.append(self._gate(report))
        require_unique("job", (job.name for job in jobs))
        return {job.name: job for job in jobs}

    @property
    def visible(self) -> list[str]:
        """The outputs whose names hold no digest, and so might be those of a user's files."""
        jobs = [job for job in self.jobs.values() if job.rule not in ("simulate", "judge")]
        return [name for job in jobs for name in job.outputs]

    def run(self, job: Job, threads: int) -> None:
        folders.write(self.root, dict(zip(job.outputs, job.make(threads), strict=True)), job.digest)

    def is_done(self, job: Job) -> bool:
        """Whether the files are, byte for byte, what this very code, data and config wrote."""
        return folders.vouches(self.root, job.digest, job.outputs)

    def _simulate(self, batch: Sequence[Piece]) -> Job:
        first = batch[0].experiment
        data = [source.data for piece in batch for source in self._owners[piece.experiment]]
        digest = _digest(Piece.run, data, *(x for p in batch for x in (p.experiment.run, p.shard)))
        module = f"{self._owners[first][0].key}.{first.run.__module__.rpartition('.')[2]}"
        name = f"{module}.{batch[0].name}.{digest}"
        output = f"results/simulate/{name}.pkl.gz"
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

    def _judge(self, entries: Sequence[Entry]) -> Job:
        claims, experiments = [entry.claim for entry in entries], _experiments(entries)

        def make(_: int) -> Sequence[bytes]:
            shards = self._shards(experiments)
            settings = [settings_that_ran(each, shards[each]) for each in experiments]
            return [store.pack((judge(claims, lambda e: merge(e, shards[e])), settings))]

        digest = _digest(
            *(judge, merge, settings_that_ran, Claim, entries[0].source.data),
            [(self._places[e], e.settings, e.marks, e.quick) for e in experiments],
            [(c.id, c.check, c.reading, c.published, c.expected, c.failure) for c in claims],
            [[self._places[each] for each in c.experiments] for c in claims],
        )
        name = f"{entries[0].module}.{digest}"
        return Job(
            rule="judge",
            name=name,
            digest=digest,
            inputs=self._inputs(experiments),
            outputs=[f"results/judge/{name}.pkl.gz"],
            make=make,
        )

    def _figure(self, figure: Figure) -> Job:
        def make(_: int) -> Sequence[bytes]:
            shards = self._shards(figure.experiments)
            tables = [merge(each, shards[each]).copy() for each in figure.experiments]
            return _files(figure.numbers(*tables), figure.draw)

        source = next(e.source for e in self.catalogue.entries if figure in e.claim.figures)
        code = (_files, merge, figure.numbers, figure.draw)
        places = [self._places[each] for each in figure.experiments]
        return Job(
            rule="figure" if figure.draw else "table",
            name=figure.name,
            digest=_digest(*code, figure.name, places, source.data, libraries=GRAPHICS),
            inputs=self._inputs(figure.experiments),
            outputs=_figure_paths(figure.name)[: None if figure.draw else 1],
            make=make,
            caption=figure.caption,
            category=source.paper.title,
        )

    def _overview(self, verdicts: Sequence[Job]) -> Job:
        def make(_: int) -> Sequence[bytes]:
            checks = pd.concat([self._stored(job)[0] for job in verdicts])
            return _files(overview.slack_numbers(checks, labels), overview.draw_slack)

        labels = overview.labels(self.catalogue)
        code = (_files, overview.slack_numbers, overview.draw_slack)
        return Job(
            rule="figure",
            name=overview.OVERVIEW,
            digest=_digest(*code, labels, [job.digest for job in verdicts], libraries=GRAPHICS),
            inputs=[job.outputs[0] for job in verdicts],
            outputs=_figure_paths(overview.OVERVIEW),
            make=make,
            caption=overview.OVERVIEW_CAPTION,
            category="Summary",
        )

    def _report(self, verdicts: Sequence[tuple[Job, list[Entry]]], tables: Sequence[Job]) -> Job:
        def make(_: int) -> Sequence[bytes]:
            checks = []
            settings: dict[Experiment, str] = {}
            for job, entries in verdicts:
                rows, lines = self._stored(job)
                checks.append(rows)
                settings |= dict(zip(_experiments(entries), lines, strict=True))
            printed = {job.name: _read_csv(self.root / job.outputs[0]) for job in tables}
            findings = Findings(self.catalogue, self.options, pd.concat(checks), settings, printed)
            texts = [first_page(findings), findings.checks_csv(), findings.published_csv()]
            texts += [details(findings, source) for source in papers]
            return [text.encode() for text in texts]

        papers = list(self.catalogue.papers)
        sources = [*(job for job, _ in verdicts), *tables]
        code = (first_page, details, Findings, self.options)
        return Job(
            rule="report",
            name="checks",
            digest=_digest(*code, repr(list(_words(self.catalogue))), [j.digest for j in sources]),
            inputs=[job.outputs[0] for job in sources],
            outputs=[markdown.FIRST_PAGE, CHECKS, PUBLISHED, *map(markdown.page_of, papers)],
            make=make,
        )

    def _gate(self, report: Job) -> Job:
        def make(_: int) -> Sequence[bytes]:
            checks = pd.read_csv(self.root / CHECKS, dtype=str, keep_default_na=False)
            verdicts = checks.set_index("id").verdict.to_dict()
            if found := list(surprises(self.catalogue.claims, verdicts)):
                hint = f"See {self.root / report.outputs[0]}."
                sys.exit("\n".join(["The gate failed:", *found, hint]))
            return [b"Every verdict is the expected one.\n"]

        return Job(
            rule="gate",
            name="gate",
            digest=_digest(surprises, report.digest),
            inputs=[CHECKS],
            outputs=["results/gate.txt"],
            make=make,
        )

    def _inputs(self, experiments: Iterable[Experiment]) -> list[str]:
        return sorted({path for each in experiments for path, _ in self._places[each]})

    def _shards(self, experiments: Sequence[Experiment]) -> dict[Experiment, list[pd.DataFrame]]:
        files = {path: store.unpack(self.root / path) for path in self._inputs(experiments)}
        return {each: [files[path][at] for path, at in self._places[each]] for each in experiments}

    def _stored(self, verdicts: Job) -> tuple[pd.DataFrame, list[str]]:
        return store.unpack(self.root / verdicts.outputs[0])


def _experiments(entries: Sequence[Entry]) -> list[Experiment]:
    """With those that only a figure uses, since the report prints their settings too."""
    claims = [entry.claim for entry in entries]
    return experiments_of([*claims, *(figure for claim in claims for figure in claim.figures)])


def _words(catalogue: Catalogue) -> Iterator[object]:
    """All that the report takes from the declarations. Their code is in its inputs' digests."""
    for source, claims in catalogue.papers.items():
        yield source.key, source.outside, replace(source.paper, files=())
        for claim in claims:
            yield [getattr(claim, field.name) for field in fields(claim) if field.type == "str"]
            yield [(figure.name, figure.caption, not figure.draw) for figure in claim.figures]
            yield [each.run.__name__ for each in _experiments([Entry(source, "", claim)])]


def _digest(*roots: object, libraries: tuple[str, ...] = ()) -> str:
    fingerprint = Fingerprint(*roots, store.FORMAT, _versions(NUMERICS + libraries))
    if fingerprint.unnamed:
        raise ValueError(f"a paper's results could go stale unnoticed: {fingerprint.unnamed}")
    return fingerprint.digest[:16]


@cache
def _versions(libraries: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(version, libraries))


def _figure_paths(name: str) -> list[str]:
    return [f"figures/{name}.{suffix}" for suffix in ("csv", "png", "pdf")]


def _files(table: pd.DataFrame, draw: Callable | None) -> list[bytes]:
    csv = table.to_csv(index=False, float_format="%.9g", lineterminator="\n").encode()
    return [csv, *(render(draw, table) if draw else ())]


def _read_csv(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, na_values=[""])
