"""A finite decision set that is the same in every round."""

import numpy as np

from linbandit import Environment
from linbandit.environments.arms import GaussianArms
from linbandit.kit import Drawable, Kind, Lane, check_instance, draw_instance, shared, validation

__all__ = ["FixedActions", "GaussianArms"]  # release 1.0 documents both at this path


class FixedActions(Environment):
    """The rows of `actions`, with expected rewards `actions @ theta`.

    actions: of shape (arms, d), or a function that draws them from a NumPy generator.
    theta: θ*, of shape (d,), or such a function.

    >>> problem = lb.FixedActions(actions=[[1, 0], [0.6, 0.8]], theta=[0, 1], noise=0.1)
    >>> print(lb.simulate(lb.LinUCB(), problem, horizon=50, debug=True).regret.iloc[-1] < 5)
    True
    """

    kind = Kind.FIXED
    actions: Drawable
    theta: Drawable

    def __post_init__(self) -> None:
        super().__post_init__()
        self.actions = check_instance("actions", self.actions, 2)
        self.theta = check_instance("theta", self.theta, 1)
        if isinstance(self.actions, np.ndarray) and not callable(self.theta):
            validation.same_length("actions", self.actions, "theta", self.theta)

    def start(self, rng: np.random.Generator) -> None:
        is_shared = not callable(self.actions) and not callable(self.theta)
        self.actions = actions = draw_instance("actions", self.actions, 2, rng)
        self.theta = theta = draw_instance("theta", self.theta, 1, rng)
        validation.same_length("actions", actions, "theta", theta)
        # Not `@`, whose order of summation depends on the CPU.
        means = np.add.reduce(actions * theta, axis=1)
        self.expected, self.best = (
            shared(means) if is_shared else means,
            float(means[means.argmax()]),
        )

    def action_bound(self) -> float | None:
        actions = np.asarray(self.actions)
        is_drawn = actions.flags.writeable  # then other replications' may be longer
        return None if is_drawn else float(np.linalg.norm(actions, axis=1).max())

    def mean(self, actions: Lane, arm: Lane) -> Lane:
        return self.expected[arm] if self.keeps_all else super().mean(actions, arm)

    def best_mean(self, actions: Lane) -> Lane:
        return self.best if self.keeps_all else super().best_mean(actions)
