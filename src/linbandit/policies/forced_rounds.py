"""Which rewards are forced samples, for the policies that force some of their pulls."""

import math

from linbandit import Policy
from linbandit.kit import Declaration, Kind, Lane, Problem, is_written_in

OUT_OF_STEP = (
    "this reward is not for the latest selection, so the policy cannot tell whether its pull was "
    "forced. A wrapper that delays rewards must put back the attributes in the inner policy's "
    "declare().remembers, as examples/delayed.py does"
)
UNMARKED, PAID = -math.inf, math.inf


class ForcesPulls(Policy):
    """`_choose` sets `is_forced`, which holds for that selection's reward and for no other.

    Once rewards lag behind selections, each selection leaves a mark of the played row, which its
    reward must match. A mark of NaN asks for nothing: it is what an agent gives a logged row.
    """

    plays = frozenset({Kind.CONTEXTS})

    def declare(self) -> Declaration:
        return super().declare().but(remembers=("is_forced", "row_mark"))

    def start(self, problem: Problem) -> None:
        self.is_forced = self.rewards_lag = self.is_unpaid = False
        self.row_mark = math.nan

    def _choose(self, t: int, actions: Lane) -> Lane:
        raise NotImplementedError

    def select(self, t: int, actions: Lane) -> Lane:
        arm = self._choose(t, actions)
        self.rewards_lag, self.is_unpaid = self.rewards_lag or self.is_unpaid, True
        self.row_mark = _mark(actions[arm]) if self.rewards_lag else UNMARKED
        return arm

    def _is_forced_sample(self, actions: Lane, arm: Lane) -> Lane:
        mark, self.row_mark, self.is_unpaid = self.row_mark, PAID, False
        if self.rewards_lag and mark > UNMARKED and mark != _mark(actions[arm]):
            raise ValueError(OUT_OF_STEP)
        # A subclass's own `select` may set `is_forced` and leave no mark.
        return self.is_forced and (mark != PAID or not is_written_in(self.select, ForcesPulls))


def _mark(row: Lane) -> Lane:
    """With no fused operation, so that an agent may go on uncompiled."""
    total = 0.0
    for j in range(len(row)):
        total += row[j] / (j + math.pi)
    return total
