"""Lemma 6: UCB(δ)'s intervals, and the inequalities (12) to (14) of its proof."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linbandit.bounds.aps import width
from linbandit.checks.claim import Claim, Evidence, Shard, experiment
from linbandit.checks.rounding import brief
from linbandit.core.probe import Probe
from linbandit.core.problem import Problem
from linbandit.engine.simulation import simulate
from linbandit.environments.fixed import GaussianArms
from linbandit.jit import Batch, Lane, where
from linbandit.papers.aps.crossing import (
    STEPS,
    WITHIN_DELTA,
    crossing_probability,
    exactly_within,
    within_delta,
)
from linbandit.policies.ucb_delta import UCBDelta

ARMS, SHARED_DELTA = 20, 0.045  # their product must be a probability
DELTA = 0.05
FORMULAS = {"(12)": "self-normalised", "(13)": "hoeffding", "(14)": "peeling"}


class Intervals(Probe):
    """Whether any arm's mean has ever lain outside UCB(δ)'s interval, on either side."""

    def start(self, problem: Problem, policy: Any) -> None:
        self.missed = 0.0

    def observe(
        self, t: int, policy: Any, environment: Any, actions: Lane, arm: Lane, reward: Lane
    ) -> None:
        upper = policy.bounds.at(t)
        for a in range(len(upper)):
            average = policy.totals[a] / max(policy.pulls[a], 1.0)
            outside = abs(average - environment.mean(actions, a)) >= upper[a] - average
            self.missed = where(outside, 1.0, self.missed)

    def columns(self, batch: Batch, policy: Any, environment: Any) -> dict[str, np.ndarray]:
        return {"missed": batch.read(self, "missed")}


@experiment(replications=4_000, seconds=1)
def interval_runs(shard: Shard) -> pd.DataFrame:
    runs = simulate(
        {"union": UCBDelta(delta=SHARED_DELTA), "no union": UCBDelta(delta=ARMS * SHARED_DELTA)},
        GaussianArms(means=np.linspace(0, 0.1, ARMS), noise=1),
        horizon=4_000,
        checkpoints=[],
        probe=Intervals(),
        **shard.arguments,
    )
    return runs.assign(delta=SHARED_DELTA)


def check_intervals(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    has_union = runs.policy == "union"
    return within_delta(runs[has_union]), within_delta(runs[~has_union])


def sum_limit(formula: str, pulls: int, t: int) -> float:
    """The right-hand side of (12), (13) or (14)."""
    return pulls * width(pulls=pulls, arms=1, delta=DELTA, formula=formula, t=t)


@experiment(seconds=1.5)
def walk_limits(shard: Shard) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: [sum_limit(formula, pulls, STEPS) for pulls in range(1, STEPS + 1)]
            for name, formula in FORMULAS.items()
        }
    )


def check_inequalities(limits: pd.DataFrame) -> tuple[Evidence, Evidence]:
    def chances(scale: float) -> dict[str, float]:
        lower = {"(14)": [math.inf] * STEPS}  # which is one-sided
        return {
            name: crossing_probability(list(scale * limits[name]), lower.get(name))
            for name in FORMULAS
        }

    def summary(chance: dict[str, float], pick: Any) -> Evidence:
        listed = ", ".join(f"{brief(value)} for {name}" for name, value in chance.items())
        evidence = exactly_within(pick(chance.values()), DELTA)
        return replace(evidence, detail=f"The probability of a crossing is {listed}.")

    return summary(chances(1), max), summary(chances(0.5), min)


def check_coefficients() -> tuple[Evidence, Evidence]:
    def coefficient(name: str) -> float:
        early, late = (sum_limit(FORMULAS[name], n, n) ** 2 / n for n in (10**6, 10**12))
        return (late - early) / math.log(10**6)

    def one_and_two(first: str, second: str) -> Evidence:
        one, two = coefficient(first), coefficient(second)
        return Evidence(
            holds=abs(one - 1) < 1e-3 and abs(two - 2) < 1e-3,
            measured=one,
            detail=f"It is {brief(one)} for {first} and {brief(two)} for {second}.",
        )

    return one_and_two("(12)", "(13)"), one_and_two("(12)", "(14)")


CLAIMS = [
    Claim(
        id="aps-lemma6",
        section="Lemma 6",
        statement="With probability 1 − δ, every arm's mean is within width (3) of its average "
        "at all times.",
        quantity="The share of runs in which any interval ever misses.",
        criterion=f"While UCB(δ) chooses the arms, {WITHIN_DELTA}.",
        control="No union bound: each arm gets the whole of δ.",
        chosen="20 arms with means from 0 to 0.1, standard normal noise, δ = 0.045, 4,000 rounds; "
        "4,000 runs.",
        check=check_intervals,
        experiments=[interval_runs],
    ),
    Claim(
        id="aps-lemma6-inequalities",
        section="Lemma 6",
        statement="Each of (12), (13) and (14) bounds an arm's sum of noise with probability "
        "1 − δ.",
        quantity="The largest of the three exact probabilities of a crossing.",
        criterion="Each is at most δ.",
        control="The three bounds halved. Each must be rejected.",
        chosen="±1 noise, 2,000 pulls in as many rounds, δ = 0.05.",
        check=check_inequalities,
        experiments=[walk_limits],
    ),
    Claim(
        id="aps-lemma6-coefficients",
        section="Lemma 6",
        statement="Under the square root, N·log N has the coefficient 1 in (12) and 2 in (13).",
        quantity="The coefficient in (12), from the widths that UCB(δ) uses.",
        criterion="Both are within 0.001 of the stated values.",
        control="(14) in place of (13).",
        published=1,
        chosen="N = t, from 10⁶ to 10¹².",
        check=check_coefficients,
    ),
]
