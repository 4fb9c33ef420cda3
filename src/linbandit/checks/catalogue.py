"""Finds the papers of a package, and all that their modules declare."""

from __future__ import annotations

import difflib
import importlib
import pkgutil
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from types import ModuleType

from linbandit.checks.claim import Claim, Experiment, Figure, Paper


@dataclass(frozen=True)
class Entry:
    """A claim, and where it is declared."""

    paper: Paper
    module: str  # such as "gz.table1"
    claim: Claim


@dataclass(frozen=True)
class Catalogue:
    entries: Sequence[Entry]  # in the report's order

    @classmethod
    def discover(cls, package: ModuleType) -> Catalogue:
        """Every subpackage is a paper."""
        entries = []
        for folder in pkgutil.iter_modules(package.__path__):
            if folder.ispkg:
                paper = importlib.import_module(f"{package.__name__}.{folder.name}").PAPER
                for module in (f"{folder.name}.{name}" for name in paper.modules):
                    claims = importlib.import_module(f"{package.__name__}.{module}").CLAIMS
                    entries += [Entry(paper, module, claim) for claim in claims]
        catalogue = cls(sorted(entries, key=lambda entry: entry.paper.order))
        require_unique("claim", (claim.id for claim in catalogue.claims))
        require_unique("figure", (figure.name for figure in catalogue.figures))
        return catalogue

    @property
    def claims(self) -> list[Claim]:
        return [entry.claim for entry in self.entries]

    @property
    def figures(self) -> list[Figure]:
        figures = {id(figure): figure for claim in self.claims for figure in claim.figures}
        return list(figures.values())

    @property
    def experiments(self) -> list[Experiment]:
        return experiments_of([*self.claims, *self.figures])

    def only(self, patterns: Sequence[str]) -> Catalogue:
        """The claims whose ids match one of the shell-style patterns."""
        ids = [claim.id for claim in self.claims]
        chosen: set[str] = set()
        for pattern in patterns:
            matches = [name for name in ids if fnmatchcase(name, pattern)]
            if not matches:
                near = [name for name in ids if name.startswith(pattern)]
                near = near or difflib.get_close_matches(pattern, ids)
                hint = f"the nearest are {', '.join(near)}" if near else "see `linbandit claims`"
                raise ValueError(f"no claim matches {pattern!r}; {hint}")
            chosen.update(matches)
        return Catalogue([entry for entry in self.entries if entry.claim.id in chosen])


def experiments_of(users: Iterable[Claim | Figure]) -> list[Experiment]:
    return list(dict.fromkeys(experiment for user in users for experiment in user.experiments))


def require_unique(kind: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{count} {kind}s are named {name!r}")
