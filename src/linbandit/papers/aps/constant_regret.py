"""§6: with high probability, UCB(δ)'s regret stops growing."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

import linbandit as lb
from linbandit.bounds.aps import lai_robbins, theorem7
from linbandit.checks import (
    Claim,
    Evidence,
    Figure,
    Shard,
    brief,
    curves,
    experiment,
    mean_band,
    panels,
)

from .figure5 import EVEN_MEANS, NEW, OLD, PRINTED, PRINTED_TEXT, both_bounds

if TYPE_CHECKING:
    import matplotlib.figure


@experiment(
    replications=8,
    seconds=15,
    printed=PRINTED,
    chosen={"long_run_means": EVEN_MEANS, "decades": 8},
    quick={"decades": 6},
)
def long_runs(shard: Shard) -> pd.DataFrame:
    noise, delta, decades = (shard.settings[name] for name in ("noise", "delta", "decades"))
    means = shard.settings["long_run_means"]
    runs = lb.simulate(
        both_bounds(delta, noise),
        lb.GaussianArms(means=means, noise=noise),
        horizon=10**decades,
        checkpoints=[k * 10**power for power in range(decades) for k in (1, 2, 5)],
        **shard.arguments,
    )
    return runs.assign(
        bound=theorem7(means=means, delta=delta, noise=noise),
        per_decade=lai_robbins(means=means, n=10, noise=noise),
    )


def check(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    horizon, bound, logarithmic = runs.t.max(), runs.bound.max(), runs.per_decade.max()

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
        quantity="late growth of mean regret per decade",
        criterion="Over the last two decades it is at most a quarter of Lai and Robbins' "
        "logarithmic rate, and every run stays under Theorem 7's bound.",
        control="The old bound (13), whose width grows with time.",
        printed=PRINTED_TEXT,
        chosen="The widths and Theorem 7 are scaled by σ.",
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
