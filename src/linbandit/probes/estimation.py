"""How good an estimate is."""

from typing import Any

import numpy as np

from linbandit.core.probe import Probe
from linbandit.core.problem import Kind, Problem
from linbandit.jit import Batch
from linbandit.numerics.least_squares import design_matrices, estimates


class Estimation(Probe):
    """`estimation_error`, ‖θ̂ − θ*‖, and the `smallest_eigenvalue` of the design matrix.

    For forced sampling they are those of the estimates from all samples, with arms as blocks.
    """

    def start(self, problem: Problem, policy: Any) -> None:
        if not hasattr(policy, "model") and not hasattr(policy, "full_fits"):
            raise TypeError(f"Estimation needs an estimate, and {type(policy).__name__} has none")
        if getattr(policy, "per_arm", False) and problem.kind is not Kind.CONTEXTS:
            raise TypeError("Estimation needs one estimate of θ*, and per_arm=True makes several")

    def columns(self, batch: Batch, policy: Any, environment: Any) -> dict[str, np.ndarray]:
        fits = getattr(policy, "full_fits", None) or policy.model.all_fits()
        factors = [(batch.read(f, "lower"), batch.read(f, "inverse_diagonal")) for f in fits]
        error = np.hstack([estimates(lower) for lower, _ in factors])
        error -= batch.read(environment, "theta")
        smallest = [np.linalg.eigvalsh(design_matrices(*factor))[:, 0] for factor in factors]
        return {
            "estimation_error": np.linalg.norm(error, axis=1),
            "smallest_eigenvalue": np.min(smallest, axis=0),
        }
