"""Independent arms. To a linear policy, their actions are the standard basis."""

from dataclasses import field

import numpy as np

from linbandit import Environment, where
from linbandit.kit import Drawable, Kind, Lane, check_instance, draw_instance, identity


class _Arms(Environment):
    kind = Kind.ARMS
    means: Drawable

    def __post_init__(self) -> None:
        super().__post_init__()
        self.means = check_instance("means", self.means, 1)
        if isinstance(self.means, np.ndarray):
            self._check_range(self.means.tolist())

    def _check_range(self, means: list[float]) -> None:
        pass

    def start(self, rng: np.random.Generator) -> None:
        self.theta = draw_instance("means", self.means, 1, rng)
        self.actions = identity(len(self.theta))
        means = self.theta.tolist()  # on a few numbers, Python's max is far quicker than NumPy's
        self._check_range(means)
        self.best = max(means)

    def action_bound(self) -> float:
        return 1.0

    def mean(self, actions: Lane, arm: Lane) -> Lane:
        return self.theta[arm] if self.keeps_offer else super().mean(actions, arm)

    def best_mean(self, actions: Lane) -> Lane:
        return self.best if self.keeps_all else super().best_mean(actions)


class GaussianArms(_Arms):
    """The d-armed bandit: an arm earns its mean plus noise.

    means: of shape (arms,), or a function that draws them from a NumPy generator.

    >>> arms = lb.GaussianArms(means=lambda rng: rng.uniform(size=10), noise=0.1)
    >>> len(lb.simulate(lb.UCB1(), arms, horizon=100, replications=8, checkpoints=[]))
    8
    """


class BernoulliArms(_Arms):
    """An arm earns 1 with the probability of its mean, and otherwise 0.

    means: of shape (arms,), from 0 to 1, or a function that draws them from a NumPy generator.

    The noise is ½-sub-Gaussian, so a policy's `noise` may be 0.5. One uniform draw a round decides
    the reward whichever arm is played, which keeps policies paired.

    >>> coins = lb.BernoulliArms(means=[0.2, 0.7])
    >>> runs = lb.simulate(lb.UCB1(), coins, horizon=100, probe=lb.Trace())
    >>> sorted(set(runs.reward))
    [0.0, 1.0]
    """

    kind = Kind.ARMS  # again, since this class's `reward` spoils no shortcut
    noise: float = field(default=0.0, init=False, repr=False)
    noise_law: str = field(default="gaussian", init=False, repr=False)

    def _check_range(self, means: list[float]) -> None:
        if min(means) < 0 or max(means) > 1:
            raise ValueError(f"means must be from 0 to 1, not {min(means):g} to {max(means):g}")

    def reward(self, actions: Lane, arm: Lane) -> Lane:
        return where(self.random.uniform() < self.mean(actions, arm), 1.0, 0.0)
