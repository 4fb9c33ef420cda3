"""§3.1: the forced sampling schedule, (2) to (6), against the policy's own."""

import math
from collections.abc import Iterator
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd

import linbandit as lb
from linbandit.bounds.gz import forced_pulls
from linbandit.checks import Claim, Evidence, Shard, Verdict, experiment
from linbandit.kit import Kind, Problem

from . import design

LAST_ROUND = design.HORIZONS[-1]
ROUNDS = np.arange(1, LAST_ROUND + 1)
SIMULATED = [(design.printed_q(d), d) for d in design.DIMENSIONS]
CHOSEN = {"gz_schedule_qs": (0.03, 0.2, 0.45, 0.69, 1.3, 3.0), "gz_schedule_dimensions": (1, 5, 40)}


def settings(shard: Shard) -> list[tuple[float, int]]:
    others = product(shard.settings["gz_schedule_qs"], shard.settings["gz_schedule_dimensions"])
    return list(dict.fromkeys([*SIMULATED, *others]))


@cache
def turns(q: float, d: int, startup: int | None = None) -> np.ndarray:
    """The arm that the policy forces in each round, or a negative number."""
    policy = lb.ForcedSampling(q=q, h=design.H, startup=startup)
    policy.start(Problem(dimension=2 * (d + 1), arms=2, kind=Kind.CONTEXTS, action_bound=None))
    return np.array([policy.schedule.turn(t) for t in ROUNDS.tolist()])


def definitions(q: float) -> tuple[np.ndarray, int]:
    """τ₁, τ₂, … and ν, written out again so that the policy's code is not its own witness."""
    times = np.floor(np.exp(q * np.arange(2, math.log(LAST_ROUND) / q + 3)))
    return np.r_[1, times], 1 + math.ceil(max(math.log(2 / (math.exp(q) - 1)), 0) / q)


def forced_rounds(times: np.ndarray, startup: int) -> np.ndarray:
    """(5): whether each of the two arms is forced in each round."""
    t = ROUNDS
    return np.array(
        [np.where(t <= 2 * startup, (t - 1) % 2 == i, np.isin(t - i, times)) for i in (0, 1)]
    )


def wrong_turns(times: np.ndarray, startup: int, played: np.ndarray) -> int:
    """Rounds in which `played` departs from (5). One that (5) gives both arms would count."""
    return int((forced_rounds(times, startup) != [played == 0, played == 1]).any(axis=0).sum())


def counts(q: float, d: int) -> Iterator[dict[str, object]]:
    """For each arm, how T_i(t) compares with the printed and the corrected formulas."""
    times, nu = definitions(q)
    startup, scheduled = max(nu, d + 1), partial(np.searchsorted, times, side="right")
    played, t = turns(q, d), ROUNDS[2 * startup :]
    within_2 = (np.log(t) / q - 1 <= scheduled(t)) & (scheduled(t) <= np.log(t + 1) / q)
    for arm in range(2):
        pulls = np.cumsum(played == arm)[t - 1]
        # Both bounds rise with t, so they are tightest next to a forced pull or at the ends.
        tight = np.r_[True, np.diff(pulls) > 0] | np.r_[np.diff(pulls) > 0, True]
        for corrected in (False, True):
            skipped = max(nu, int(scheduled(2 * startup - arm))) if corrected else nu
            formula = startup + np.maximum(scheduled(t - arm) - skipped, 0)
            least, most = np.transpose(
                [forced_pulls(t=n, q=q, d=d, corrected=corrected) for n in t[tight]]
            )
            inside = (least <= pulls[tight]) & (pulls[tight] <= most)
            yield {
                "q": q,
                "d": d,
                "corrected": corrected,
                "holds": (pulls == formula).all() and inside.all() and within_2.all(),
                "shortfall": (least - pulls[tight]).max(),
                "slack": (pulls[tight] / np.maximum(least, 1)).min(),
                "pulls": pulls[-1],
                "least": least[-1],
            }


