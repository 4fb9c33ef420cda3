import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import linbandit as lb
from linbandit.support.plotting import render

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


def swept(values, scales):
    cells = zip(values, scales, strict=True)
    return pd.concat(RUNS.assign(regret=RUNS.regret * s, v=[v] * len(RUNS)) for v, s in cells)


@pytest.mark.parametrize("values", [[3, 1], [0.5, np.nan], ["b", None], [[1, 2], [3, 4]]])
def test_each_cell_of_a_sweep_is_summarised_on_its_own(values):
    summary, alone = lb.summarise(swept(values, [1, -2]), by="v"), lb.summarise(RUNS)
    assert list(summary) == ["v", *alone]
    assert summary.v[::2].reset_index(drop=True).equals(swept(values, [1, 1]).v[0].set_axis([0, 1]))
    assert summary[:2].drop(columns="v").equals(alone)
    assert list(summary.regret[2:]) == pytest.approx(list(-2 * alone.regret))
    assert list(summary.difference == 0) == [False, True, True, False]


def test_a_sweep_is_never_pooled_in_silence():
    runs = pd.concat(swept([1, 2], [1, 2]).assign(w=w) for w in "ab")
    for call in (lb.summarise, lb.plot_regret, lambda runs: lb.plot_sweep(runs, "v")):
        with pytest.raises(ValueError, match="name every swept column"):
            call(runs)
    with pytest.raises(ValueError, match="no column 'u'"):
        lb.summarise(runs, by=["v", "u"])
    axes = lb.plot_regret(runs, Figure().subplots(), by=["v", "w"])
    assert axes.get_legend().get_texts()[2].get_text() == "root, v = 2, w = a"
    assert axes.lines[2].get_ydata() == pytest.approx(6 * ROUNDS**0.5)


@pytest.mark.parametrize(
    ("values", "places", "scales", "axis"),
    [
        ([3, 1, 2], [1, 2, 3], [1, 2, 3], "linear"),
        ([100, 1, 10], [1, 10, 100], [1, 2, 3], "log"),
        (["c", "$a{$", "b"], [0, 1, 2], [3, 1, 2], "linear"),
    ],
)
def test_final_regret_is_drawn_against_the_swept_value(values, places, scales, axis):
    axes = lb.plot_sweep(swept(values, [3, 1, 2]), "v", Figure().subplots())
    axes.figure.draw_without_rendering()
    assert list(axes.lines[0].get_xdata()) == places
    assert axes.lines[0].get_ydata() == pytest.approx(3 * 1000**0.5 * np.array(scales))
    assert axes.get_xscale() == axis


def test_plots_leave_the_callers_settings_and_colour_codes_alone():
    def settings():
        return dict(matplotlib.rcParams), [matplotlib.colors.to_rgb(code) for code in "bgrmyck"]

    with matplotlib.rc_context({"font.size": 31}):
        before = settings()
        render(lambda runs: lb.plot_regret(runs, Figure().subplots()).figure, RUNS)
        assert settings() == before
        assert matplotlib.colors.to_rgb("b") == (0, 0, 1)
