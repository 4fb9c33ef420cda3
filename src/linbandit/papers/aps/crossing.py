"""How often a confidence statement ever fails: by simulation, and exactly for ±1 noise."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import linbandit as lb
from linbandit.checks import Evidence, Shard, brief

THREE_ACTIONS = {"actions": ((1.0, 0.0), (-0.6, 0.8), (0.0, -0.5)), "observations": 500}
MISSES = "share of runs that ever miss"
WITHIN_DELTA = "no miss rate exceeds δ by more than three standard errors"


def crossing_probability(
    upper: Sequence[float], lower: Sequence[float] | None = None, centre: float = 0.0
) -> float:
    """The chance that a walk of ±1 steps ever passes a limit, with one limit for each step.

    The limits are distances from `centre`. By default `lower` is the same as `upper`.
    """
    alive, crossed = np.ones(1), 0.0
    for t, (above, below) in enumerate(zip(upper, lower or upper, strict=True), start=1):
        alive = np.convolve(alive, [0.5, 0.5])
        position = np.arange(-t, t + 1, 2) - centre
        outside = (position > above) | (position < -below)
        crossed += alive[outside].sum()
        alive[outside] = 0
    return crossed


def coverage_runs(
    policies: Mapping[str, lb.OFUL], shard: Shard, **environment: Any
) -> pd.DataFrame:
    """Whether each run `missed` θ* at any time, while OFUL chose the design."""
    runs = lb.simulate(
        policies,
        lb.ScriptedActions(sets=[shard.settings["actions"]], **environment),
        horizon=shard.settings["observations"] + 1,  # a round's set rests on the rounds before it
        checkpoints=[],
        probe=lb.Coverage(),
        **shard.arguments,
    )
    deltas = {name: policy.delta for name, policy in policies.items()}
    return runs[["policy", "replication"]].assign(
        delta=runs.policy.map(deltas), missed=runs.misses > 0
    )


def within_delta(runs: pd.DataFrame, by: Iterable[str] = ()) -> Evidence:
    """`WITHIN_DELTA` in each group. The numbers are those of the largest rate over δ."""
    cells = runs.groupby(["delta", *by]).missed.agg(["mean", "sem", "size"]).reset_index()
    allowed = cells.delta + 3 * np.sqrt(cells.delta * (1 - cells.delta) / cells["size"])
    worst = cells.loc[(cells["mean"] / cells.delta).idxmax()]
    where = "".join(f", {worst[name]}" for name in by)
    return Evidence(
        holds=(cells["mean"] <= allowed).all(),
        measured=worst["mean"],
        standard_error=worst["sem"],
        slack=worst.delta / worst["mean"] if worst["mean"] else math.inf,
        detail=f"The miss rate reaches {brief(worst['mean'])} at δ = {worst.delta:g}{where}.",
    )


def exactly_within(probability: float, delta: float) -> Evidence:
    return Evidence(
        holds=probability <= delta,
        measured=probability,
        slack=delta / probability,
        detail=f"The probability is {brief(probability)}, at δ = {delta:g}.",
    )


def any_passes(controls: Mapping[str, Evidence]) -> Evidence:
    """Several controls as one, which is rejected only if each is."""
    return replace(
        next(iter(controls.values())),
        holds=any(control.holds for control in controls.values()),
        detail=" ".join(f"{name.capitalize()}. {each.detail}" for name, each in controls.items()),
    )
