"""How each family of policies is spoken to: with vectors, with arms, or with covariates."""

from collections import Counter, defaultdict, deque
from typing import Any

import numpy as np

from linbandit.core.instances import identity
from linbandit.core.policy import Policy
from linbandit.core.problem import Kind, Problem
from linbandit.models.linear import LinearPolicy
from linbandit.numerics.least_squares import estimates
from linbandit.policies.linucb import LinUCB
from linbandit.policies.oful import OFUL, check_action_bound
from linbandit.policies.uniform import Uniform
from linbandit.support import validation
from linbandit.support.validation import MOST_ARMS
from linbandit.tools.agent.session import Session


class Form:
    """Checks all input before it touches the session."""

    session: Session

    def __init__(self, policy: Policy, dimension: int, arms: int | None, seed: int) -> None:
        self.policy, self.dimension, self.arms, self.seed = policy, dimension, arms, seed
        self.selections = self.observations = 0

    @property
    def t(self) -> int:
        """The round about to be played. Rewards that follow no selection count as rounds too."""
        return max(self.selections, self.observations) + 1

    def actions(self, offer: Any) -> np.ndarray:
        raise NotImplementedError

    def select(self, offer: Any) -> int:
        return self.session.select(self.t, self.actions(offer))

    def update(self, action: Any, reward: float, detail: Any) -> None:
        raise NotImplementedError

    def estimate(self) -> np.ndarray:
        raise self._lacks("estimate")

    def radius(self) -> Any:
        raise self._lacks("radius")

    def _lacks(self, what: str) -> AttributeError:
        return AttributeError(f"{type(self.policy).__name__} has no {what}")

    def _vectors(self, name: str, values: Any, ndim: int) -> np.ndarray:
        vectors = validation.array(name, values, ndim)
        if vectors.shape[-1] != self.dimension:
            raise ValueError(
                f"{name} has shape {vectors.shape}, but the agent's dimension is {self.dimension}"
            )
        return vectors


class Vectors(Form):
    """Policies that learn from the played vector alone, so the number of actions may vary."""

    def __init__(self, policy: Policy, dimension: int, arms: int | None, seed: int) -> None:
        super().__init__(policy, dimension, arms, seed)
        self._start(arms or MOST_ARMS)

    def _start(self, arms: int) -> None:
        problem = Problem(dimension=self.dimension, arms=arms, kind=Kind.CHANGING)
        self.session, self.arms = Session(self.policy, problem, self.seed), arms

    def actions(self, offer: Any) -> np.ndarray:
        actions = self._vectors("actions", offer, 2)
        validation.whole(
            "the number of actions", len(actions), least=1, most=self.arms or MOST_ARMS
        )
        if isinstance(self.policy, OFUL):
            check_action_bound(self.policy, float(np.linalg.norm(actions, axis=1).max()))
        return actions

    def update(self, action: Any, reward: float, detail: Any) -> None:
        self.session.update(self.actions([self._vectors("action", action, 1)]), 0, reward)

    def estimate(self) -> np.ndarray:
        if not isinstance(self.policy, LinearPolicy):
            return super().estimate()
        fits = self.session.policy.model.all_fits()
        return estimates(np.array([self.session.read(fit, "lower") for fit in fits]))[0]

    def radius(self) -> float:
        policy = self.session.policy
        if isinstance(policy, OFUL):
            log_det = self.session.read(policy.model.fit, "log_det")
            return float(policy.confidence.at(self.t, log_det))
        return policy.alpha if isinstance(policy, LinUCB) else super().radius()


