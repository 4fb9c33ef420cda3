"""Theorem 1: ln n regret, at settings that meet its hypotheses."""

import pandas as pd

from linbandit.bounds.gz import largest_q, theorem1_slope
from linbandit.checks.claim import Claim, Evidence, Shard, experiment
from linbandit.checks.rounding import brief, with_error
from linbandit.papers.gz import design
from linbandit.papers.gz.growth import DECADE, agrees, decade_gain, long_runs, paths
from linbandit.policies.forced_sampling import ForcedSampling

PROBLEMS = ((1, 0.01), (2, 0.015))  # d and σ, which is small enough for t* < HORIZON/10
MARGIN = 0.25  # ρ₀
HORIZON = 10**7
SETTINGS = (
    "§4.3's problem with (d, σ) = (1, 0.01) and (2, 0.015), h = ρ₀ = 0.25, the largest q that (15) "
    "allows (1/864 and 1/1944), and n = 10⁷."
)


def allowed_q(d: int, noise: float) -> float:
    return largest_q(h=MARGIN, noise=noise, d=d, eigenvalue=design.EIGENVALUE)


def runs_of(shard: Shard, d: int, noise: float, h: float) -> pd.DataFrame:
    q = allowed_q(d, noise)
    policies = {f"d = {d}": ForcedSampling(q=q, h=h)}
    runs = long_runs(shard, policies, design.with_plus_signs(d, noise), horizon=HORIZON)
    return runs.assign(d=d, noise=noise, q=q)


@experiment(replications=32, seconds=9)
def covered_runs(shard: Shard) -> pd.DataFrame:
    return pd.concat(runs_of(shard, d, noise, MARGIN) for d, noise in PROBLEMS)


@experiment(replications=16, seconds=2)
def forced_only_runs(shard: Shard) -> pd.DataFrame:
    return runs_of(shard, *PROBLEMS[0], h=0)


def logarithmic(runs: pd.DataFrame) -> Evidence:
    holds, ratios, slacks, details = [], [], [], []
    for name, group in runs.groupby("policy"):
        d, noise, q = group[["d", "noise", "q"]].iloc[0]
        d, limit = int(d), design.limits(int(d), noise)[0]
        predicted = design.mean_gap(d) / q + limit
        total, unforced = (
            decade_gain(paths(group, value)) / DECADE for value in ("regret", "unforced_regret")
        )
        allowed = theorem1_slope(
            noise=noise,
            d=d,
            margin_slope=2 * design.boundary_density(d),
            diversity=design.diversity(d, MARGIN),
        )
        holds.append(agrees(total, predicted) and unforced.mean() <= min(2.5 * limit, allowed))
        ratios.append(total / predicted)
        slacks.append(allowed / unforced.mean())
        details.append(
            f"{name}: {with_error(total)} against {brief(predicted)}, of which unforced "
            f"{with_error(unforced)} against {brief(limit)}"
        )
    ratio = pd.concat(ratios, axis="columns").mean(axis="columns")
    return Evidence(
        holds=all(holds),
        measured=ratio.mean(),
        standard_error=ratio.sem(),
        slack=min(slacks),
        detail="; ".join(details) + ".",
    )


CLAIMS = [
    Claim(
        id="gz-theorem1",
        section="Theorem 1",
        statement=(
            "Under (15) and beyond t*, regret is O(ln n): a term in 1/q from forced pulls, and one "
            "in σ² and d from the decision boundary."
        ),
        quantity="Regret per ln n over the last decade, over its prediction.",
        criterion=(
            "It is within 3 standard errors plus 3% of E|g|/q plus the constant of "
            "`gz-log-regret`, and its unforced part is at most 2.5 times that constant."
        ),
        control="Deciding on the forced estimates alone (h = 0).",
        chosen=SETTINGS,
        note=(
            "The theorem leaves its constants unspecified, so only its rate can be checked. The "
            "slack is that of the unforced part, under the constant that (33) and Lemma 4 give for "
            "(34). `gz-log-regret` tests the dependence on σ and d more finely."
        ),
        check=lambda covered, forced_only: (logarithmic(covered), logarithmic(forced_only)),
        experiments=[covered_runs, forced_only_runs],
    )
]
