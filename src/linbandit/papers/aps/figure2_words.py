"""What the text says of Figure 2: an order of magnitude, and 350 times less computation."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

import linbandit as lb
from linbandit.checks import Claim, Evidence, Figure, Shard, experiment, panels

from . import disc, figure2
from .comparing import final, ratio_of_means
from .crossing import any_passes
from .sources import VALUES

if TYPE_CHECKING:
    import matplotlib.figure

SAVING, LONG_COST = 350, 1.1
SWITCHING = "^C = "  # matches those policies' names


def plotted_ratio(series: str) -> float:
    """The last plotted regret of a series, over OFUL's."""
    ends = VALUES.table().sort_values("x").groupby("series").published.last()
    return float(ends[series] / ends[figure2.OFUL])


PLOTTED_COST = plotted_ratio(figure2.RARELY)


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


@experiment(
    replications=64,
    seconds=0.2,
    printed=disc.PRINTED | disc.PLOTTED,
    chosen=disc.UNIT,
    fitted={"growths": (0.01, 0.1, 0.5, 0.7, 1.0, 2.0)},
)
def saving_runs(shard: Shard) -> pd.DataFrame:
    policies = disc.switching(shard) | {"OFUL": lb.OFUL(**disc.stated(shard))}
    horizon = shard.settings["horizon"]
    return lb.simulate(
        policies, disc.disc(shard), horizon=horizon, checkpoints=[], **shard.arguments
    )


def trade_off(runs: pd.DataFrame) -> pd.DataFrame:
    """Each policy's `saving` in solves and `cost` in regret, as ratios with OFUL's."""
    regret, solves = final(runs), final(runs, "updates")
    rows = [
        (*ratio_of_means(solves.OFUL, solves[name]), *ratio_of_means(regret[name], regret.OFUL))
        for name in regret
    ]
    table = pd.DataFrame(rows, regret.columns, ["saving", "saving_error", "cost", "cost_error"])
    return table.drop("OFUL").sort_values("saving").assign(t=runs.t.max())


def saves(table: pd.DataFrame, most_cost: float) -> Evidence:
    passes = (table.saving >= SAVING) & (table.cost <= most_cost)
    listed = "; ".join(
        f"{name}, {row.saving:,.0f} times fewer solves for {row.cost:.2f} times the regret"
        for name, row in table.iterrows()
    )
    return Evidence(
        holds=passes.any(),
        measured=table.saving[passes.idxmax()],
        standard_error=table.saving_error[passes.idxmax()],
        detail=f"At n = {table.t.iloc[0]:,}: {listed}.",
    )


def check_computation(plotted: pd.DataFrame, long: pd.DataFrame) -> tuple[Evidence, Evidence]:
    short_table, long_table = trade_off(plotted), trade_off(long)

    def at_both_horizons(pattern: str) -> Evidence:
        short = saves(short_table.filter(regex=pattern, axis=0), PLOTTED_COST)
        late = saves(long_table.filter(regex=pattern, axis=0), LONG_COST)
        detail = f"{short.detail} {late.detail}"
        return replace(short, holds=short.holds and late.holds, detail=detail)

    controls = {"a small factor": r"^C = 0\.1$", "no switching": "never"}
    return at_both_horizons(SWITCHING), any_passes(
        {k: at_both_horizons(v) for k, v in controls.items()}
    )


def draw(table: pd.DataFrame) -> matplotlib.figure.Figure:
    figure, axes = panels(height=3.0)
    figure.set_figwidth(4.8)
    for (t, rows), marker in zip(table.groupby("t"), "os", strict=False):
        (line,) = axes.plot(rows.saving, rows.cost, marker=marker, ms=3.5, label=f"ours, n = {t:,}")
        side = -1 if marker == "o" else 1  # the longer horizon's curve lies to the right
        for row in rows.itertuples():
            axes.annotate(
                str(row.policy).removeprefix("C = "),
                (row.saving, row.cost),
                xytext=(3 * side, 2 if side < 0 else -8),
                textcoords="offset points",
                ha="right" if side < 0 else "left",
                color=line.get_color(),
                size=7,
            )
    axes.plot(SAVING, PLOTTED_COST, "k*", ms=8, mec="none", label="published, n = 10,000")
    axes.set(xscale="log", xlabel="OFUL's solves / solves", ylabel="regret / OFUL's regret")
    axes.margins(0.1)
    axes.legend(frameon=False, title="points are labelled with C", alignment="left")
    return figure


CLAIMS = [
    Claim(
        id="aps-figure2-regret",
        section="Figure 2",
        statement="OFUL improves on ConfidenceBall by an order of magnitude.",
        quantity="ConfidenceBall's mean regret over OFUL's",
        criterion="The ratio is at least 10 at the long horizon.",
        control="OFUL with four times the radius.",
        note="ConfidenceBall is the same policy with radius (2). The criterion is our reading of "
        "the words. The ratio grows with the horizon, and the authors' plot, which is shorter, "
        f"ends at {plotted_ratio(figure2.BALL):.1f}.",
        check=check_regret,
        experiments=[disc.disc_runs],
        figures=[figure2.PICTURE],
        **disc.TEXT,
    ),
    Claim(
        id="aps-figure2-computation",
        section="Figure 2",
        statement="Rarely switching OFUL has similar regret for about 350 times less computation.",
        quantity="OFUL's solves over rare switching's",
        criterion=f"At the paper's horizon, some C needs at least {SAVING} times fewer solves for "
        f"no more than the plotted {PLOTTED_COST - 1:.0%} of extra regret; the smallest such C is "
        f"reported. At the long horizon, some C does so for {LONG_COST - 1:.0%}.",
        control="C = 0.1, which passes only because the long horizon is long; and a policy that "
        "never switches. Each must be rejected.",
        published=SAVING,
        fitted="The paper gives no C, and 0.7 was added because its saving is near 350.",
        note="This shows that 350 is within reach at the paper's horizon. The C that gives the "
        "plotted cost, which is 1, saves more than that.",
        check=check_computation,
        experiments=[saving_runs, disc.disc_runs],
        figures=[
            Figure(
                name="aps-figure2-computation",
                caption="What rare switching saves in solves and what it costs in regret. The "
                "star joins the text's 350 to the plotted cost. Our standard errors are smaller "
                "than the markers.",
                experiments=[saving_runs, disc.disc_runs],
                numbers=lambda *tables: pd.concat(
                    trade_off(runs).filter(regex=SWITCHING, axis=0) for runs in tables
                ).reset_index(),
                draw=draw,
            )
        ],
        **disc.TEXT,
    ),
]
