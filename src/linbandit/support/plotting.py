"""One look for every figure. Seaborn takes seconds to import, so it waits for the first plot."""

from __future__ import annotations

import io
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLUMN_INCHES = 3.4
STYLE: dict[Any, Any] = {
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans"],  # comes with Matplotlib, so is the same everywhere
    "axes.labelsize": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 9,
    "legend.fontsize": 8,
    "legend.title_fontsize": 8,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "pdf.fonttype": 42,  # TrueType: journals refuse Type 3
}


def seaborn() -> ModuleType:
    import seaborn

    return seaborn


def panels(columns: int = 1, rows: int = 1, height: float = 2.6) -> tuple[Figure, Any]:
    """A figure whose panels are each as wide as a paper's column, and its axes.

    columns, rows: of panels. The axes are one, a row or a table, as from `Figure.subplots`.
    height: of each panel, in inches.

    >>> from linbandit.checks import panels
    >>> figure, (left, right) = panels(2)
    >>> figure.get_size_inches()
    array([6.8, 2.6])
    """
    from matplotlib.figure import Figure

    figure = Figure(figsize=(COLUMN_INCHES * columns, height * rows), layout="constrained")
    axes = figure.subplots(rows, columns)
    seaborn().despine(figure)
    return figure, axes


def render(draw: Callable[[pd.DataFrame], Figure], table: pd.DataFrame) -> tuple[bytes, bytes]:
    """The figure as PNG and as PDF, with no date or version in either."""
    import matplotlib.style

    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context("default"):  # not the user's matplotlibrc
        # The context restores the settings, but would not restore what "b" or "r" means.
        seaborn().set_theme("paper", "ticks", "colorblind", color_codes=False, rc=STYLE)
        figure = draw(table)
        figure.savefig(png, format="png", dpi=150, metadata={"Software": None})
        figure.set_layout_engine("none")  # the PDF keeps that layout, which is slow to find
        figure.savefig(
            pdf, format="pdf", metadata=dict.fromkeys(["CreationDate", "Creator", "Producer"])
        )
    return png.getvalue(), pdf.getvalue()


def curves(axes: Axes, table: pd.DataFrame, *, x: str, y: str, by: str, **options: Any) -> None:
    """A line for each value of `by`, told apart by dashes as well as by colour.

    x, y, by: columns of the table, which has a row for each point. Where it has `low` and `high`,
        the band between them is shaded.
    options: for `seaborn.lineplot`.

    >>> from linbandit.checks import curves, panels
    >>> table = pd.DataFrame({"policy": "mine", "t": [1, 10], "regret": [0.5, 2.0]})
    >>> figure, axes = panels()
    >>> curves(axes, table, x="t", y="regret", by="policy")
    >>> axes.lines[0].get_ydata()
    array([0.5, 2. ])
    """
    names = table[by].unique().tolist()
    palette = dict(zip(names, seaborn().color_palette("colorblind", len(names)), strict=True))
    seaborn().lineplot(
        table, x=x, y=y, hue=by, style=by, palette=palette, estimator=None, ax=axes, **options
    )
    if "low" in table:
        for name, line in table.sort_values(x).groupby(by):
            axes.fill_between(line[x], line.low, line.high, color=palette[name], alpha=0.2, lw=0)
    if axes.get_legend():
        seaborn().move_legend(axes, "best", title=None, frameon=False)


def mean_band(runs: pd.DataFrame, value: str, by: list[str]) -> pd.DataFrame:
    """The mean of `value` in each group, with its 95% t interval as `low` and `high`.

    runs: a table with a row for each run.
    value, by: the column to average, and those that make the groups.

    >>> from linbandit.checks import mean_band
    >>> mean_band(pd.DataFrame({"t": 9, "regret": [1, 2, 3]}), "regret", ["t"]).round(2)
       t  regret  standard_error   low  high
    0  9     2.0            0.58 -0.48  4.48
    """
    from scipy import stats

    groups = runs.groupby(by, sort=False, observed=True)[value]
    mean, error = groups.mean(), groups.sem()
    margin = stats.t.ppf(0.975, groups.count() - 1) * error
    table = mean.to_frame().assign(standard_error=error, low=mean - margin, high=mean + margin)
    return table.reset_index()
