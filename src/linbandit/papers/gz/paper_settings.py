"""What becomes of §4.3's simulation beyond its last horizon."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

import linbandit as lb
from linbandit.bounds.gz import largest_q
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

from . import design
from .growth import DECADE, decade_gain, long_runs, paths
from .probes import ForcedRounds

if TYPE_CHECKING:
    import matplotlib.figure

beyond_the_paper = partial(
    experiment,
    printed={"gz_beyond_d": 2, "gz_beyond_h": design.H},
    chosen={"gz_beyond_horizon": 10**6},
    fitted={"gz_beyond_noise": 1.0},
    quick={"gz_beyond_horizon": 10**5},
)


def runs_with(shard: Shard, *, covered: bool) -> pd.DataFrame:
    d, h, noise, horizon = (
        shard.settings[f"gz_beyond_{name}"] for name in ("d", "h", "noise", "horizon")
    )
    name, q = "the paper's q", design.printed_q(d)
    if covered:
        name, q = "q of (15)", largest_q(h=h, noise=noise, d=d, eigenvalue=design.EIGENVALUE)
    policies, problem = {name: lb.ForcedSampling(q=q, h=h)}, design.with_plus_signs(d, noise)
    runs = long_runs(shard, policies, problem, horizon=horizon, per_decade=4, probe=ForcedRounds())
    return runs[["policy", "replication", "t", "regret", "unforced_regret"]].assign(
        d=d, noise=noise
    )


@beyond_the_paper(replications=512, seconds=7)
def printed_q_runs(shard: Shard) -> pd.DataFrame:
    return runs_with(shard, covered=False)


@beyond_the_paper(replications=64, seconds=1)
def allowed_q_runs(shard: Shard) -> pd.DataFrame:
    return runs_with(shard, covered=True)


def stays_logarithmic(runs: pd.DataFrame) -> Evidence:
    totals = paths(runs, "unforced_regret")
    limit = design.regret_constant(int(runs.d.iloc[0]), runs.noise.iloc[0])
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
    runs, by = pd.concat([printed, allowed]), ["policy", "t"]
    means = mean_band(runs, "unforced_regret", by).join(runs.groupby(by).regret.mean(), on=by)
    medians = printed.groupby(by, as_index=False)[["unforced_regret", "regret"]].median()
    return pd.concat(
        [
            means.assign(policy=means.policy + ", mean"),
            medians.assign(policy=medians.policy + ", median"),
        ]
    )


def draw(table: pd.DataFrame) -> matplotlib.figure.Figure:
    figure, (whole, unforced) = panels(2)
    curves(whole, table[["policy", "t", "regret"]], x="t", y="regret", by="policy", legend=False)
    whole.set(title="All rounds", yscale="log", ylabel="regret")
    curves(unforced, table, x="t", y="unforced_regret", by="policy")
    unforced.set(title="Forced rounds left out", ylabel="unforced regret")
    last = design.HORIZONS[-1]
    for axes in (whole, unforced):
        axes.set(xscale="log", xlabel="rounds, n")
        axes.axvline(last, color="0.3", lw=0.6, ymax=0.36)
        place = {"xycoords": axes.get_xaxis_transform(), "ha": "center", "va": "bottom"}
        axes.annotate("paper's last\nhorizon", (last, 0.37), **place)
    return figure


CLAIMS = [
    Claim(
        id="gz-log-regret-paper-settings",
        section="Beyond Figure 1's horizon",
        statement="With §4.3's own q, the ln n growth of Figure 1 goes on at longer horizons.",
        quantity="unforced regret per ln n",
        criterion="Over the last decade its mean is at most twice the constant that we predict.",
        control="The largest q that (15) allows.",
        printed=design.SETTINGS,
        fitted="σ is that of Table 1.",
        origin="ours",
        note=(
            "The paper stops at n = 7,500 and does not claim this, nor does it contradict Theorem "
            "1, which needs a far smaller q. In a minority of runs the few forced samples stay "
            "wrong by more than h/2 and overrule the accurate estimates, so the mean leaves the "
            "median behind."
        ),
        expected=Verdict.NOT_REPRODUCED,
        severity="remark",
        check=lambda printed, allowed: (stays_logarithmic(printed), stays_logarithmic(allowed)),
        experiments=[printed_q_runs, allowed_q_runs],
        figures=[
            Figure(
                name="gz-paper-settings",
                caption=(
                    "§4.3's simulation, continued. Left: all regret, where the forced pulls of the "
                    "small q of (15) cost the most. Right: only the regret of rounds that are not "
                    "forced, with 95% bands for the means; growth like ln n is a straight line."
                ),
                experiments=[printed_q_runs, allowed_q_runs],
                numbers=numbers,
                draw=draw,
            )
        ],
    )
]
