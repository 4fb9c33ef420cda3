"""Theorem 4: the regret of rarely switching OFUL, and its number of solves."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linbandit.bounds.aps import theorem3_corrected, theorem4
from linbandit.checks.claim import Claim, Evidence, Shard, Verdict, experiment
from linbandit.checks.rounding import brief
from linbandit.papers.aps.bounded import (
    WHOLE_PATHS,
    Bound,
    step_holds,
    under_at_horizon,
    under_throughout,
)
from linbandit.papers.aps.cases import (
    CHANGING,
    DECOY,
    DECOY_TEXT,
    NARROW,
    RESCALED,
    TRAP,
    Case,
    play,
)
from linbandit.papers.aps.figure2 import NEVER
from linbandit.papers.aps.theorem3 import UNITS_TEXT, WORST
from linbandit.policies.oful import OFUL
from linbandit.policies.rarely_switching import RarelySwitchingOFUL

GROWTH = 0.9


def alone_at_solves(horizon: int) -> np.ndarray:
    """Set 0 in the rounds of a solve. While only e₁ is played, det V̄ is t in round t."""
    order, t = np.ones(horizon), 1
    while t <= horizon:
        order[t - 1] = 0
        t = math.floor((1 + GROWTH) * t) + 1
    return order


STALE = [
    Case(
        name="the sets with a zero action",
        sets=[[(0.5, 0)], [(0, 0), (-0.6, 0.8)]],
        order=lambda horizon: np.arange(horizon).clip(max=1),
    ),
    Case(name="the sets of unit vectors", sets=[[(1, 0)], [(1, 0), (0, 1)]], order=alone_at_solves),
]
LONG_DECOY = replace(DECOY.in_units(1000), noise=0.0, horizon=2)


def variants(**constants: Any) -> dict[str, OFUL]:
    return {
        "printed": RarelySwitchingOFUL(growth=GROWTH, printed=True, **constants),
        "repaired": RarelySwitchingOFUL(growth=GROWTH, **constants),
        "never": RarelySwitchingOFUL(growth=NEVER, **constants),
        "always": OFUL(**constants),
    }


@experiment(replications=32, seconds=1)
def switching_runs(shard: Shard) -> pd.DataFrame:
    cases = [TRAP, NARROW, CHANGING, *STALE, LONG_DECOY, *RESCALED]
    return play(variants, cases, shard).assign(growth=GROWTH)


def printed_bound(*, n: int, d: int, **constants: float) -> float:
    """It is not real for n < d, so its value at n = d serves there."""
    return theorem4(n=max(n, d), d=d, **constants)


def of(runs: pd.DataFrame, policy: str, *cases: Case) -> pd.DataFrame:
    """The policy's runs on these cases, or on all."""
    runs = runs[runs.policy == policy]
    return runs[runs.case.isin([case.name for case in cases])] if cases else runs


def check_paths(
    runs: pd.DataFrame, bound: Bound, policy: str, *cases: Case
) -> tuple[Evidence, Evidence]:
    ours, never = of(runs, policy, *cases), of(runs, "never", *cases)
    return under_throughout(ours, bound), under_throughout(never, bound)


