"""Goldenshluger and Zeevi's bounds, against values worked out from the printed formulas."""

import inspect
import math

import numpy as np
import pytest

import linbandit as lb
from linbandit.policies.forced_sampling import Schedule, startup_pulls

gz = lb.bounds.gz
VALID = {
    "alpha": 2,
    "d": 2,
    "density": 0.5,
    "deviation": 0.5,
    "diversity": 0.1,
    "eigenvalue": 0.3,
    "h": 1,
    "level": 3,
    "margin": 1,
    "margin_slope": 1,
    "mass": 0.25,
    "n": 100,
    "noise": 0.5,
    "norm": 1,
    "pulls": 50,
    "q": 0.1,
    "r": 2,
    "samples": 50,
    "t": 1000,
    "weight_bound": 2,
    "z": 4,
    "corrected": False,
}


def call(name, **changes):
    function = getattr(gz, name)
    return function(**{key: VALID[key] for key in inspect.signature(function).parameters} | changes)


@pytest.mark.parametrize(
    ("name", "changes", "expected"),
    [
        ("forced_pulls", {}, (10 * math.log(1000) - 2, 10 * math.log(1001))),
        # ν = ν₀ = 31, and 41 scheduled times fall within the 62 rounds of start-up.
        ("forced_pulls", {"corrected": True}, (10 * math.log(1000) - 12, 10 * math.log(1001))),
        ("largest_q", {}, 0.09 / (24 * 9 * 16)),
        ("largest_q", {"noise": 10}, 0.3 / (192 * 100 * 9)),
        ("burn_in", {"diversity": 0.125}, 4096 * 0.25 * 4 * 2 * 25 * 64),
        ("burn_in", {"noise": 0}, 8 * 31 + 1),
        ("lemma1", {}, 10 * math.exp(-0.25 * 50 / 32)),
        ("lemma1", {"r": 0.5}, 10 * math.exp(-25)),
        ("lemma2", {}, math.exp(-9 / 2000)),
        ("lemma4", {}, (4 / 3 + 1 / math.log(4)) / 4),
        ("theorem1_slope", {}, 24 * (4 / 3 + 1 / math.log(4)) * 4096 * 0.25 * 4 * 2 * 9 * 100),
        (
            "theorem1_pulls",
            {},
            48 * (math.sqrt(2) + math.sqrt(math.pi) / math.log(4)) * 64 * math.sqrt(2 * 9) * 10,
        ),
        ("startup_pulls", {}, 31),
        ("startup_pulls", {"d": 40}, 41),
        ("theorem2", {}, sum(1 / (t - 1 + math.pi**2) for t in range(2, 101)) / 16),
        ("theorem2", {"n": 1}, 0),
        ("theorem2", {"noise": 0}, 0),
        (
            "proposition1",
            {},
            math.sqrt(2 / math.pi * 9 * 50) * 4 * math.exp(-3.75) + 20 * math.exp(-4.5 / 1152),
        ),
        (
            "proposition1",
            {"corrected": True, "norm": None},
            2 * math.exp(-3.75 / 9) + 10 * math.exp(-4.5 / 1152),
        ),
        (
            "proposition3",
            {},
            [2 * math.exp(-10 / 256 / u) + 4 * math.exp(-10 / 256 / 8 / u) for u in (1, 9)],
        ),
    ],
)
def test_known_value(name, changes, expected):
    assert call(name, **changes) == pytest.approx(expected, rel=1e-12, abs=0)


def test_proposition2_sums_over_the_policys_own_schedule():
    schedule = Schedule(0.1, startup_pulls(0.1, 2), 2)
    turns = np.array([schedule.turn(t) for t in range(1, 1001)])
    common = 3 * sum(
        call("proposition1", deviation=1 / 20, pulls=int((turns[: s - 1] == arm).sum()))
        for s in range(500, 1001)
        for arm in (0, 1)
    )
    pulls, eigenvalue = call("proposition2")
    assert pulls - common == pytest.approx(math.exp(-1000 / 16 / 128))
    assert eigenvalue - common == pytest.approx(12 * math.exp(-10 / (128 * 16 * 9)))


def test_proposition2_at_its_counterexample():
    settings = {"t": 10**6, "q": 0.001, "noise": 1e12, "d": 1, "r": 1, "margin": 0.25}
    settings |= {"eigenvalue": 1 / 3, "mass": 0.375}
    # 10⁶ terms, doubled; in each only the prefactor is left, at T of about 11,500.
    by_hand = 2e6 * math.sqrt(2 / math.pi * 2 * 11_500) * 32 / 1e12
    assert call("proposition2", **settings)[0] == pytest.approx(by_hand, rel=0.01)
    assert call("proposition2", **settings, corrected=True)[0] > 1


@pytest.mark.parametrize("d", [1, 5, 3000, 10**6])
@pytest.mark.parametrize("q", [1 / 256, 1e-3, 1e-6])
def test_the_count_of_forced_pulls_that_the_repaired_remark_rests_on(q, d):
    first = 8 * gz.startup_pulls(q=q, d=d) + 1
    for t in (first, 3 * first, first**2):
        assert gz.forced_pulls(t=t // 2 - 1, q=q, d=d, corrected=True)[0] >= math.log(t) / (2 * q)


@pytest.mark.parametrize("name", gz.__all__)
@pytest.mark.parametrize("bad", [-1, math.nan, "1"])
def test_a_bad_argument_is_named(name, bad):
    for parameter in inspect.signature(getattr(gz, name)).parameters:
        with pytest.raises((ValueError, TypeError), match=f"^{parameter} must"):
            call(name, **{parameter: bad})


@pytest.mark.parametrize(
    ("name", "changes"),
    [("forced_pulls", {"t": 62}), ("proposition2", {"t": 248}), ("lemma4", {"z": 0.9})],
)
def test_a_bound_refuses_what_its_statement_excludes(name, changes):
    with pytest.raises(ValueError, match="must be at least"):
        call(name, **changes)
