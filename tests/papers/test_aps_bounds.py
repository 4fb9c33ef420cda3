"""The bounds against values worked out by hand from the paper."""

import inspect
from math import e, exp, inf, log, sqrt

import numpy as np
import pytest
from scipy import integrate, stats

from linbandit.bounds import aps

DESIGN = {"n": 30, "d": 3, "ridge": 4, "action_bound": 2}
CONSTANTS = DESIGN | {"noise": 0.5, "delta": exp(-2), "norm_bound": 3}
G = 3 * log(11)
RADIUS = 6 + 0.5 * sqrt(G + 4)
THEOREM3 = 4 * sqrt(90 * log(24)) * (6 + 0.5 * sqrt(4 + 3 * log(6)))
THEOREM5 = 1440 * (log(60) + 2 * log(115_200) + 4 * log(3 * log(44) + 4) + 4) ** 2
UNION = log(900) + 2
ARM = {"pulls": 8, "arms": 5, "delta": 0.1, "noise": 2}
FAR = {"n": 10**9, "d": 3, "gap": 2, "noise": 1, "delta": exp(-2), "norm_bound": 0.1}
FAR_G = 3 * log(1 + 10**9 / 3)
INFERIOR = int(2 * (0.1 + sqrt(FAR_G + 4)) ** 2 * FAR_G)
SPLIT = log(1 + 10**9) + 2 * log(1 + INFERIOR / 2)

KNOWN = [
    (aps.lemma10, DESIGN, G),
    (aps.theorem1, {"log_det": 5, "noise": 2, "delta": exp(-2)}, 36),
    (aps.radius, CONSTANTS, RADIUS),
    (aps.radius, CONSTANTS | {"log_det": 5}, 7.5),
    (aps.radius, CONSTANTS | {"log_det": 5, "formula": "mixture"}, sqrt(36 + 2.25)),
    (aps.radius, CONSTANTS | {"formula": "worst-case"}, 6 + 0.5 * sqrt(3 * (log(31) + 2))),
    (aps.radius, CONSTANTS | {"formula": "dani"}, 0.5 * sqrt(384 * log(30) * UNION)),
    (
        aps.radius,
        CONSTANTS | {"formula": "rusmevichientong-tsitsiklis"},
        6 + (3 + 2 * log(4)) * sqrt(log(30) * (3 * log(30) + UNION)),
    ),
    (aps.theorem3, CONSTANTS, THEOREM3),
    (aps.theorem4, CONSTANTS | {"growth": 3}, 2 * THEOREM3 + 4 * sqrt(3 * log(10))),
    (aps.theorem3_corrected, CONSTANTS | {"growth": 3}, 2 * RADIUS * sqrt(240 * G)),
    (aps.theorem3_corrected, CONSTANTS | {"noise": 0, "norm_bound": 0.1}, sqrt(240 * G)),
    (aps.theorem5, CONSTANTS | {"gap": 0.1}, THEOREM5),
    (aps.theorem5_corrected, CONSTANTS | {"gap": 0.1}, 80 * RADIUS**2 * G),
    (aps.theorem5_corrected, FAR | {"same_best": True}, 4 * (0.1 + sqrt(SPLIT + 4)) ** 2 * SPLIT),
    (aps.width, ARM, 2 * sqrt(9 / 64 * (1 + 2 * log(150)))),
    (aps.width, ARM | {"formula": "hoeffding", "t": 20}, 2 * sqrt(2 * log(2000) / 8)),
    (aps.width, ARM | {"formula": "peeling", "t": 20}, 2 * sqrt(log(300 * log(20)) / 3.98)),
    (aps.width, ARM | {"pulls": 0}, inf),
    (aps.theorem7, {"means": [1, 0.5, 1], "delta": 0.1}, 1.5 + 32 * log(120)),
    (aps.theorem7, {"means": [3, 1.5, 3], "delta": 0.1, "noise": 3}, 4.5 + 96 * log(120)),
    (aps.lai_robbins, {"means": [1, 0.5, 0], "n": 100, "noise": 2}, 24 * log(100)),
]


@pytest.mark.parametrize(("bound", "arguments", "expected"), KNOWN)
def test_known_value(bound, arguments, expected):
    assert bound(**arguments) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("bound", "arguments", "_"), KNOWN)
