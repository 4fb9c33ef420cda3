"""paper_checks.md: what holds and what does not, published against ours, then every claim."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import pandas as pd

from linbandit.checks import markdown
from linbandit.checks.catalogue import grouped
from linbandit.checks.claim import SEVERITIES, Claim, Verdict
from linbandit.checks.findings import Findings
from linbandit.checks.judging import ERROR
from linbandit.checks.loading import Source
from linbandit.checks.overview import OVERVIEW
from linbandit.checks.reading import CLOSE, STANDARD_ERRORS
from linbandit.checks.rounding import rounded_columns

LEGEND = (
    "*Reproduced*: the criterion was met, and a wrong control rejected; simulation supports a "
    "theorem and does not prove it. *Close*: outside three standard errors but within 5%, a level "
    "chosen after seeing the numbers. *Not-reproduced*: we do not get it. *Refuted*: it has a "
    "counterexample. *Fitted*: a setting was fitted to it, so it confirms nothing. *Ours*: our "
    "repairs and observations."
)
GUIDE = (
    "Each links to its settings, criterion, control and evidence; ± is one standard error. Data: "
    "[checks.csv](figures/checks.csv), [published.csv](figures/published.csv). "
    f"[One figure](figures/{OVERVIEW}.png) shows how tight each bound is."
)
FAILURES = (Verdict.NOT_REPRODUCED, Verdict.REFUTED)


def first_page(findings: Findings) -> str:
    papers = findings.catalogue.papers
    in_full = [source for source in papers if not source.paper.brief] or list(papers)
    blocks = ["## What holds, and what does not", _totals(findings), LEGEND]
    for source, claims in papers.items():
        blocks.append(f"**{_title(source)}.** {source.paper.summary}")
        if source in in_full:
            blocks.append("\n".join(_failures(findings, source, claims)))
    blocks.append(_credits(findings))
    if len(findings.points):
        blocks += ["## Published against ours", *_published(findings, in_full)]
    blocks += ["## Every claim", GUIDE]
    for source, claims in papers.items():
        if source in in_full:
            blocks += [f"### {source.paper.title}", *_lines(findings, source, claims)]
    if len(in_full) < len(papers):
        blocks.append("### The other papers")
        blocks += [_ids(findings, source) for source in papers if source not in in_full]
    return markdown.page(findings, blocks)


def _totals(findings: Findings) -> str:
    checks = findings.checks
    verdicts = [str(each) for each in [*Verdict, ERROR] if each in set(checks.verdict)]
    rows = []
    for source in findings.catalogue.papers:
        title = source.paper.title
        for origin, whose in {"paper": "the paper's", "ours": "ours"}.items():
            own = checks[(checks.paper == source.key) & (checks.origin == origin)]
            if len(own):
                rows.append([title, whose, *(_count(own[own.verdict == v]) for v in verdicts)])
                title = ""
    return markdown.table(["paper", "statements", *verdicts], rows)


def _count(rows: pd.DataFrame) -> str:
    return f"{len(rows)} ({rows.fitted.sum()} fitted)" if rows.fitted.any() else str(len(rows))


def _failures(findings: Findings, source: Source, claims: Sequence[Claim]) -> Iterator[str]:
    """The paper's own statements that fail, the gravest first."""
    verdicts = findings.checks.verdict
    failed = [c for c in claims if c.origin == "paper" and verdicts[c.id] in FAILURES]
    by_severity = grouped(failed, lambda claim: claim.severity)
    for severity in (each for each in (*SEVERITIES, "") if each in by_severity):
        yield f"- **Changes a {severity}:**" if severity else "- **Fails:**"
        alike = grouped(by_severity[severity], lambda claim: (claim.section, verdicts[claim.id]))
        for (section, verdict), group in alike.items():
            link = f"[{section}]({markdown.page_of(source)}#{group[0].id})"
            statements = dict.fromkeys(f"“{claim.statement}”" for claim in group)
            yield f"  - {link}, {verdict}: {' '.join(statements)}"


def _credits(findings: Findings) -> str:
    credited = [entry for entry in findings.catalogue.entries if entry.claim.credit]
    links = [
        f"[{section}]({markdown.page_of(source)}#{group[0].claim.id})"
        for (source, section), group in grouped(
            credited, lambda entry: (entry.source, entry.claim.section)
        ).items()
    ]
    known = f"Earlier work is credited under {', '.join(links)}. " if links else ""
    if not (known or findings.checks.verdict.isin(FAILURES).any()):
        return ""
    return f"{known}We do not know which findings are new."


