"""All that a run found, as the two tables that the report is written from."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from linbandit.checks.catalogue import Catalogue
from linbandit.checks.claim import Claim, Experiment, Verdict
from linbandit.checks.options import Options
from linbandit.checks.published import KEY
from linbandit.checks.rounding import rounded_columns

# Users read these by position too, so new columns go last.
CHECKS = ["verdict", "expected", "published", "measured", "standard_error", "slack", "control"]
CHECKS += ["origin", "severity", "fitted", "paper", "quantity"]
POINTS = ["id", *KEY, "reading", "published", "measured", "standard_error", "published_error"]
POINTS += ["allowed", "fitted", "verdict", "paper"]


@dataclass(frozen=True)
class Findings:
    catalogue: Catalogue
    options: Options
    judged: pd.DataFrame  # from `judge`
    settings: Mapping[Experiment, str]  # from `settings_that_ran`
    tables: Mapping[str, pd.DataFrame]  # of the figures that are not drawn, by name

    @cached_property
    def checks(self) -> pd.DataFrame:
        """A row for each claim, by id, with its numbers as text."""
        claims = self.catalogue.claims
        checks = rounded_columns(self.judged.loc[[claim.id for claim in claims]]).assign(
            origin=[claim.origin for claim in claims],
            severity=[claim.severity for claim in claims],
            fitted=[_is_fitted(claim) for claim in claims],
            paper=[entry.source.key for entry in self.catalogue.entries],
            quantity=[claim.quantity for claim in claims],
        )
        return checks.assign(
            severity=checks.severity.where(checks.verdict != Verdict.REPRODUCED, "")
        )

    @cached_property
    def points(self) -> pd.DataFrame:
        """A row for each published value and reading."""
        rows = pd.DataFrame([*self._compared(), *self._uncompared()], columns=POINTS)
        numbers = ["x", "published", "measured", "standard_error", "published_error", "allowed"]
        rows = rows.astype(dict.fromkeys(numbers, float))
        return rows.drop_duplicates(["paper", *KEY, "published", "reading"], ignore_index=True)

    def checks_csv(self) -> str:
        return self.checks[CHECKS].to_csv(lineterminator="\n")

    def published_csv(self) -> str:
        return rounded_columns(self.points).to_csv(index=False, lineterminator="\n")

    def _compared(self) -> Iterator[dict[str, Any]]:
        for name, row in self.checks.iterrows():
            for point in row.points:
                own = {"id": name, "verdict": row.verdict, "paper": row.paper}
                yield point | own | {"published_error": point["error"]}

    def _uncompared(self) -> Iterator[dict[str, Any]]:
        """Values that a paper lists and no claim compares: left out, they would go unnoticed."""
        if self.options.only:
            return
        for source, claims in self.catalogue.papers.items():
            readings = [claim.reading for claim in claims if claim.reading]
            compared = {point[:3] for reading in readings for point in reading.points}
            for values in dict.fromkeys(reading.published for reading in readings):
                for row in values.rows:
                    if row[:3] not in compared:
                        point = zip([*KEY, "published", "published_error"], row, strict=True)
                        own = {"id": source.key, "paper": source.key, "reading": ""}
                        yield dict(point) | own | {"fitted": False, "verdict": ""}


def _is_fitted(claim: Claim) -> bool:
    reading = claim.reading
    return reading is not None and any(point[1] in reading.fitted_to for point in reading.points)
