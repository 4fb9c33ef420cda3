"""A small, complete paper to copy: `linbandit reproduce out --papers examples/paper`."""

from linbandit.checks import Paper

PAPER = Paper(
    title="UCB(δ), an example",
    citation=(
        "§6 of Y. Abbasi-Yadkori, D. Pál and Cs. Szepesvári. Improved algorithms for linear "
        "stochastic bandits. Advances in Neural Information Processing Systems 24, 2011."
    ),
    summary=(
        "Regret stays far below the bound of Theorem 7. Figure 5 does not give its arms' means; "
        "with means fitted to one curve, we come within 2% of the other."
    ),
    modules=["theorem7", "figure5"],
    figure="example-figure5",
)