def _published(findings: Findings, in_full: Sequence[Source]) -> Iterator[str]:
    yield (
        "[figures/published.csv](figures/published.csv) has every value. Tables give a series' "
        "last point, and the range of our differences over all its points."
    )
    drawn = {figure.name for figure in findings.catalogue.figures}
    for source, claims in findings.catalogue.papers.items():
        points = findings.points[findings.points.paper == source.key]
        if not len(points):
            continue
        title, figure = source.paper.title, source.paper.figure
        compared = points.dropna(subset="measured")
        left = len(points) - len(compared)
        caveats = f" {left} listed values are not compared." if left else ""
        widest = max(claim.reading.standard_errors for claim in claims if claim.reading)
        if widest > STANDARD_ERRORS:
            caveats += f" Up to {widest:g} standard errors are allowed here."
        if source in in_full:
            yield f"**{title}.**{caveats}"
            if figure in drawn:
                yield f"![{figure}](figures/{figure}.png)"
            header = ["figure", "series", "reading", "at", "published", "ours", "off by", "verdict"]
            series = compared.groupby(["figure", "series", "reading"], sort=False)
            yield markdown.table(header, (_series(rows) for _, rows in series))
        else:
            picture = f" ([figure](figures/{figure}.png))" if figure in drawn else ""
            yield f"**{title}**{picture}. {_agreement(compared)}{caveats}"


def _series(points: pd.DataFrame) -> list[str]:
    last = rounded_columns(points.nlargest(1, "x")).iloc[0]
    off = 100 * (points.measured - points.published) / points.published.abs()
    ends = dict.fromkeys(f"{round(end, 1) + 0.0:+.1f}%" for end in (off.min(), off.max()))
    verdicts = "/".join(points.verdict.unique()) + (" (fitted)" if last.fitted else "")
    ours = markdown.measured(last)
    names = [last.figure, last.series, last.reading]
    return [*names, last.x, last.published, ours, "…".join(ends), verdicts]


def _agreement(points: pd.DataFrame) -> str:
    free = points[~points.fitted.astype(bool)]
    off = (free.measured - free.published).abs()
    agree = off <= free.allowed
    near = ~agree & (off <= CLOSE * free.published.abs())
    fitted = len(points) - len(free)
    return (
        f"Of {len(points)} comparisons, {agree.sum()} agree within the errors, {near.sum()} more "
        f"within 5%, and {(~agree & ~near).sum()} do not"
        + (f"; {fitted} are fitted." if fitted else ".")
    )


def _lines(findings: Findings, source: Source, claims: Sequence[Claim]) -> Iterator[str]:
    # Release 1.0 had an anchor for each section, by its first claim's id, and links to them exist.
    anchored = {group[0].id for group in grouped(claims, lambda claim: claim.section).values()}
    for origin, heading in {"paper": "the paper's claim", "ours": "our claim"}.items():
        rows = []
        for claim in (claim for claim in claims if claim.origin == origin):
            row = findings.checks.loc[claim.id]
            anchor = f'<a id="{claim.id}"></a>' if claim.id in anchored else ""
            link = f"{anchor}[{claim.id}]({markdown.page_of(source)}#{claim.id})"
            quantity = claim.quantity.removesuffix(".")
            rows.append([link, markdown.verdict(row), quantity, markdown.measured(row)])
            rows[-1].append(row.published)
        if rows:
            header = [heading, "verdict", "quantity", "measured", "published"]
            width = len(header) - (not any(row[-1] for row in rows))
            yield markdown.table(header[:width], (row[:width] for row in rows))


def _ids(findings: Findings, source: Source) -> str:
    own = findings.checks[findings.checks.paper == source.key]
    groups = [
        f"{verdict.capitalize()}{' (ours)' * (origin == 'ours')}: {markdown.codes(rows.index)}."
        for (origin, verdict), rows in own.groupby(["origin", "verdict"], sort=False)
    ]
    return f"**{_title(source)}.** {' '.join(groups)}"


def _title(source: Source) -> str:
    return f"[{source.paper.title}]({markdown.page_of(source)})"
