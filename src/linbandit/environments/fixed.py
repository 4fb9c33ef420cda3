"""Finite decision sets that are the same in every round."""

import numpy as np

from linbandit.core.environment import (
    Drawable,
    Environment,
    check_dimensions,
    check_instance,
    draw,
    identity,
    largest_norm,
)
from linbandit.core.problem import Kind
from linbandit.jit import Lane, shared


class _FixedMeans(Environment):
    def _set_means(self, means: np.ndarray, is_shared: bool) -> None:
        self.expected = shared(means) if is_shared else means.copy()
        self.best = float(means.max())

    def mean(self, actions: Lane, arm: Lane) -> Lane:
        return self.expected[arm]

    def best_mean(self, actions: Lane) -> Lane:
        return self.best


class GaussianArms(_FixedMeans):
    """The d-armed bandit. To a linear policy, its actions are the standard basis."""

    kind = Kind.ARMS
    means: Drawable

    def __post_init__(self) -> None:
        super().__post_init__()
        self.means = check_instance("means", self.means, 1)

    def start(self, rng: np.random.Generator) -> None:
        self.theta = draw("means", self.means, 1, rng)
        self.actions = identity(len(self.theta))
        self._set_means(self.theta, not callable(self.means))

    def action_bound(self) -> float:
        return 1.0


class FixedActions(_FixedMeans):
    """The rows of `actions`, with expected rewards `actions @ theta`."""

    kind = Kind.FIXED
    actions: Drawable
    theta: Drawable

    def __post_init__(self) -> None:
        super().__post_init__()
        self.actions = check_instance("actions", self.actions, 2)
        self.theta = check_instance("theta", self.theta, 1)
        check_dimensions("actions", self.actions, self.theta)

    def start(self, rng: np.random.Generator) -> None:
        is_shared = not callable(self.actions) and not callable(self.theta)
        self.actions = actions = draw("actions", self.actions, 2, rng)
        self.theta = theta = draw("theta", self.theta, 1, rng)
        check_dimensions("actions", actions, theta)
        # Not `@`, whose order of summation depends on the CPU.
        self._set_means((actions * theta).sum(axis=1), is_shared)

    def action_bound(self) -> float | None:
        actions = np.asarray(self.actions)
        is_drawn = actions.flags.writeable  # then other replications' may be longer
        return None if is_drawn else largest_norm(actions)
