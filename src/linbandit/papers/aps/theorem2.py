"""Theorem 2: the confidence ellipsoids Cₜ and C′ₜ."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import product
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import pandas as pd

from linbandit.bounds.aps import radius
from linbandit.checks.claim import Claim, Evidence, Figure, Shard, Verdict, experiment
from linbandit.checks.rounding import brief
from linbandit.papers.aps.crossing import (
    WITHIN_DELTA,
    any_passes,
    coverage_runs,
    crossing_probability,
    exactly_within,
    within_delta,
)
from linbandit.policies.oful import OFUL
from linbandit.support.plotting import curves, mean_band, panels

if TYPE_CHECKING:
    import matplotlib.figure

SETS = {
    "determinant": "Theorem 2, $C_t$",
    "worst-case": "Theorem 2, $C'_t$",
    "mixture": "mixture",
    "dani": "Dani et al.",
    "rusmevichientong-tsitsiklis": "Rusmevichientong–Tsitsiklis",
}
DELTAS = (0.05, 0.1, 0.2, 0.35, 0.5)
NOISY, BIASED = "R = 1 and S = 0.1", "R = 0.1 and S = 1"
CASES = {NOISY: (1.0, 0.1), BIASED: (0.1, 1.0)}
NO_BIAS, HALF_NOISE = "no bias term", "half the noise"
CHOSEN = (
    "OFUL chooses among three actions in d = 2 for 500 rounds, with λ = 1 and ‖θ*‖ = S. Either "
    f"{NOISY}, with δ from 0.05 to 0.5, or {BIASED}, with δ = 0.05; 2,000 runs."
)
CONTROLS = "The same radius without its term √λ·S, and with R halved. Each must be rejected."


@experiment(replications=2_000, seconds=1.5)
def set_runs(shard: Shard) -> pd.DataFrame:
    def runs(case: str, formula: str, fault: str = "none") -> pd.DataFrame:
        noise, norm = CASES[case]
        stated: dict[str, Any] = {
            "noise": noise / 2 if fault == HALF_NOISE else noise,
            "norm_bound": 0 if fault == NO_BIAS else norm,
        }
        deltas = DELTAS if (case, fault) == (NOISY, "none") else DELTAS[:1]
        policies = {str(delta): OFUL(delta=delta, radius=formula, **stated) for delta in deltas}
        table = coverage_runs(policies, shard, theta=[0.6 * norm, 0.8 * norm], noise=noise)
        return table.drop(columns="policy").assign(case=case, formula=formula, fault=fault)

    tables = [runs(NOISY, formula) for formula in SETS]
    for formula in ("determinant", "mixture"):
        tables += [runs(BIASED, formula), runs(BIASED, formula, NO_BIAS)]
        tables += [runs(NOISY, formula, HALF_NOISE)]
    return pd.concat(tables)


def covers(formula: str, runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    faults = runs[runs.formula == formula].groupby("fault")
    results = {str(fault): within_delta(table, ["case"]) for fault, table in faults}
    return results.pop("none"), any_passes(results)


def check_nested() -> tuple[Evidence, Evidence]:
    def nested(dimensions: list[int]) -> Evidence:
        ratios = []
        for d, n, delta, ridge in product(dimensions, (0, 1, 30, 10**6), (0.5, 1e-4), (0.1, 10)):
            both: dict[str, Any] = {"n": n, "d": d, "delta": delta, "ridge": ridge, "noise": 1}
            both |= {"norm_bound": 0.1, "action_bound": 3}
            ratios.append(radius(**both) / radius(formula="worst-case", **both))
        worst = max(ratios)
        detail = f"The radius of Cₜ is at most {brief(worst)} times that of C′ₜ."
        return Evidence(holds=worst <= 1 + 1e-9, measured=worst, slack=1 / worst, detail=detail)

    return nested([2, 3, 10, 100]), nested([1])


def misses_in_one_dimension(formula: str) -> Evidence:
    """With X = λ = 1, the distance ‖θ̂ − θ*‖ in V̄ is |Sₜ − θ*| / √(1 + t)."""
    theta, delta, last = 0.01, 1e-4, 10
    limits = [
        math.sqrt(1 + t) * radius(n=t, d=1, noise=1, delta=delta, norm_bound=theta, formula=formula)
        for t in range(1, 501)
    ]
    noise_sum = NormalDist(0, math.sqrt(last))
    normal = sum(noise_sum.cdf(sign * theta - limits[last - 1]) for sign in (-1, 1))
    signs = crossing_probability(limits, centre=theta)
    return replace(
        exactly_within(max(normal, signs), delta),
        detail=f"The set misses with probability {brief(normal)} at t = {last} alone under "
        f"normal noise, and {brief(signs)} at some time under ±1 noise.",
    )


def check_printed() -> tuple[Evidence, Evidence]:
    # In one dimension Lemma 10 is an equality, so the repaired C′ₜ has the radius of Cₜ.
    return misses_in_one_dimension("worst-case"), misses_in_one_dimension("determinant")


def miss_rates(runs: pd.DataFrame) -> pd.DataFrame:
    sound = runs[(runs.case == NOISY) & (runs.fault == "none")]
    return mean_band(sound.assign(set=sound.formula.map(SETS)), "missed", ["set", "delta"])


def draw(table: pd.DataFrame) -> matplotlib.figure.Figure:
    figure, axes = panels(height=3.2)
    axes.plot([0, 0.5], [0, 0.5], color="0.4", lw=0.6)
    axes.annotate("allowed", (0.4, 0.4), xytext=(-2, 3), textcoords="offset points", ha="right")
    curves(axes, table, x="delta", y="missed", by="set", markers=True)
    axes.set(xlabel="δ", ylabel="share of runs that ever miss θ*", ylim=(-0.02, 0.72))
    return figure


COVERAGE = Figure(
    name="aps-coverage",
    caption=f"How often each confidence set ever misses θ*, for {NOISY}, with 95% bands. "
    "The two earlier sets lie on top of each other.",
    experiments=[set_runs],
    numbers=miss_rates,
    draw=draw,
)
ONE_DIMENSION: dict[str, Any] = {
    "section": "Theorem 2",
    "quantity": "The larger of two exact probabilities of a miss.",
    "criterion": "Both are at most δ.",
    "chosen": "d = 1, X = λ = R = 1, θ* = S = 0.01, δ = 10⁻⁴; t = 10 for normal noise, and all "
    "t ≤ 500 for ±1 noise.",
}

CLAIMS = [
    Claim(
        id="aps-theorem2",
        section="Theorem 2",
        statement="With probability 1 − δ, θ* lies in Cₜ for all t.",
        quantity="The share of runs that ever miss θ*, where it is largest beside δ.",
        criterion=f"In each setting, {WITHIN_DELTA}.",
        control=CONTROLS,
        chosen=CHOSEN,
        check=lambda runs: covers("determinant", runs),
        experiments=[set_runs],
        figures=[COVERAGE],
    ),
    Claim(
        id="aps-theorem2-nested",
        section="Theorem 2",
        statement="For d ≥ 2, C′ₜ contains Cₜ, and so holds θ* at least as often.",
        quantity="The largest radius of Cₜ that Lemma 10 allows, over the radius of C′ₜ.",
        criterion="It is at most 1 throughout the grid.",
        control="d = 1.",
        chosen="d from 2 to 100, t from 0 to 10⁶, δ = 0.5 and 10⁻⁴, λ = 0.1 and 10, L = 3.",
        check=check_nested,
    ),
    Claim(
        id="aps-theorem2-printed",
        statement="With probability 1 − δ, θ* lies in C′ₜ for all t, in any dimension.",
        control="The corrected set.",
        note="C′ₜ has d·log(1/δ) where Cₜ gives 2·log(1/δ), which matters only for d = 1.",
        check=check_printed,
        expected=Verdict.REFUTED,
        failure=Verdict.REFUTED,
        **ONE_DIMENSION,
    ),
    Claim(
        id="aps-theorem2-corrected",
        statement="The same, with max(d, 2)·log(1/δ) in the radius of C′ₜ.",
        control="The printed set.",
        check=lambda: check_printed()[::-1],
        **ONE_DIMENSION,
    ),
]
