"""Lemmas 10 to 12 and Theorem 13, on the design matrices that the policies' estimator keeps."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import linbandit as lb
from linbandit.bounds.aps import lemma10
from linbandit.checks import Claim, Evidence, Shard, brief, experiment

TOLERANCE = 1e-9
GRID = {"dimensions": (1, 2, 4), "action_bounds": (0.5, 1.0, 10.0), "ridges": (0.1, 1.0, 100.0)}


def follow(actions: np.ndarray, ridge: float) -> Iterator[dict[str, float]]:
    """What the lemmas speak of, after each action."""
    from scipy import linalg

    d = actions.shape[1]
    fit, before = lb.Ridge(d, ridge=ridge), [ridge * np.eye(d)]
    total = capped = 0.0
    for t, x in enumerate(actions, start=1):
        variance, earlier_log_det = fit.predict(x)[1], fit.log_det
        total, capped = total + variance, capped + min(1, variance)
        fit.update(x, 0.0)
        design = fit.design
        direct = np.eye(d) + actions[:t].T @ actions[:t] / ridge
        halfway = before[t // 2]
        yield {
            "t": t,
            "total": total,
            "capped": capped,
            "log_det": fit.log_det,
            "direct_log_det": np.linalg.slogdet(direct).logabsdet,
            "last_stretch": linalg.eigvalsh(design, before[-1])[-1],
            "last_growth": np.exp(fit.log_det - earlier_log_det),
            "stretch": linalg.eigvalsh(design, halfway)[-1],
            "growth": np.linalg.det(design) / np.linalg.det(halfway),
        }
        before.append(design)


@experiment(seconds=0.15, chosen=GRID | {"observations": 12})
def designs(shard: Shard) -> pd.DataFrame:
    rng, tables = np.random.default_rng(shard.seed), []
    rounds = shard.settings["observations"]
    for d, norm, ridge in product(*(shard.settings[name] for name in GRID)):
        random = rng.normal(size=(rounds, d))
        random /= np.linalg.norm(random, axis=1).max()
        for cycles, actions in ((False, random), (True, np.resize(np.eye(d), (rounds, d)))):
            table = pd.DataFrame(follow(norm * actions, ridge))
            tables.append(table.assign(d=d, norm=norm, ridge=ridge, cycles=cycles))
    return pd.concat(tables, ignore_index=True)


def at_most(left: pd.Series, right: pd.Series, equal: pd.Series | None = None) -> Evidence:
    """Whether left ≤ right in every row, with equality in the rows that are marked `equal`."""
    ratios = left / right
    is_attained = equal is None or np.allclose(ratios[equal], 1, rtol=0, atol=TOLERANCE)
    return Evidence(
        holds=ratios.max() <= 1 + TOLERANCE and is_attained,
        measured=ratios.max(),
        slack=1 / ratios.max(),
        detail=f"The largest ratio in {len(ratios):,} comparisons is {brief(ratios.max())}.",
    )


def largest_log_det(table: pd.DataFrame, power: float = 1) -> pd.Series:
    return table.apply(
        lambda row: lemma10(n=row.t, d=row.d, ridge=row.ridge, action_bound=row.norm**power), axis=1
    )


def check_lemma10(table: pd.DataFrame) -> tuple[Evidence, Evidence]:
    full_cycles = table.cycles & (table.t % table.d == 0)
    long = table[table.norm == table.norm.max()]
    return (
        at_most(table.log_det, largest_log_det(table), full_cycles),
        at_most(long.log_det, largest_log_det(long, 1 / 2), full_cycles[long.index]),
    )


def check_lemma11(table: pd.DataFrame) -> tuple[Evidence, Evidence]:
    large_ridge = table[table.ridge >= np.maximum(1, table.norm**2)]

    def all_hold(factor: float) -> Evidence:
        sides = [
            (table.log_det, table.direct_log_det),  # (6), with the next line
            (table.direct_log_det, table.log_det),
            (table.log_det, table.total),
            (table.capped, factor * table.log_det),
            (table.log_det, largest_log_det(table)),
            (large_ridge.total, factor * large_ridge.log_det),
        ]
        left, right = (pd.concat(side, ignore_index=True) for side in zip(*sides, strict=True))
        most = brief((table.capped / table.log_det).max())
        detail = f"The capped sum reaches {most} times the logarithm, where {factor:g} is allowed."
        return replace(at_most(left, right), detail=detail)

    return all_hold(2), all_hold(1.4)


def check_lemma12(table: pd.DataFrame) -> tuple[Evidence, Evidence]:
    stretch = pd.concat([table.last_stretch, table.stretch], ignore_index=True)
    growth = pd.concat([table.last_growth, table.growth], ignore_index=True)
    rank_one = pd.Series(stretch.index < len(table))
    return at_most(stretch, growth, rank_one), at_most(stretch, np.sqrt(growth), rank_one)


@experiment(seconds=0.01, chosen={"dimensions": (2, 3, 8), "pairs": 500})
def perturbations(shard: Shard) -> pd.DataFrame:
    """Each eigenvalue's distance from the middle of its interval, and the interval's half-width."""
    rng, tables = np.random.default_rng(shard.seed), []
    for d in shard.settings["dimensions"]:
        draws = rng.normal(size=(2, shard.settings["pairs"], d, d))
        matrix, change = draws + draws.swapaxes(2, 3)
        moves = np.linalg.eigvalsh(matrix + change) - np.linalg.eigvalsh(matrix)
        least, most = np.linalg.eigvalsh(change)[:, [0, -1]].T
        distance = np.abs(moves.T - (least + most) / 2).max(axis=0)
        tables.append(pd.DataFrame({"distance": distance, "reach": (most - least) / 2}))
    return pd.concat(tables, ignore_index=True)


def check_theorem13(table: pd.DataFrame) -> tuple[Evidence, Evidence]:
    return at_most(table.distance, table.reach), at_most(table.distance, table.reach / 2)


ON_DESIGNS: dict[str, Any] = {
    "quantity": "largest ratio of the two sides",
    "chosen": "V = λI, and actions that are random or cycle through a basis.",
    "experiments": [designs],
}

CLAIMS = [
    Claim(
        id="aps-lemma10",
        section="Lemma 10",
        statement="det V̄ₜ is at most (λ + tL²/d)ᵈ.",
        criterion="It holds for log(det V̄ₜ/λᵈ) within 10⁻⁹, with equality after each full cycle.",
        control="L in place of L², at the largest L.",
        check=check_lemma10,
        **ON_DESIGNS,
    ),
    Claim(
        id="aps-lemma11",
        section="Lemma 11",
        statement="The sum of ‖Xₜ‖² in V̄ₜ₋₁⁻¹ is at least log(det V̄ₙ / det V). It is at most twice "
        "that if its terms are capped at 1, or if V has no eigenvalue below max(1, L²).",
        criterion="These, the bound by the trace and identity (6) all hold within 10⁻⁹.",
        control="1.4 in place of 2.",
        check=check_lemma11,
        **ON_DESIGNS,
    ),
    Claim(
        id="aps-lemma12",
        section="Lemma 12",
        statement="If A − B is positive semi-definite, xᵀAx / xᵀBx is at most det A / det B.",
        criterion="The largest generalised eigenvalue obeys it within 10⁻⁹, with equality where "
        "A − B has rank one. A is V̄ₜ, and B is V̄ one round earlier or at half the time.",
        control="The square root of the determinants' ratio.",
        check=check_lemma12,
        **ON_DESIGNS,
    ),
    Claim(
        id="aps-theorem13",
        section="Theorem 13",
        statement="Adding a symmetric E moves each eigenvalue by an amount between E's least and "
        "largest eigenvalues.",
        quantity="largest move, as a share of that allowed",
        criterion="No distance from an interval's middle exceeds its half-width, within 10⁻⁹.",
        control="Intervals of half the width.",
        chosen="Random symmetric matrices.",
        check=check_theorem13,
        experiments=[perturbations],
    ),
]
