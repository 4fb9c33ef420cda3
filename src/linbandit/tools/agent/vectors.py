"""Policies that are offered a table of vectors, and are told the vector that was played."""

from typing import Any

import numpy as np

from linbandit.core.policy import Policy, declaration_of
from linbandit.core.problem import Kind, Problem
from linbandit.engine.starting import started_policy
from linbandit.support import validation
from linbandit.support.validation import MOST_ARMS
from linbandit.tools.agent.dialect import Dialect, indices, refuse_covariates
from linbandit.tools.agent.state import Numbers, extended, is_extended, numbers_of

# Each size of state has its own kernel, and each call copies the state. So there are few sizes,
# and the first is small.
CAPACITIES = (32, 256, 2048, MOST_ARMS)
LEEWAY = 1 + 1e-9  # a unit vector's norm may round to more than 1
_LARGEST_SQUARE = validation.LARGEST**2


class _Offered(Dialect):
    kind = Kind.CHANGING

    def start(self, rows: int, state: Any = None) -> None:
        self._open(Problem(dimension=self.dimension, arms=rows, kind=self.kind), state, ragged=True)

    def _vectors(self, name: str, given: Any, ndim: int) -> np.ndarray:
        """Floats that pass one dot product are not copied, nor checked one by one."""
        is_fine = (
            type(given) is np.ndarray
            and given.dtype == np.float64
            and given.ndim == ndim
            and given.shape[-1] == self.dimension
            and 0.0 < np.vdot(given, given) < _LARGEST_SQUARE
        )
        vectors = given if is_fine else super()._vectors(name, given, ndim)
        bound = self.declared.action_bound
        if bound is not None and (norm := (vectors**2).sum(axis=-1).max() ** 0.5) > bound * LEEWAY:
            raise ValueError(
                f"an action has norm {norm:g}, above the stated norm bound "
                f"action_bound={bound:g}: scale the features or raise the bound"
            )
        return vectors

    def _check_count(self, count: int) -> None:
        validation.whole("the number of actions", count, least=1, most=self.arms or MOST_ARMS)

    def _played(self, action: Any, arm: Any) -> tuple[np.ndarray, np.ndarray | None, int | None]:
        """The played vector, and the table and the index where they are given."""
        if arm is None:
            return self._vectors("action", action, 1), None, None
        if np.ndim(action) == 2:
            table = self._vectors("actions", action, 2)
            self._check_count(len(table))
            arm = validation.whole("arm", arm, least=0, most=len(table) - 1)
            return table[arm], table, arm
        arm = validation.whole("arm", arm, least=0, most=(self.arms or MOST_ARMS) - 1)
        return self._vectors("action", action, 1), None, arm


class Vectors(_Offered):
    """Policies that learn from the played vector alone, so no selection needs to be kept."""

    def begin(self) -> None:
        self.start(self.arms or CAPACITIES[0])

    def start(self, rows: int, state: Any = None) -> None:
        super().start(rows, state)
        if not self.session.is_compiled and not self.arms and rows < MOST_ARMS:
            # Plain state may be anything, so it cannot be moved later. Nor does a call copy it.
            self.compiled = False
            self._grow(MOST_ARMS, state)

    def _grow(self, rows: int, state: Numbers | None) -> None:
        larger = _first_numbers(self.policy, self.dimension, rows, self.seed)
        self.start(rows, state and extended(state, larger))

    def offer(self, given: Any) -> np.ndarray:
        actions = self._vectors("actions", given, 2)
        if len(actions) > self.rows:
            self._check_count(len(actions))
            rows = min(capacity for capacity in CAPACITIES if capacity >= len(actions))
            self._grow(rows, self.session.state())
        return actions

    def select(self, given: Any, among: Any) -> int:
        actions = self.offer(given)
        if among is None:
            return self.session.select(self.t, actions)
        allowed = indices(among, len(actions))
        return int(allowed[self.session.select(self.t, actions[allowed])])

    def update(self, action: Any, reward: float, arm: Any, covariates: Any, logged: bool) -> None:
        refuse_covariates(covariates)
        self.session.update(self._played(action, arm)[0][None], 0, reward, ())

    def check_logged(self, action: Any, reward: float, arm: Any, covariates: Any) -> None:
        refuse_covariates(covariates)
        self._played(action, arm)


