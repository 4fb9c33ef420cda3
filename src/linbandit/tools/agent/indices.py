"""Policies that are told an arm's index: on independent arms, and on arms with covariates."""

from typing import Any

import numpy as np

from linbandit.core.instances import identity
from linbandit.core.problem import Kind, Problem
from linbandit.support import validation
from linbandit.tools.agent.dialect import Dialect, refuse_covariates


class _ByIndex(Dialect):
    """The caller names the arm, so a selection is kept only if the policy left something for it."""

    def _observation(self, action: Any, arm: Any, covariates: Any) -> tuple[np.ndarray, int]:
        raise NotImplementedError

    def _key(self, actions: np.ndarray) -> bytes:
        return b""

    def _round(self) -> int:
        return self.t

    def select(self, given: Any, among: Any) -> int:
        actions = self.offer(given)
        arm, memory = self._choose(self._round(), actions, among)
        if not all(map(np.array_equal, memory, self.session.no_memory)):
            self.waiting.add(self._key(actions), arm, memory)
        return arm

    def update(self, action: Any, reward: float, arm: Any, covariates: Any, logged: bool) -> None:
        actions, arm = self._observation(action, arm, covariates)
        self._check_credit(actions[arm], arm)
        key = self._key(actions)
        memory = None if logged else self.waiting.oldest(key, arm)
        self.session.update(actions, arm, reward, memory or self.session.no_memory)
        if memory:
            self.waiting.remove(key, arm)

    def check_logged(self, action: Any, reward: float, arm: Any, covariates: Any) -> None:
        actions, arm = self._observation(action, arm, covariates)
        self._check_credit(actions[arm], arm)

    def _index(self, action: Any, arm: Any) -> int:
        given = [each for each in (action, arm) if each is not None] or [None]
        found = {validation.whole("the arm", each, least=0, most=self.rows - 1) for each in given}
        if len(found) > 1:
            raise ValueError(f"action names arm {action}, but arm={arm}")
        return found.pop()


class Arms(_ByIndex):
    """An arm is given by its index or its basis vector."""

    kind = Kind.ARMS

    def begin(self) -> None:
        if self.arms not in (None, self.dimension):
            raise ValueError(f"arms must equal dimension for {self.name}")
        self.start(self.dimension)

    def start(self, rows: int, state: Any = None) -> None:
        self._basis = identity(rows)
        self._open(Problem(dimension=rows, arms=rows, kind=self.kind), state, fixed=self._basis)

    def offer(self, given: Any) -> np.ndarray:
        if given is not None and not np.array_equal(given, self._basis):
            raise ValueError(
                "actions must be left out, or be the identity: the arms are fixed. To leave some "
                "out, list the others in among="
            )
        return self._basis

    def _observation(self, action: Any, arm: Any, covariates: Any) -> tuple[np.ndarray, int]:
        refuse_covariates(covariates)
        if np.ndim(action):
            vector = self._vectors("action", action, 1)
            action = int(vector.argmax())
            if not np.array_equal(vector, self._basis[action]):
                raise ValueError("action must be an arm's index or its basis vector")
        return self._basis, self._index(action, arm)

    def _predictions(self, actions: np.ndarray, estimate: np.ndarray) -> np.ndarray:
        return estimate

    def radius(self) -> Any:
        if self.declared.has_radius or not self.declared.has_upper_bounds:
            return super().radius()
        return self.upper_bounds(None) - self.estimate()


class Covariates(_ByIndex):
    """Row i has a 1 and the covariates in its block i, as `LinearResponse` offers them."""

    kind = Kind.CONTEXTS

    def begin(self) -> None:
        self.start(self.arms or 2)

    def start(self, rows: int, state: Any = None) -> None:
        size = rows * (self.dimension + 1)
        self._open(Problem(dimension=size, arms=rows, kind=self.kind), state)

    def _round(self) -> int:
        """A schedule must not skip its forced rounds for rewards that followed no selection."""
        return self.selections + 1

    def offer(self, given: Any) -> np.ndarray:
        blocks = np.zeros((self.rows, self.rows, self.dimension + 1))
        diagonal = np.arange(self.rows)
        blocks[diagonal, diagonal] = np.append(1.0, self._vectors("covariates", given, 1))
        return blocks.reshape(self.rows, -1)

    def _key(self, actions: np.ndarray) -> bytes:
        return (actions[0, 1 : self.dimension + 1] + 0.0).tobytes()  # −0.0 becomes 0.0

    def _observation(self, action: Any, arm: Any, covariates: Any) -> tuple[np.ndarray, int]:
        if covariates is None:
            raise TypeError(f"covariates must be given for {self.name}")
        return self.offer(covariates), self._index(action, arm)

    def _predictions(self, actions: np.ndarray, estimate: np.ndarray) -> np.ndarray:
        return actions @ estimate.ravel()
