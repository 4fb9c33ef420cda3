"""Figure 4: regret per round when the number of solves is fixed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from linbandit.checks.claim import Claim, Evidence, Figure, Shard, experiment
from linbandit.checks.rounding import brief
from linbandit.core.probe import Probe
from linbandit.core.problem import Problem
from linbandit.engine.simulation import simulate
from linbandit.jit import Batch, Lane, where
from linbandit.papers.aps.comparing import ratio_of_means
from linbandit.papers.aps.figure2 import SETTINGS, disc
from linbandit.policies.rarely_switching import RarelySwitchingOFUL
from linbandit.support.plotting import curves, mean_band, panels

if TYPE_CHECKING:
    import matplotlib.figure

SOLVES = 16
GROWTHS = (0.2, 0.4, 0.6, 0.8, 1.0, 1.25)
HORIZON = 30_000  # by which every run has spent its solves


class Budget(Probe):
    """The `rounds` that the allowed solves last, and the regret that is `lost` in them."""

    def start(self, problem: Problem, policy: Any) -> None:
        self.rounds = self.lost = 0.0

    def observe(
        self, t: int, policy: Any, environment: Any, actions: Lane, arm: Lane, reward: Lane
    ) -> None:
        counts = where(policy.updates <= SOLVES, 1.0, 0.0)
        self.rounds += counts
        self.lost += counts * (environment.best_mean(actions) - environment.mean(actions, arm))

    def columns(self, batch: Batch, policy: Any, environment: Any) -> dict[str, np.ndarray]:
        return {name: batch.read(self, name) for name in ("rounds", "lost")}


@experiment(replications=64, seconds=0.5)
def budget_runs(shard: Shard) -> pd.DataFrame:
    policies = {str(C): RarelySwitchingOFUL(growth=C, **SETTINGS) for C in GROWTHS}
    runs = simulate(
        policies, disc(), horizon=HORIZON, checkpoints=[], probe=Budget(), **shard.arguments
    )
    return runs.assign(growth=runs.policy.astype(float), per_round=runs.lost / runs.rounds)


def check(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    def falls(per_round: pd.Series) -> Evidence:
        table = runs.assign(y=per_round).pivot_table("y", "replication", "growth")
        drops = -table.diff(axis=1).iloc[:, 1:]
        first, last = table[GROWTHS[0]], table[GROWTHS[-1]]
        ratio, error = ratio_of_means(first, last)
        return Evidence(
            holds=(drops.mean() > 3 * drops.sem()).all() and (runs.updates > SOLVES).all(),
            measured=ratio,
            standard_error=error,
            detail=f"Regret per round goes from {brief(first.mean())} to {brief(last.mean())}.",
        )

    return falls(runs.per_round), falls(runs.regret / runs.t)


def numbers(runs: pd.DataFrame) -> pd.DataFrame:
    long = runs.melt("growth", ["per_round", "rounds"], var_name="quantity")
    return mean_band(long, "value", ["quantity", "growth"])


def draw(table: pd.DataFrame) -> matplotlib.figure.Figure:
    figure, both = panels(2)
    labels = {"per_round": "regret per round", "rounds": f"rounds that {SOLVES} solves last"}
    for axes, (quantity, label) in zip(both, labels.items(), strict=True):
        shown = table[table.quantity == quantity]
        curves(axes, shown, x="growth", y="value", by="quantity", markers=True, legend=False)
        axes.set(xlabel="C", ylabel=label, yscale="log")
    return figure


CLAIMS = [
    Claim(
        id="aps-figure4",
        section="Figure 4",
        statement="With the number of solves fixed, a larger C gives less regret per round.",
        quantity="Regret per round at the smallest C over that at the largest.",
        criterion="It falls at each step of C by more than three standard errors, and every run "
        "spends all its solves.",
        control="The same runs with the horizon fixed at 30,000, in place of the number of solves.",
        chosen="Figure 2's problem, 16 solves, six values of C from 0.2 to 1.25, and 64 runs.",
        note="A larger C makes the same solves last longer, and regret per round falls with time.",
        check=check,
        experiments=[budget_runs],
        figures=[
            Figure(
                name="aps-figure4",
                caption="Figure 4: mean regret per round while a fixed number of solves lasts, "
                "and how long that is, with 95% bands.",
                experiments=[budget_runs],
                numbers=numbers,
                draw=draw,
            )
        ],
    )
]
