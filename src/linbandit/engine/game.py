"""The one loop: a policy against an environment, for one replication."""

import copy
from typing import TypeVar

import numpy as np

from linbandit.core.environment import MOST_ARMS, MOST_DIMENSIONS, Environment, Noise
from linbandit.core.policy import Policy
from linbandit.core.probe import Probe
from linbandit.core.problem import Configured, Problem
from linbandit.jit import Component, any_lane, where
from linbandit.numerics.random import TIE, Purpose, Stream
from linbandit.support import validation

Started = TypeVar("Started", bound=Configured)


class Game(Component):
    def __init__(self, policy: Policy, environment: Environment, probe: Probe) -> None:
        self.policy, self.environment, self.probe = policy, environment, probe
        self.noise = Noise(environment)
        self.regret = self.inferior_pulls = 0.0

    def run(self, first: int, last: int) -> None:
        policy, environment = self.policy, self.environment
        for t in range(first, last + 1):
            actions = environment.offer(t)
            policy.random.begin_round(t)
            arm = int(policy.select(t, actions))
            if any_lane((arm < 0) | (arm >= len(actions))):
                raise IndexError("select() must return the index of a row of actions")
            mean, best = environment.mean(actions, arm), environment.best_mean(actions)
            reward = self.noise.added_to(mean)
            self.probe.observe(t, policy, environment, actions, arm, reward)
            policy.update(actions, arm, reward)
            self.regret += max(best - mean, 0.0)
            self.inferior_pulls += where(best - mean > TIE * abs(best), 1.0, 0.0)


def started(original: Started, purpose: Purpose | None, *arguments: object) -> Started:
    """A copy with its state set up, so that the user's own object never changes."""
    fresh = copy.copy(original)
    if purpose is not None:
        vars(fresh)["random"] = Stream(purpose)
    fresh.start(*arguments)  # type: ignore[attr-defined]
    return fresh


def started_policy(policy: Policy, problem: Problem) -> Policy:
    name = type(policy).__name__
    if type(policy).select is Policy.select:
        raise TypeError(f"{name} must define select(self, t, actions)")
    if problem.kind not in policy.plays:
        fitting = " or ".join(sorted(kind.value for kind in policy.plays))
        raise TypeError(f"{name} does not fit {problem.kind.value}: it plays {fitting}")
    return started(policy, Purpose.POLICY, problem)


def problem_of(environment: Environment) -> Problem:
    """What a policy may know of a started environment."""
    actions = getattr(environment, "actions", None)
    if not isinstance(actions, np.ndarray) or actions.ndim != 2:
        name = type(environment).__name__
        raise TypeError(f"{name}.start() must set self.actions to an array with an action a row")
    arms = validation.whole("the number of actions", len(actions), least=1, most=MOST_ARMS)
    dimension = validation.whole("the dimension", actions.shape[1], least=1, most=MOST_DIMENSIONS)
    if type(environment).mean is Environment.mean:
        theta = getattr(environment, "theta", None)
        if not isinstance(theta, np.ndarray) or theta.shape != (dimension,):
            raise ValueError(f"theta must be an array of {dimension} numbers, like each action")
    return Problem(
        dimension=dimension,
        arms=arms,
        kind=environment.kind,
        action_bound=environment.action_bound(),
    )
