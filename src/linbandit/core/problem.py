"""All that a policy is told beforehand."""

import dataclasses
import math
from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import Any

from linbandit.jit import Component
from linbandit.support import validation


class Kind(Enum):
    """The structure of the decision sets. Policies always meet an array with an action a row.

    ARMS: the rows of the identity. FIXED: the same rows in every round. CHANGING: any rows.
    CONTEXTS: row i has the round's covariates in its block i, and zeros elsewhere.
    BALL: a single row, into which the policy writes its point.

    >>> lb.GaussianArms.kind
    <Kind.ARMS: 'independent arms'>
    """

    ARMS = "independent arms"
    FIXED = "a fixed set of actions"
    CHANGING = "decision sets that change"
    CONTEXTS = "arms with covariates"
    BALL = "the unit ball"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Problem:
    """What `Policy.start` is told.

    dimension: the length of an action.
    arms: the most actions in one round.
    kind: the environment's `Kind`.
    action_bound: L, the largest norm of an action, where it is known.
    altered: whether a subclass or a wrapper may offer other actions than `kind` says.

    >>> from linbandit.kit import Kind, Problem
    >>> Problem(dimension=2, arms=10, kind=Kind.FIXED, altered=True).structure
    <Kind.CHANGING: 'decision sets that change'>
    """

    dimension: int
    arms: int
    kind: Kind
    action_bound: float | None = None
    altered: bool = False

    @property
    def structure(self) -> Kind:
        """The kind that a shortcut may rely on."""
        return Kind.CHANGING if self.altered else self.kind


class PerInstance(Component):
    """A parameter that may differ between replications. Make it in `start`; steps read `value`.

    name: the parameter's name, for errors.
    given: a number, or a function of the replication's started environment that returns one.
    least: the smallest value that is allowed.

    >>> from linbandit.kit import PerInstance
    >>> PerInstance("norm_bound", 2).value
    2.0
    >>> true_norm = PerInstance("norm_bound", lambda environment: np.linalg.norm(environment.theta))
    >>> true_norm.of(lb.UnitBall(theta=[3, 4], noise=1))
    5.0
    """

    def __init__(
        self, name: str, given: float | Callable[[Any], float], least: float = -validation.LARGEST
    ) -> None:
        self.name = name
        # Partials are invisible to steps, so one kernel serves every function.
        self.function = partial(given) if callable(given) else None
        self._checked = partial(validation.within, name, least=least)
        self.value = math.nan if callable(given) else self._checked(given)

    def of(self, environment: Any) -> float:
        """The value in the replication that this started environment belongs to."""
        return self._checked(self.function(environment)) if self.function else self.value
