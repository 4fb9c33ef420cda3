"""Abbasi-Yadkori, Pál and Szepesvári (2011), statement by statement."""

from linbandit.checks.claim import Paper

PAPER = Paper(
    title="Abbasi-Yadkori, Pál and Szepesvári (2011)",
    citation=(
        "Y. Abbasi-Yadkori, D. Pál and Cs. Szepesvári. Improved algorithms for linear stochastic "
        "bandits. Advances in Neural Information Processing Systems 24, 2011."
    ),
    summary=(
        "The main messages reproduce: the confidence set holds at all times, OFUL has an order of "
        "magnitude less regret than ConfidenceBall, rare switching saves nearly all solves, and "
        "UCB(δ)'s regret levels off. Some statements need a repair: the bounds of Theorems 3 to 5 "
        "fail at some scales, Figure 3's rule can have linear regret when the decision set "
        "changes, C′ₜ is too small in one dimension, and a remark on two earlier radii fails in "
        "high dimension. Each repaired form passes."
    ),
    modules=[
        "theorem1",
        "theorem2",
        "mixture",
        "earlier_radii",
        "theorem3",
        "figure2",
        "theorem4",
        "figure4",
        "theorem5",
        "lemma6",
        "theorem7",
        "logarithmic_regret",
        "constant_regret",
        "figure5",
        "martingales",
        "matrices",
    ],
)
