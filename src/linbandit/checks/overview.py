"""The overview of every bound's slack."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING

import pandas as pd

from linbandit.checks.catalogue import Catalogue
from linbandit.checks.claim import Claim, Verdict
from linbandit.checks.rounding import rounded
from linbandit.support.plotting import panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OVERVIEW = "bound-slack"
OVERVIEW_CAPTION = (
    "How tight each bound is: its value over the observed one, at the settings of its check. "
    "Left of the line a bound is broken; far to its right, staying below it proves little. "
    "Points beyond 10⁶ or 10⁻⁶ are drawn there, and labelled with their own value."
)
WIDEST_SLACK = 1e6  # the overview's axis ends here, or one vacuous bound would squash the rest
LOOKS = {Verdict.REPRODUCED: ("C0", "o"), Verdict.REFUTED: ("C3", "X")}


def labels(catalogue: Catalogue) -> list[tuple[str, str, str]]:
    """Each claim's id, its paper's title, and a name for it that a reader can place."""
    rows = []
    for source, claims in catalogue.papers.items():
        starts = Counter(claim.id.partition("-")[0] for claim in claims)
        shared = {start for start, count in starts.items() if count > 1}  # the paper's initials
        rows += [(claim.id, source.paper.title, _label(claim, shared)) for claim in claims]
    return rows


def slack_numbers(checks: pd.DataFrame, names: list[tuple[str, str, str]]) -> pd.DataFrame:
    named = checks.join(pd.DataFrame(names, columns=["id", "paper", "label"]).set_index("id"))
    return named.dropna(subset="slack").reset_index()[["id", "verdict", "slack", "paper", "label"]]


def draw_slack(table: pd.DataFrame) -> Figure:
    # Each paper's rows follow a row for its title.
    table = table.assign(
        y=table.index + (table.paper != table.paper.shift()).cumsum(),
        x=table.slack.clip(1 / WIDEST_SLACK, WIDEST_SLACK),
    )
    rows = len(table) + table.paper.nunique()
    figure, axes = panels(height=1.1 + 0.15 * rows)
    figure.set_figwidth(6.8)
    axes.set_xscale("log")
    axes.axvline(1, color="0.3", lw=0.8)
    axes.hlines(table.y, 1, table.x, color="0.75", lw=0.8, zorder=1)
    for verdict, points in table.groupby("verdict", sort=False):
        colour, marker = LOOKS.get(verdict, ("C1", "s"))
        axes.scatter(points.x, points.y, s=20, color=colour, marker=marker, lw=0, label=verdict)
    for row in table.itertuples():
        label = rounded(row.slack, 3).replace("inf", "∞")
        axes.annotate(
            label, (max(row.x, 1), row.y), xytext=(5, 0), textcoords="offset points", va="center"
        )
    titles = table.drop_duplicates("paper")
    axes.set_yticks([*(titles.y - 1), *table.y], [*titles.paper, *table.label], parse_math=False)
    for title in axes.get_yticklabels()[: len(titles)]:
        title.set_fontweight("bold")
    if len(table):
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    axes.tick_params(axis="y", length=0)
    axes.margins(x=0.15)
    axes.set(xlabel="bound / observed value", ylim=(rows, -1))
    return figure


def _label(claim: Claim, shared: set[str]) -> str:
    """The section, then the words of the id that say more: "Theorem 3, printed"."""
    said = re.sub(r"\W", "", claim.section.lower())
    words = [word for word in claim.id.split("-") if word not in shared and word not in said]
    qualifier = re.sub(r"(?<=[a-z]{2})(?=\d)", " ", " ".join(words))
    label = f"{claim.section}, {qualifier}" if words else claim.section
    return f"{label} (ours)" if claim.origin == "ours" else label
