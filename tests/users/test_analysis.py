import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import linbandit as lb

ROUNDS = np.array([1, 10, 100, 300, 1000])


def table(**regrets):
    """Each policy's regret is a function of t and of the replication i."""
    rows = [(name, i, t, f(t, i)) for name, f in regrets.items() for i in range(3) for t in ROUNDS]
    return pd.DataFrame(rows, columns=["policy", "replication", "t", "regret"])


RUNS = table(root=lambda t, i: (2 + i) * t**0.5, log=lambda t, i: (2 + i) * np.log(t))


def test_means_slopes_and_exponents_have_their_known_values():
    summary = lb.summarise(RUNS).set_index("policy")
    assert list(summary.index) == ["root", "log"]
    assert summary.regret["root"] == pytest.approx(3 * 1000**0.5)
    assert summary.standard_error["root"] == pytest.approx((1000 / 3) ** 0.5)
    assert summary.exponent["root"] == pytest.approx(0.5)
    assert summary.exponent_error["root"] == pytest.approx(0, abs=1e-12)
    assert summary.slope["log"] == pytest.approx(3)
    assert summary.slope_error["log"] == pytest.approx(3**-0.5)


def test_slopes_ignore_all_but_the_last_decade():
    runs = table(late=lambda t, i: t if t >= 100 else 0.0)
    assert lb.summarise(runs).exponent[0] == pytest.approx(1)


def test_differences_are_paired_by_replication_in_any_order_of_rows():
    runs = table(a=lambda t, i: 100.0 * i + 2, b=lambda t, i: 100.0 * i)
    runs = runs.sample(frac=1, random_state=0)
    summary = lb.summarise(runs).set_index("policy")
    assert summary.difference.to_dict() == {"a": 2, "b": 0}
    assert summary.difference_error["a"] == 0
    assert lb.summarise(runs, baseline="a").set_index("policy").difference["b"] == -2


def test_what_cannot_be_estimated_is_nan():
    single = lb.summarise(RUNS[(RUNS.replication == 0) & (RUNS.t == 1000)])
    assert single.regret.notna().all()
    assert single[["standard_error", "slope", "exponent"]].isna().all(axis=None)
    assert np.isnan(lb.summarise(table(perfect=lambda t, i: 0.0)).exponent[0])


@pytest.mark.parametrize(
    ("runs", "baseline", "cause"),
    [
        (RUNS, "other", "baseline must be one of"),
        (RUNS.drop(columns="regret"), None, "lacks the columns"),
        (RUNS[:0], None, "no rows"),
        (pd.concat([RUNS, RUNS]), None, "repeats"),
        (RUNS[(RUNS.policy == "root") | (RUNS.t < 1000)], None, "'log' must share"),
    ],
)
def test_a_wrong_table_is_refused(runs, baseline, cause):
    with pytest.raises(ValueError, match=cause):
        lb.summarise(runs, baseline=baseline)


def test_the_plot_has_the_mean_and_its_t_interval():
    axes = Figure().subplots()
    assert lb.plot_regret(RUNS, axes) is axes
    assert axes.lines[0].get_ydata() == pytest.approx(3 * ROUNDS**0.5)
    top = max(band.get_paths()[0].vertices[:, 1].max() for band in axes.collections)
    assert top == pytest.approx(1000**0.5 * (3 + 4.30265 / 3**0.5), rel=1e-5)


def test_names_stay_text_and_one_replication_is_drawn():
    names = ["_hidden", r"$\nonsense{$", "=a_b"]
    runs = table(**dict.fromkeys(names, lambda t, i: 1.0 * t)).query("replication == 0")
    axes = lb.plot_regret(runs)
    assert axes.figure is pyplot.gcf()
    axes.figure.canvas.draw()  # fails on a broken formula
    shown = [text.get_text() for text in axes.legend().get_texts()]
    pyplot.close(axes.figure)
    assert [text.lstrip("\u200b").replace(r"\$", "$") for text in shown] == names
    assert list(lb.summarise(runs).policy) == names