class Rows(Vectors):
    """Policies that may learn from the row's index, so a reward is matched to its selection."""

    def __init__(self, policy: Policy, dimension: int, arms: int | None, seed: int) -> None:
        Form.__init__(self, policy, dimension, arms, seed)
        self._waiting: dict[bytes, deque[tuple[np.ndarray, int]]] = defaultdict(deque)
        if arms:
            self._start(arms)

    def actions(self, offer: Any) -> np.ndarray:
        actions = super().actions(offer)
        if self.arms is None:
            self._start(len(actions))
        if len(actions) != self.arms:
            raise ValueError(
                f"actions has {len(actions)} rows, but this agent has {self.arms} arms"
            )
        return actions

    def select(self, offer: Any) -> int:
        actions = self.actions(offer)
        arm = self.session.select(self.t, actions)
        self._waiting[actions[arm].tobytes()].append((actions, arm))
        return arm

    def update(self, action: Any, reward: float, detail: Any) -> None:
        key = self._vectors("action", action, 1).tobytes()
        if key not in self._waiting:
            name = type(self.policy).__name__
            raise ValueError(f"action awaits no reward, and {name} learns only what it selected")
        self.session.update(*self._waiting[key][0], reward)
        self._waiting[key].popleft()
        if not self._waiting[key]:
            del self._waiting[key]

    def estimate(self) -> np.ndarray:
        if not isinstance(self.policy, LinUCB) or self.arms is None:
            raise self._lacks("estimate")
        fits = self.session.policy.model.all_fits()
        return estimates(np.array([self.session.read(fit, "lower") for fit in fits]))

    def radius(self) -> float:
        return self.policy.alpha if isinstance(self.policy, LinUCB) else Form.radius(self)


class Arms(Form):
    """Policies for independent arms. An arm is given by its index or its basis vector."""

    def __init__(self, policy: Policy, dimension: int, arms: int | None, seed: int) -> None:
        super().__init__(policy, dimension, arms, seed)
        if arms not in (None, dimension):
            raise ValueError(f"arms must equal dimension for {type(policy).__name__}")
        problem = Problem(dimension=dimension, arms=dimension, kind=Kind.ARMS)
        self.session, self._basis = Session(policy, problem, seed), identity(dimension)

    def actions(self, offer: Any) -> np.ndarray:
        if offer is not None and not np.array_equal(offer, self._basis):
            raise ValueError("actions must be left out, or be the identity: the arms are fixed")
        return self._basis

    def update(self, action: Any, reward: float, detail: Any) -> None:
        if np.ndim(action):
            vector = self._vectors("action", action, 1)
            action = int(vector.argmax())
            if not np.array_equal(vector, self._basis[action]):
                raise ValueError("action must be an arm's index or its basis vector")
        arm = validation.whole("the arm", action, least=0, most=self.dimension - 1)
        self.session.update(self._basis, arm, reward)

    def estimate(self) -> np.ndarray:
        policy = self.session.policy
        pulls, totals = self.session.read(policy, "pulls"), self.session.read(policy, "totals")
        return totals / np.maximum(pulls, 1)

    def radius(self) -> np.ndarray:
        return self.session.upper_bounds(self.t, self._basis) - self.estimate()


class Covariates(Form):
    """Forced sampling, which must know of a late reward whether its pull was forced."""

    def __init__(self, policy: Policy, dimension: int, arms: int | None, seed: int) -> None:
        super().__init__(policy, dimension, arms, seed)
        self._basis = np.eye(arms or 2)
        size = len(self._basis) * (dimension + 1)
        problem = Problem(dimension=size, arms=len(self._basis), kind=Kind.CONTEXTS)
        self.session = Session(policy, problem, seed)
        self._forced = Counter[tuple[int, bytes]]()

    def actions(self, offer: Any) -> np.ndarray:
        return np.kron(self._basis, np.r_[1.0, self._vectors("covariates", offer, 1)])

    def select(self, offer: Any) -> int:
        actions = self.actions(offer)
        arm = self.session.select(self.selections + 1, actions)
        if self.session.read(self.session.policy, "is_forced"):
            self._forced[arm, actions[0].tobytes()] += 1
        return arm

    def update(self, action: Any, reward: float, detail: Any) -> None:
        arm = validation.whole("the arm", action, least=0, most=len(self._basis) - 1)
        actions = self.actions(detail)
        key = arm, actions[0].tobytes()
        was_forced = self._forced[key] > 0
        self.session.batch.write(self.session.policy, "is_forced", [was_forced])
        self.session.update(actions, arm, reward)
        if was_forced:
            self._forced[key] -= 1

    def estimate(self) -> np.ndarray:
        fits = self.session.policy.full_fits
        return np.array([self.session.read(fit, "estimate") for fit in fits])


def form_for(policy: Policy) -> type[Form]:
    if Kind.CHANGING not in policy.plays:
        return Arms if Kind.ARMS in policy.plays else Covariates
    shares = isinstance(policy, LinearPolicy | Uniform) and not getattr(policy, "per_arm", False)
    return Vectors if shares else Rows
