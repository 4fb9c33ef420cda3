"""Theorem 1: the self-normalised bound.

With θ* = 0 the distance ‖θ̂ − θ*‖ in V̄ is ‖Sₜ‖ in V̄⁻¹, and with S = 0 OFUL's radius is the
theorem's. So a miss of the confidence set is a crossing of the bound.
"""

import math
from dataclasses import replace

import pandas as pd

from linbandit.bounds.aps import theorem1
from linbandit.checks.claim import Claim, Evidence, Shard, experiment
from linbandit.checks.rounding import brief
from linbandit.papers.aps.crossing import (
    STEPS,
    WITHIN_DELTA,
    coverage_runs,
    crossing_probability,
    exactly_within,
    within_delta,
)
from linbandit.policies.oful import OFUL

DELTA = 0.05
HOEFFDING = math.sqrt(2 * math.log(2 / DELTA))
LAWS = {"normal noise": "gaussian", "±R noise": "sign", "uniform noise": "uniform"}
ANYTIME, FIXED_TIME = "anytime", "fixed time"


def fixed_time(t: float, d: int, log_det: float) -> float:
    return HOEFFDING


def both_radii() -> dict[str, OFUL]:
    return {
        ANYTIME: OFUL(noise=1, delta=DELTA, norm_bound=0),
        FIXED_TIME: OFUL(delta=DELTA, radius=fixed_time),
    }


@experiment(replications=4_000, seconds=1)
def adaptive_runs(shard: Shard) -> pd.DataFrame:
    policies = both_radii() | {"large δ": OFUL(noise=1, delta=0.5, norm_bound=0)}
    return pd.concat(
        coverage_runs(policies, shard, theta=[0, 0], noise=1, noise_law=law).assign(law=name)
        for name, law in LAWS.items()
    )


def check_adaptive(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    is_control = runs.policy == FIXED_TIME
    return within_delta(runs[~is_control], ["law"]), within_delta(runs[is_control], ["law"])


@experiment(replications=8_000, seconds=0.5)
def walk_runs(shard: Shard) -> pd.DataFrame:
    return coverage_runs(
        both_radii(), shard, actions=[[1]], observations=STEPS, theta=[0], noise=1, noise_law="sign"
    )


def check_exact(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    times = range(1, STEPS + 1)

    def crosses(policy: str, squared_radii: list[float]) -> Evidence:
        limits = [math.sqrt((1 + t) * each) for t, each in zip(times, squared_radii, strict=True)]
        exact = exactly_within(crossing_probability(limits), DELTA)
        missed = runs.missed[runs.policy == policy]
        error = math.sqrt(exact.measured * (1 - exact.measured) / len(missed))
        return replace(
            exact,
            holds=exact.holds and abs(missed.mean() - exact.measured) <= 4.5 * error,
            detail=f"{exact.detail} The simulator gives {brief(missed.mean())}.",
        )

    anytime = [theorem1(log_det=math.log1p(t), noise=1, delta=DELTA) for t in times]
    return crosses(ANYTIME, anytime), crosses(FIXED_TIME, [HOEFFDING**2] * STEPS)


STATEMENT = (
    "With probability 1 − δ, ‖Sₜ‖² in V̄ₜ⁻¹ is at most R²·log(det V̄ₜ / (δ²·det V)) for all t."
)
CONTROL = "Hoeffding's radius for one fixed time, √(2·log(2/δ)), used at all times."

CLAIMS = [
    Claim(
        id="aps-theorem1",
        section="Theorem 1",
        statement=STATEMENT,
        quantity="The share of runs that ever cross the bound, where it is largest beside δ.",
        criterion=f"Under each law of the noise, {WITHIN_DELTA}.",
        control=CONTROL,
        chosen="OFUL chooses among three actions in d = 2 for 500 rounds; V = I, R = 1, δ = 0.05 "
        "and 0.5; normal, ±R and uniform noise; 4,000 runs.",
        check=check_adaptive,
        experiments=[adaptive_runs],
    ),
    Claim(
        id="aps-theorem1-exact",
        section="Theorem 1",
        statement=STATEMENT,
        quantity="The exact probability of a crossing, summed over all paths.",
        criterion="It is at most δ, and the simulator agrees within 4.5 standard errors.",
        control=CONTROL,
        chosen="d = 1, X = V = 1, ±1 noise, δ = 0.05, 2,000 rounds; 8,000 runs of the simulator.",
        check=check_exact,
        experiments=[walk_runs],
    ),
]
