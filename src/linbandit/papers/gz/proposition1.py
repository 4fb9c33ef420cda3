"""Proposition 1: the tail of a prediction from the forced samples."""

from functools import partial

import numpy as np
import pandas as pd

import linbandit as lb
from linbandit.bounds.gz import proposition1, startup_pulls
from linbandit.checks import Claim, Evidence, Shard, Verdict, brief, experiment

from . import design
from .probes import Estimates

DEVIATIONS = np.arange(1, 26) / 100  # ϰ/σ


@experiment(
    replications=2048,
    seconds=1,
    chosen={"gz_proposition1_q": 0.001, "gz_proposition1_noises": (1.0, 1000.0)},
)
def forced_predictions(shard: Shard) -> pd.DataFrame:
    """Neither of the two rounds after the start-up is forced, so the last is the t + 1 we need."""
    q = shard.settings["gz_proposition1_q"]
    startup = startup_pulls(q=q, d=1)
    runs = pd.concat(
        lb.simulate(
            lb.ForcedSampling(q=q, h=design.H),
            design.with_plus_signs(1, noise),
            horizon=2 * startup + 2,
            checkpoints=[],
            probe=Estimates(),
            **shard.arguments,
        ).assign(noise=noise)
        for noise in shard.settings["gz_proposition1_noises"]
    )
    if (runs.forced_pulls > startup).any():
        raise ValueError(f"gz_proposition1_q = {q} forces a pull just after the start-up")
    return runs


def tails(runs: pd.DataFrame, corrected: bool, stated: float) -> pd.DataFrame:
    """The exact tail given each run's design, averaged, and the bound at `stated` times σ."""
    from scipy import stats

    rows = []
    for noise in runs.noise.unique():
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
    return pd.DataFrame(rows, columns=["noise", "deviation", "tail", "seen", "bound"])


def bounded(runs: pd.DataFrame, *, corrected: bool, stated: float = 1.0) -> Evidence:
    from scipy import stats

    table = tails(runs, corrected, stated)
    ratio, example = (table["tail"] / table.bound).max(), table.iloc[table.noise.argmax()]
    scores = runs.forced_prediction_error / (runs.noise * np.sqrt(runs.forced_variance))
    normal = all(stats.kstest(z, "norm").pvalue > 1e-5 for _, z in scores.groupby(runs.noise))
    return Evidence(
        holds=ratio <= 1 and normal,
        measured=ratio,
        slack=1 / ratio,
        detail=(
            f"The largest ratio is {brief(ratio)}. At σ = {brief(example.noise)} and "
            f"ϰ = {brief(example.deviation)} the probability is {brief(example['tail'])}, "
            f"the share of runs {brief(example.seen)} and the bound {brief(example.bound)}."
        ),
    )


proposition_claim = partial(
    Claim,
    section="Proposition 1",
    quantity="largest probability over its bound",
    criterion=(
        "The Gaussian tail given each run's design, averaged over runs, is at most the bound; and "
        "the runs' standardised errors pass a Kolmogorov–Smirnov test at level 10⁻⁵."
    ),
    chosen=(
        "d = 1 and t = 2ν₀ + 1, with a q so small that the bound falls far below 1. ϰ/σ is from "
        f"{DEVIATIONS[0]} to {DEVIATIONS[-1]}."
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
        severity="constant",
        check=lambda runs: (bounded(runs, corrected=False), bounded(runs, corrected=True)),
    ),
    proposition_claim(
        id="gz-proposition1-corrected",
        statement=(
            "That probability is at most 2·exp(−ϰ²λT/(4σ²u²)) + "
            "d(d + 3)·exp(−λ²T/(8(d + 1)²(r² ∨ r⁴)))."
        ),
        control="The same bound with a quarter of the true σ.",
        origin="ours",
        credit="The first term is the standard Chernoff bound for a normal tail.",
        check=lambda runs: (
            bounded(runs, corrected=True),
            bounded(runs, corrected=True, stated=0.25),
        ),
    ),
]
