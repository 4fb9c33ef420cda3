"""Bastani, Bayati and Khosravi (2021): the six policies of Figure 2, in its four settings."""

from linbandit.checks import Paper

PAPER = Paper(
    title="Bastani, Bayati and Khosravi (2021)",
    citation=(
        "H. Bastani, M. Bayati and K. Khosravi. Mostly exploration-free algorithms for contextual "
        "bandits. Management Science 67(3), 1329–1349, 2021."
    ),
    summary=(
        "Figure 2's 24 curves reproduce within their errors, Greedy-First's included. The OLS "
        "bandit in panel d agrees least, at about 8% too high. Values and settings come from the "
        "authors' scripts and saved figures, not from the article."
    ),
    modules=["figure2"],
    order=4,
    brief=True,
    figure="bastani-published",
)
