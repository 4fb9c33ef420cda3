"""A tighter set than Theorem 2's, whose radius adds the same two terms in squares."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from linbandit.checks.claim import Claim, Evidence, Figure, Shard, experiment
from linbandit.engine.simulation import simulate
from linbandit.papers.aps import figure2, theorem2
from linbandit.papers.aps.comparing import final, lower_regret
from linbandit.papers.aps.crossing import WITHIN_DELTA
from linbandit.policies.oful import OFUL
from linbandit.support.plotting import curves, mean_band, panels

if TYPE_CHECKING:
    import matplotlib.figure

SECTION = "A tighter set (not in the paper)"


@experiment(replications=64, seconds=1)
def mixture_runs(shard: Shard) -> pd.DataFrame:
    policies = {name: OFUL(radius=name, **figure2.SETTINGS) for name in ("determinant", "mixture")}
    policies["doubled"] = OFUL(radius="mixture", **figure2.widened(2))
    return simulate(policies, figure2.disc(), horizon=figure2.HORIZON, **shard.arguments)


def check_regret(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    regret = final(runs)
    rival = regret.determinant
    return lower_regret(regret.mixture, rival), lower_regret(regret.doubled, rival)


def numbers(runs: pd.DataFrame) -> pd.DataFrame:
    shown = runs.assign(set=runs.policy.map(theorem2.SETS)).dropna(subset="set")
    return mean_band(shown, "regret", ["set", "t"])


def draw(table: pd.DataFrame) -> matplotlib.figure.Figure:
    figure, axes = panels()
    curves(axes, table, x="t", y="regret", by="set")
    axes.set(xlabel="round", ylabel="regret")
    return figure


CLAIMS = [
    Claim(
        id="aps-theorem2-mixture",
        section=SECTION,
        statement="With probability 1 − δ, ‖θ̂ₜ − θ*‖² in V̄ₜ is at most "
        "λS² + R²·log(det V̄ₜ / (δ²λᵈ)) for all t.",
        quantity="The share of runs that ever miss θ*, where it is largest beside δ.",
        criterion=f"In each setting, {WITHIN_DELTA}.",
        control=theorem2.CONTROLS,
        chosen=theorem2.CHOSEN,
        note="It comes from mixing the likelihood ratio over the prior N(0, (R²/λ)·I), a known "
        'technique, and never exceeds Theorem 2\'s radius. It is `OFUL(radius="mixture")`.',
        check=lambda runs: theorem2.covers("mixture", runs),
        experiments=[theorem2.set_runs],
    ),
    Claim(
        id="aps-theorem2-mixture-regret",
        section=SECTION,
        statement="On Figure 2's problem, OFUL has less regret with this radius.",
        quantity="Mean regret over that with Theorem 2's radius.",
        criterion="On the same draws it is lower by more than three standard errors.",
        control="This radius doubled.",
        printed=figure2.PRINTED,
        chosen=figure2.CHOSEN,
        check=check_regret,
        experiments=[mixture_runs],
        figures=[
            Figure(
                name="aps-mixture",
                caption="OFUL's mean regret on Figure 2's problem with each radius. The 95% "
                "bands are thinner than the lines.",
                experiments=[mixture_runs],
                numbers=numbers,
                draw=draw,
            )
        ],
    ),
]
