"""Lemma 6: UCB(δ)'s intervals, and the inequalities (12) to (14) of its proof."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import linbandit as lb
from linbandit import kit
from linbandit.bounds.aps import width
from linbandit.checks import Claim, Evidence, Shard, brief, experiment

from .crossing import MISSES, WITHIN_DELTA, crossing_probability, exactly_within, within_delta

FORMULAS = {"(12)": "self-normalised", "(13)": "hoeffding", "(14)": "peeling"}


class Intervals(lb.Probe):
    """Whether any arm's mean has ever lain outside UCB(δ)'s interval, on either side."""

    reports = ("missed",)

    def start(self, problem: kit.Problem, policy: Any) -> None:
        self.pulls, self.totals = np.zeros(problem.arms), np.zeros(problem.arms)
        self.missed = 0.0

    def observe(
        self,
        t: int,
        policy: Any,
        environment: Any,
        actions: kit.Lane,
        arm: kit.Lane,
        reward: kit.Lane,
    ) -> None:
        upper = policy.upper_bounds(t, actions)
        for a in range(len(upper)):
            average = self.totals[a] / max(self.pulls[a], 1.0)
            outside = abs(average - environment.mean(actions, a)) >= upper[a] - average
            self.missed = lb.where(outside, 1.0, self.missed)
        self.pulls[arm], self.totals[arm] = self.pulls[arm] + 1.0, self.totals[arm] + reward


@experiment(
    replications=4_000,
    seconds=0.7,
    chosen={"interval_arms": 20, "best_mean": 0.1, "interval_delta": 0.045, "horizon": 4_000},
)
def interval_runs(shard: Shard) -> pd.DataFrame:
    arms, delta = shard.settings["interval_arms"], shard.settings["interval_delta"]
    runs = lb.simulate(
        {"union": lb.UCBDelta(delta=delta), "no union": lb.UCBDelta(delta=arms * delta)},
        lb.GaussianArms(means=np.linspace(0, shard.settings["best_mean"], arms), noise=1),
        horizon=shard.settings["horizon"],
        checkpoints=[],
        probe=Intervals(),
        **shard.arguments,
    )
    return runs.assign(delta=delta)


def check_intervals(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    has_union = runs.policy == "union"
    return within_delta(runs[has_union]), within_delta(runs[~has_union])


def sum_limit(formula: str, pulls: int, t: int, delta: float) -> float:
    """The right-hand side of (12), (13) or (14)."""
    return pulls * width(pulls=pulls, arms=1, delta=delta, formula=formula, t=t)


@experiment(seconds=0.05, chosen={"observations": 2_000, "delta": 0.05})
def walk_limits(shard: Shard) -> pd.DataFrame:
    steps, delta = shard.settings["observations"], shard.settings["delta"]
    limits = {
        name: [sum_limit(formula, pulls, steps, delta) for pulls in range(1, steps + 1)]
        for name, formula in FORMULAS.items()
    }
    return pd.DataFrame(limits).assign(delta=delta)


def check_inequalities(limits: pd.DataFrame) -> tuple[Evidence, Evidence]:
    def chances(scale: float) -> dict[str, float]:
        lower = {"(14)": [math.inf] * len(limits)}  # which is one-sided
        return {
            name: crossing_probability(list(scale * limits[name]), lower.get(name))
            for name in FORMULAS
        }

    def summary(chance: dict[str, float], pick: Any) -> Evidence:
        listed = ", ".join(f"{brief(value)} for {name}" for name, value in chance.items())
        evidence = exactly_within(pick(chance.values()), limits.delta.max())
        return replace(evidence, detail=f"The probability of a crossing is {listed}.")

    return summary(chances(1), max), summary(chances(0.5), min)


@experiment(seconds=0.01, chosen={"pull_counts": (10**6, 10**12), "delta": 0.05})
def far_limits(shard: Shard) -> pd.DataFrame:
    delta = shard.settings["delta"]
    return pd.DataFrame(
        {"n": n} | {name: sum_limit(formula, n, n, delta) for name, formula in FORMULAS.items()}
        for n in shard.settings["pull_counts"]
    )


def check_coefficients(limits: pd.DataFrame) -> tuple[Evidence, Evidence]:
    def coefficient(name: str) -> float:
        return np.polyfit(np.log(limits.n), limits[name] ** 2 / limits.n, 1)[0]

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
        quantity=MISSES,
        criterion=f"While UCB(δ) chooses the arms, {WITHIN_DELTA}.",
        control="No union bound: each arm gets the whole of δ.",
        chosen="Evenly spaced means from 0, and standard normal noise.",
        check=check_intervals,
        experiments=[interval_runs],
    ),
    Claim(
        id="aps-lemma6-inequalities",
        section="Lemma 6",
        statement="Each of (12), (13) and (14) bounds an arm's sum of noise with probability "
        "1 − δ.",
        quantity="largest exact probability of a crossing",
        criterion="Each is at most δ.",
        control="The three bounds halved. Each must be rejected.",
        chosen="±1 noise, and a pull in every round.",
        check=check_inequalities,
        experiments=[walk_limits],
    ),
    Claim(
        id="aps-lemma6-coefficients",
        section="Lemma 6",
        statement="Under the square root, N·log N has the coefficient 1 in (12) and 2 in (13).",
        quantity="coefficient in (12)",
        criterion="In the widths that UCB(δ) uses, both are within 0.001 of the stated values.",
        control="(14) in place of (13).",
        published=1,
        chosen="N = t.",
        check=check_coefficients,
        experiments=[far_limits],
    ),
]
