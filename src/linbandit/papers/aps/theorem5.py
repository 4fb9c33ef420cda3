"""Theorem 5: OFUL's regret where there is a gap."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linbandit.bounds.aps import theorem5, theorem5_corrected
from linbandit.checks.claim import Claim, Evidence, Shard, Verdict, experiment
from linbandit.checks.rounding import brief
from linbandit.engine.simulation import simulate
from linbandit.environments.fixed import FixedActions
from linbandit.papers.aps.bounded import WHOLE_PATHS, Bound, under_at_horizon, under_throughout
from linbandit.papers.aps.cases import DECOY, DECOY_TEXT, DELTA, Case
from linbandit.papers.aps.theorem3 import WORST
from linbandit.policies.oful import OFUL
from linbandit.policies.uniform import Uniform

GAPS = (0.125, 0.25, 0.5, 1.0)
QUIET = 0.01
TWO_ARMS = [
    Case(name=f"the gap {gap:g}", sets=[np.eye(2)], theta=(gap, 0), noise=1, horizon=200_000)
    for gap in GAPS
]
QUIET_DECOY = replace(DECOY, noise=QUIET, horizon=1000)


@experiment(replications=64, seconds=1.5)
def gap_runs(shard: Shard) -> pd.DataFrame:
    tables = []
    for case in [*TWO_ARMS, QUIET_DECOY]:
        constants: dict[str, Any] = {"noise": case.noise, "delta": DELTA}
        runs = simulate(
            {"OFUL": OFUL(**constants), "uniform": Uniform()},
            FixedActions(actions=case.sets[0], theta=case.theta, noise=case.noise),
            horizon=case.horizon,
            **shard.arguments,
        )
        gap = np.ptp(np.dot(case.sets[0], case.theta))
        tables.append(runs.assign(case=case.name, d=2, gap=gap, **constants))
    return pd.concat(tables, ignore_index=True)


def check_paths(runs: pd.DataFrame, bound: Bound) -> tuple[Evidence, Evidence]:
    oful, uniform = runs[runs.policy == "OFUL"], runs[runs.policy == "uniform"]
    return under_throughout(oful, bound), under_throughout(uniform, bound)


def check_gap(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    from scipy import stats

    def inverse(policy: str) -> Evidence:
        ends = runs[(runs.policy == policy) & (runs.t == runs.t.max())]
        regret = ends.pivot_table("regret", "replication", "gap")
        slopes = pd.Series(
            [stats.linregress(np.log(GAPS), run).slope for run in np.log(regret.to_numpy())]
        )
        return Evidence(
            holds=abs(slopes.mean() + 1) <= 0.25,
            measured=slopes.mean(),
            standard_error=slopes.sem(),
            detail=f"From the smallest gap up, mean regret is "
            f"{', '.join(map(brief, regret.mean()))}.",
        )

    return inverse("OFUL"), inverse("uniform")


def check_printed(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    quiet = runs[(runs.policy == "OFUL") & (runs.noise == QUIET)]
    return under_at_horizon(quiet, theorem5), under_at_horizon(quiet, theorem5_corrected)


COMMON: dict[str, Any] = {"section": "Theorem 5", "experiments": [gap_runs]}
CHOSEN = "Two unit actions, gaps from 1/8 to 1, λ = S = R = 1, δ = 0.01, n = 200,000; 64 runs."

CLAIMS = [
    Claim(
        id="aps-theorem5",
        statement="With probability 1 − δ, OFUL's regret stays under the printed bound, which is "
        "of order log²(n)/Δ; here for R = 1.",
        quantity=WORST,
        criterion=WHOLE_PATHS,
        control="Uniform play.",
        chosen=CHOSEN,
        check=lambda runs: check_paths(runs[runs.noise != QUIET], theorem5),
        **COMMON,
    ),
    Claim(
        id="aps-theorem5-gap",
        statement="Regret scales as 1/Δ.",
        quantity="The mean slope of a run's log regret on log Δ.",
        criterion="It is within 0.25 of −1.",
        control="Uniform play.",
        chosen=CHOSEN,
        check=check_gap,
        **COMMON,
    ),
    Claim(
        id="aps-theorem5-printed",
        statement="The printed bound holds for any R.",
        quantity=WORST,
        criterion="Every run ends under the bound.",
        control="The corrected bound.",
        chosen=f"A decoy: {DECOY_TEXT}; λ = S = 1, R = 0.01, n = 1,000.",
        note="The bound vanishes with R, but round 1 costs 0.9 whatever the noise. Step (10) "
        "takes R as a factor of the whole radius, whose term √λ·S does not shrink with it.",
        check=check_printed,
        expected=Verdict.REFUTED,
        failure=Verdict.REFUTED,
        **COMMON,
    ),
    Claim(
        id="aps-theorem5-corrected",
        statement="For expected rewards in [−1, 1] and any R, regret stays under 8·max(1, ρ²)·G/Δ, "
        "where G is as in Theorem 3 and ρ = √λ·S + R·√(G + 2·log(1/δ)).",
        quantity=WORST,
        criterion=WHOLE_PATHS,
        control="Uniform play.",
        chosen="The instances above.",
        check=lambda runs: check_paths(runs, theorem5_corrected),
        **COMMON,
    ),
]