def check_step(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    factor = math.sqrt(1 + GROWTH)
    return step_holds(of(runs, "repaired"), factor), step_holds(of(runs, "never"), factor)


def check_solves(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    def few(table: pd.DataFrame) -> Evidence:
        last = table[table.t == TRAP.horizon]
        allowed = 1 + last.log_det / math.log1p(GROWTH)
        worst = (last.updates / allowed).idxmax()
        return Evidence(
            holds=(table.updates <= 1 + table.log_det / math.log1p(GROWTH)).all(),
            measured=last.updates[worst],
            slack=allowed[worst] / last.updates[worst],
            detail=f"The tightest run ends with {last.updates[worst]:,.0f} solves, of "
            f"{brief(allowed[worst])} allowed.",
        )

    return few(runs[runs.policy.isin(["printed", "repaired"])]), few(of(runs, "always"))


def check_stale(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    printed, repaired = of(runs, "printed", *STALE), of(runs, "repaired", *STALE)
    return under_at_horizon(printed, theorem4), under_at_horizon(repaired, theorem4)


def check_units(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    printed = of(runs, "printed", LONG_DECOY)
    return under_at_horizon(printed, theorem4), under_at_horizon(printed, theorem3_corrected)


COMMON: dict[str, Any] = {"section": "Theorem 4", "experiments": [switching_runs]}
REFUTED: dict[str, Any] = COMMON | {
    "quantity": WORST,
    "criterion": "Every run ends under the bound.",
    "expected": Verdict.REFUTED,
    "failure": Verdict.REFUTED,
}
NEVER_SWITCHES = "A policy that solves once and never switches."
EVERY_CASE = (
    f"C = 0.9 and 32 runs, on the three instances of `aps-theorem3`, on {UNITS_TEXT}, and on "
    "this section's counterexamples."
)

CLAIMS = [
    Claim(
        id="aps-theorem4",
        statement="With probability 1 − δ, the regret of Figure 3's rule stays under the printed "
        "bound, here for a fixed decision set, λ ≥ 1, L ≤ 1 and S ≥ 1.",
        quantity=WORST,
        criterion=WHOLE_PATHS,
        control=NEVER_SWITCHES,
        chosen="Theorem 3's trap and narrow gap, C = 0.9 and 32 runs. Figure 3 sets no first "
        "parameter, so we solve in round 1.",
        check=lambda runs: check_paths(runs, printed_bound, "printed", TRAP, NARROW),
        **COMMON,
    ),
    Claim(
        id="aps-theorem4-solves",
        statement="There are O(log n) solves: at most 1 + log(det V̄ₙ/λᵈ) / log(1 + C).",
        quantity="The number of solves in the tightest run.",
        criterion="It is within the bound at every checkpoint, for the printed and the repaired "
        "rule.",
        control="OFUL, which solves in every round.",
        chosen=EVERY_CASE,
        check=check_solves,
        **COMMON,
    ),
    Claim(
        id="aps-theorem4-printed",
        statement="Figure 3's rule keeps to the bound when the decision set changes.",
        control="The repaired rule, which keeps the whole confidence set between solves.",
        chosen="θ* = (0, 1), λ = S = 1, C = 0.9, R = 0.1, δ = 0.01, n = 20,000. Either (0.5, 0) "
        "is alone in round 1, and then (0, 0) and (−0.6, 0.8) are on offer; or e₁ is alone in the "
        "rounds of a solve, and e₁ and e₂ are on offer in the others.",
        note="The parameter that Figure 3 keeps is optimistic only for the set of the last solve. "
        "On these sets it never plays the better action, and regret is linear.",
        check=check_stale,
        **REFUTED,
    ),
    Claim(
        id="aps-theorem4-units-printed",
        statement="On a fixed set, the printed bound holds for any λ, L and S.",
        control="The corrected bound.",
        chosen=f"A decoy: {DECOY_TEXT}. Actions are then 1000 times as long, and θ* and S as much "
        "shorter; λ = 1, R = 0, C = 0.9, n = 2.",
        note="The bound inherits this from Theorem 3.",
        check=check_units,
        **REFUTED,
    ),
    Claim(
        id="aps-theorem4-corrected",
        statement="On any decision sets, the repaired rule stays under √(1 + C) times Theorem 3's "
        "corrected bound.",
        quantity=WORST,
        criterion=WHOLE_PATHS,
        control=NEVER_SWITCHES,
        chosen=EVERY_CASE,
        check=lambda runs: check_paths(runs, theorem3_corrected, "repaired"),
        **COMMON,
    ),
    Claim(
        id="aps-theorem4-step",
        statement="While θ* is in the set, the repaired rule's regret in a round is at most "
        "√(1 + C) times what (7) allows.",
        quantity="The largest ratio of the two sides.",
        criterion="It is at most 1 in every such round, and at least 90% of runs never miss θ*.",
        control=NEVER_SWITCHES,
        chosen=EVERY_CASE,
        check=check_step,
        **COMMON,
    ),
]
