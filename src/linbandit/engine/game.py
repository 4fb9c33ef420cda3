"""The one loop: a policy against an environment, for one replication."""

import copy
from typing import TypeVar

from linbandit.core.environment import Environment, Noise
from linbandit.core.parameters import Configured
from linbandit.core.policy import Policy
from linbandit.core.probe import Probe
from linbandit.core.problem import Problem
from linbandit.jit import Component, any_lane, where
from linbandit.numerics.random import TIE, Purpose, Stream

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
