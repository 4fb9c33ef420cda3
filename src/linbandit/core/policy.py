"""What every policy is."""

from typing import TYPE_CHECKING, ClassVar

from linbandit.core.problem import Configured, Kind, Problem
from linbandit.jit import Lane
from linbandit.numerics.random import Stream


class Policy(Configured):
    """Subclass it, annotate the parameters, and write the steps `select` and `update`.

    Steps are written as for one replication, and draw from `self.random`.
    """

    plays: ClassVar[frozenset[Kind]] = frozenset(Kind) - {Kind.BALL}
    if TYPE_CHECKING:
        random: ClassVar[Stream]

    def start(self, problem: Problem) -> None:
        """Set up the state, in plain Python, from `problem.dimension` and `problem.arms`."""

    def select(self, t: int, actions: Lane) -> Lane:
        """The index of the row of `actions` to play in round t, which counts from 1."""
        raise NotImplementedError

    def update(self, actions: Lane, arm: Lane, reward: Lane) -> None:
        """Learn that `actions[arm]` earned `reward`."""
