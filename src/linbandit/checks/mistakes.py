"""What can be wrong with a declaration, found before anything runs."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator, Sequence
from dataclasses import fields
from numbers import Integral, Real
from typing import Any

from linbandit.checks.claim import ORIGINS, SEVERITIES, Claim, Experiment, Figure, Paper, Verdict
from linbandit.checks.reading import Reading

NAME = r"\w[\w.+-]*"  # safe as a file's name, a link's anchor and a word of a command
RESERVED = ("bound-slack", "checks", "gate", "published")  # the workflow's own jobs and files


def in_paper(paper: Paper) -> Iterator[str]:
    yield from _in_texts(paper)
    yield from _in_list("modules", paper.modules, str)
    if not isinstance(paper.files, list | tuple):
        yield "`files` must be a list of paths"
    if not isinstance(paper.order, Real):
        yield f"`order` must be a number, not {paper.order!r}"


def in_claim(claim: Claim) -> Iterator[str]:
    yield from _in_texts(claim)
    if not re.fullmatch(NAME, claim.id):
        yield "its id may hold only letters, digits and . + - _"
    choices: dict[str, Sequence[str]] = {
        "expected": list(Verdict),
        "failure": list(Verdict),
        "origin": ORIGINS,
        "severity": ("", *SEVERITIES),
    }
    for name, allowed in choices.items():
        if getattr(claim, name) not in allowed:
            words = ", ".join(filter(None, allowed))
            yield f"`{name}` must be one of {words}, not {getattr(claim, name)!r}"
    if not isinstance(claim.published, Real | None):
        yield f"`published` must be a number, not {claim.published!r}; a CSV goes in a Reading"
    if not isinstance(claim.reading, Reading | None):
        yield f"`reading` must be a Reading, not {claim.reading!r}"
    if claim.reading:
        yield from _in_user("measure", claim.reading.measure, claim.reading.experiments)
    if claim.check is not None:
        yield from _in_user("check", claim.check, claim.experiments)
    elif claim.expected != Verdict.NOT_CHECKABLE:
        yield "it has no `check`, so it needs `expected=Verdict.NOT_CHECKABLE`"
    yield from _in_list("figures", claim.figures, Figure)
    for figure in claim.figures:
        yield from (f"the figure {figure.name!r}: {text}" for text in _in_figure(figure))


def _in_figure(figure: Figure) -> Iterator[str]:
    yield from _in_texts(figure)
    if not re.fullmatch(NAME, figure.name):
        yield "its name may hold only letters, digits and . + - _"
    if figure.name.lower() in RESERVED:
        yield "the workflow uses this name itself"
    yield from _in_user("numbers", figure.numbers, figure.experiments)
    if figure.draw is not None and not _takes(figure.draw, 1):
        yield "`draw` must be a function of one table"


def _in_user(name: str, function: Any, experiments: Sequence[Experiment]) -> Iterator[str]:
    for mistake in _in_list("experiments", experiments, Experiment):
        yield f"{mistake}; put `@experiment(...)` above each function"
    for each in experiments:
        if not hasattr(each.run, "__name__"):
            yield f"an experiment must be a function with a name, not {each.run!r}"
        yield from (f"the experiment {each.run.__name__}: {text}" for text in _in_experiment(each))
    if not _takes(function, len(experiments)):
        yield f"`{name}` must be a function of {len(experiments)} table(s), one an experiment"


def _in_experiment(experiment: Experiment) -> Iterator[str]:
    count, seconds = experiment.replications, experiment.seconds
    if not _takes(experiment.run, 1):
        yield "it must take one argument, its shard"
    if count is not None and not (isinstance(count, Integral) and count > 0):
        yield f"`replications` must be a whole number above 0, not {count!r}"
    if not (isinstance(seconds, Real) and 0 <= float(seconds) < float("inf")):
        yield f"`seconds` must be a number from 0 up, not {seconds!r}"
    for name in experiment.quick:
        if name not in experiment.settings:
            yield f"`quick` has {name!r}, which is not one of its settings"


def _in_texts(declared: Any) -> Iterator[str]:
    for field in fields(declared):
        if field.type == "str" and not isinstance(value := getattr(declared, field.name), str):
            yield f"`{field.name}` must be text, not {value!r}"


def _in_list(name: str, items: Any, kind: type) -> Iterator[str]:
    if not isinstance(items, list | tuple):
        yield f"`{name}` must be a list, not a single {type(items).__name__}"
    for item in items:
        if not isinstance(item, kind):
            shown = getattr(item, "__name__", None) or repr(item)
            yield f"`{name}` holds {shown}, which is no {kind.__name__}"


def _takes(function: Any, count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    return True
