"""§6: with high probability, UCB(δ)'s regret stops growing."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from linbandit.bounds.aps import lai_robbins, theorem7
from linbandit.checks.claim import Claim, Evidence, Figure, Shard, experiment
from linbandit.checks.rounding import brief
from linbandit.engine.simulation import simulate
from linbandit.environments.fixed import GaussianArms
from linbandit.papers.aps.figure5 import DELTA, MEANS, NEW, NOISE, OLD, PRINTED, both_bounds
from linbandit.support.plotting import curves, mean_band, panels

if TYPE_CHECKING:
    import matplotlib.figure


@experiment(replications=8, seconds=20)
def long_runs(shard: Shard) -> pd.DataFrame:
    decades = 6 if shard.quick else 8
    return simulate(
        both_bounds(NOISE),
        GaussianArms(means=MEANS, noise=NOISE),
        horizon=10**decades,
        checkpoints=[k * 10**power for power in range(decades) for k in (1, 2, 5)],
        **shard.arguments,
    )


def check(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    horizon = runs.t.max()
    bound = theorem7(means=MEANS, delta=DELTA, noise=NOISE)
    logarithmic = lai_robbins(means=MEANS, n=10, noise=NOISE)

    def levels_off(policy: str) -> Evidence:
        regret = runs[runs.policy == policy].pivot_table("regret", "replication", "t")
        growth, worst = (regret[horizon] - regret[horizon // 100]) / 2, regret[horizon].max()
        return Evidence(
            holds=growth.mean() <= logarithmic / 4 and worst <= bound,
            measured=growth.mean(),
            standard_error=growth.sem(),
            slack=bound / worst,
            detail=f"Regret grows by {brief(growth.mean())} a decade, where Lai and Robbins' "
            f"rate is {brief(logarithmic)}. The worst run ends at {brief(worst)}, and Theorem "
            f"7 allows {brief(bound)}.",
        )

    return levels_off(NEW), levels_off(OLD)


def draw(table: pd.DataFrame) -> matplotlib.figure.Figure:
    figure, axes = panels()
    curves(axes, table, x="t", y="regret", by="policy")
    axes.set(xlabel="round", ylabel="regret", xscale="log")
    return figure


CLAIMS = [
    Claim(
        id="aps-constant-regret",
        section="Constant regret (§6)",
        statement="With high probability, UCB(δ)'s regret does not grow with the horizon.",
        quantity="The growth of mean regret per decade, from n = 10⁶ to 10⁸.",
        criterion="It is at most a quarter of Lai and Robbins' logarithmic rate, and every run "
        "stays under Theorem 7's bound.",
        control="The old bound (13), whose width grows with time.",
        printed=PRINTED,
        chosen="Means 0.1, 0.2, …, 1, widths and Theorem 7 scaled by σ, and 8 runs.",
        note="This does not contradict Lai and Robbins, whose bound is on the mean: with a "
        "chance of up to δ, the regret is linear.",
        check=check,
        experiments=[long_runs],
        figures=[
            Figure(
                name="aps-constant-regret",
                caption="Mean regret of UCB(δ) over long runs, with 95% bands.",
                experiments=[long_runs],
                numbers=lambda runs: mean_band(runs, "regret", ["policy", "t"]),
                draw=draw,
            )
        ],
    )
]
