"""`Agent`: a policy that Python calls one round at a time."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from linbandit.core.policy import Policy
from linbandit.support import validation
from linbandit.support.validation import MOST_ARMS, MOST_DIMENSIONS
from linbandit.tools.agent.forms import Covariates, form_for


class Agent:
    """Runs the same compiled steps as `simulate`. Rewards may come late and in any order.

    dimension: the length of an action; for UCBDelta and UCB1 the number of arms; for
        ForcedSampling the number of covariates.
    arms: for ForcedSampling the number of arms, by default 2. Other policies do not need it.

    Input with a NaN or of the wrong shape is refused, and leaves the state as it was.
    """

    def __init__(
        self, policy: Policy, *, dimension: int, arms: int | None = None, seed: int = 0
    ) -> None:
        validation.instance("policy", policy, Policy)
        dimension = validation.whole("dimension", dimension, least=1, most=MOST_DIMENSIONS)
        if arms is not None:
            arms = validation.whole("arms", arms, least=1, most=MOST_ARMS)
        seed = validation.whole("seed", seed, least=0)
        self._form = form_for(policy)(policy, dimension, arms, seed)

    def select(self, actions: ArrayLike | None = None) -> int:
        """The index of the row to play. ForcedSampling takes covariates, and the UCBs nothing."""
        arm = self._form.select(actions)
        self._form.selections += 1
        return arm

    def update(
        self, action: ArrayLike, reward: float, *, covariates: ArrayLike | None = None
    ) -> None:
        """Learn the reward of an action's vector, or of an arm's index where arms are fixed."""
        if (covariates is not None) != isinstance(self._form, Covariates):
            raise TypeError("covariates must be given for ForcedSampling, and for no other policy")
        self._form.update(action, validation.number("reward", reward), covariates)
        self._form.observations += 1

    @property
    def estimate(self) -> np.ndarray:
        """θ̂; or a mean or a row of coefficients for each arm."""
        return self._form.estimate()

    @property
    def radius(self) -> Any:
        """The confidence set's radius in the next round; for the UCBs, each arm's width."""
        return self._form.radius()

    def upper_bounds(self, actions: ArrayLike | None = None) -> np.ndarray:
        """Each action's optimistic reward, from all the rewards so far."""
        rows = self._form.actions(actions)
        return self._form.session.upper_bounds(self._form.t, rows)

    def __reduce__(self) -> NoReturn:
        raise TypeError("an Agent cannot be copied or pickled; replay its updates on a new one")
