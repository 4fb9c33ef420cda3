"""Where the authors' plotted values come from, and who had our repairs before us."""

import math
from pathlib import Path

from linbandit.checks import Published

VALUES = Published(
    Path(__file__).with_name("published.csv"),
    source="Read from the vector drawings on pages 6 and 8 of the authors' "
    "linear-bandits-nips2011.pdf, in the GitHub repository yasinov/yasinov.github.io at commit "
    'ed3cda3. Figure 2\'s legend calls OFUL "New bound" and ConfidenceBall "Old bound".',
)
RUNS = 10
BAR = math.sqrt(RUNS)  # in standard errors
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
