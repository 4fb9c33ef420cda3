"""Proposition 1: the tail of a prediction from the forced samples."""

from functools import partial

import numpy as np
import pandas as pd

from linbandit.bounds.gz import proposition1
from linbandit.checks.claim import Claim, Evidence, Shard, Verdict, experiment
from linbandit.checks.rounding import brief
from linbandit.engine.simulation import simulate
from linbandit.papers.gz import design
from linbandit.papers.gz.probes import Estimates
from linbandit.policies.forced_sampling import ForcedSampling, startup_pulls

Q = 0.001
NOISES = (1.0, 1000.0)
DEVIATIONS = np.arange(1, 26) / 100  # ϰ/σ
COUNTEREXAMPLE = (1000.0, 10.0)  # σ and ϰ


@experiment(replications=2048, seconds=1)
def forced_predictions(shard: Shard) -> pd.DataFrame:
    """Neither of the two rounds after the start-up is forced, so the last is the t + 1 we need."""
    horizon = 2 * startup_pulls(Q, 1) + 2
    return pd.concat(
        simulate(
            ForcedSampling(q=Q, h=design.H),
            design.with_plus_signs(1, noise),
            horizon=horizon,
            checkpoints=[horizon],
            probe=Estimates(),
            **shard.arguments,
        ).assign(noise=noise)
        for noise in NOISES
    )


def tails(runs: pd.DataFrame, corrected: bool, stated: float) -> pd.DataFrame:
    """The exact tail given each run's design, averaged, and the bound at `stated` times σ."""
    from scipy import stats

    rows = []
    for noise in NOISES:
        group = runs[runs.noise == noise]
        for deviation in noise * DEVIATIONS:
            tail = 2 * stats.norm.sf(deviation / (noise * np.sqrt(group.forced_variance))).mean()
            bound = proposition1(
                deviation=deviation,
                pulls=group.forced_pulls.iloc[0],
                noise=stated * noise,
                d=1,
                eigenvalue=design.EIGENVALUE,
                corrected=corrected,
            )
            seen = (group.forced_prediction_error.abs() >= deviation).mean()
            rows.append((noise, deviation, tail, seen, bound))
    table = pd.DataFrame(rows, columns=["noise", "deviation", "tail", "seen", "bound"])
    return table.set_index(["noise", "deviation"])


def bounded(runs: pd.DataFrame, *, corrected: bool, stated: float = 1.0) -> Evidence:
    from scipy import stats

    table = tails(runs, corrected, stated)
    ratio, example = (table["tail"] / table.bound).max(), table.loc[[COUNTEREXAMPLE]].iloc[0]
    scores = runs.forced_prediction_error / (runs.noise * np.sqrt(runs.forced_variance))
    normal = all(stats.kstest(z, "norm").pvalue > 1e-5 for _, z in scores.groupby(runs.noise))
    return Evidence(
        holds=ratio <= 1 and normal,
        measured=ratio,
        slack=1 / ratio,
        detail=(
            f"The largest ratio is {brief(ratio)}. At σ = 1,000 and ϰ = 10 the probability is "
            f"{brief(example['tail'])}, the share of runs {brief(example.seen)} and the bound "
            f"{brief(example.bound)}."
        ),
    )


proposition_claim = partial(
    Claim,
    section="Proposition 1",
    quantity="The largest ratio of the probability to its bound.",
    criterion=(
        "The Gaussian tail given each run's design, averaged over runs, is at most the bound; and "
        "the runs' standardised errors pass a Kolmogorov–Smirnov test at level 10⁻⁵."
    ),
    chosen=(
        "d = 1, q = 0.001 and t = 2ν₀ + 1, so T = 7,602 and the bound falls far below 1; σ = 1 and "
        "1,000; ϰ from 0.01σ to 0.25σ."
    ),
    experiments=[forced_predictions],
)
CLAIMS = [
    proposition_claim(
        id="gz-proposition1-printed",
        statement="A forced prediction errs by ϰ or more with probability at most (18).",
        control="The corrected bound.",
        note=(
            "The Gaussian tail's prefactor in (21) has the standard deviation below the line and "
            "needs it above, so (18) shrinks as σ grows. The later proofs need only the exponents, "
            "which stand."
        ),
        expected=Verdict.REFUTED,
        failure=Verdict.REFUTED,
        check=lambda runs: (bounded(runs, corrected=False), bounded(runs, corrected=True)),
    ),
    proposition_claim(
        id="gz-proposition1-corrected",
        statement=(
            "That probability is at most 2·exp(−ϰ²λT/(4σ²u²)) + "
            "d(d + 3)·exp(−λ²T/(8(d + 1)²(r² ∨ r⁴)))."
        ),
        control="The same bound with a quarter of the true σ.",
        check=lambda runs: (
            bounded(runs, corrected=True),
            bounded(runs, corrected=True, stated=0.25),
        ),
    ),
]