@pytest.mark.parametrize("bad", [-1, np.nan, "one"])
def test_each_bad_argument_is_refused_by_name(bound, arguments, _, bad):
    for name in arguments:
        with pytest.raises((ValueError, TypeError), match=rf"^{name} must"):
            bound(**arguments | {name: bad})


def test_every_public_bound_has_a_known_value_and_takes_keywords_only():
    assert {bound.__name__ for bound, *_ in KNOWN} == set(aps.__all__)
    for name in aps.__all__:
        parameters = inspect.signature(getattr(aps, name)).parameters.values()
        assert {parameter.kind for parameter in parameters} == {inspect.Parameter.KEYWORD_ONLY}


@pytest.mark.parametrize(
    ("bound", "arguments", "message"),
    [
        (aps.theorem3, CONSTANTS | {"n": 1, "ridge": 0.1}, "not real"),
        (aps.theorem4, CONSTANTS | {"n": 2, "growth": 1}, "n must be at least 3"),
        (aps.theorem5, CONSTANTS | {"gap": 1, "ridge": 0.5}, "ridge must be at least 1"),
        (aps.width, ARM | {"formula": "hoeffding"}, "t must be a number"),
    ],
)
def test_a_bound_is_refused_where_it_is_not_defined(bound, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        bound(**arguments)


def test_the_corrected_bound_does_not_depend_on_units():
    rescaled = CONSTANTS | {"action_bound": 2000, "norm_bound": 0.003, "ridge": 4e6}
    assert aps.theorem3_corrected(**rescaled) == pytest.approx(aps.theorem3_corrected(**CONSTANTS))


def test_the_mixed_likelihood_ratio_is_one_over_delta_on_the_mixture_radius():
    n, noise, ridge, theta = 7, 0.5, 2.0, 0.8
    radius = aps.radius(
        n=n, d=1, noise=noise, delta=1 / e, ridge=ridge, norm_bound=theta, formula="mixture"
    )
    noise_sum = radius * sqrt(ridge + n) + ridge * theta  # puts θ* on the boundary, for X = 1

    def weighted_ratio(other):
        shift = other - theta
        prior = stats.norm.pdf(other, scale=noise / sqrt(ridge))
        return prior * exp((shift * noise_sum - n * shift**2 / 2) / noise**2)

    assert integrate.quad(weighted_ratio, -5, 5)[0] == pytest.approx(e)


def test_the_counterexamples_of_the_errata():
    decoy = {"d": 2, "delta": 0.01}
    assert aps.theorem3(n=10, noise=0, norm_bound=0.001, action_bound=1000, **decoy) < 0.9
    restored = [64 / 16 * aps.theorem5(n=1000, gap=0.9, noise=R, **decoy) for R in (0.001, 0.01)]
    assert restored[0] < 0.9 < restored[1]
    line = {"n": 10**4, "d": 1, "gap": 1.9, "noise": 1, "delta": 0.1}
    assert aps.theorem5(norm_bound=1e6, action_bound=1e-6, **line) < 1e-9


def test_only_the_bound_for_one_best_action_keeps_d_off_log_n():
    def slope(d, **options):
        roots = [
            sqrt(aps.theorem5_corrected(n=10**k, d=d, gap=1, noise=1, delta=0.1, **options) / 8)
            for k in (60, 90)
        ]
        return (roots[1] - roots[0]) / log(10**30)

    assert slope(20) == pytest.approx(20, rel=0.05)
    assert 1 < slope(20, same_best=True) < 1.5


@pytest.mark.parametrize("seed", range(20))
def test_one_best_action_bounds_the_determinant_as_the_repair_says(seed):
    rng = np.random.default_rng(seed)
    d, inferior, best = rng.integers(2, 7), rng.integers(1, 40), rng.integers(1, 1000)
    actions = rng.normal(size=(1 + inferior, d))
    actions /= np.linalg.norm(actions, axis=1, keepdims=True)
    design = np.eye(d) + actions.T @ actions + (best - 1) * np.outer(actions[0], actions[0])
    split = aps.lemma10(n=best + inferior, d=1) + aps.lemma10(n=inferior, d=d - 1)
    assert np.linalg.slogdet(design).logabsdet <= split
