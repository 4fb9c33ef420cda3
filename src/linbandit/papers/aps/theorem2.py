"""Theorem 2: the confidence ellipsoids Cₜ and C′ₜ."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import product
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import pandas as pd

import linbandit as lb
from linbandit.bounds.aps import radius
from linbandit.checks import (
    Claim,
    Evidence,
    Figure,
    Shard,
    Verdict,
    brief,
    curves,
    experiment,
    mean_band,
    panels,
)

from .crossing import (
    MISSES,
    THREE_ACTIONS,
    WITHIN_DELTA,
    any_passes,
    coverage_runs,
    crossing_probability,
    exactly_within,
    within_delta,
)

if TYPE_CHECKING:
    import matplotlib.figure

SETS = {
    "determinant": "Theorem 2, $C_t$",
    "worst-case": "Theorem 2, $C'_t$",
    "mixture": "mixture",
    "dani": "Dani et al.",
    "rusmevichientong-tsitsiklis": "Rusmevichientong–Tsitsiklis",
}
NOISY, BIASED = (1.0, 0.1), (0.1, 1.0)  # R and S
NAMES = {case: "R = {:g} and S = {:g}".format(*case) for case in (NOISY, BIASED)}
NO_BIAS, HALF_NOISE = "no bias term", "half the noise"
CHOSEN = (
    f"OFUL chooses among the actions, with λ = 1 and ‖θ*‖ = S. Either {NAMES[NOISY]}, with each "
    f"δ, or {NAMES[BIASED]}, with the first."
)
CRITERION = f"In each setting, {WITHIN_DELTA}. The rate that is largest beside δ is reported."
CONTROLS = "The same radius without its term √λ·S, and with R halved. Each must be rejected."


@experiment(
    replications=2_000, seconds=0.7, chosen=THREE_ACTIONS | {"deltas": (0.05, 0.1, 0.2, 0.35, 0.5)}
)
def set_runs(shard: Shard) -> pd.DataFrame:
    def runs(case: tuple[float, float], formula: str, fault: str = "none") -> pd.DataFrame:
        noise, norm = case
        stated: dict[str, Any] = {
            "noise": noise / 2 if fault == HALF_NOISE else noise,
            "norm_bound": 0 if fault == NO_BIAS else norm,
        }
        deltas = shard.settings["deltas"][: None if (case, fault) == (NOISY, "none") else 1]
        policies = {str(delta): lb.OFUL(delta=delta, radius=formula, **stated) for delta in deltas}
        table = coverage_runs(policies, shard, theta=[0.6 * norm, 0.8 * norm], noise=noise)
        return table.drop(columns="policy").assign(case=NAMES[case], formula=formula, fault=fault)

    tables = [runs(NOISY, formula) for formula in SETS]
    for formula in ("determinant", "mixture"):
        tables += [runs(BIASED, formula), runs(BIASED, formula, NO_BIAS)]
        tables += [runs(NOISY, formula, HALF_NOISE)]
    return pd.concat(tables)


def covers(formula: str, runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    faults = runs[runs.formula == formula].groupby("fault")
    results = {str(fault): within_delta(table, ["case"]) for fault, table in faults}
    return results.pop("none"), any_passes(results)


@experiment(
    seconds=0.02,
    chosen={
        "nested_dimensions": (1, 2, 3, 10, 100),
        "nested_times": (0, 1, 30, 10**6),
        "deltas": (0.5, 1e-4),
        "ridges": (0.1, 10.0),
        "noise": 1.0,
        "norm_bound": 0.1,
        "action_bound": 3.0,
    },
)
def radius_ratios(shard: Shard) -> pd.DataFrame:
    constants = {name: shard.settings[name] for name in ("noise", "norm_bound", "action_bound")}
    grid = (shard.settings[n] for n in ("nested_dimensions", "nested_times", "deltas", "ridges"))
    rows = []
    for d, n, delta, ridge in product(*grid):
        both = constants | {"n": n, "d": d, "delta": delta, "ridge": ridge}
        rows.append((d, radius(**both) / radius(formula="worst-case", **both)))
    return pd.DataFrame(rows, columns=["d", "ratio"])


def check_nested(table: pd.DataFrame) -> tuple[Evidence, Evidence]:
    def nested(worst: float) -> Evidence:
        detail = f"The radius of Cₜ is at most {brief(worst)} times that of C′ₜ."
        return Evidence(holds=worst <= 1 + 1e-9, measured=worst, slack=1 / worst, detail=detail)

    return nested(table.ratio[table.d >= 2].max()), nested(table.ratio[table.d == 1].max())


@experiment(
    seconds=0.05,
    chosen={"norm_bound": 0.01, "delta": 1e-4, "normal_time": 10, "observations": 500},
)
def line_misses(shard: Shard) -> pd.DataFrame:
    """With d = X = λ = 1, the distance ‖θ̂ − θ*‖ in V̄ is |Sₜ − θ*| / √(1 + t)."""
    theta, delta, last = (shard.settings[name] for name in ("norm_bound", "delta", "normal_time"))
    noise_sum, rows = NormalDist(0, math.sqrt(last)), []
    # In one dimension Lemma 10 is an equality, so the repaired C′ₜ has the radius of Cₜ.
    for formula in ("worst-case", "determinant"):
        limits = [
            math.sqrt(1 + t)
            * radius(n=t, d=1, noise=1, delta=delta, norm_bound=theta, formula=formula)
            for t in range(1, shard.settings["observations"] + 1)
        ]
        normal = sum(noise_sum.cdf(sign * theta - limits[last - 1]) for sign in (-1, 1))
        rows.append((delta, last, normal, crossing_probability(limits, centre=theta)))
    return pd.DataFrame(rows, columns=["delta", "t", "normal", "signs"])


def check_printed(misses: pd.DataFrame) -> tuple[Evidence, Evidence]:
    printed, corrected = (
        replace(
            exactly_within(max(normal, signs), delta),
            detail=f"The set misses with probability {brief(normal)} at t = {t} alone under "
            f"normal noise, and {brief(signs)} at some time under ±1 noise.",
        )
        for delta, t, normal, signs in misses.itertuples(index=False)
    )
    return printed, corrected


def miss_rates(runs: pd.DataFrame) -> pd.DataFrame:
    sound = runs[(runs.case == NAMES[NOISY]) & (runs.fault == "none")]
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
    caption=f"How often each confidence set ever misses θ*, for {NAMES[NOISY]}, with 95% bands. "
    "The two earlier sets lie on top of each other.",
    experiments=[set_runs],
    numbers=miss_rates,
    draw=draw,
)
ONE_DIMENSION: dict[str, Any] = {
    "section": "Theorem 2",
    "quantity": "exact probability of a miss",
    "criterion": "It is at most δ, under normal noise at one time and under ±1 noise at any.",
    "chosen": "d = X = λ = R = 1, and θ* = S.",
    "experiments": [line_misses],
}

CLAIMS = [
    Claim(
        id="aps-theorem2",
        section="Theorem 2",
        statement="With probability 1 − δ, θ* lies in Cₜ for all t.",
        quantity=MISSES,
        criterion=CRITERION,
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
        quantity="radius of Cₜ over that of C′ₜ",
        criterion="It is at most 1 throughout the grid, at the largest determinant that Lemma 10 "
        "allows.",
        control="d = 1.",
        check=check_nested,
        experiments=[radius_ratios],
    ),
    Claim(
        id="aps-theorem2-printed",
        statement="With probability 1 − δ, θ* lies in C′ₜ for all t, in any dimension.",
        control="The corrected set.",
        note="C′ₜ has d·log(1/δ) where Cₜ gives 2·log(1/δ), which matters only for d = 1.",
        check=check_printed,
        expected=Verdict.REFUTED,
        failure=Verdict.REFUTED,
        severity="constant",
        **ONE_DIMENSION,
    ),
    Claim(
        id="aps-theorem2-corrected",
        statement="The same, with max(d, 2)·log(1/δ) in the radius of C′ₜ.",
        control="The printed set.",
        origin="ours",
        check=lambda misses: check_printed(misses)[::-1],
        **ONE_DIMENSION,
    ),
]
