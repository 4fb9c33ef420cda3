"""`Agent`: a policy that Python calls one round at a time."""

import copy
import pickle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from linbandit.core.policy import Policy
from linbandit.core.problem import Kind
from linbandit.engine.isolation import Isolation
from linbandit.engine.starting import checked
from linbandit.support import validation
from linbandit.support.files import write_atomically
from linbandit.support.validation import MOST_ARMS, MOST_DIMENSIONS
from linbandit.tools.agent import storage
from linbandit.tools.agent.runner import BOUNDS, IS_DONE, RADIUS
from linbandit.tools.agent.session import Session


class Agent:
    """Runs the same steps as `simulate`, one call at a time. Rewards may come late, or never.

    A call that fails changes nothing. An agent can be copied and pickled.

    Parameters
    ----------
    policy : Policy
    dimension : int
        The length of an action. For independent arms, as with `UCB1`, their number. For arms with
        covariates, as with `ForcedSampling`, the number of covariates.
    arms : int, optional
        The most rows in an offer. For arms with covariates their number, by default 2.
    seed : int
        The agent draws what replication 0 of `simulate` draws with this seed.
    compiled : bool
        With False the steps run as plain Python, and may use any library.
    horizon : int, optional
        The number of rounds, for a policy that reads `problem.horizon`.

    Examples
    --------
    >>> agent, actions = lb.Agent(lb.LinUCB(), dimension=2), [[1, 0], [0, 2]]
    >>> agent.update(actions[agent.select(actions)], 1.0)
    >>> agent.estimate
    array([0. , 0.4])
    """

    def __init__(
        self,
        policy: Policy,
        *,
        dimension: int,
        arms: int | None = None,
        seed: int = 0,
        compiled: bool = True,
        horizon: int | None = None,
    ) -> None:
        validation.instance("policy", policy, Policy)
        seed = validation.whole("seed", seed, least=0)
        self._session = Session(
            checked(policy, Policy, Isolation(policy, seed=seed)),
            validation.whole("dimension", dimension, least=1, most=MOST_DIMENSIONS),
            arms if arms is None else validation.whole("arms", arms, least=1, most=MOST_ARMS),
            seed,
            validation.flag("compiled", compiled),
            horizon if horizon is None else validation.whole("horizon", horizon, least=1),
        )
        self._session.begin()

    def select(self, actions: ArrayLike | None = None, *, among: ArrayLike | None = None) -> int:
        """The index of the row to play.

        Parameters
        ----------
        actions : array_like of shape (rows, dimension)
            Arms with covariates take those, of shape (dimension,), and independent arms nothing.
        among : array_like, optional
            The indices that may be played, or a truth value for each row.
        """
        return self._session.atomically(Session.select, actions, among)

    def update(
        self,
        action: ArrayLike | None = None,
        reward: float | None = None,
        *,
        arm: int | None = None,
        covariates: ArrayLike | None = None,
    ) -> None:
        """Learn one reward.

        Parameters
        ----------
        action : array_like of shape (dimension,), or int
            The played vector, or the arm's index where arms are fixed. With `arm` it may also be
            the round's whole table.
        reward : float or bool
        arm : int, optional
            The index that was played, where the policy needs it and the vector does not tell it.
        covariates : array_like of shape (dimension,)
            Those of the round, for arms with covariates.
        """
        self._session.atomically(Session.update, action, reward, arm, covariates, False)

    def learn(
        self,
        actions: ArrayLike,
        rewards: ArrayLike,
        *,
        arms: ArrayLike | None = None,
        covariates: ArrayLike | None = None,
    ) -> None:
        """Learn all of a log, or none of it. Selections that await a reward go on waiting.

        Parameters
        ----------
        actions, rewards, arms, covariates : array_like of shape (rounds, ...)
            A row for each round, as `update` takes it. A masked reward's row is skipped.

        Examples
        --------
        >>> agent = lb.Agent(lb.LinUCB(), dimension=2)
        >>> agent.learn([[1, 0], [0, 1], [1, 1]], [1, 2, 3])
        >>> agent.estimate
        array([0.875, 1.375])
        """
        self._session.atomically(Session.learn, actions, rewards, arms, covariates)

    def discard(
        self,
        action: ArrayLike | None = None,
        *,
        arm: int | None = None,
        covariates: ArrayLike | None = None,
    ) -> None:
        """Withdraw a selection whose reward will never come: by default the one just made.

        That one is undone, but for its random draws. Of those named as for `update`, the oldest
        only stops awaiting its reward.

        Examples
        --------
        >>> agent = lb.Agent(lb.ForcedSampling(q=1, h=1), dimension=1)
        >>> agent.select([0.5]), agent.discard(), agent.select([0.5]), agent.select([0.5])
        (0, None, 0, 1)
        """
        self._session.atomically(Session.discard, action, arm, covariates)

    def probabilities(
        self, actions: ArrayLike | None = None, *, among: ArrayLike | None = None
    ) -> np.ndarray:
        """Each row's exact chance, of shape (rows,), if the next call is this `select`.

        Examples
        --------
        >>> lb.Agent(lb.UCB1(), dimension=3).probabilities(among=[0, 2])
        array([0.5, 0. , 0.5])
        """
        return self._session.atomically(Session.probabilities, actions, among)

    def upper_bounds(self, actions: ArrayLike | None = None) -> np.ndarray:
        """Each action's optimistic reward, of shape (rows,), from all the rewards so far."""
        if not self._session.declared.has_upper_bounds:
            raise TypeError(f"{self._session.name} has no upper bounds")
        return self._session.atomically(lambda s: s.look(BOUNDS, s.next_round(), s.offer(actions)))

    @property
    def estimate(self) -> np.ndarray:
        """θ̂; or a mean or a row of coefficients for each arm."""
        runner, path = self._session.started_runner(), self._session.declared.estimate
        if path is None:
            raise AttributeError(f"{self._session.name} has no estimate")
        return runner.read(path)

    @property
    def radius(self) -> Any:
        """The confidence set's radius in the next round; for the UCBs, each arm's width."""
        session = self._session
        if session.declared.has_radius:
            return float(session.atomically(Session.look, RADIUS, session.next_round())[0])
        if session.kind is Kind.ARMS and session.declared.has_upper_bounds:
            return self.upper_bounds() - self.estimate
        raise AttributeError(f"{session.name} has no radius")

    @property
    def is_done(self) -> bool:
        """Whether the policy would end its run, after the rewards so far."""
        rounds = self._session.observations
        return bool(rounds and self._session.atomically(Session.look, IS_DONE, rounds)[0])

    def set_bound(self, **values: float) -> None:
        """State a bound that was left out, such as OFUL's `norm_bound`. All that is learnt stays.

        Examples
        --------
        >>> agent = lb.Agent(lb.OFUL(noise=0, delta=0.1), dimension=1)
        >>> agent.set_bound(norm_bound=12)
        >>> agent.radius
        12.0
        """
        self._session.atomically(Session.set_bounds, values)

    def save(self, path: str | Path) -> None:
        """Pickle the agent into a file. If that is interrupted, an earlier file stays whole.

        Examples
        --------
        >>> lb.Agent(lb.LinUCB(), dimension=2).save("agent.pickle")
        >>> lb.Agent.load("agent.pickle").estimate
        array([0., 0.])
        """
        write_atomically(Path(path), pickle.dumps(self))

    @staticmethod
    def load(path: str | Path) -> "Agent":
        """The agent that was saved. A pickle can run code, so load only files that you trust."""
        agent = storage.load(Path(path))
        if not isinstance(agent, Agent):
            raise ValueError(f"{path} holds a {type(agent).__name__}, and no agent")
        return agent

    def __reduce__(self) -> tuple[Any, ...]:
        cls = storage.Named("linbandit:Agent") if type(self) is Agent else type(self)
        own = {name: value for name, value in vars(self).items() if name != "_session"}
        return object.__new__, (cls,), own | {"_session": storage.packed(self._session)}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        if "_session" in attributes:
            self._session = storage.unpacked(*attributes["_session"])

    def __copy__(self) -> "Agent":
        return copy.deepcopy(self)


def restored(cls: type[Agent], *stored: Any) -> Agent:
    """Files of format 1 name this function, so it must keep its name and its module."""
    agent = object.__new__(cls)
    agent._session = storage.unpacked(*stored)
    return agent
