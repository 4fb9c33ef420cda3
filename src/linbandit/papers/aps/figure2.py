"""Figure 2: OFUL, ConfidenceBall and rare switching on the unit disc."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from linbandit.checks.claim import Claim, Evidence, Figure, Shard, experiment
from linbandit.engine.simulation import simulate
from linbandit.environments.unit_ball import UnitBall
from linbandit.numerics.elementary import cos_sin
from linbandit.papers.aps.comparing import final, ratio_of_means
from linbandit.policies.oful import OFUL
from linbandit.policies.rarely_switching import RarelySwitchingOFUL
from linbandit.support.plotting import curves, mean_band, panels

if TYPE_CHECKING:
    import matplotlib.figure

SETTINGS: dict[str, Any] = {"noise": 0.1, "delta": 1e-4}
HORIZON = 100_000
GROWTHS = (0.01, 0.1, 0.5, 2.0)
SWITCHING = {f"C = {growth:g}": growth for growth in GROWTHS}
NEVER = 1e100  # a growth factor that no determinant reaches
SAVING, EXTRA_REGRET = 350, 1.1

PRINTED = "d = 2, the unit ball, normal noise with σ = 0.1, δ = 10⁻⁴."
CHOSEN = "λ = S = 1, θ* uniform on the circle, n = 10⁵, and 64 runs where the paper has 10."


def widened(factor: float) -> dict[str, Any]:
    """Settings that multiply the radius by `factor`."""
    return SETTINGS | {"noise": factor * SETTINGS["noise"], "norm_bound": factor}


def on_the_circle(rng: np.random.Generator) -> tuple[float, float]:
    return cos_sin(rng.random())


def disc() -> UnitBall:
    return UnitBall(theta=on_the_circle, noise=SETTINGS["noise"])


@experiment(replications=64, seconds=2)
def disc_runs(shard: Shard) -> pd.DataFrame:
    policies = {
        "OFUL": OFUL(**SETTINGS),
        "ConfidenceBall": OFUL(radius="dani", **SETTINGS),
        "wide": OFUL(**widened(4)),
        "never": RarelySwitchingOFUL(growth=NEVER, **SETTINGS),
    } | {name: RarelySwitchingOFUL(growth=C, **SETTINGS) for name, C in SWITCHING.items()}
    return simulate(policies, disc(), horizon=HORIZON, **shard.arguments)


def check_regret(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    regret = final(runs)

    def tenfold(policy: str) -> Evidence:
        ratio, error = ratio_of_means(regret.ConfidenceBall, regret[policy])
        return Evidence(
            holds=ratio >= 10,
            measured=ratio,
            standard_error=error,
            detail=f"Mean regret is {regret[policy].mean():,.0f}, against ConfidenceBall's "
            f"{regret.ConfidenceBall.mean():,.0f}.",
        )

    return tenfold("OFUL"), tenfold("wide")


def check_computation(runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    regret, solves = final(runs), final(runs, "updates")

    def saves(policies: list[str]) -> Evidence:
        savings = solves.OFUL.mean() / solves[policies].mean()
        costs = regret[policies].mean() / regret.OFUL.mean()
        passes = (savings >= SAVING) & (costs <= EXTRA_REGRET)
        saving, error = ratio_of_means(solves.OFUL, solves[passes.idxmax()])
        return Evidence(
            holds=passes.any(),
            measured=saving,
            standard_error=error,
            detail=" ".join(
                f"{name.capitalize()}: {savings[name]:,.0f} times fewer solves, {costs[name]:.2f} "
                "times the regret."
                for name in policies
            ),
        )

    return saves(list(SWITCHING)), saves(["never"])


def regret_numbers(runs: pd.DataFrame) -> pd.DataFrame:
    names = {
        "ConfidenceBall": "ConfidenceBall",
        "OFUL": "OFUL",
        "C = 0.1": "rarely switching, C = 0.1",
    }
    shown = runs.assign(policy=runs.policy.map(names)).dropna(subset="policy")
    return mean_band(shown, "regret", ["policy", "t"])


def draw_regret(table: pd.DataFrame) -> matplotlib.figure.Figure:
    figure, (linear, logarithmic) = panels(2)
    curves(linear, table, x="t", y="regret", by="policy")
    curves(logarithmic, table, x="t", y="regret", by="policy", legend=False)
    linear.set(xlabel="round", ylabel="regret", ylim=(0, 1.4 * table.high.max()))
    logarithmic.set(xlabel="round", ylabel="regret", xscale="log", yscale="log")
    return figure


def saving_numbers(runs: pd.DataFrame) -> pd.DataFrame:
    late = runs[runs.t >= 100]
    oful = late[late.policy == "OFUL"].groupby("t").regret.mean()
    shown = late[late.policy.isin(SWITCHING)]
    ratios = shown.assign(saving=shown.t / shown.updates, cost=shown.regret / shown.t.map(oful))
    long = ratios.melt(["policy", "t"], ["saving", "cost"], var_name="quantity")
    return mean_band(long, "value", ["quantity", "policy", "t"])


def draw_saving(table: pd.DataFrame) -> matplotlib.figure.Figure:
    figure, (saving, cost) = panels(2)
    saving.set(xscale="log", yscale="log")
    cost.set(xscale="log", ylim=(0.95, 2.05))
    curves(saving, table[table.quantity == "saving"], x="t", y="value", by="policy", legend=False)
    curves(cost, table[table.quantity == "cost"], x="t", y="value", by="policy")
    saving.axhline(SAVING, color="0.4", lw=0.6)
    cost.axhline(EXTRA_REGRET, color="0.4", lw=0.6)
    saving.set(xlabel="horizon n", ylabel="OFUL's solves / solves")
    cost.set(xlabel="horizon n", ylabel="regret / OFUL's mean regret")
    return figure


CLAIMS = [
    Claim(
        id="aps-figure2-regret",
        section="Figure 2",
        statement="OFUL improves on ConfidenceBall by an order of magnitude.",
        quantity="ConfidenceBall's mean regret over OFUL's.",
        criterion="The ratio is at least 10.",
        control="OFUL with four times the radius.",
        printed=PRINTED,
        chosen=CHOSEN,
        note="ConfidenceBall is the same policy with radius (2). The paper's text gives no "
        "horizon, and the ratio grows with it.",
        check=check_regret,
        experiments=[disc_runs],
        figures=[
            Figure(
                name="aps-figure2",
                caption="Figure 2: mean regret on the unit disc, on linear and on logarithmic "
                "axes. The 95% bands are mostly thinner than the lines, and rarely switching OFUL "
                "lies almost on OFUL.",
                experiments=[disc_runs],
                numbers=regret_numbers,
                draw=draw_regret,
            )
        ],
    ),
    Claim(
        id="aps-figure2-computation",
        section="Figure 2",
        statement="Rarely switching OFUL has similar regret for about 350 times less computation.",
        quantity="OFUL's optimistic solves over those of the smallest C that passes.",
        criterion="Some C of 0.01, 0.1, 0.5 and 2 needs at least 350 times fewer solves, for at "
        "most 10% more regret.",
        control="A policy that solves once and never switches.",
        published=SAVING,
        printed=PRINTED,
        chosen=CHOSEN,
        note="The saving grows almost in proportion to the horizon, and the text gives neither "
        "that nor C. So this shows that 350 is within reach, and does not recover the number.",
        check=check_computation,
        experiments=[disc_runs],
        figures=[
            Figure(
                name="aps-figure2-computation",
                caption="What rare switching saves in solves and what it costs in regret, with "
                "95% bands. The thin lines mark the paper's 350 and our allowance of 10%.",
                experiments=[disc_runs],
                numbers=saving_numbers,
                draw=draw_saving,
            )
        ],
    ),
]
