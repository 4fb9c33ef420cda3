"""Figure 2: six policies, with and without an intercept, and with the right or a wrong prior."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import linbandit as lb
from linbandit.checks import Published, Reading, Shard, experiment, published_figure

from .covariates import ClippedCovariates
from .rivals import OFUL, Thompson

VALUES = Published(
    Path(__file__).with_name("published.csv"),
    source="The authors' saved MATLAB figures, `results/figures/Synth_*.fig` in the GitHub "
    "repository khashayarkhv/contextual-bandits, commit 6daf4d8. The settings and the panels' "
    "letters are from that repository's scripts; the printed article was not compared. `error` is "
    "two standard errors.",
)
# Whether x has an intercept, and whether the policies know the prior and σ.
PANELS = {"2a": (False, True), "2b": (False, False), "2c": (True, True), "2d": (True, False)}
ROUNDS = (20, 60, 220, 420, 1020, 1620, 2420, 3620, 5020, 7420, 9820)

FROM_SCRIPTS = {
    "normal_covariates": 3,
    "intercept_scale": 0.2,
    "noise_deviation": 0.5,
    "first_noise_estimate": 100.0,
    "wrong_prior_variance": 100.0,
    "ols_bandit_h": 5.0,
    "switch_threshold": 1e-5,
    "rivals_delta": 0.99,
    "thompson_inflation": 0.2,
}


def policies(settings: Mapping[str, Any], is_informed: bool) -> dict[str, lb.Policy]:
    noise = settings["noise_deviation" if is_informed else "first_noise_estimate"]
    prior = 1.0 if is_informed else settings["wrong_prior_variance"]
    knowledge, delta = {"noise": noise, "is_known": is_informed}, settings["rivals_delta"]
    first = lb.GreedyFirst(h=settings["ols_bandit_h"], threshold=settings["switch_threshold"])
    return {
        "Greedy-First": first,
        "OFUL": OFUL(delta=delta, **knowledge),
        "OLS bandit": replace(first, t0=0),
        "Greedy": replace(first, t0=ROUNDS[-1]),  # its first test comes when the run is over
        "Prior-free TS": Thompson(
            inflation=settings["thompson_inflation"], delta=delta, **knowledge
        ),
        "Prior-dependent TS": Thompson(ridge=1 / prior, **knowledge),
    }


def play(shard: Shard, variance: float, horizon: int) -> pd.DataFrame:
    settings, tables = shard.settings, []
    for panel, (has_intercept, is_informed) in PANELS.items():
        environment = ClippedCovariates(
            covariates=settings["normal_covariates"],
            variance=variance,
            intercept=settings["intercept_scale"] if has_intercept else 0.0,
            is_mixed=not is_informed,
            noise=settings["noise_deviation"],
        )
        runs = lb.simulate(
            policies(settings, is_informed),
            environment,
            horizon=horizon,
            checkpoints=[t for t in ROUNDS if t < horizon],
            **shard.arguments,
        )
        tables.append(runs[["policy", "replication", "t", "regret"]].assign(panel=panel))
    return pd.concat(tables).astype({"policy": "category", "panel": "category"})


@experiment(replications=1000, seconds=15, inferred=FROM_SCRIPTS | {"covariate_variance": 0.5})
def runs(shard: Shard) -> pd.DataFrame:
    return play(shard, shard.settings["covariate_variance"], ROUNDS[-1])


@experiment(replications=400, seconds=6, inferred=FROM_SCRIPTS, chosen={"wrong_variance": 0.25})
def narrow_runs(shard: Shard) -> pd.DataFrame:
    return play(shard, shard.settings["wrong_variance"], ROUNDS[-1])


def regrets(panel: str, table: pd.DataFrame) -> pd.DataFrame:
    names = {"policy": "series", "t": "x", "regret": "value"}
    return table[table.panel == panel].rename(columns=names)


READINGS = {
    panel: Reading(
        name="the authors' scripts",
        published=VALUES,
        figure=panel,
        experiments=[runs],
        measure=partial(regrets, panel),
        runs=1000,
        quantity="mean regret",
        axis="t",
        bar=2,
        standard_errors=4.3,
    )
    for panel in PANELS
}
TITLES = {
    panel: f"{'an' if has_intercept else 'no'} intercept, "
    + ("right prior and σ" if is_informed else "wrong prior, σ estimated")
    for panel, (has_intercept, is_informed) in PANELS.items()
}
FIGURE = published_figure(
    name="bastani-published",
    caption="Figure 2 of Bastani, Bayati and Khosravi, as points with bars of two standard errors, "
    "and our curves. In 2a and 2b greedy lies under Greedy-First.",
    readings={f"{panel}: {TITLES[panel]}": READINGS[panel] for panel in PANELS},
    xscale="log",
    yscale="log",
)

CLAIMS = [
    reading.claim(
        id=f"bastani-figure{panel}",
        section="Figure 2",
        statement=f"The six policies have the plotted regrets with {TITLES[panel]}.",
        against=replace(reading, experiments=[narrow_runs]),
        control="Covariates with a standard deviation of 0.5, in place of that variance.",
        inferred="Every setting is from the authors' scripts, and none from the article. Two arms; "
        "βᵢ ∼ N(0, I) where the prior is right, and otherwise N(s/2, I/4) with one fair sign s.",
        note="The figure has 144 values, and 4.3 standard errors give them together the chance of "
        "a false alarm that 3 give to one. With 3, about one seed in nine would fail a panel. "
        "With an intercept, greedy's mean rests on a few runs that drop an arm for good, so it is "
        "a weak check. The OLS bandit in 2d agrees least: over 5,000 runs ours ends 8% higher, "
        "which is 3 standard errors, and rare very bad runs make up most of that. The scripts' OLS "
        "bandit leaves later forced samples out of one inverse, and ours does not.",
        figures=[FIGURE],
    )
    for panel, reading in READINGS.items()
]
