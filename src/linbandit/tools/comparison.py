"""`linbandit compare`: the papers' policies and the baselines on a user's file."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from tabulate import tabulate

from linbandit.core.policy import Policy
from linbandit.engine.simulation import simulate
from linbandit.environments.tables.dataset import Dataset
from linbandit.environments.tables.reading import TableReader
from linbandit.policies.epsilon_greedy import EpsilonGreedy
from linbandit.policies.forced_sampling import ForcedSampling, startup_pulls
from linbandit.policies.greedy import Greedy
from linbandit.policies.linucb import LinUCB
from linbandit.policies.oful import OFUL
from linbandit.policies.thompson import ThompsonSampling
from linbandit.policies.uniform import Uniform
from linbandit.support import folders, validation
from linbandit.support.plotting import curves, mean_band, panels, render, seaborn

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORCING_RATE = 0.1
# The same for every file. A reward of 0 or 1 is ½-sub-Gaussian.
POLICIES: dict[str, Policy] = {
    "OFUL": OFUL(noise=0.5, delta=0.05),
    "ForcedSampling": ForcedSampling(q=FORCING_RATE, h=5.0),
    "LinUCB": LinUCB(alpha=1.0),
    "ThompsonSampling": ThompsonSampling(scale=0.5),
    "EpsilonGreedy": EpsilonGreedy(epsilon=0.1),
    "Greedy": Greedy(),
    "Uniform": Uniform(),
}
FILES = ("summary.csv", "error_rate.csv", "error_rate.png", "error_rate.pdf")
CHECKPOINTS = 50


def compare_file(
    file: Path,
    *,
    reader: TableReader,
    out: Path,
    scaling: str = "standard",
    shuffles: int = 100,
    seed: int = 0,
) -> None:
    shuffles = validation.whole("--shuffles", shuffles, least=2)
    seed = validation.whole("--seed", seed, least=0)
    frame = reader.read(file)
    dataset = Dataset(frame, label=reader.label, scaling=scaling)
    folders.prepare(out, FILES)
    playing = f"Playing {len(POLICIES)} policies, none tuned, on {shuffles:,} shuffles of the rows."
    print(*reader.notes, *dataset.notes, playing, sep="\n", flush=True)
    runs = simulate(
        POLICIES,
        dataset,
        horizon=dataset.rows,
        replications=shuffles,
        seed=seed,
        checkpoints=np.ceil(np.arange(1, CHECKPOINTS + 1) * dataset.rows / CHECKPOINTS),
    )
    rates = mean_band(runs.assign(error_rate=runs.regret / runs.t), "error_rate", ["policy", "t"])
    oracle = dataset.oracle_error_rate()
    last = rates.loc[rates.t == dataset.rows, ["policy", "error_rate", "standard_error"]]
    summary = last.sort_values("error_rate", kind="stable", ignore_index=True)
    summary.loc[len(summary)] = ["oracle", oracle, 0.0]
    if note := _startup_note(dataset):
        summary["note"] = np.where(summary.policy == "ForcedSampling", note, "")
    tables = [each.to_csv(index=False, float_format="%.6g").encode() for each in (summary, rates)]
    figures = render(partial(_draw, oracle=oracle), rates)
    folders.write(out, dict(zip(FILES, [*tables, *figures], strict=True)))
    shown = tabulate(summary[last.columns], headers="keys", showindex=False, floatfmt=".4f")
    print("", shown, "", *filter(None, [note]), sep="\n")
    print("The oracle is least squares for each arm, fitted to all rows and scored on them.")
    print(f"Wrote {', '.join(FILES)} in {out}")


def _startup_note(dataset: Dataset) -> str | None:
    """Taking turns errs as often as chance does, which a reader would blame on the estimates."""
    arms, size = len(dataset.classes), dataset.features.shape[1]
    rounds = arms * startup_pulls(FORCING_RATE, size - 1, arms)
    if 2 * rounds < dataset.rows:
        return None
    fate = "never leaves" if rounds >= dataset.rows else "spends half the rows or more in"
    return (
        f"ForcedSampling {fate} its start-up: the arms take turns for {rounds:,} rounds, "
        f"and there are {dataset.rows:,} rows."
    )


def _draw(rates: pd.DataFrame, oracle: float) -> Figure:
    figure, axes = panels(height=3.0)
    figure.set_figwidth(5.5)
    axes.axhline(oracle, color="black", lw=0.8, label="oracle")
    curves(axes, rates, x="t", y="error_rate", by="policy")
    seaborn().move_legend(axes, "center left", bbox_to_anchor=(1, 0.5), frameon=False)
    axes.set(xlabel="rows seen", ylabel="share of errors so far (95% band)")
    return figure
