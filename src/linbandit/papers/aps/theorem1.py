"""Theorem 1: the self-normalised bound.

With θ* = 0 the distance ‖θ̂ − θ*‖ in V̄ is ‖Sₜ‖ in V̄⁻¹, and with S = 0 OFUL's radius is the
theorem's. So a miss of the confidence set is a crossing of the bound.
"""

import math
from dataclasses import replace

import pandas as pd

import linbandit as lb
from linbandit.bounds.aps import theorem1
from linbandit.checks import Claim, Evidence, Shard, brief, experiment

from .crossing import (
    MISSES,
    THREE_ACTIONS,
    WITHIN_DELTA,
    coverage_runs,
    crossing_probability,
    exactly_within,
    within_delta,
)

LAWS = {"normal noise": "gaussian", "±R noise": "sign", "uniform noise": "uniform"}
ANYTIME, FIXED_TIME = "anytime", "fixed time"


def hoeffding(delta: float) -> float:
    return math.sqrt(2 * math.log(2 / delta))


def both_radii(delta: float) -> dict[str, lb.OFUL]:
    return {
        ANYTIME: lb.OFUL(noise=1, delta=delta, norm_bound=0),
        # With no noise term, the radius is S in every round.
        FIXED_TIME: lb.OFUL(noise=0, delta=delta, norm_bound=hoeffding(delta)),
    }


@experiment(
    replications=4_000, seconds=0.3, chosen=THREE_ACTIONS | {"delta": 0.05, "large_delta": 0.5}
)
def adaptive_runs(shard: Shard) -> pd.DataFrame:
    policies = both_radii(shard.settings["delta"])
    policies["large δ"] = lb.OFUL(noise=1, delta=shard.settings["large_delta"], norm_bound=0)
    return pd.concat(
        coverage_runs(policies, shard, theta=[0, 0], noise=1, noise_law=law).assign(law=name)
        for name, law in LAWS.items()
    )


def check_adaptive(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    is_control = runs.policy == FIXED_TIME
    return within_delta(runs[~is_control], ["law"]), within_delta(runs[is_control], ["law"])


@experiment(
    replications=8_000,
    seconds=0.2,
    chosen={"actions": ((1.0,),), "observations": 2_000, "delta": 0.05},
)
def walk_runs(shard: Shard) -> pd.DataFrame:
    policies = both_radii(shard.settings["delta"])
    runs = coverage_runs(policies, shard, theta=[0], noise=1, noise_law="sign")
    return runs.assign(steps=shard.settings["observations"])


def check_exact(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    times, delta = range(1, runs.steps.max() + 1), runs.delta.max()

    def crosses(policy: str, squared_radii: list[float]) -> Evidence:
        limits = [math.sqrt((1 + t) * each) for t, each in zip(times, squared_radii, strict=True)]
        exact = exactly_within(crossing_probability(limits), delta)
        missed = runs.missed[runs.policy == policy]
        error = math.sqrt(exact.measured * (1 - exact.measured) / len(missed))
        return replace(
            exact,
            holds=exact.holds and abs(missed.mean() - exact.measured) <= 4.5 * error,
            detail=f"{exact.detail} The simulator gives {brief(missed.mean())}.",
        )

    anytime = [theorem1(log_det=math.log1p(t), noise=1, delta=delta) for t in times]
    return crosses(ANYTIME, anytime), crosses(FIXED_TIME, [hoeffding(delta) ** 2] * len(times))


STATEMENT = (
    "With probability 1 − δ, ‖Sₜ‖² in V̄ₜ⁻¹ is at most R²·log(det V̄ₜ / (δ²·det V)) for all t."
)
CONTROL = "Hoeffding's radius for one fixed time, √(2·log(2/δ)), used at all times."

CLAIMS = [
    Claim(
        id="aps-theorem1",
        section="Theorem 1",
        statement=STATEMENT,
        quantity=MISSES,
        criterion=f"Under each law of the noise, {WITHIN_DELTA}. The rate that is largest "
        "beside δ is reported.",
        control=CONTROL,
        chosen=f"OFUL chooses among the actions; V = I and R = 1; {', '.join(LAWS)}.",
        check=check_adaptive,
        experiments=[adaptive_runs],
    ),
    Claim(
        id="aps-theorem1-exact",
        section="Theorem 1",
        statement=STATEMENT,
        quantity="exact probability of a crossing",
        criterion="It is at most δ, and the simulator agrees within 4.5 standard errors.",
        control=CONTROL,
        chosen="V = 1 and ±1 noise. The probability is summed over all paths.",
        check=check_exact,
        experiments=[walk_runs],
    ),
]
