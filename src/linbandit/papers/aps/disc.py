"""The problem of Figures 2 and 4, and the ways to read its radius."""

import math
from typing import Any

import numpy as np
import pandas as pd

import linbandit as lb
from linbandit.checks import Shard, experiment
from linbandit.kit import cos_sin

PRINTED = {"noise": 0.1, "delta": 1e-4}
UNIT = {"ridge": 1.0, "norm_bound": 1.0}
PLOTTED = {"horizon": 10_000}
LONG = {"long_horizon": 100_000}
FITTED_SCALE = {"radius_noise": 1.0}
FITTED_WEIGHTS = {"log_det_weight": 2.0, "confidence_weight": 1.0}
TIMES = 20  # that Figure 2 plots, evenly spaced
NEVER = 1e100  # a growth factor that no determinant reaches

TEXT: dict[str, Any] = {
    "printed": "The unit disc, with normal noise.",
    "chosen": "θ* is uniform on the circle.",
}
STATED, SCALED, SEARCHED = "R = 0.1", "R = 1", "searched radius"


def on_the_circle(rng: np.random.Generator) -> tuple[float, float]:
    return cos_sin(rng.random())  # not libm's, whose last bit differs between machines


def disc(shard: Shard) -> lb.UnitBall:
    return lb.UnitBall(theta=on_the_circle, noise=shard.settings["noise"])


def plotted_times(shard: Shard, count: int = TIMES) -> np.ndarray:
    return np.linspace(0, shard.settings["horizon"], count + 1)[1:].round().clip(min=1)


def stated(shard: Shard, widening: float = 1.0) -> dict[str, Any]:
    """The constants that give Theorem 2's radius for the true noise, times `widening`."""
    constants = {name: shard.settings[name] for name in (*PRINTED, *UNIT)}
    return constants | {name: widening * constants[name] for name in ("noise", "norm_bound")}


def weighted(shard: Shard, log_det: float, confidence: float) -> dict[str, Any]:
    """The constants that put these weights on g and on log(1/δ) in the radius's root.

    R·√(a·g + b·log(1/δ)) is Theorem 2's root for the noise R·√a and the chance δ^(b/2a).
    """
    return {
        "noise": shard.settings["radius_noise"] * math.sqrt(log_det),
        "delta": shard.settings["delta"] ** (confidence / (2 * log_det)),
    }


def readings(shard: Shard) -> dict[str, dict[str, Any]]:
    """OFUL's constants under each reading."""
    weights = (shard.settings[name] for name in FITTED_WEIGHTS)
    return {
        STATED: stated(shard),
        SCALED: stated(shard) | {"noise": shard.settings["radius_noise"]},
        SEARCHED: stated(shard) | weighted(shard, *weights) | {"norm_bound": 0.0},
    }


def switching(shard: Shard) -> dict[str, lb.OFUL]:
    return {
        f"C = {C:g}": lb.RarelySwitchingOFUL(growth=C, **stated(shard))
        for C in shard.settings["growths"]
    } | {"never": lb.RarelySwitchingOFUL(growth=NEVER, **stated(shard))}


@experiment(
    replications=64,
    seconds=0.8,
    printed=PRINTED,
    chosen=UNIT | LONG | {"growths": (0.01, 0.1, 0.5, 2.0)},
)
def disc_runs(shard: Shard) -> pd.DataFrame:
    policies = switching(shard) | {
        "OFUL": lb.OFUL(**stated(shard)),
        "ConfidenceBall": lb.OFUL(radius="dani", **stated(shard)),
        "wide": lb.OFUL(**stated(shard, 4)),
    }
    horizon = shard.settings["long_horizon"]
    runs = lb.simulate(policies, disc(shard), horizon=horizon, **shard.arguments)
    return runs.assign(d=2, **stated(shard))
