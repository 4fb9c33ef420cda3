"""Figure 5: UCB(δ) with width (3) and with Hoeffding's."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from linbandit.checks.claim import Claim, Evidence, Figure, Shard, experiment
from linbandit.engine.simulation import simulate
from linbandit.environments.fixed import GaussianArms
from linbandit.papers.aps.comparing import final, lower_regret
from linbandit.policies.ucb_delta import UCBDelta
from linbandit.support.plotting import curves, mean_band, panels

if TYPE_CHECKING:
    import matplotlib.figure

MEANS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
NOISE, DELTA = 0.1, 1e-4
NEW, OLD, DOUBLED = "new bound (3)", "old bound (13)", "doubled"
SCALES = {"scaled by σ": NOISE, "unscaled": 1.0}
PRINTED = "10 arms with means in [0, 1], normal noise with σ = 0.1, δ = 10⁻⁴."


def both_bounds(scale: float) -> dict[str, UCBDelta]:
    return {
        NEW: UCBDelta(delta=DELTA, noise=scale),
        OLD: UCBDelta(delta=DELTA, noise=scale, width="hoeffding"),
    }


@experiment(replications=32, seconds=3, settings={"means": MEANS})
def arm_runs(shard: Shard) -> pd.DataFrame:
    arms = GaussianArms(means=shard.settings["means"], noise=NOISE)
    return pd.concat(
        simulate(
            both_bounds(scale) | {DOUBLED: UCBDelta(delta=DELTA, noise=2 * scale)},
            arms,
            horizon=10**5 if shard.quick else 10**6,
            **shard.arguments,
        ).assign(widths=widths)
        for widths, scale in SCALES.items()
    )


def check(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    def improves(policy: str) -> Evidence:
        regrets = (final(runs[runs.widths == widths]) for widths in SCALES)
        scaled, unscaled = (lower_regret(regret[policy], regret[OLD]) for regret in regrets)
        return replace(
            scaled,
            holds=scaled.holds and unscaled.holds,
            detail=f"{scaled.detail[:-1]} with scaled widths. {unscaled.detail[:-1]} without.",
        )

    return improves(NEW), improves(DOUBLED)


def draw(table: pd.DataFrame) -> matplotlib.figure.Figure:
    figure, both = panels(2)
    for axes, widths in zip(both, SCALES, strict=True):
        curves(axes, table[table.widths == widths], x="t", y="regret", by="policy")
        axes.set(title=f"widths {widths}", xlabel="round", ylabel="regret", xscale="log")
    return figure


CLAIMS = [
    Claim(
        id="aps-figure5",
        section="Figure 5",
        statement="UCB(δ) has less regret with width (3) than with Hoeffding's.",
        quantity="Mean regret with (3) over that with the old bound, for scaled widths.",
        criterion="On the same draws it is lower by more than three standard errors, both with "
        "widths scaled by σ and without.",
        control="Width (3) doubled.",
        printed=PRINTED,
        chosen="Means 0.1, 0.2, …, 1, n = 10⁶, and 32 runs where the paper has 10. The old bound "
        "is (13) with δ/d, at the current round.",
        note="The paper states its widths for 1-sub-Gaussian noise, and does not say whether the "
        "experiment scales them. In the first few hundred rounds the old bound can do better.",
        check=check,
        experiments=[arm_runs],
        figures=[
            Figure(
                name="aps-figure5",
                caption="Figure 5: mean regret of UCB(δ) with 95% bands, under both readings.",
                experiments=[arm_runs],
                numbers=lambda runs: mean_band(
                    runs[runs.policy != DOUBLED], "regret", ["widths", "policy", "t"]
                ),
                draw=draw,
            )
        ],
    )
]
