"""The appendix: Lemmas 1 to 4."""

import itertools
import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import linbandit as lb
from linbandit.bounds.gz import lemma1, lemma2, lemma4
from linbandit.checks import Claim, Evidence, Shard, brief, experiment
from linbandit.kit import Batch, Lane, Problem

from . import design
from .probes import Estimates

LEVELS = (0.5, 1, 1.5, 2)  # of Lemma 2, over σ√t
MOMENT_GRID: dict[str, tuple[Any, ...]] = {
    "r": (0.5, 1, 2),
    "the lower value over r": (-1, 0),
    "the chance of r": (0.1, 0.5),
    "n": (10, 100, 400),
    "ϰ over r ∨ r²": (0.123, 0.317, 0.61),
}
ALPHAS, EXCESSES = np.geomspace(0.05, 20, 40), np.geomspace(1, 1e8, 100)  # α and 2z/α of Lemma 4


def below(ratios: Any, what: str) -> Evidence:
    """From the ratios of observed values to their bounds."""
    worst = float(np.max(ratios))
    return Evidence(
        holds=worst <= 1,
        measured=worst,
        slack=1 / worst,
        detail=f"The largest of {np.size(ratios):,} {what} is {brief(worst)} times its bound.",
    )


def moment_tails(exponent_factor: int) -> Evidence:
    """X takes two values, so its sample moments are functions of a binomial count."""
    from scipy import stats

    ratios = []
    for r, low, p, n, share in itertools.product(*MOMENT_GRID.values()):
        deviation, count = share * max(r, r**2), np.arange(n + 1)
        reach = max(r * (1 - low), r**2 * (1 - low**2))
        tail = stats.binom.pmf(count, n, p) @ (reach * abs(count / n - p) > deviation)
        ratios.append(tail / lemma1(deviation=deviation, samples=exponent_factor * n, d=1, r=r))
    return below(ratios, "probabilities")


class Gambler(lb.Probe):
    """Sums of weighted noise. The `honest` weight is 1 until the sum passes its level, then 0.

    The `peeking` weight is the sign of the round's own noise.
    """

    scale: float  # σ√t

    def start(self, problem: Problem, policy: Any) -> None:
        self.levels = self.scale * np.array(LEVELS)
        self.honest, self.peeking = np.zeros(len(LEVELS)), 0.0

    def observe(
        self, t: int, policy: Any, environment: Any, actions: Lane, arm: Lane, reward: Lane
    ) -> None:
        noise = reward - environment.mean(actions, arm)
        self.peeking += abs(noise)
        for k in range(len(self.levels)):
            self.honest[k] += lb.where(self.honest[k] > self.levels[k], 0.0, noise)

    def columns(self, batch: Batch, policy: Any, environment: Any) -> dict[str, np.ndarray]:
        """How many of the levels are passed."""
        levels = self.scale * np.array(LEVELS)
        return {
            "honest": (batch.read(self, "honest") > levels).sum(axis=1),
            "peeking": (batch.read(self, "peeking")[:, None] > levels).sum(axis=1),
        }


@experiment(
    replications=4096, seconds=0.2, chosen={"gz_lemma2_noise": 2.0, "gz_lemma2_horizon": 400}
)
def gambles(shard: Shard) -> pd.DataFrame:
    noise, horizon = shard.settings["gz_lemma2_noise"], shard.settings["gz_lemma2_horizon"]
    return lb.simulate(
        lb.ForcedSampling(q=0.1, h=design.H),
        design.with_plus_signs(1, noise),
        horizon=horizon,
        checkpoints=[horizon],
        probe=Gambler(scale=noise * math.sqrt(horizon)),
        **shard.arguments,
    )


def crossings(passed: pd.Series) -> Evidence:
    bounds = [lemma2(level=level, t=1, noise=1) for level in LEVELS]  # it depends on a/(σ√t) alone
    return below([(passed > k).mean() / bound for k, bound in enumerate(bounds)], "frequencies")


