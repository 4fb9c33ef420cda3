"""Russo and Van Roy (2014): the simulation of §8."""

from linbandit.checks import Paper

PAPER = Paper(
    title="Russo and Van Roy (2014)",
    citation=(
        "D. Russo and B. Van Roy. Learning to optimize via posterior sampling. Mathematics of "
        "Operations Research 39(4), 1221–1243, 2014."
    ),
    summary=(
        "Our OFUL, GP-UCB and posterior sampling give the paper's total regrets and its Figure 1. "
        "So does tuned UCB, whose constant we fitted."
    ),
    modules=["simulation"],
    order=3,
    brief=True,
    figure="russo-published",
)
