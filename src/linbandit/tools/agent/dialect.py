"""What all the ways of speaking to a policy share. Each checks input before the policy sees it."""

from typing import Any

import numpy as np

from linbandit.core.policy import Policy, declaration_of
from linbandit.core.problem import Kind, Problem
from linbandit.numerics.random import TIE
from linbandit.support import validation
from linbandit.tools.agent.session import Memory, Session, open_session
from linbandit.tools.agent.waiting import Waiting, stand_ins_for_arm


class Dialect:
    kind: Kind
    session: Session

    def __init__(
        self, policy: Policy, dimension: int, arms: int | None, seed: int, compiled: bool
    ) -> None:
        self.policy, self.dimension, self.arms = policy, dimension, arms
        self.seed, self.compiled = seed, compiled
        self.name, self.declared = type(policy).__name__, declaration_of(policy)
        self.selections = self.observations = 0
        self.rows = 0  # that the session has room for; 0 until there is one
        self.waiting = Waiting({})
        self._stand_ins = stand_ins_for_arm(policy)
        self._latest: tuple[bytes, int] | None = None  # the policy's own choice, if it has those

    @property
    def t(self) -> int:
        """The round about to be played. Rewards that follow no selection count as rounds too."""
        return max(self.selections, self.observations) + 1

    def begin(self) -> None:
        """Start the policy, if the number of rows is known."""
        raise NotImplementedError

    def start(self, rows: int, state: Any = None) -> None:
        raise NotImplementedError

    def _open(self, problem: Problem, state: Any, **options: Any) -> None:
        self.session = open_session(
            self.policy, problem, self.seed, self.compiled, state, **options
        )
        self.rows, self.declared = problem.arms, self.session.declared

    def offer(self, given: Any) -> np.ndarray:
        """The table of actions, for what `select` was given."""
        raise NotImplementedError

    def select(self, given: Any, among: Any) -> int:
        raise NotImplementedError

    def update(self, action: Any, reward: float, arm: Any, covariates: Any, logged: bool) -> None:
        raise NotImplementedError

    def check_logged(self, action: Any, reward: float, arm: Any, covariates: Any) -> None:
        """Raise what `update` would, for a row of a log."""
        raise NotImplementedError

    def _choose(self, t: int, actions: np.ndarray, among: Any) -> tuple[int, Memory]:
        """The arm, and what the policy leaves for its update.

        Leaving rows out would shift the indices. So the policy sees them all, and if it chooses
        one that is not allowed, the allowed one that it rates highest is played instead.
        """
        if among is None:
            return self._own_choice(t, actions), self.session.memory()
        allowed = indices(among, len(actions))
        scores = self._scores(t, actions)[allowed]
        if np.isnan(scores).any():
            raise FloatingPointError("a policy's score is NaN")
        arm = self._own_choice(t, actions)
        if arm in allowed:
            return arm, self.session.memory()
        leaders = allowed[np.isclose(scores, scores.max(), rtol=TIE, atol=0)]
        return int(np.random.default_rng([self.seed, t]).choice(leaders)), self.session.no_memory

    def _own_choice(self, t: int, actions: np.ndarray) -> int:
        arm = self.session.select(t, actions)
        if self._stand_ins:
            self._latest = (actions[arm] + 0.0).tobytes(), arm
        return arm

    def _check_credit(self, vector: np.ndarray, arm: int) -> None:
        if self._stand_ins and self._latest != ((vector + 0.0).tobytes(), arm):
            raise ValueError(
                f"{self.name}.update reads self.{self._stand_ins[0]} and not its argument arm, so "
                f"it would credit its latest choice, and not arm {arm}: make it use actions[arm]"
            )

    def _scores(self, t: int, actions: np.ndarray) -> np.ndarray:
        if self.declared.has_upper_bounds:
            return self.session.upper_bounds(t, actions)
        if self.declared.estimate is None:
            raise TypeError(
                f"among needs a rating of each arm, and {self.name} has none: give it the step "
                "upper_bounds, or declare its estimate, or that it learns by_vector"
            )
        return self._predictions(actions, self.estimate())

    def _predictions(self, actions: np.ndarray, estimate: np.ndarray) -> np.ndarray:
        return (actions * estimate).sum(axis=1)

    def estimate(self) -> np.ndarray:
        if self.declared.estimate is None:
            raise AttributeError(f"{self.name} has no estimate")
        return self._started().read(self.declared.estimate)

    def radius(self) -> Any:
        if not self.declared.has_radius:
            raise AttributeError(f"{self.name} has no radius")
        return self._started().radius(self.t)

    def _started(self) -> Session:
        if not self.rows:
            raise AttributeError("the number of arms is not known yet: make the Agent with arms=")
        return self.session

    def upper_bounds(self, given: Any) -> np.ndarray:
        if not self.declared.has_upper_bounds:
            raise TypeError(f"{self.name} has no upper bounds")
        actions = self.offer(given)  # first, since it may start a new session
        return self.session.upper_bounds(self.t, actions)

    def _vectors(self, name: str, given: Any, ndim: int) -> np.ndarray:
        vectors = validation.array(name, given, ndim)
        if vectors.shape[-1] != self.dimension:
            raise ValueError(
                f"{name} has shape {vectors.shape}, but the agent's dimension is {self.dimension}"
            )
        return vectors

    def arguments(self) -> dict[str, Any]:
        names = ("policy", "dimension", "arms", "seed", "compiled")
        return {name: getattr(self, name) for name in names}

    def progress(self) -> dict[str, Any]:
        return {
            "selections": self.selections,
            "observations": self.observations,
            "waiting": self.waiting.entries,
            "latest": self._latest,
            "rows": self.rows,
            "state": self.session.state() if self.rows else None,
        }

    def resume(self, progress: dict[str, Any]) -> None:
        self.selections, self.observations = progress["selections"], progress["observations"]
        self.waiting, self._latest = Waiting(progress["waiting"]), progress["latest"]
        if progress["rows"]:
            self.start(progress["rows"], progress["state"])


def indices(among: Any, rows: int) -> np.ndarray:
    """The rows that `among` allows, in order."""
    allowed = np.asarray(list(among) if isinstance(among, set | frozenset) else among)
    if allowed.dtype == bool and allowed.shape == (rows,):
        allowed = np.flatnonzero(allowed)
    if not allowed.size:
        raise ValueError("among allows no arm")
    is_list = allowed.ndim == 1 and allowed.dtype.kind in "iu"
    if not is_list or allowed.min() < 0 or allowed.max() >= rows:
        raise ValueError(f"among must list indices from 0 to {rows - 1}, or {rows} truth values")
    return np.unique(allowed)


def refuse_covariates(covariates: Any) -> None:
    if covariates is not None:
        raise TypeError("covariates must be given for ForcedSampling, and for no other policy")
