"""The overview of every bound's slack."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from linbandit.checks.claim import Verdict
from linbandit.checks.rounding import rounded
from linbandit.support.plotting import panels, seaborn

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDEST_SLACK = 1e6  # the overview's axis ends here, or one vacuous bound would squash the rest


def slack_numbers(checks: pd.DataFrame) -> pd.DataFrame:
    bounds = checks.dropna(subset="slack").reset_index()
    return bounds[["id", "verdict", "slack"]]


def draw_slack(table: pd.DataFrame) -> Figure:
    figure, axes = panels(height=1.1 + 0.15 * len(table))
    figure.set_figwidth(5.5)
    shown = table.assign(slack=table.slack.clip(1 / WIDEST_SLACK, WIDEST_SLACK))
    axes.set_xscale("log")
    axes.axvline(1, color="0.3", lw=0.8)
    axes.hlines(shown.id, 1, shown.slack, color="0.75", lw=0.8, zorder=1)
    if len(table):
        order = [str(verdict) for verdict in Verdict if verdict in set(table.verdict)]
        by_verdict = {
            "hue": "verdict",
            "hue_order": order,
            "style": "verdict",
            "style_order": order,
        }
        seaborn().scatterplot(shown, x="slack", y="id", **by_verdict, ax=axes)
        seaborn().move_legend(
            axes, "lower center", bbox_to_anchor=(0.5, 1), ncols=3, title=None, frameon=False
        )
        axes.set_ylim(len(table), -1)
    for row, (slack, x) in enumerate(zip(table.slack, shown.slack, strict=True)):
        label = rounded(slack, 3).replace("inf", "∞")
        axes.annotate(
            label, (max(x, 1), row), xytext=(5, 0), textcoords="offset points", va="center"
        )
    axes.margins(x=0.15)
    axes.set(xlabel="bound / observed value", ylabel=None)
    return figure
