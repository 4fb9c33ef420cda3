"""Goldenshluger and Zeevi (2013), statement by statement."""

from linbandit.checks.claim import Paper

PAPER = Paper(
    title="Goldenshluger and Zeevi (2013)",
    citation=(
        "A. Goldenshluger and A. Zeevi. A linear response bandit problem. Stochastic Systems 3(1), "
        "2013."
    ),
    summary=(
        "The main messages reproduce: regret grows like ln n, inferior pulls like √n, and no "
        "policy that we tried beats the lower bound. Algorithm 1 as printed does not give Table 1 "
        "for d ≥ 8: its start-up of forced pulls outlasts the table's first horizons and inflates "
        "the slopes. With a short start-up all six slopes fit. The count of forced pulls in (6) "
        "and Proposition 1 need small repairs, and the paper's simulation lies outside the "
        "hypotheses of Theorem 1."
    ),
    modules=[
        "schedule",
        "assumptions",
        "theorem1",
        "rates",
        "theorem2",
        "table1",
        "paper_settings",
        "proposition1",
        "information",
        "extensions",
        "lemmas",
    ],
)
