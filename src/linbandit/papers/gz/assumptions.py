"""Definition 1 and Theorem 1's hypotheses, for the problem of §4.3."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from linbandit.bounds.gz import burn_in, largest_q
from linbandit.checks import Claim, Evidence, Figure, Verdict, brief

from . import design, theorem1
from .simulation import NOISE

ROUNDING = 1e-9
SIGMA = NOISE["table1_noise"]


def constants(d: int, *, q: float, h: float, noise: float) -> dict[str, float]:
    """Definition 1's constants at ρ₀ = h, the least ρ₀ that (15) allows and so the kindest."""
    eigenvalue = np.linalg.eigvalsh(design.moments_beyond(d, -(d**0.5)))[0]
    diversity = design.diversity(d, h)
    return {
        "d": d,
        "λ": eigenvalue,
        "L": 2 * design.boundary_density(d),
        "λ*": diversity,
        "b": np.linalg.norm(design.betas(np.ones(d)), axis=1).max(),
        "q over its limit": q / largest_q(h=h, noise=noise, d=d, eigenvalue=eigenvalue),
        "t*": burn_in(q=q, noise=noise, d=d, margin=h, diversity=diversity)
        if diversity > ROUNDING
        else np.inf,
    }


def simulated(dimensions: Sequence[int] = design.DIMENSIONS) -> pd.DataFrame:
    rows = [constants(d, q=design.printed_q(d), h=design.H, noise=SIGMA) for d in dimensions]
    return pd.DataFrame(rows).astype({"t*": float})


def span(values: pd.Series) -> str:
    least, most = brief(values.min()), brief(values.max())
    return least if least == most else f"from {least} to {most}"


def in_the_class(table: pd.DataFrame) -> Evidence:
    positive = (table[["λ", "λ*"]] > ROUNDING).all(axis=None)
    return Evidence(
        holds=bool(positive and np.isfinite(table[["L", "b"]]).all(axis=None)),
        measured=table["λ*"].min(),
        detail="; ".join(f"{name} is {span(table[name])}" for name in ("λ", "L", "λ*", "b")) + ".",
    )


def covered(table: pd.DataFrame, horizon: int) -> Evidence:
    excess = table["q over its limit"]
    return Evidence(
        holds=excess.max() <= 1 + ROUNDING and table["t*"].max() < horizon,
        measured=excess.min(),
        detail=f"q over its limit is {span(excess)}; t* is {span(table['t*'])}; n is {horizon:,}.",
    )


def check_coverage() -> tuple[Evidence, Evidence]:
    margin = theorem1.MARGIN
    inside = pd.DataFrame(
        constants(d, q=theorem1.allowed_q(d, noise, margin), h=margin, noise=noise)
        for d, noise in zip(theorem1.DIMENSIONS, theorem1.NOISES, strict=True)
    )
    return covered(simulated(), design.HORIZONS[-1]), covered(inside, theorem1.HORIZON)


assumption_claim = partial(
    Claim,
    section="Assumptions (A1) to (A4), (14) and (15)",
    origin="ours",
    printed=f"{design.SETTINGS} h = {design.H:g}, and d is in {design.DIMENSIONS}.",
    chosen="ρ₀ = h, the least that (15) allows. The constants come from quadrature.",
    figures=[
        Figure(
            name="gz-assumptions",
            caption=(
                f"Definition 1's constants for §4.3's problem at ρ₀ = {design.H:g}, with r = 1. "
                f"The limit on q is that of (15), and t* is that of (14), both at σ = {SIGMA:g}."
            ),
            experiments=[],
            numbers=simulated,
        )
    ],
)
CLAIMS = [
    assumption_claim(
        id="gz-assumptions",
        statement="The simulated problems belong to the class of Definition 1.",
        quantity="least λ* of (A3)",
        criterion="λ and λ* are positive, and L and b are finite, in all six dimensions.",
        control="d = 1, where the gap never exceeds ρ₀ = 1.",
        check=lambda: (in_the_class(simulated()), in_the_class(simulated([1]))),
    ),
    assumption_claim(
        id="gz-assumptions-simulation",
        statement="Theorem 1 covers the simulation, which §4.3 compares with it.",
        quantity="q over the largest that (15) allows",
        criterion="q satisfies (15), and the horizon exceeds t*.",
        control="The settings of `gz-theorem1`.",
        fitted=f"σ = {SIGMA:g}, as for Table 1. For any σ, (15) needs q ≤ 1/(216(d + 1)²).",
        note=(
            "The paper offers the simulation as an illustration, and does not say that it meets "
            "(15). The policy does well far outside the sufficient condition."
        ),
        expected=Verdict.NOT_REPRODUCED,
        severity="remark",
        check=check_coverage,
    ),
]
