"""How good an estimate is."""

from typing import Any

import numpy as np

from linbandit import Probe
from linbandit.kit import Batch, Problem, declaration_of, read, value_of


class Estimation(Probe):
    """`estimation_error`, ‖θ̂ − θ*‖, and the `smallest_eigenvalue` of the design matrix.

    The policy must declare the `estimate` of a fit, a model or a list of fits. For forced sampling
    they are the fits to all samples, with arms as blocks. A logistic fit or a LASSO has no design
    matrix, and gives NaN for the eigenvalue.

    Examples
    --------
    >>> problem = lb.RandomActions(arms=10, theta=[0.6, 0.8], noise=0.1)
    >>> runs = lb.simulate(lb.LinUCB(), problem, horizon=1000, probe=lb.Estimation())
    >>> print(runs.estimation_error.iloc[-1] < 0.1)
    True
    """

    def start(self, problem: Problem, policy: Any) -> None:
        self.estimate = declaration_of(policy).estimate or ""
        fit = self.estimate.removesuffix(".estimate")
        if fit == self.estimate:
            raise TypeError(
                f"Estimation needs the estimate of a regression, and {type(policy).__name__} "
                "declares none"
            )
        if np.size(value_of(policy, self.estimate)) != problem.dimension:
            raise TypeError("Estimation needs one estimate of θ*, and the policy has several")
        self.eigenvalue = f"{fit}.smallest_eigenvalue"
        try:
            value_of(policy, self.eigenvalue)
        except AttributeError:
            self.eigenvalue = ""

    def columns(self, batch: Batch, policy: Any, environment: Any) -> dict[str, np.ndarray]:
        theta = read(batch, environment, "theta")
        error = read(batch, policy, self.estimate).reshape(theta.shape) - theta
        smallest = np.full((len(theta), 1), np.nan)
        if self.eigenvalue:
            smallest = read(batch, policy, self.eigenvalue).reshape(len(theta), -1)
        return {
            "estimation_error": np.linalg.norm(error, axis=1),
            "smallest_eigenvalue": smallest.min(axis=1),
        }
