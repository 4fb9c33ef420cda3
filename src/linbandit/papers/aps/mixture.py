"""A tighter set than Theorem 2's, whose radius adds the same two terms in squares."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

import linbandit as lb
from linbandit.checks import Claim, Evidence, Figure, Shard, curves, experiment, mean_band, panels

from . import disc, theorem2
from .comparing import final, lower_regret
from .crossing import MISSES

if TYPE_CHECKING:
    import matplotlib.figure

SECTION = "A tighter set (not in the paper)"
CREDIT = (
    "The technique is known, and Flynn, Reeb, Kandemir and Peters (2023) call this radius AMM-UCB."
)


@experiment(replications=64, seconds=0.3, printed=disc.PRINTED, chosen=disc.UNIT | disc.LONG)
def mixture_runs(shard: Shard) -> pd.DataFrame:
    policies = {
        "mixture": lb.OFUL(radius="mixture", **disc.stated(shard)),
        "doubled": lb.OFUL(radius="mixture", **disc.stated(shard, 2)),
    }
    horizon = shard.settings["long_horizon"]
    return lb.simulate(policies, disc.disc(shard), horizon=horizon, **shard.arguments)


def check_regret(*tables: pd.DataFrame) -> tuple[Evidence, Evidence]:
    regret = final(pd.concat(tables))
    return lower_regret(regret.mixture, regret.OFUL), lower_regret(regret.doubled, regret.OFUL)


def numbers(*tables: pd.DataFrame) -> pd.DataFrame:
    runs = pd.concat(tables)
    names = {"OFUL": theorem2.SETS["determinant"], "mixture": theorem2.SETS["mixture"]}
    shown = runs.assign(set=runs.policy.map(names)).dropna(subset="set")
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
        quantity=MISSES,
        criterion=theorem2.CRITERION,
        control=theorem2.CONTROLS,
        chosen=theorem2.CHOSEN,
        note="It comes from mixing the likelihood ratio over the prior N(0, (R²/λ)·I), and never "
        'exceeds Theorem 2\'s radius. It is `OFUL(radius="mixture")`.',
        origin="ours",
        credit=CREDIT,
        check=lambda runs: theorem2.covers("mixture", runs),
        experiments=[theorem2.set_runs],
    ),
    Claim(
        id="aps-theorem2-mixture-regret",
        section=SECTION,
        statement="On Figure 2's problem, OFUL has less regret with this radius.",
        quantity="mean regret, over that with Theorem 2",
        criterion="On the same draws it is lower by more than three standard errors.",
        control="This radius doubled.",
        origin="ours",
        credit=CREDIT,
        check=check_regret,
        experiments=[disc.disc_runs, mixture_runs],
        figures=[
            Figure(
                name="aps-mixture",
                caption="OFUL's mean regret on Figure 2's problem with each radius. The 95% "
                "bands are thinner than the lines.",
                experiments=[disc.disc_runs, mixture_runs],
                numbers=numbers,
                draw=draw,
            )
        ],
        **disc.TEXT,
    ),
]
