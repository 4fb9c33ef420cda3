"""All that a policy is told beforehand."""

import dataclasses
import math
from collections.abc import Callable
from contextvars import ContextVar
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from linbandit.jit import Component, Lane, has_label, labelled
from linbandit.support import validation

OTHER_ACTIONS = (
    "this policy relies on the structure of the environment's actions, and was given others: start "
    "a linear one with dataclasses.replace(problem, altered=True)"
)
# The started environment of the replication that plain Python is starting or playing
current_environment: ContextVar[Any] = ContextVar("environment", default=None)
# Whether the policy that is being started will learn that environment's actions and rewards as such
learns_unchanged: ContextVar[bool] = ContextVar("learns unchanged", default=False)


class Kind(Enum):
    """The structure of the decision sets. Policies always meet an array with an action a row.

    Attributes
    ----------
    ARMS, FIXED, CHANGING
        The rows of the identity; the same rows in every round; any rows.
    CONTEXTS
        Row i has the round's covariates in its block i, and zeros elsewhere.
    BALL
        A single row, into which the policy writes its point.

    Examples
    --------
    >>> lb.GaussianArms.kind
    <Kind.ARMS: 'independent arms'>
    """

    ARMS = "independent arms"
    FIXED = "a fixed set of actions"
    CHANGING = "decision sets that change"
    CONTEXTS = "arms with covariates"
    BALL = "the unit ball"


def as_offer(actions: Lane, kind: Kind) -> Lane:
    """A read-only view of actions that are known to have this structure."""
    return labelled(actions, kind)


def is_offer(actions: Lane, kind: Kind) -> bool:
    """Whether this is the round's offer itself, known to have that structure, so shortcuts hold.

    A slice, a copy or any other array is not. Compiled, the answer is a constant.

    Parameters
    ----------
    actions : ndarray of shape (rows, dimension)
    kind : Kind

    Examples
    --------
    >>> lb.kit.is_offer(np.eye(2), lb.kit.Kind.ARMS)
    False
    """
    return has_label(actions, kind)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Problem:
    """What `Policy.start` is told.

    Attributes
    ----------
    dimension, arms : int
        The length of an action, and the most actions in one round.
    kind : Kind
    action_bound : float or None
        L, the largest norm of an action, where it is known.
    altered : bool
        Whether a subclass or a wrapper may offer other actions than `kind` says.
    horizon : int or None
        The number of rounds. An agent knows it only if it is told.
    actions : ndarray of shape (arms, dimension), or None
        The actions of a fixed set or of independent arms, which `fixed_set` returns.

    Examples
    --------
    >>> lb.kit.Problem(dimension=2, arms=10, kind=lb.kit.Kind.FIXED, altered=True).structure
    <Kind.CHANGING: 'decision sets that change'>
    """

    dimension: int
    arms: int
    kind: Kind
    action_bound: float | None = None
    altered: bool = False
    horizon: int | None = None
    # A function, so that the engine knows whether a policy's start depends on drawn actions.
    fixed_set: Callable[[], np.ndarray] | None = dataclasses.field(default=None, compare=False)

    @property
    def structure(self) -> Kind:
        """The kind that a shortcut may rely on."""
        return Kind.CHANGING if self.altered else self.kind

    @property
    def actions(self) -> np.ndarray | None:
        is_fixed = self.structure in (Kind.ARMS, Kind.FIXED)
        return self.fixed_set() if self.fixed_set and is_fixed else None


class PerInstance(Component):
    """A parameter that may differ between replications. Make it in `start`; steps read `value`.

    Parameters
    ----------
    name : str
        The parameter's name, for errors.
    given : float, function or None
        A function gets the replication's started environment. None stands for `default`.
    least : float
        The smallest value that is allowed.
    default : function, optional
        Gets the environment, or None in an agent. Returns a value, and whether that is known to
        hold. If not, `is_assumed` is true, and the policy should test the value on its data.

    Examples
    --------
    >>> true_norm = lb.kit.PerInstance("norm_bound", lambda problem: np.linalg.norm(problem.theta))
    >>> true_norm.of(lb.UnitBall(theta=[3, 4], noise=1))
    5.0
    """

    def __init__(
        self,
        name: str,
        given: float | Callable[[Any], float] | None,
        least: float = -validation.LARGEST,
        default: Callable[[Any], tuple[float, bool]] | None = None,
    ) -> None:
        self.name, environment = name, current_environment.get()
        # Partials are invisible to steps, so one kernel serves every function.
        self.function = partial(given) if callable(given) else None
        self.default = partial(default) if default and given is None else None
        self._checked = partial(validation.within, name, least=least)
        self.is_assumed: bool | None = None  # unlike False, None is known while compiling
        if self.default:
            self.value, is_known = self.default(environment)
            # A wrapper may scale what it passes on. A table has no true value to test for.
            holds = environment is None or environment.is_table or learns_unchanged.get()
            self.is_assumed = None if is_known and holds else True
        elif self.function:
            self.value = math.nan if environment is None else self.of(environment)
        else:
            self.value = self._checked(given)

    def of(self, environment: Any) -> float:
        """The value in the replication that this started environment belongs to."""
        if self.default:
            return self.default(environment)[0]
        return self._checked(self.function(environment)) if self.function else self.value
