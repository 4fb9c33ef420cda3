"""What policies and environments have in common, and all that a policy is told beforehand."""

import dataclasses
from enum import Enum
from typing import Any, dataclass_transform

from linbandit.jit import Component


class Kind(Enum):
    """The structure of the decision sets. Policies always meet an array with an action a row."""

    ARMS = "independent arms"  # the rows of the identity
    FIXED = "a fixed set of actions"
    CHANGING = "decision sets that change"
    CONTEXTS = (
        "arms with covariates"  # row i has the covariates in its block i, and zeros elsewhere
    )
    BALL = "the unit ball"  # a single row, into which the policy writes its point


@dataclasses.dataclass(frozen=True, kw_only=True)
class Problem:
    dimension: int
    arms: int  # the most actions in one round
    kind: Kind
    action_bound: float | None = None  # L, the largest norm of an action, where it is known


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(dataclasses.field,))
class Configured(Component):
    """Annotated class attributes are keyword-only parameters, as in a dataclass."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        dataclasses.dataclass(kw_only=True, eq=False)(cls)

    def __post_init__(self) -> None:
        """Check the parameters."""
