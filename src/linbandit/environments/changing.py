"""Decision sets that change from round to round."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from linbandit.core.environment import (
    MOST_ARMS,
    Drawable,
    Environment,
    check_dimensions,
    check_instance,
    draw,
    identity,
    largest_norm,
)
from linbandit.jit import Lane, shared, where
from linbandit.numerics.vectors import normalise
from linbandit.support import validation


class RandomActions(Environment):
    """In each round, `arms` fresh actions that are uniform on the unit sphere."""

    arms: int
    theta: Drawable

    def __post_init__(self) -> None:
        super().__post_init__()
        self.arms = validation.whole("arms", self.arms, least=1, most=MOST_ARMS)
        self.theta = check_instance("theta", self.theta, 1)

    def start(self, rng: np.random.Generator) -> None:
        self.theta = theta = draw("theta", self.theta, 1, rng)
        self.actions = np.zeros((self.arms, len(theta)))

    def action_bound(self) -> float:
        return 1.0

    def offer(self, t: int) -> Lane:
        for a in range(len(self.actions)):
            for j in range(len(self.actions[a])):
                self.actions[a, j] = self.random.normal()
            normalise(self.actions[a])
        return self.actions


class ScriptedActions(Environment):
    """Round t offers `sets[order[t − 1]]`, and `order` repeats when it runs out.

    sets: tables with an action a row. They may differ in length.
    order: indices into `sets`. By default the sets take turns.
    """

    sets: Sequence[ArrayLike]
    order: ArrayLike | None = None
    theta: Drawable

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.sets, Sequence | np.ndarray) or not len(self.sets):
            raise ValueError("sets must be a list of tables, with at least one")
        sets = [validation.array(f"sets[{i}]", each, 2) for i, each in enumerate(self.sets)]
        if len({each.shape[1] for each in sets}) > 1:
            raise ValueError("all of sets must have actions of one length")
        order = validation.array("order", range(len(sets)) if self.order is None else self.order, 1)
        if not np.isin(order, range(len(sets))).all():
            raise ValueError(f"order must hold indices into sets, from 0 to {len(sets) - 1}")
        self.sets, self.order = sets, None if self.order is None else order.tolist()
        self.script = shared(order, int)
        self.starts = shared(np.cumsum([0, *map(len, sets)]), int)
        self.rows = shared(np.concatenate(sets))
        self.theta = check_instance("theta", self.theta, 1)
        check_dimensions("sets", self.rows, self.theta)

    def start(self, rng: np.random.Generator) -> None:
        self.theta = draw("theta", self.theta, 1, rng)
        check_dimensions("sets", self.rows, self.theta)
        self.actions = self.rows[: np.diff(self.starts).max()]  # only its shape is used

    def action_bound(self) -> float:
        return largest_norm(self.rows)

    def offer(self, t: int) -> Lane:
        index = self.script[(t - 1) % len(self.script)]
        return self.rows[self.starts[index] : self.starts[index + 1]]


class SleepingArms(Environment):
    """The standard basis, of which each arm is awake with probability `awake` in each round.

    If all sleep, one is woken at random. A sleeping arm's row holds a random arm that is awake.
    """

    means: Drawable
    awake: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self.means = check_instance("means", self.means, 1)
        self.awake = validation.within("awake", self.awake, 0, 1)

    def start(self, rng: np.random.Generator) -> None:
        self.theta = draw("means", self.means, 1, rng)
        self.actions = identity(len(self.theta)).copy()
        self.is_awake = np.zeros(len(self.theta))

    def action_bound(self) -> float:
        return 1.0

    def offer(self, t: int) -> Lane:
        arms = len(self.is_awake)
        stand_in, count = self.random.integer(arms), 0.0
        for a in range(arms):
            self.is_awake[a] = where(self.random.uniform() < self.awake, 1.0, 0.0)
            count += self.is_awake[a]
            takes_over = self.random.uniform() * count < self.is_awake[a]  # reservoir sampling
            stand_in = where(takes_over, a, stand_in)
        for a in range(arms):
            shown = where(self.is_awake[a] > 0.0, a, stand_in)
            for j in range(arms):
                self.actions[a, j] = where(shown == j, 1.0, 0.0)
        return self.actions
