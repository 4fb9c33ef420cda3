"""The parts that the verdicts rest on."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from linbandit.bounds import aps
from linbandit.checks.claim import Shard
from linbandit.papers.aps import figure5
from linbandit.papers.aps.bounded import under_at_horizon, under_throughout
from linbandit.papers.aps.comparing import ratio_of_means
from linbandit.papers.aps.crossing import crossing_probability, within_delta
from linbandit.papers.aps.theorem4 import alone_at_solves
from linbandit.papers.aps.theorem7 import most_pulls


def test_the_crossing_probability_is_the_share_of_paths_that_cross():
    upper, lower = np.sqrt(np.arange(2, 12)), np.linspace(2, 4, 10)
    walks = np.cumsum(list(product((-1, 1), repeat=10)), axis=1) - 0.3
    share = ((walks > upper) | (walks < -lower)).any(axis=1).mean()
    assert 0.1 < share < 0.9
    assert crossing_probability(list(upper), list(lower), centre=0.3) == pytest.approx(share)


@pytest.mark.parametrize(("misses", "holds"), [(0, True), (128, True), (129, False)])
def test_one_group_with_too_many_misses_fails(misses, holds):
    missed = np.r_[np.zeros(1000, bool), np.arange(1000) < misses]
    runs = pd.DataFrame({"delta": 0.1, "law": np.repeat(["a", "b"], 1000), "missed": missed})
    assert within_delta(runs, ["law"]).holds == holds


def test_a_path_that_could_cross_between_checkpoints_is_rejected():
    runs = pd.DataFrame({"case": "a", "t": [1, 10, 100], "regret": [1.0, 2.0, 12.0]})
    assert under_at_horizon(runs, lambda n: n).holds
    assert not under_throughout(runs, lambda n: n).holds
    assert under_throughout(runs, lambda n: n + 1).holds


def test_a_ratio_has_the_standard_error_that_repeats_show():
    bottoms, extras = np.random.default_rng(0).normal(10, 1, size=(2, 400, 50))
    pairs = zip(map(pd.Series, bottoms + extras), map(pd.Series, bottoms), strict=True)
    ratios, errors = np.transpose([ratio_of_means(*pair) for pair in pairs])
    assert errors.mean() == pytest.approx(ratios.std(), rel=0.15)


def test_the_stale_sets_follow_the_solves():
    assert list(np.flatnonzero(alone_at_solves(120) == 0) + 1) == [1, 2, 4, 8, 16, 31, 59, 113]


def test_the_pull_count_can_just_pass_theorem_7_at_a_very_large_delta():
    assert most_pulls(2.05, 2, 0.9) == 6
    assert 5 < aps.theorem7(means=[2.05, 0], delta=0.9) / 2.05 < 6


def test_figure_5_takes_other_means():
    shard = Shard(seed=0, replications=range(8), quick=True, settings={"means": [0, 30, 10]})
    table = figure5.CLAIMS[0].figures[0].numbers(figure5.arm_runs.run(shard))
    # With such gaps, each inferior arm is pulled once.
    assert list(table.regret[table.t == table.t.max()]) == [50] * 4
