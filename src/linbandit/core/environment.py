"""What every environment is."""

import inspect
import math
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from linbandit.core.instances import is_identity
from linbandit.core.parameters import Configured, definer, overrides
from linbandit.core.problem import Kind, Problem
from linbandit.jit import Component, Lane, compiled_as, fma, where
from linbandit.numerics.random import Borrowed, Purpose, Stream
from linbandit.numerics.vectors import dot
from linbandit.support import validation
from linbandit.support.validation import MOST_ARMS, MOST_DIMENSIONS

NOISE_LAWS = ("gaussian", "sign", "uniform")


class Environment(Configured):
    """Subclass it. `start` sets `actions`, of shape (arms, dimension), and `theta`.

    noise: the standard deviation of Gaussian noise, or the largest size R of the bounded laws.
        A class that defines `reward` does not need it.
    noise_law: "gaussian", "sign" for ±R, or "uniform" on [−R, R]. Each is R-sub-Gaussian.

    `kind` is the `kit.Kind` of its decision sets, from which models take shortcuts.

    >>> class Coins(lb.Environment):
    ...     def start(self, rng):
    ...         self.actions, self.theta = np.eye(2), rng.uniform(size=2)
    ...     def reward(self, actions, arm):
    ...         return float(self.random.uniform() < self.mean(actions, arm))
    >>> runs = lb.simulate(lb.LinUCB(), Coins(), horizon=50, probe=lb.Trace(), debug=True)
    >>> sorted(set(runs.reward))
    [0.0, 1.0]
    """

    kind: ClassVar[Kind] = Kind.CHANGING
    # Which methods are still those of the class that declared `kind`. Shortcuts depend on that.
    keeps_offer: ClassVar[bool] = True
    keeps_mean: ClassVar[bool] = True
    keeps_all: ClassVar[bool] = True
    random = Borrowed(Purpose.CONTEXTS)
    if TYPE_CHECKING:
        actions: Any = None
        theta: Any = None

    noise: float
    noise_law: str = "gaussian"

    def __init_subclass__(cls, **options: Any) -> None:
        own = {n for n in ("start", "offer", "mean", "reward") if overrides(cls, n, since="kind")}
        cls.keeps_offer, cls.keeps_mean = "offer" not in own, "mean" not in own
        cls.keeps_all = not own
        if draws_rewards(cls) and not hasattr(cls, "noise"):
            cls.noise = 0.0
        super().__init_subclass__(**options)

    def __post_init__(self) -> None:
        self.noise = validation.within("noise", self.noise, 0)
        validation.choice("noise_law", self.noise_law, NOISE_LAWS)

    def start(self, rng: np.random.Generator) -> None:
        """Set up one replication, in plain Python. What is random comes from `rng`."""
        raise NotImplementedError

    def action_bound(self) -> float | None:
        """The largest norm that an action can have, if it is known."""
        return None

    def check_horizon(self, horizon: int) -> None:
        """Raise a ValueError if there are not that many rounds to offer."""

    def offer(self, t: int) -> Lane:
        """Round t's actions. A step, which may draw from `self.random`."""
        return self.actions

    def mean(self, actions: Lane, arm: Lane) -> Lane:
        """The expected reward of `actions[arm]`, from which regret comes. A step."""
        return dot(self.theta, actions[arm])

    def _best_mean(self, actions: Lane) -> Lane:
        best = -math.inf
        for a in range(len(actions)):
            best = max(self.mean(actions, a), best)
        return best

    @compiled_as(_best_mean)
    def best_mean(self, actions: Lane) -> Lane:
        """The largest `mean` on offer. A step."""
        if type(self).mean is not Environment.mean:
            return Environment._best_mean(self, actions)
        # Through `mean` again, so that rounding leaves the best action no regret.
        return self.mean(actions, np.dot(actions, self.theta).argmax())

    def reward(self, actions: Lane, arm: Lane) -> Lane:
        """What the policy sees: the mean plus noise. A step, which draws from `self.random`."""
        is_gaussian, is_sign = self.noise_law == "gaussian", self.noise_law == "sign"
        return _noisy(self.mean(actions, arm), self.noise, is_gaussian, is_sign, self.random)


class Noise(Component):
    """One draw a round, whichever action is played."""

    def __init__(self, environment: Environment) -> None:
        self.is_gaussian = environment.noise_law == "gaussian"
        self.is_sign = environment.noise_law == "sign"
        self.random = Stream(Purpose.NOISE)

    def added_to(self, mean: Lane, scale: Lane) -> Lane:
        return _noisy(mean, scale, self.is_gaussian, self.is_sign, self.random)


def _noisy(mean: Lane, scale: Lane, is_gaussian: bool, is_sign: bool, random: Stream) -> Lane:
    if is_gaussian:
        return fma(scale, random.normal(), mean)
    draw = fma(random.uniform(), 2.0, -1.0)
    return fma(scale, where(draw < 0.0, -1.0, 1.0) if is_sign else draw, mean)


def draws_rewards(cls: type[Environment]) -> bool:
    """Whether the class has a step `reward` of its own.

    The name was free in 1.0. A number is no step, nor is a method with other arguments, or one
    from which `mean` is computed.
    """
    own = getattr(cls, "reward", None)
    if definer(cls, "reward") is Environment or not inspect.isfunction(own):
        return False
    return own.__code__.co_argcount == 3 and "reward" not in cls.mean.__code__.co_names


def problem_of(environment: Environment) -> Problem:
    """What a policy may know of a started environment."""
    cls, actions = type(environment), getattr(environment, "actions", None)
    if not isinstance(actions, np.ndarray) or actions.ndim != 2:
        raise TypeError(
            f"{cls.__name__}.start() must set self.actions to an array with an action a row"
            + _instead(actions)
        )
    arms = validation.whole("the number of actions", len(actions), least=1, most=MOST_ARMS)
    dimension = validation.whole("the dimension", actions.shape[1], least=1, most=MOST_DIMENSIONS)
    if cls.mean is Environment.mean:
        theta = getattr(environment, "theta", None)
        if not isinstance(theta, np.ndarray) or theta.shape != (dimension,):
            raise ValueError(
                f"theta must be an array of {dimension} numbers, like each action{_instead(theta)}"
            )
    validation.instance(f"{cls.__name__}.kind", environment.kind, Kind)
    if environment.kind is Kind.BALL and (
        cls.best_mean is Environment.best_mean or overrides(cls, "mean", since="best_mean")
    ):
        raise TypeError(
            f"{cls.__name__} must define best_mean(self, actions) beside its mean: the ball has "
            "no rows to search"
        )
    # The `mean` of arms with covariates checks their blocks, so they need a new one to lose them.
    is_free = environment.kind is Kind.CONTEXTS and not cls.keeps_mean
    may_change = (environment.kind in (Kind.ARMS, Kind.FIXED) or is_free) and not cls.keeps_offer
    return Problem(
        dimension=dimension,
        arms=arms,
        kind=environment.kind,
        action_bound=environment.action_bound(),
        altered=may_change or (environment.kind is Kind.ARMS and not is_identity(actions)),
    )


def _instead(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f", not one of shape {value.shape}"
    if value is None:
        return ", but start() left it unset"
    return f", not a {type(value).__name__}: write np.array(..., dtype=float)"
