"""What becomes of §4.3's simulation beyond its last horizon."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from linbandit.bounds.gz import largest_q
from linbandit.checks.claim import Claim, Evidence, Figure, Shard, Verdict, experiment
from linbandit.checks.rounding import brief
from linbandit.papers.gz import design
from linbandit.papers.gz.growth import DECADE, decade_gain, long_runs, paths
from linbandit.policies.forced_sampling import ForcedSampling
from linbandit.support.plotting import curves, mean_band, panels

if TYPE_CHECKING:
    import matplotlib.figure

D, NOISE = 2, 1.0


def runs_with(shard: Shard, name: str, q: float) -> pd.DataFrame:
    policies = {name: ForcedSampling(q=q, h=design.H)}
    runs = long_runs(shard, policies, design.with_plus_signs(D, NOISE), horizon=10**6, per_decade=4)
    return runs[["policy", "replication", "t", "unforced_regret"]]


@experiment(replications=512, seconds=8)
def printed_q_runs(shard: Shard) -> pd.DataFrame:
    return runs_with(shard, "the paper's q", design.printed_q(D))


@experiment(replications=64, seconds=1)
def allowed_q_runs(shard: Shard) -> pd.DataFrame:
    q = largest_q(h=design.H, noise=NOISE, d=D, eigenvalue=design.EIGENVALUE)
    return runs_with(shard, "q of (15)", q)


def stays_logarithmic(runs: pd.DataFrame) -> Evidence:
    totals, limit = paths(runs, "unforced_regret"), design.limits(D, NOISE)[0]
    slopes = [decade_gain(totals, back) / DECADE for back in (2, 1, 0)]
    last = totals.iloc[:, -1]
    return Evidence(
        holds=slopes[-1].mean() <= 2 * limit,
        measured=slopes[-1].mean(),
        standard_error=slopes[-1].sem(),
        detail=(
            f"The last three decades give {', '.join(brief(slope.mean()) for slope in slopes)}, "
            f"against a prediction of {brief(limit)}. Unforced regret ends with median "
            f"{brief(last.median())}, mean {brief(last.mean())} and maximum {brief(last.max())}."
        ),
    )


def numbers(printed: pd.DataFrame, allowed: pd.DataFrame) -> pd.DataFrame:
    means = mean_band(pd.concat([printed, allowed]), "unforced_regret", ["policy", "t"])
    medians = printed.groupby(["policy", "t"], as_index=False).unforced_regret.median()
    return pd.concat(
        [
            means.assign(policy=means.policy + ", mean"),
            medians.assign(policy=medians.policy + ", median"),
        ]
    )


def draw(table: pd.DataFrame) -> matplotlib.figure.Figure:
    figure, axes = panels()
    curves(axes, table, x="t", y="unforced_regret", by="policy")
    axes.axvline(design.HORIZONS[-1], color="0.3", lw=0.6, ymax=0.6)
    axes.set(xscale="log", xlabel="rounds, n", ylabel="regret in unforced rounds")
    return figure


CLAIMS = [
    Claim(
        id="gz-log-regret-paper-settings",
        section="Beyond Figure 1's horizon",
        statement="With §4.3's own q, the ln n growth of Figure 1 goes on at longer horizons.",
        quantity="Mean unforced regret per ln n, from n = 10⁵ to 10⁶.",
        criterion="At most twice the constant that we predict for ln n growth.",
        control="The largest q that (15) allows.",
        printed="d = 2, q = 0.1, h = 1.",
        chosen="n = 10⁶.",
        fitted="σ = 1, as for Table 1.",
        note=(
            "The paper stops at n = 7,500 and does not claim this, nor does it contradict Theorem "
            "1, which needs a far smaller q. In a minority of runs the few forced samples stay "
            "wrong by more than h/2 and overrule the accurate estimates, so the mean leaves the "
            "median behind."
        ),
        expected=Verdict.NOT_REPRODUCED,
        check=lambda printed, allowed: (stays_logarithmic(printed), stays_logarithmic(allowed)),
        experiments=[printed_q_runs, allowed_q_runs],
        figures=[
            Figure(
                name="gz-paper-settings",
                caption=(
                    "Unforced regret at d = 2 and σ = 1, with 95% bands for the means. The "
                    "vertical line is the paper's last horizon."
                ),
                experiments=[printed_q_runs, allowed_q_runs],
                numbers=numbers,
                draw=draw,
            )
        ],
    )
]
