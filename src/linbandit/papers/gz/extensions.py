"""§6: other margins, more arms, other noise, and arms that never cross."""

from functools import partial

import pandas as pd

from linbandit.checks.claim import Claim, Evidence, Shard, experiment
from linbandit.checks.rounding import brief
from linbandit.environments.linear_response import LinearResponse
from linbandit.jit import Lane, sqrt, step, where
from linbandit.papers.gz.growth import decade_gain, long_runs, paths
from linbandit.papers.gz.probes import ForcedRounds
from linbandit.policies.forced_sampling import ForcedSampling

NOISE = 0.2
CROSSING = [[0, 0], [0, 1]]
CROWDED, FORCED_ONLY = "α = 1/3", "crossing arms"


@step
def signed_root(u: Lane) -> Lane:
    """P(|X| ≤ ρ) = ρ²."""
    return where(u < 0.0, -1.0, 1.0) * sqrt(abs(u))


@step
def cube(u: Lane) -> Lane:
    """P(|X| ≤ ρ) = ∛ρ."""
    return u * u * u


@experiment(replications=256, seconds=35)
def extension_runs(shard: Shard) -> pd.DataFrame:
    problem = partial(LinearResponse, betas=CROSSING, noise=NOISE)
    variants = {  # the problem, and h
        "α = 2": (problem(covariates=signed_root), 1),
        CROWDED: (problem(covariates=cube), 1),
        "three arms": (problem(betas=[[0.0, -1], [0.4, 0], [0.0, 1]]), 1),
        "±σ noise": (problem(noise_law="sign"), 1),
        "uniform noise": (problem(noise_law="uniform"), 1),
        "separated arms": (problem(betas=[[0.0, 0], [1, 0.5]]), 0),
        FORCED_ONLY: (problem(), 0),
    }
    return pd.concat(
        long_runs(
            shard,
            {name: ForcedSampling(q=0.1, h=h)},
            environment,
            horizon=3_000_000,
            probe=ForcedRounds(),
        )
        for name, (environment, h) in variants.items()
    )


def no_faster_than_log(runs: pd.DataFrame, names: list[str], values: list[str]) -> Evidence:
    ratios = {}
    for name in names:
        for value in values:
            totals = paths(runs[runs.policy == name], value)
            late, early = decade_gain(totals), decade_gain(totals, back=2)
            ratio = late.mean() / early.mean()
            label = f"{name} ({value.replace('_', ' ')})" if len(values) > 1 else name
            ratios[label] = ratio, (late - ratio * early).sem() / early.mean()
    worst, error = max(ratios.values())
    return Evidence(
        holds=worst <= 2,
        measured=worst,
        standard_error=error,
        detail="; ".join(f"{name}: {brief(ratio)}" for name, (ratio, _) in ratios.items()) + ".",
    )


def check(
    names: list[str], control: str, values: list[str], runs: pd.DataFrame
) -> tuple[Evidence, Evidence]:
    return no_faster_than_log(runs, names, values), no_faster_than_log(runs, [control], values)


extension_claim = partial(
    Claim,
    section="Extensions, §6",
    quantity="What the last decade adds, over what was added two decades before: 1 for ln n.",
    criterion="For unforced regret, at most 2.",
    control="A margin exponent of 1/3, for which regret grows like ∛n.",
    chosen=(
        "d = 1, σ = 0.2 and q = 0.1; by default the arms earn 0 and X, and h = 1. n = 3·10⁶, so "
        "that forced rounds are a small share of the earlier decade too."
    ),
    experiments=[extension_runs],
)
CLAIMS = [
    extension_claim(
        id="gz-extensions-margin",
        statement="Regret stays O(ln n) for a margin exponent α > 1. We try α = 2.",
        check=partial(check, ["α = 2"], CROWDED, ["unforced_regret"]),
    ),
    extension_claim(
        id="gz-extensions-arms",
        statement="Regret of order ln n is achievable with K arms. We try −X, 0.4 and X.",
        note="The paper gives no K-armed algorithm; the one in `ForcedSampling` is our reading.",
        check=partial(check, ["three arms"], CROWDED, ["unforced_regret"]),
    ),
    extension_claim(
        id="gz-extensions-noise",
        statement="Regret stays O(ln n) under sub-Gaussian noise. We try ±σ and uniform noise.",
        check=partial(check, ["±σ noise", "uniform noise"], CROWDED, ["unforced_regret"]),
    ),
    extension_claim(
        id="gz-extensions-separated",
        statement=(
            "If one arm is always the better, the forced estimates alone (h = 0) keep both regret "
            "and inferior pulls of order ln n. We try 0 against 1 + X/2."
        ),
        criterion="For all regret and for all inferior pulls, at most 2.",
        control="The same policy on arms that cross.",
        check=partial(check, ["separated arms"], FORCED_ONLY, ["regret", "inferior_pulls"]),
    ),
]
