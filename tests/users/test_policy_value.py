import numpy as np
import pandas as pd
import pytest

import linbandit as lb

COLUMNS = {"action": "ad", "reward": "click", "propensity": "p"}
ADS = np.array(["a", "b", "c"])
MEANS = np.array([[0.1, 0.5, 0.3], [0.6, 0.2, 0.3], [0.2, 0.2, 0.8]])  # for each place and ad
LOGGING = np.array([[0.8, 0.1, 0.1], [0.2, 0.7, 0.1], [0.3, 0.5, 0.2]])
TARGET = np.array([[0.1, 0.9, 0.0], [0.5, 0.25, 0.25], [0.0, 0.0, 1.0]])


def simulated(rows, seed=0):
    rng = np.random.default_rng(seed)
    place = rng.integers(3, size=rows)
    ad = (rng.random((rows, 1)) > LOGGING[place].cumsum(axis=1)).sum(axis=1)
    click = rng.random(rows) < MEANS[place, ad]
    log = {"place": pd.Categorical(place), "ad": ADS[ad], "click": click, "p": LOGGING[place, ad]}
    return pd.DataFrame(log), place, ad


LOG, PLACE, AD = simulated(500)


@pytest.mark.parametrize("model", ["by", "least squares", "given"])
def test_the_four_values_follow_their_formulas(model):
    means = LOG.click.groupby([PLACE, AD]).mean().unstack().to_numpy()
    means = np.full((3, 3), 0.4) + np.eye(3) if model == "given" else means
    shuffled = pd.DataFrame(means[PLACE], columns=ADS)[["c", "a", "b"]]
    options = {"by": {"by": "place"}, "given": {"predictions": shuffled}}.get(model, {})
    table = lb.policy_value(TARGET[PLACE], LOG, **COLUMNS, **options)
    w, r = TARGET[PLACE, AD] / LOG.p, LOG.click
    direct = (TARGET * means).sum(axis=1)[PLACE]
    robust = direct + w * (r - means[PLACE, AD])
    expected = [(w * r).mean(), (w * r).sum() / w.sum(), direct.mean(), robust.mean()]
    assert list(table.value) == pytest.approx(expected)
    assert table.standard_error[0] == pytest.approx((w * r).sem())
    assert table.effective_sample_size[0] == pytest.approx(w.sum() ** 2 / (w * w).sum())
    assert model != "given" or table.standard_error[3] == pytest.approx(robust.sem())


@pytest.mark.parametrize("by", [None, ["place"]])
def test_each_is_unbiased_and_its_error_is_its_spread(by):
    logs = (simulated(600, seed) for seed in range(300))
    tables = pd.concat(lb.policy_value(TARGET[p], log, **COLUMNS, by=by) for log, p, _ in logs)
    for name, rows in tables.groupby("estimator"):
        misses = rows.value - (TARGET * MEANS).sum(axis=1).mean()
        assert abs(misses.mean()) < 3 * misses.sem(), name
        assert (abs(misses) < 1.96 * rows.standard_error).mean() > 0.91, name
        assert rows.standard_error.mean() == pytest.approx(misses.std(), rel=0.12), name


def test_the_doubly_robust_value_survives_a_wrong_model():
    log, place, _ = simulated(40_000)
    table = lb.policy_value(TARGET[place], log.drop(columns="place"), **COLUMNS)
    misses = (table.value - (TARGET * MEANS).sum(axis=1).mean()) / table.standard_error
    assert abs(misses[3]) < 3 < abs(misses[2])


def test_an_arm_that_a_group_never_saw_gets_its_mean_in_all():
    log = pd.DataFrame({"g": list("xxxy"), "ad": list("abba"), "click": [0, 1, 0, 1], "p": 0.5})
    assert lb.policy_value({"b": 1}, log, **COLUMNS, by="g").value[2] == 0.5


def test_every_way_to_give_a_policy():
    def values(policy, log=LOG):
        return list(lb.policy_value(policy, log, **COLUMNS, by="place").value)

    always = values({"b": 1})
    assert always[0] == pytest.approx((LOG.click * (AD == 1) / LOG.p).mean())
    assert values("mine", LOG.assign(mine="b")) == values(["b"] * 500) == always
    assert values(pd.DataFrame({"c": 0, "b": np.ones(500)})) == always
    assert values([1.0] * 500, LOG.assign(ad=AD)) == values({1: 1}, LOG.assign(ad=AD)) == always
    assert values(lb.Uniform()) == pytest.approx(values(dict.fromkeys("cba", 0.3333)))


@pytest.mark.parametrize(
    ("policy", "options", "cause"),
    [
        (lb.LinUCB(), {}, "may learn: use replay"),
        ({"d": 1}, {}, "has the action 'd', but the log only 'a', 'b', 'c'"),
        ({"a": 0.5}, {}, "sum to 1, but in row 0"),
        (TARGET, {}, "the log's 500 rows, not 3"),
        (LOG.ad[::-1], {}, "the log's index"),
        (lb.Uniform(), {"by": "town"}, "by 'town' is not among the columns"),
        (lb.Uniform(), {"predictions": LOG[[]].assign(a=1)}, "one column for each action"),
    ],
)
def test_bad_arguments_are_refused(policy, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        lb.policy_value(policy, LOG, **COLUMNS, **options)


def test_a_policy_that_goes_where_the_log_never_went_is_refused():
    log = LOG.assign(ad=ADS[PLACE], p=1.0)
    assert lb.policy_value("ad", log, **COLUMNS).value[0] == pytest.approx(log.click.mean())
    with pytest.raises(ValueError, match="cannot speak for this policy"):
        lb.policy_value(lb.Uniform(), log, **COLUMNS)


def test_columns_go_by_position_only_if_the_actions_have_one_order():
    last = np.tile([0.0, 0.0, 1.0], (len(LOG), 1))
    right = lb.policy_value(last, LOG, **COLUMNS).value.tolist()
    numbers = LOG.assign(ad=np.array([1, 2, 10])[AD])
    assert lb.policy_value(last, numbers, **COLUMNS).value.tolist() == right
    texts = numbers.astype({"ad": str})
    named = pd.DataFrame(last, columns=["1", "2", "10"])
    assert lb.policy_value(named, texts, **COLUMNS).value.tolist() == right
    with pytest.raises(ValueError, match="one way as text and another as numbers"):
        lb.policy_value(last, texts, **COLUMNS)
