"""The appendix: Lemmas 1 to 4."""

import itertools
import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from linbandit.bounds.gz import lemma1, lemma2, lemma4
from linbandit.checks.claim import Claim, Evidence, Shard, experiment
from linbandit.checks.rounding import brief
from linbandit.core.probe import Probe
from linbandit.core.problem import Problem
from linbandit.engine.simulation import simulate
from linbandit.jit import Batch, Lane, where
from linbandit.papers.gz import design
from linbandit.papers.gz.probes import Estimates
from linbandit.policies.forced_sampling import ForcedSampling

ROUNDS, NOISE = 400, 2.0
LEVELS = NOISE * math.sqrt(ROUNDS) * np.array([0.5, 1, 1.5, 2])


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
    grid = itertools.product((0.5, 1, 2), (-1, 0), (0.1, 0.5), (10, 100, 400), (0.123, 0.317, 0.61))
    for r, low, p, n, share in grid:
        deviation, count = share * max(r, r**2), np.arange(n + 1)
        reach = max(r * (1 - low), r**2 * (1 - low**2))
        tail = stats.binom.pmf(count, n, p) @ (reach * abs(count / n - p) > deviation)
        ratios.append(tail / lemma1(deviation=deviation, samples=exponent_factor * n, d=1, r=r))
    return below(ratios, "probabilities")


class Gambler(Probe):
    """Sums of weighted noise. The `honest` weight is 1 until the sum passes its level, then 0.

    The `peeking` weight is the sign of the round's own noise.
    """

    def start(self, problem: Problem, policy: Any) -> None:
        self.levels, self.honest, self.peeking = LEVELS.copy(), np.zeros(len(LEVELS)), 0.0

    def observe(
        self, t: int, policy: Any, environment: Any, actions: Lane, arm: Lane, reward: Lane
    ) -> None:
        noise = reward - environment.mean(actions, arm)
        self.peeking += abs(noise)
        for k in range(len(self.levels)):
            self.honest[k] += where(self.honest[k] > self.levels[k], 0.0, noise)

    def columns(self, batch: Batch, policy: Any, environment: Any) -> dict[str, np.ndarray]:
        """How many of the levels are passed."""
        return {
            "honest": (batch.read(self, "honest") > LEVELS).sum(axis=1),
            "peeking": (batch.read(self, "peeking")[:, None] > LEVELS).sum(axis=1),
        }


@experiment(replications=4096, seconds=0.2)
def gambles(shard: Shard) -> pd.DataFrame:
    policy, problem = ForcedSampling(q=0.1, h=design.H), design.with_plus_signs(1, NOISE)
    return simulate(
        policy, problem, horizon=ROUNDS, checkpoints=[ROUNDS], probe=Gambler(), **shard.arguments
    )


def crossings(passed: pd.Series) -> Evidence:
    bounds = [lemma2(level=level, t=ROUNDS, noise=NOISE) for level in LEVELS]
    return below([(passed > k).mean() / bound for k, bound in enumerate(bounds)], "frequencies")


@experiment(replications=4, seconds=1)
def growing_designs(shard: Shard) -> pd.DataFrame:
    """Short enough to run as plain Python, which spares a kernel."""
    return simulate(
        ForcedSampling(q=0.5, h=design.H),
        design.with_plus_signs(2, NOISE),
        horizon=120,
        checkpoints=range(6, 120),
        probe=Estimates(),
        debug=True,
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
    for alpha in np.geomspace(0.05, 20, 40):
        k = np.arange(40 + 60 / alpha)  # what is left out is below 2⁻⁶⁰ of the sum
        for z in alpha / 2 * np.geomspace(1, 1e8, 100):
            total = np.exp(-alpha * k * math.log(2) - z * 0.25**k).sum()
            ratios.append(total / (factor * lemma4(alpha=alpha, z=z)))
    return below(ratios, "sums")


bound_claim = partial(
    Claim, quantity="The largest ratio of a value to its bound.", criterion="At most 1."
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
        chosen="Exact tails for d = 1, X on {−r, r} or {0, r}, r from 0.5 to 2 and n up to 400.",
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
            "The simulator's noise with σ = 2, t = 400, and a from 0.5 to 2 times σ√t. The weights "
            "drop from 1 to 0 once the sum passes a, which nearly doubles the probability."
        ),
        check=lambda runs: (crossings(runs.honest), crossings(runs.peeking)),
        experiments=[gambles],
    ),
    Claim(
        id="gz-lemma3",
        section="Lemma 3",
        statement="The smallest eigenvalue of Σ ZZᵀ does not fall as samples are added.",
        quantity="Rounds in which it falls by more than rounding.",
        criterion="None.",
        control="The averaged matrix Q̂ of (7).",
        chosen="The first arm's design under Algorithm 1, with d = 2, in 4 runs of 120 rounds.",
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
        chosen="α from 0.05 to 20 and 2z/α from 1 to 10⁸, evenly in their logarithms.",
        check=lambda: (series(1), series(0.5)),
    ),
]
