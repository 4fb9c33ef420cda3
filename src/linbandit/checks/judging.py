"""From tables to verdicts, and the gate that compares them with the expected ones."""

from __future__ import annotations

import math
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import pandas as pd

from linbandit.checks.claim import Claim, Experiment, Verdict
from linbandit.checks.options import Options
from linbandit.checks.sharding import merge, whole

ERROR = "error"  # stands for the verdict of a check that raised

TableOf = Callable[[Experiment], pd.DataFrame]


def judge(claims: Sequence[Claim], table_of: TableOf) -> pd.DataFrame:
    """A row for each claim, indexed by id."""
    table_of = cache(table_of)
    rows = {
        # Copies, so that no check can alter the next one's input.
        claim.id: _row(claim, [table_of(experiment).copy() for experiment in claim.experiments])
        for claim in claims
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("id")


def recompute(claims: Sequence[Claim], options: Options, threads: int = 1) -> pd.DataFrame:
    """`judge` on fresh tables, in this process, with nothing stored."""
    return judge(claims, lambda each: merge(each, [whole(each, options).run(threads)]))


def surprises(claims: Sequence[Claim], verdicts: Mapping[str, str]) -> Iterator[str]:
    """Why the gate fails; nothing if it passes."""
    for claim in claims:
        verdict = verdicts.get(claim.id, "no verdict")
        if verdict != claim.expected:
            yield f"{claim.id}: expected {claim.expected}, got {verdict}"


def _row(claim: Claim, tables: Sequence[pd.DataFrame]) -> dict[str, Any]:
    row = {
        "verdict": str(Verdict.NOT_CHECKABLE),
        "expected": str(claim.expected),
        "published": math.nan if claim.published is None else float(claim.published),
        "measured": math.nan,
        "standard_error": math.nan,
        "slack": math.nan,
        "control": "",
        "detail": "",
        "control_detail": "",
    }
    if claim.check is None:
        return row
    try:
        evidence, control = claim.check(*tables)
        return row | {
            "verdict": str(claim.verdict(evidence, control)),
            "measured": float(evidence.measured),
            "standard_error": float(evidence.standard_error),
            "slack": float(evidence.slack),
            "control": "ok" if claim.control_behaved(control) else "failed",
            "detail": evidence.detail,
            "control_detail": control.detail,
        }
    except (MemoryError, OSError):
        raise  # the machine's fault, which must not be stored as the check's result
    except Exception as error:
        traceback.print_exc()
        return row | {"verdict": ERROR, "detail": f"The check raised `{error!r}`."}
