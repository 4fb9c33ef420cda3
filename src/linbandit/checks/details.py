"""A paper's page of the report: settings, criteria, controls and evidence, section by section."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence

import pandas as pd

from linbandit.checks import markdown
from linbandit.checks.catalogue import experiments_of, grouped
from linbandit.checks.claim import Claim, Figure
from linbandit.checks.findings import Findings
from linbandit.checks.loading import Source
from linbandit.checks.overview import OVERVIEW, OVERVIEW_CAPTION
from linbandit.checks.rounding import rounded

LEGEND = f"""\
- [The first page](../{markdown.FIRST_PAGE}) explains the verdicts. Besides those, `inconclusive`
  means that the check has no power, and the note of a `not-checkable` claim says why it is so.
- Each criterion also meets a *control*, which is `ok` when a deliberately wrong variant is
  rejected or, for a claim that fails, when its repaired form is accepted.
- Settings are *printed* in the paper, *inferred* from the authors' other material, *chosen* by us
  or *fitted* to a published number. A fit is not an independent confirmation. *Values that ran*
  are recorded by the experiments themselves.
- ± is one standard error, *slack* is a bound over the observed value, and numbers below 10⁻⁹
  read 0."""
LABELS = {
    "statement": "Claim",
    "quantity": "Measured",
    "criterion": "Criterion",
    "control": "Control",
    "printed": "Printed settings",
    "inferred": "Inferred settings",
    "chosen": "Chosen settings",
    "fitted": "Fitted settings",
    "note": "Note",
    "credit": "Credit",
}
SHORT_TEXT = 60  # characters: easier to read again than to look up


def details(findings: Findings, source: Source) -> str:
    claims = findings.catalogue.papers[source]
    blocks = [f"## {source.paper.title}", source.paper.citation, LEGEND]
    for values in dict.fromkeys(claim.reading.published for claim in claims if claim.reading):
        blocks.append(f"**Source of the values in `{values.name}`.** {values.source}")
    shown: set[str] = set()
    for section, group in grouped(claims, lambda claim: claim.section).items():
        blocks += ["".join(f'<a id="{claim.id}"></a>' for claim in group), f"### {section}"]
        blocks += [_verdicts(findings, group), *_texts(findings, group), _ran(findings, group)]
        blocks.append(_command(group, findings.options.seed, source.outside))
        for figure in (figure for claim in group for figure in claim.figures):
            if figure.name not in shown:
                shown.add(figure.name)
                blocks += _figure(findings, figure)
    if any(findings.checks.slack[claim.id] for claim in claims):
        blocks += ["### The slack of every bound", *_image(OVERVIEW, OVERVIEW_CAPTION)]
    return markdown.page(findings, blocks)


def plain_text(claim: Claim, row: pd.Series) -> str:
    """One claim and its rounded row of checks, for a terminal."""
    fields = {label: getattr(claim, name) for name, label in LABELS.items()} | {
        "Values that ran": row.settings,
        "Published value": row.published,
        "Measured value": row.measured,
        "Standard error": row.standard_error,
        "Slack": row.slack,
        "Evidence": row.detail,
        "Control's result": f"{row.control}. {row.control_detail}" if row.control else "",
        "Origin": claim.origin,
        "Severity": claim.severity,
        "Verdict": f"{row.verdict} (expected: {row.expected})",
    }
    lines = [
        textwrap.fill(text, 100, initial_indent=f"  {label:<18}", subsequent_indent=" " * 20)
        for label, text in fields.items()
        if text
    ]
    return "\n".join([f"{claim.id} ({claim.section})", *lines])


def _verdicts(findings: Findings, claims: Sequence[Claim]) -> str:
    rows = findings.checks.loc[[claim.id for claim in claims]]
    table = rows.assign(
        claim="`" + rows.index + "`",
        verdict=rows.apply(markdown.verdict, axis="columns"),
        measured=rows.apply(markdown.measured, axis="columns"),
    )[["claim", "origin", "verdict", "severity", "published", "measured", "slack", "control"]]
    table = table.loc[:, (table != "").any()]
    return markdown.table(list(table), table.to_numpy().tolist())


def _texts(findings: Findings, claims: Sequence[Claim]) -> Iterator[str]:
    """What the claims share, once; then each group of claims with what is its own."""
    common = [name for name in LABELS if len({getattr(claim, name) for claim in claims}) == 1]
    own = [name for name in LABELS if name not in common]
    groups = grouped(claims, lambda claim: tuple(getattr(claim, name) for name in own))
    said: dict[tuple[str, str], str] = {}
    lines = list(_items(claims[0], common, said))
    for group in groups.values():
        if own:
            yield "\n".join(lines)
            yield markdown.codes(claim.id for claim in group) + ":"
            lines = list(_items(group[0], own, said))
        for claim in group:
            row = findings.checks.loc[claim.id]
            control = row.control_detail and f"*Control:* {row.control_detail}"
            if text := f"{row.detail} {control}".strip():
                lines.append(f"- **Evidence{f' for `{claim.id}`' * (len(group) > 1)}.** {text}")
    yield "\n".join(lines)


def _items(claim: Claim, names: Sequence[str], said: dict[tuple[str, str], str]) -> Iterator[str]:
    """The claim's texts as list items; a long one that is already `said` points to where."""
    for name in names:
        if text := getattr(claim, name):
            first = said.setdefault((name, text), claim.id)
            if first != claim.id and len(text) > SHORT_TEXT:
                text = f"As for `{first}`."
            yield f"- **{LABELS[name]}.** {text}"


def _ran(findings: Findings, claims: Sequence[Claim]) -> str:
    experiments = experiments_of([*claims, *(each for c in claims for each in c.figures)])
    lines = dict.fromkeys(filter(None, (findings.settings[each] for each in experiments)))
    return "Values that ran:\n\n- " + "\n- ".join(lines) if lines else ""


def _command(claims: Sequence[Claim], seed: int, outside: bool) -> str:
    checked = [claim.id for claim in claims if claim.check]
    flags = " --papers FOLDER" * outside + f" --seed {seed}" * bool(seed)
    others = ", or another id" * (len(checked) > 1)
    return f"To recompute: `linbandit check {checked[0]}{flags}`{others}." if checked else ""


def _figure(findings: Findings, figure: Figure) -> Iterator[str]:
    if figure.draw:
        yield from _image(figure.name, figure.caption)
    else:
        table = findings.tables[figure.name]
        cells = table.map(lambda x: rounded(x) if isinstance(x, float) else str(x))
        yield markdown.table(list(table), cells.to_numpy().tolist())
        yield f"{figure.caption} ([CSV](../figures/{figure.name}.csv))"


def _image(name: str, caption: str) -> Iterator[str]:
    yield f"![{name}](../figures/{name}.png)"
    yield f"{caption} ([PDF](../figures/{name}.pdf), [CSV](../figures/{name}.csv))"
