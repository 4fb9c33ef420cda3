"""Flynn, Reeb, Kandemir and Peters (2023): tighter confidence bounds from martingale mixtures."""

from linbandit.checks import Paper

PAPER = Paper(
    title="Flynn, Reeb, Kandemir and Peters (2023)",
    citation=(
        "H. Flynn, D. Reeb, M. Kandemir and J. Peters. Improved algorithms for stochastic linear "
        "bandits using tail bounds for martingale mixtures. Advances in Neural Information "
        "Processing Systems 36, 2023."
    ),
    summary=(
        "The widths of CMM, AMM and OFUL reproduce. They come from the first author's slides, not "
        "the paper, and every setting is inferred. CMM and DMM cover θ*, with less regret than "
        "Theorem 2's radius."
    ),
    modules=["widths", "play"],
    order=5,
    brief=True,
    figure="flynn-published",
)
