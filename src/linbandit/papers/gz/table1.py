"""Table 1: its slopes and their standard deviations, under each reading."""

import math
from functools import partial

import numpy as np
import pandas as pd

from linbandit.checks import (
    Claim,
    Evidence,
    Figure,
    Reading,
    Verdict,
    brief,
    published_figure,
    with_error,
)

from . import design
from .simulation import (
    DEVIATION,
    FIRST_MISFIT,
    PAPER_RUNS,
    PUBLISHED,
    READINGS,
    SLOPE,
    VALUES,
    deviations,
    half_startup_runs,
    other_noise_runs,
    regrets,
    select,
    table_runs,
)

GRID = 0.001  # the table's last digit
RUNS = {"printed": table_runs, "short": table_runs, "half": half_startup_runs}


def both_rows(reading: str, runs: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(
        pd.DataFrame({"series": series, "x": d, "value": values})
        for d, own in runs[runs.policy == reading].groupby("d")
        for series, values in ((SLOPE, own.slope), (DEVIATION, deviations(regrets(own))))
    )


class TableReading(Reading):
    """Its `allowed` is that of `fits`, which gives a slope its published deviation too."""

    def table(self, *tables: pd.DataFrame) -> pd.DataFrame:
        both = super().table(*tables)
        return both.assign(allowed=np.hypot(both.allowed, 3 * both.error.fillna(0)))


TABLE = {
    reading: TableReading(
        name=name,
        published=VALUES,
        figure="Table 1",
        experiments=[RUNS[reading]],
        measure=partial(both_rows, reading),
        runs=PAPER_RUNS,
        quantity="regret per ln n",
        axis="d",
        grid=GRID,
        fitted_to=[SLOPE, DEVIATION] if reading == "half" else [SLOPE],
    )
    for reading, name in READINGS.items()
}


def sampling_error(sample: pd.Series, runs: int = PAPER_RUNS) -> float:
    """Of the difference between our mean and that of a study with so many runs."""
    return math.sqrt(sample.var() / runs + sample.sem() ** 2)


def fits(sample: pd.Series, d: int, published: pd.DataFrame = PUBLISHED) -> Evidence:
    allowed = 3 * math.hypot(published[DEVIATION][d], sampling_error(sample))
    distance = abs(sample.mean() - published[SLOPE][d])
    return Evidence(
        holds=distance <= allowed,
        measured=sample.mean(),
        standard_error=sample.sem(),
        detail=(
            f"{brief(sample.mean())} is off by {brief(distance)}; {brief(allowed)} is allowed, and "
            f"would be {brief(3 * sampling_error(sample))} without s."
        ),
    )


def check_slope(reading: str, d: int, runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    own = select(runs, reading, d)
    return fits(own.slope, d), fits(own.forced_slope, d)


def check_misfit(d: int, runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    return fits(select(runs, "printed", d).slope, d), fits(select(runs, "short", d).slope, d)


def all_fit(runs: pd.DataFrame, reading: str, slope: str) -> Evidence:
    found = {d: fits(select(runs, reading, d)[slope], d) for d in PUBLISHED.index}
    last = found[PUBLISHED.index[-1]]
    return Evidence(
        holds=all(each.holds for each in found.values()),
        measured=last.measured,
        standard_error=last.standard_error,
        detail=" ".join(f"At d = {d}, {each.detail}" for d, each in found.items()),
    )


def own_studies(runs: pd.DataFrame, reading: str) -> Evidence:
    """Each block of our runs in the authors' place, against the runs outside it.

    A few runs are very bad, so single blocks are often rejected. A tie is accepted, which the
    built-in control does not do: a quick run has only two blocks.
    """
    count = runs.replication.nunique()
    size = min(PAPER_RUNS, count // 2)
    accepted = np.ones(count // size, bool)
    for d in PUBLISHED.index:
        curves = regrets(select(runs, reading, d))
        for study in range(len(accepted)):
            inside = np.arange(count) // size == study
            theirs, ours = deviations(curves[inside]).mean(), deviations(curves[~inside])
            accepted[study] &= abs(ours.mean() - theirs) <= 3 * sampling_error(ours, size) + GRID
    return Evidence(
        holds=accepted.mean() >= 0.5,
        measured=accepted.mean(),
        detail=f"{accepted.sum()} of our {len(accepted)} studies of {size} runs are accepted.",
    )


def check_deviations(reading: str, runs: pd.DataFrame) -> tuple[Evidence, Evidence]:
    return TABLE[reading].only(DEVIATION).evidence(runs), own_studies(runs, reading)


def only_noise_that_fits(runs: pd.DataFrame, noise: float, published: pd.DataFrame) -> Evidence:
    slopes = runs[runs.d < FIRST_MISFIT].groupby(["noise", "policy", "d"]).slope
    fitting = slopes.apply(lambda sample: fits(sample, sample.name[2], published).holds)
    whole_rows = fitting.groupby(["noise", "policy"]).all().groupby("noise").any()
    counts = fitting.groupby("noise").agg(["sum", "size"])
    return Evidence(
        holds=whole_rows.index[whole_rows].tolist() == [noise],
        measured=counts["sum"].idxmax(),
        detail="Slopes that fit: "
        + "; ".join(f"{n} of {size} at σ = {each:g}" for each, n, size in counts.itertuples())
        + ".",
    )


def check_noise(fitted: pd.DataFrame, others: pd.DataFrame) -> tuple[Evidence, Evidence]:
    noise = fitted.noise.iloc[0]
    others = others[others.noise != noise]
    runs = pd.concat([fitted, others], ignore_index=True)
    nearest = others.noise.iloc[(others.noise - noise).abs().argmin()]
    ours = others[(others.noise == nearest) & (others.policy == "printed")].groupby("d").slope
    impostor = PUBLISHED.assign(**{SLOPE: ours.mean()})
    return only_noise_that_fits(runs, noise, PUBLISHED), only_noise_that_fits(runs, noise, impostor)


def table_numbers(*tables: pd.DataFrame) -> pd.DataFrame:
    runs, rows = pd.concat(tables), []
    for d in PUBLISHED.index:
        own = {name: select(runs, reading, d) for reading, name in READINGS.items()}
        printed = own[READINGS["printed"]]
        rows.append(
            {
                "d": d,
                "published": f"{PUBLISHED[SLOPE][d]:.3f} ± {PUBLISHED[DEVIATION][d]:.3f}",
                "as printed": with_error(printed.slope),
                "its forced rounds alone": with_error(printed.forced_slope),
                "its start-up, in rounds": 2 * printed.startup.iloc[0],
            }
            | {name: with_error(each.slope) for name, each in own.items()}
            | {f"s, {name}": with_error(deviations(regrets(each))) for name, each in own.items()}
            | {f"scatter of {PAPER_RUNS} runs": brief(printed.slope.std() / PAPER_RUNS**0.5)}
        )
    return pd.DataFrame(rows)


FIGURES = [
    Figure(
        name="gz-table1",
        caption=(
            "Slopes of regret on ln n. The published ± is the table's second row, and ours is a "
            "standard error. Our s is that second row, taken as the regression's standard error. "
            "The last column takes it as the scatter of the slope between studies, with the "
            "printed start-up. What the forced rounds cost does not depend on σ."
        ),
        experiments=[table_runs, half_startup_runs],
        numbers=table_numbers,
    ),
    published_figure(
        name="gz-table1-published",
        caption=(
            "Both rows of Table 1, and ours under three start-ups. Only the printed one is the "
            "paper's, and σ is fitted to the slopes. None gives both rows."
        ),
        readings={
            "First row: the slope": [each.only(SLOPE) for each in TABLE.values()],
            "Second row: its standard deviation": [each.only(DEVIATION) for each in TABLE.values()],
        },
        xlabel="covariates, d",
        ylim=(0, None),
    ),
]
NOISE_FIT = "The paper does not state σ. `gz-table1-noise` finds which values fit the slopes."
FITTED = {
    "printed": NOISE_FIT,
    "short": f"{NOISE_FIT} ν₀ = d + 1 was chosen after seeing the slopes.",
    "half": f"{NOISE_FIT} The share of the start-up was chosen after seeing both rows.",
}
STARTUPS = {
    "printed": "Algorithm 1",
    "short": "With ν₀ = d + 1 in place of (4), Algorithm 1",
    "half": "With half the ν₀ of (4), Algorithm 1",
}
table_claim = partial(
    Claim,
    section="Table 1",
    printed=f"{design.SETTINGS} The authors averaged {PAPER_RUNS} runs.",
    figures=FIGURES,
)
slope_claim = partial(
    table_claim,
    criterion=(
        f"The least-squares slope of mean regret on ln n is within 3·√(s² + v/{PAPER_RUNS} + "
        "v/runs) of the published one, where s is the published standard deviation and v is the "
        "variance of one run's slope."
    ),
    control="The regret of the forced rounds alone.",
)


def one_slope(reading: str, d: int) -> Claim:
    claim = partial(
        slope_claim,
        id=f"gz-table1-{reading}-d{d}",
        statement=f"{STARTUPS[reading]} has Table 1's slope at d = {d}.",
        quantity="slope on ln n",
        published=PUBLISHED[SLOPE][d],
        fitted=FITTED[reading],
        reading=TABLE[reading].only(SLOPE, at=[d]),
        experiments=[table_runs],
        check=partial(check_slope, reading, d),
    )
    if reading == "short":
        return claim(
            origin="ours",
            note=(
                "This is the shortest start-up that determines the estimates. It misses the "
                "table's second row, and fits the last two slopes only thanks to their large s. "
                "The library's default is the printed one."
            ),
        )
    if d < FIRST_MISFIT:
        return claim()
    return claim(
        check=partial(check_misfit, d),
        expected=Verdict.NOT_REPRODUCED,
        severity="constant",
        control="The short start-up.",
        note=(
            "With q = 1/d², (3) and (4) make the start-up 624 to 1,632 rounds long for d ≥ 8. It "
            "covers two to five of the eight horizons, and regret is linear in n within it. At "
            "d = 10 and 12 the forced rounds alone exceed the published slope, and the other "
            "rounds can only add to it, so no σ helps."
        ),
    )


def second_row(reading: str) -> Claim:
    return table_claim(
        id=f"gz-table1-deviations-{reading}",
        statement=f"{STARTUPS[reading]} has Table 1's standard deviations.",
        quantity="standard deviation at d = 12",
        published=PUBLISHED[DEVIATION][12],
        criterion=(
            f"All six are within three standard errors, ours and those of {PAPER_RUNS} runs, plus "
            "the last digit. Failing that, they are close if all are within 5%."
        ),
        control=(
            f"Each block of {PAPER_RUNS} of our runs in the authors' place, against our other "
            "runs. At least half the blocks must be accepted."
        ),
        inferred=(
            "The paper does not define the row. We take it as the regression's standard error of "
            "the slope, which measures how far the mean curve bends. The slope's scatter between "
            "studies does not grow with d, and the row does."
        ),
        fitted=FITTED[reading],
        note=(
            "The row jumps at d = 10, as ours does when the start-up outlasts the first horizons. "
            "That suggests that the authors' start-up grew with d, and was shorter than (4). None "
            "that we tried fits both rows."
        ),
        origin="paper" if reading == "printed" else "ours",
        expected=Verdict.NOT_REPRODUCED,
        severity="constant",
        reading=TABLE[reading].only(DEVIATION),
        experiments=[RUNS[reading]],
        check=partial(check_deviations, reading),
    )


CLAIMS = [
    *(one_slope(reading, d) for reading in ("printed", "short") for d in design.DIMENSIONS),
    slope_claim(
        id="gz-table1-half",
        statement=f"{STARTUPS['half']} has all six of Table 1's slopes.",
        quantity="slope on ln n at d = 12",
        published=PUBLISHED[SLOPE][12],
        fitted=FITTED["half"],
        origin="ours",
        reading=TABLE["half"].only(SLOPE),
        experiments=[half_startup_runs],
        check=lambda runs: (all_fit(runs, "half", "slope"), all_fit(runs, "half", "forced_slope")),
    ),
    *map(second_row, READINGS),
    table_claim(
        id="gz-table1-noise",
        statement="Of the noise levels tried, only the fitted one gives Table 1's slopes.",
        quantity="σ that fits most slopes",
        criterion=(
            f"By the slopes' own criterion, that σ and no other fits every d below {FIRST_MISFIT}, "
            "with the printed start-up or with the short one."
        ),
        control="A table made of our own slopes at the nearest other σ.",
        origin="ours",
        experiments=[table_runs, other_noise_runs],
        check=check_noise,
    ),
]
