"""§4: what it costs to keep the determinant up to date."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

import linbandit as lb
from linbandit.checks import Claim, Evidence, Shard, Verdict, experiment

TOLERANCE = 0.25


def increment(history: np.ndarray, x: np.ndarray) -> float:
    """What x adds to log det V̄, after one earlier action."""
    fit = lb.Ridge(len(x))
    fit.update(history, 0.0)
    before = fit.log_det
    fit.update(x, 0.0)
    return float(fit.log_det - before)


def entries_needed(x: np.ndarray) -> int:
    """How many entries of V̄, on or below the diagonal, can each alone change `increment`."""
    # The designs from eᵢ + eⱼ and from eᵢ − eⱼ differ in entry (i, j) and in no other.
    pairs = combinations_with_replacement(np.eye(len(x)), 2)
    return sum(abs(increment(a + b, x) - increment(a - b, x)) > 1e-9 for a, b in pairs)


@experiment(seconds=0.02, chosen={"dimensions": (4, 8, 16)})
def entry_counts(shard: Shard) -> pd.DataFrame:
    rows = [(d, entries_needed(np.ones(d))) for d in shard.settings["dimensions"]]
    return pd.DataFrame(rows, columns=["d", "entries"])


def check(counts: pd.DataFrame) -> tuple[Evidence, Evidence]:
    exponent = np.polyfit(np.log(counts.d), np.log(counts.entries), 1)[0]
    listed = ", ".join(f"{row.entries} at d = {row.d}" for row in counts.itertuples())

    def at_most(power: int) -> Evidence:
        detail = f"The entries needed are {listed}; the power {power} is allowed."
        return Evidence(holds=exponent <= power + TOLERANCE, measured=exponent, detail=detail)

    return at_most(1), at_most(2)


CLAIMS = [
    Claim(
        id="aps-determinant-cost",
        section="The earlier radii (§4)",
        statement="The determinant can be kept up to date in time linear in d.",
        quantity="exponent in d of the entries needed",
        criterion="An update must read every entry of V̄ that can change its result. Their number "
        f"grows no faster than d to the power {1 + TOLERANCE}.",
        control="Time quadratic in d, which is linear in the size of V̄.",
        inferred='The paper says "linear time", and we take that to mean linear in d.',
        chosen="The action is (1, …, 1). Entries are counted, and nothing is timed.",
        note="The matrix determinant lemma needs ‖x‖² in V̄⁻¹. OFUL computes that anyway, so the "
        "determinant adds next to nothing to its cost, which is the remark's point.",
        check=check,
        experiments=[entry_counts],
        expected=Verdict.NOT_REPRODUCED,
        severity="remark",
    )
]