class Rows(_Offered):
    """Policies that may learn from the row's index, so a reward is matched to its selection."""

    def begin(self) -> None:
        if self.arms:
            self.start(self.arms)

    def start(self, rows: int, state: Any = None) -> None:
        self._open(Problem(dimension=self.dimension, arms=rows, kind=self.kind), state)
        self.arms = rows

    def _check_count(self, count: int) -> None:
        if self.arms is None:
            super()._check_count(count)
        elif count != self.arms:
            raise ValueError(
                f"actions has {count} rows, but this agent has {self.arms} arms. To leave some "
                "out, offer them all and list the others in among="
            )

    def offer(self, given: Any) -> np.ndarray:
        actions = self._vectors("actions", given, 2)
        self._check_count(len(actions))
        if not self.rows:
            self.start(len(actions))
        return actions

    def select(self, given: Any, among: Any) -> int:
        actions = self.offer(given)
        arm, memory = self._choose(self.t, actions, among)
        self.waiting.add(_key(actions[arm]), arm, (actions.copy(), memory))
        return arm

    def update(self, action: Any, reward: float, arm: Any, covariates: Any, logged: bool) -> None:
        refuse_covariates(covariates)
        vector, table, arm = self._played(action, arm)
        key = _key(vector)
        if arm is None:
            arm = self._infer_arm(vector, reward, [] if logged else self.waiting.arms(key))
        self._check_credit(vector, arm)
        selection = None if logged else self.waiting.oldest(key, arm)
        if table is not None:
            table = self.offer(table)
        else:
            table = selection[0] if selection else self._table_around(vector, arm)
        memory = selection[1] if selection else self.session.no_memory
        self.session.update(table, arm, reward, memory)
        if selection:
            self.waiting.remove(key, arm)

    def check_logged(self, action: Any, reward: float, arm: Any, covariates: Any) -> None:
        refuse_covariates(covariates)
        vector, table, arm = self._played(action, arm)
        if arm is None:
            arm = self._infer_arm(vector, reward, [])
        self._check_credit(vector, arm)
        if table is not None:
            self.offer(table)
        else:
            self._table_around(vector, arm)

    def _infer_arm(self, vector: np.ndarray, reward: float, candidates: list[int]) -> int:
        if not candidates:
            raise ValueError(
                f"action awaits no reward, and {self.name} learns from the index of the row that "
                "was played: give that as arm="
            )
        if len(candidates) > 1:
            raise ValueError(
                f"action is ambiguous: the arms {sorted(candidates)} were selected with this "
                "vector, and each awaits a reward. Say with arm= which one earned it"
            )
        return candidates[0]

    def _table_around(self, vector: np.ndarray, arm: int) -> np.ndarray:
        """For a round whose other rows are not known."""
        if not self.rows:
            raise ValueError("the number of arms is not known yet: make the Agent with arms=")
        table = np.zeros((self._rows_around(arm), self.dimension))
        table[arm] = vector
        return table

    def _rows_around(self, arm: int) -> int:
        return self.rows


class InheritedRows(Rows):
    """Subclasses, with their own `update`, of policies that learn from the vector alone.

    As with their bases, the number of rows may vary, and a vector alone is enough. But that is so
    only where every index would teach the policy the same.
    """

    def begin(self) -> None:
        self.start(self.arms or MOST_ARMS)

    def start(self, rows: int, state: Any = None) -> None:
        _Offered.start(self, rows, state)

    def _check_count(self, count: int) -> None:
        _Offered._check_count(self, count)

    def _rows_around(self, arm: int) -> int:
        return arm + 1

    def _infer_arm(self, vector: np.ndarray, reward: float, candidates: list[int]) -> int:
        arms = candidates or range(self.arms or CAPACITIES[0])
        tables = ((self._table_around(vector, arm), arm) for arm in arms)
        if len(arms) == 1 or len({self.session.outcome(*each, reward) for each in tables}) == 1:
            return arms[0]
        return super()._infer_arm(vector, reward, candidates)


class FixedRows(Rows):
    """Policies that need the same table in every round. The first that is given is kept."""

    kind = Kind.FIXED
    table: np.ndarray | None = None

    def offer(self, given: Any) -> np.ndarray:
        actions = super().offer(given)
        if self.table is None:
            self.table = actions.copy()
        elif not np.array_equal(actions, self.table):
            raise ValueError(f"{self.name} needs the same actions in every round")
        return self.table

    def _table_around(self, vector: np.ndarray, arm: int) -> np.ndarray:
        if self.table is None or not np.array_equal(vector, self.table[arm]):
            raise ValueError(f"{self.name} has a fixed set of actions: give it whole, with arm=")
        return self.table

    def progress(self) -> dict[str, Any]:
        return super().progress() | {"table": self.table}

    def resume(self, progress: dict[str, Any]) -> None:
        super().resume(progress)
        self.table = progress["table"]


def vector_dialect(policy: Policy, dimension: int, seed: int) -> type[Dialect] | None:
    if Kind.CHANGING not in policy.plays:
        return FixedRows if Kind.FIXED in policy.plays else None
    declared = declaration_of(policy)
    if not declared.by_vector and not _has_base_by_vector(policy):
        return Rows
    # An inherited declaration knows nothing of a subclass's `start`, so see what that builds.
    few, more = (_first_numbers(policy, dimension, rows, seed) for rows in (2, 3))
    if few.keys() != more.keys():  # such as a fit for each arm
        return Rows
    is_plain = declared.by_vector and not declared.remembers and is_extended(few, more)
    return Vectors if is_plain else InheritedRows


def _has_base_by_vector(policy: Policy) -> bool:
    """Whether only its own `update` keeps it from declaring `by_vector`."""
    for base in type(policy).__mro__[1:]:
        if getattr(base, "declare", None) is type(policy).declare:
            stand_in: Any = object.__new__(base)
            vars(stand_in).update(vars(policy))
            if declaration_of(stand_in).by_vector:
                return True
    return False


def _first_numbers(policy: Policy, dimension: int, rows: int, seed: int) -> Numbers:
    problem = Problem(dimension=dimension, arms=rows, kind=Kind.CHANGING)
    return numbers_of(started_policy(policy, problem, seed))


def _key(vector: np.ndarray) -> bytes:
    return (vector + 0.0).tobytes()  # −0.0 becomes 0.0
