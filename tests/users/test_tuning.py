import multiprocessing
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import linbandit as lb

ARMS = lb.GaussianArms(means=[0.0, 1.0, 0.5], noise=0.0)


class Always(lb.Policy):
    pick: int = 0

    def select(self, t, actions):
        return self.pick


def tune(policies, environment=ARMS, **options):
    defaults = {"horizon": 3, "replications": 2, "compiled": False}
    return lb.tune(policies, environment, **defaults | options)


@pytest.mark.filterwarnings("ignore:the best")
def test_the_reported_regret_is_unbiased_and_that_of_the_tuning_runs_is_not():
    """Each arm is as good as any other, with regret E max − ½ = 5/6 − ½ for five uniform means."""
    arms = lb.GaussianArms(means=lambda rng: rng.uniform(size=5), noise=0.0)
    reported, seen = [], []
    for seed in range(60):
        search = {"a": (Always, {"pick": range(5)})}
        tuning = tune(search, arms, horizon=1, replications=3, seed=seed)
        reported.append(tuning.runs.regret.mean())
        seen.append(tuning.trials["a"].groupby("pick").regret.mean().min())
    assert abs(stats.ttest_1samp(reported, 1 / 3).statistic) < 3
    assert stats.ttest_1samp(seen, 1 / 3).statistic < -8


@pytest.mark.filterwarnings("error")
def test_each_policy_gets_its_own_best_and_the_runs_are_those_of_simulate():
    def listed(weights, shift):
        return Always(pick=int(np.argmax(weights)) + shift)

    policies = {
        "fixed": lb.Uniform(),
        "plain": (Always, {"pick": [0, 1, 2]}),
        "listed": (listed, {"weights": [[0, 0, 1], [0, 1, 0], [1, 0, 0]], "shift": [0]}),
    }
    options = {"horizon": 9, "replications": range(2, 6), "seed": 3, "probe": lb.Trace()}
    tuning = tune(policies, **options, checkpoints=iter([4]), tuning_replications=3)
    assert tuning.settings == {"plain": {"pick": 1}, "listed": {"weights": [0, 1, 0], "shift": 0}}
    assert tuning.edges == {}
    expected = lb.simulate(tuning.policies, ARMS, **options, checkpoints=[4], compiled=False)
    pd.testing.assert_frame_equal(tuning.runs, expected)
    assert list(lb.summarise(tuning.runs).policy) == list(policies)
    assert sorted(set(tuning.trials["plain"].replication)) == [10**9, 10**9 + 1, 10**9 + 2]


@pytest.mark.parametrize("values", [[0, 1], [2, 1]])
def test_a_best_value_at_the_edge_is_named(values):
    with pytest.warns(UserWarning, match="best pick of 'a', 1, is at the edge"):
        assert tune({"a": (Always, {"pick": values})}).edges == {"a": ["pick"]}


def test_the_edge_is_one_of_size_and_only_numbers_have_one():
    def make(pick, flag, word):
        return Always(pick=pick)

    grid = {"pick": [1, 2, 0], "flag": [False, True], "word": ["x", "y"]}
    with warnings.catch_warnings(action="error"):
        assert tune({"a": (make, grid)}).edges == {}


def test_any_column_may_decide_in_either_direction():
    search = {"a": (Always, {"pick": [0, 1, 2]})}
    tuning = tune(search, column="reward", best="highest", probe=lb.Trace())
    assert tuning.settings == {"a": {"pick": 1}}


def test_a_second_call_with_a_cache_stores_nothing_new(tmp_path):
    def files():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*") if path.is_file()}

    search = {"a": (Always, {"pick": [0, 1, 2]})}
    first, stored = tune(search, cache=tmp_path), files()
    assert len(stored) >= 4
    assert tune(search, cache=tmp_path).runs.equals(first.runs)
    assert files() == stored


@pytest.mark.filterwarnings("ignore:the best")
def test_an_executor_plays_the_search_and_the_report_and_changes_no_bit():
    class Counting(ProcessPoolExecutor):
        calls = 0

        def submit(self, *arguments):
            self.calls += 1
            return super().submit(*arguments)

    search = {"a": (lambda c: lb.LinUCB(alpha=c), {"c": [0.1, 3.0]})}
    problem = lb.RandomActions(arms=3, theta=[0.6, 0.8], noise=1.0)
    with Counting(1, multiprocessing.get_context("spawn")) as pool:
        there = tune(search, problem, horizon=20, executor=pool)
    here = tune(search, problem, horizon=20)
    assert pool.calls >= 3
    assert there.runs.equals(here.runs) and there.trials["a"].equals(here.trials["a"])


class Unplayable(Always):
    def start(self, problem):
        raise AssertionError("it was started")


@pytest.mark.parametrize(
    ("last", "options", "cause"),
    [
        (lb.LinUCB, {}, r"policies\['last'\] must be a policy or a pair"),
        ((lb.LinUCB(), {"alpha": [1]}), {}, r"policies\['last'\] must be"),
        ((lb.LinUCB, {"alpha": 1}), {}, r"grid\['alpha'\] must be a list"),
        ((lb.LinUCB, {"alpha": []}), {}, r"grid\['alpha'\] is empty"),
        ((lb.LinUCB, {"alpha": [1, 1]}), {}, "a value twice"),
        ((lb.LinUCB, {"alpha": [1, -1]}), {}, "alpha must be at least 0"),
        ((lb.LinUCB, {"alfa": [1]}), {}, "alfa"),
        ((lambda alpha: None, {"alpha": [1]}), {}, "must be an instance of Policy"),
        (lb.ForcedSampling(q=1, h=1), {}, "ForcedSampling does not fit"),
        (lb.Greedy(), {"replications": 0}, "replications must"),
        (lb.Greedy(), {"tuning_replications": 0}, "tuning_replications must"),
        (lb.Greedy(), {"tuning_replications": range(1, 9)}, "overlaps"),
        (lb.Greedy(), {"checkpoints": [99]}, "checkpoints must"),
        (lb.Greedy(), {"column": "regrets"}, "column"),
        (lb.Greedy(), {"best": "least"}, "best must"),
        (lb.Greedy(), {"seeds": 3}, "seeds"),
    ],
)
def test_a_bad_argument_is_refused_by_name_before_anything_runs(last, options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        tune({"first": (Unplayable, {"pick": [0, 1]}), "last": last}, **options)


def test_settings_that_go_through_a_global_are_each_policys_own():
    config = {}

    class Configured(lb.Policy):
        def select(self, t, actions):
            return config["pick"]

    def make(pick):
        config["pick"] = pick
        return Configured()

    runs = tune({"a": (make, {"pick": [0, 1, 2]}), "b": (make, {"pick": [2]})}).runs
    assert runs[runs.t == 3].regret.tolist() == [0, 0, 1.5, 1.5]


def test_a_probes_column_that_only_one_policy_has_is_reported():
    runs = tune({"a": (Always, {"pick": [1]}), "b": lb.Uniform()}, probe=lb.Trace(["pick"])).runs
    assert runs.groupby("policy").pick.count().to_dict() == {"a": 6, "b": 0}
