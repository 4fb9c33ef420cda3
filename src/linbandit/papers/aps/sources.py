"""Where the authors' plotted values come from, and who had our repairs before us."""

import math
from pathlib import Path

from linbandit.checks import Experiment, Published, Reading

VALUES = Published(
    Path(__file__).with_name("published.csv"),
    source="Read from the vector drawings on pages 6 and 8 of the authors' "
    "linear-bandits-nips2011.pdf, in the GitHub repository yasinov/yasinov.github.io at commit "
    'ed3cda3. Figure 2\'s legend calls OFUL "New bound" and ConfidenceBall "Old bound".',
)
RUNS = 10
GRIDS = {"2": 0.64, "5": 0.17}  # how finely each drawing resolves a value
BAR_TEXT = (
    "The paper does not define its bars. We take one for a single run's standard deviation, which "
    "those of Figure 5 match."
)
KNOWN_REPAIR = (
    "Theorems 3 and 4 of the same authors' \"Online-to-Confidence-Set Conversions and Application "
    "to Sparse Stochastic Bandits\" (AISTATS 2012) have the repair's form, as do Theorem 19.2 and "
    "Lemma 19.4 of Lattimore and Szepesvári's *Bandit Algorithms*. We do not know which of our "
    "findings are new."
)


def regret_reading(figure: str, experiment: Experiment, name: str, *fitted_to: str) -> Reading:
    """A figure's curves, beside the experiment's runs whose `reading` is `name`."""
    return Reading(
        name=name,
        published=VALUES,
        figure=figure,
        experiments=[experiment],
        measure=lambda runs: runs[runs.reading == name].rename(
            columns={"policy": "series", "t": "x", "regret": "value"}
        ),
        runs=RUNS,
        bar=math.sqrt(RUNS),
        grid=GRIDS[figure],
        quantity="mean regret",
        axis="t",
        fitted_to=fitted_to,
    )