@experiment(
    replications=4,
    seconds=0.2,
    chosen={"gz_lemma3_noise": 2.0, "gz_lemma3_q": 0.5, "gz_lemma3_horizon": 120},
)
def growing_designs(shard: Shard) -> pd.DataFrame:
    """Short enough to run as plain Python, which spares a kernel."""
    horizon = shard.settings["gz_lemma3_horizon"]
    return lb.simulate(
        lb.ForcedSampling(q=shard.settings["gz_lemma3_q"], h=design.H),
        design.with_plus_signs(2, shard.settings["gz_lemma3_noise"]),
        horizon=horizon,
        checkpoints=range(6, horizon),
        probe=Estimates(),
        compiled=False,
        **shard.arguments,
    )


def never_falls(runs: pd.DataFrame, eigenvalues: pd.Series) -> Evidence:
    ratios = (eigenvalues.groupby(runs.replication).shift() / eigenvalues).dropna()
    falls = int((ratios > 1 + 1e-9).sum())
    return Evidence(
        holds=not falls, measured=falls, detail=f"It falls in {falls} of {len(ratios)} rounds."
    )


def series(factor: float) -> Evidence:
    ratios = []
    for alpha in ALPHAS:
        k = np.arange(40 + 60 / alpha)  # what is left out is below 2⁻⁶⁰ of the sum
        for z in alpha / 2 * EXCESSES:
            total = np.exp(-alpha * k * math.log(2) - z * 0.25**k).sum()
            ratios.append(total / (factor * lemma4(alpha=alpha, z=z)))
    return below(ratios, "sums")


bound_claim = partial(
    Claim, quantity="largest value over its bound", criterion="No value exceeds its bound."
)
CLAIMS = [
    bound_claim(
        id="gz-lemma1",
        section="Lemma 1",
        statement=(
            "Some first or second sample moment errs by more than ϰ with probability at most "
            "d(d + 3)·exp(−ϰ²n/(2(r² ∨ r⁴)))."
        ),
        control="Four times the exponent.",
        chosen="Exact tails for d = 1 and an X with two values, r and a lower one: "
        + "; ".join(f"{name} in {values}" for name, values in MOMENT_GRID.items())
        + ".",
        check=lambda: (moment_tails(1), moment_tails(4)),
    ),
    bound_claim(
        id="gz-lemma2",
        section="Lemma 2",
        statement=(
            "With predictable weights of size at most 1, Σ wε exceeds a with probability at most "
            "exp(−a²/(2tσ²))."
        ),
        control="Weights that see their own round's noise.",
        chosen=(
            f"The simulator's noise, and a/(σ√t) in {LEVELS}. The weights drop from 1 to 0 once "
            "the sum passes a, which nearly doubles the probability."
        ),
        check=lambda runs: (crossings(runs.honest), crossings(runs.peeking)),
        experiments=[gambles],
    ),
    Claim(
        id="gz-lemma3",
        section="Lemma 3",
        statement="The smallest eigenvalue of Σ ZZᵀ does not fall as samples are added.",
        quantity="rounds in which the eigenvalue falls",
        criterion="It never falls by more than rounding.",
        control="The averaged matrix Q̂ of (7).",
        chosen="The first arm's design under Algorithm 1, with d = 2.",
        check=lambda runs: (
            never_falls(runs, runs.full_eigenvalue),
            never_falls(runs, runs.full_eigenvalue / runs.full_pulls),
        ),
        experiments=[growing_designs],
    ),
    bound_claim(
        id="gz-lemma4",
        section="Lemma 4",
        statement="Σ 2^(−αk)·exp(−z/4ᵏ) is at most K_α·z^(−α/2) when α ≤ 2z.",
        control="Half of K_α.",
        chosen=(
            f"α from {ALPHAS[0]:g} to {ALPHAS[-1]:g} and 2z/α from {EXCESSES[0]:g} to "
            f"{EXCESSES[-1]:g}, evenly in their logarithms."
        ),
        check=lambda: (series(1), series(0.5)),
    ),
]