@experiment(seconds=0.2, chosen=CHOSEN)
def schedule_departures(shard: Shard) -> pd.DataFrame:
    rows = []
    for q, d in settings(shard):
        times, nu = definitions(q)
        departures = wrong_turns(times[nu:], max(nu, d + 1), turns(q, d))
        departures += wrong_turns(times[nu:], 1, turns(q, 1, 1))
        early = np.select(list(forced_rounds(times, 1)), [0, 1], -1)
        rows.append({"product": departures, "early": wrong_turns(times[nu:], 1, early)})
    return pd.DataFrame(rows)


@experiment(seconds=0.2, chosen=CHOSEN)
def schedule_counts(shard: Shard) -> pd.DataFrame:
    covered = [(q, d) for q, d in settings(shard) if q <= math.log(2)]
    return pd.DataFrame(row for q, d in covered for row in counts(q, d))


def follows_definition(departures: pd.Series) -> Evidence:
    return Evidence(
        holds=not departures.any(),
        measured=departures.sum(),
        detail=f"It departs from (5) at {(departures > 0).sum()} of {len(departures)} settings.",
    )


def counts_hold(table: pd.DataFrame, corrected: bool) -> Evidence:
    table = table[table.corrected == corrected]
    settings = table.groupby(["q", "d"]).holds.all()
    examples = [table[(table.q == q) & (table.d == d)].iloc[0] for q, d in SIMULATED[::5]]
    ends = ", and ".join(
        f"{row.pulls:,} against at least {row.least:,.1f} at d = {row.d}" for row in examples
    )
    return Evidence(
        holds=settings.all(),
        measured=table.shortfall.max(),
        slack=table.slack.min(),
        detail=(
            f"It fails at {(~settings).sum()} of {len(settings)} settings, and at "
            f"{(~settings[SIMULATED]).sum()} of §4.3's six. T₁({LAST_ROUND:,}) is {ends}."
        ),
    )


def check_counts(corrected: bool, table: pd.DataFrame) -> tuple[Evidence, Evidence]:
    return counts_hold(table, corrected), counts_hold(table, not corrected)


schedule_claim = partial(
    Claim,
    section="The schedule, (2) to (6)",
    chosen=f"§4.3's six settings, and each other q with each d, up to round {LAST_ROUND:,}.",
)
count_claim = partial(
    schedule_claim,
    quantity="forced pulls short of the lower bound",
    criterion="(2), the formula for T_i(t) and both its bounds hold for t > 2ν₀ and q ≤ ln 2.",
    experiments=[schedule_counts],
)
CLAIMS = [
    schedule_claim(
        id="gz-schedule",
        statement="Beyond the index ν of (3), the two arms' forced times in (5) are disjoint.",
        quantity="rounds that depart from (5)",
        criterion=(
            "The policy's schedule follows (5) in every round, with the printed start-up and with "
            "one of a single pull for each arm."
        ),
        control="Forced times that start at s = 1.",
        check=lambda table: (follows_definition(table["product"]), follows_definition(table.early)),
        experiments=[schedule_departures],
    ),
    count_claim(
        id="gz-schedule-printed",
        statement="(6): each arm has at least ln(t)/q − ν + ν₀ − 2 forced pulls.",
        control="The corrected count.",
        note=(
            "(5) leaves out the scheduled times that fall within the start-up, and the count "
            "T₁(t) = N(t) − ν + ν₀ includes them. The shortfall does not grow with t, so the rates "
            "stand."
        ),
        expected=Verdict.REFUTED,
        failure=Verdict.REFUTED,
        severity="constant",
        check=partial(check_counts, False),
    ),
    count_claim(
        id="gz-schedule-corrected",
        statement=(
            "T₁(t) = ν₀ + [N(t) − max(ν, N(2ν₀))]₊, T₂(t) is the same with t − 1 and 2ν₀ − 1, "
            "and (6) holds with max(ν, N(2ν₀)) for ν in its lower bound."
        ),
        control="The printed count.",
        origin="ours",
        note="N(t) counts indices s, repeated times included. Above q = ln 2, (2) fails at t = 1.",
        check=partial(check_counts, True),
    ),
]
