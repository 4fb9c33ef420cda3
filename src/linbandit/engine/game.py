"""The one loop: a policy against an environment, for one replication."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from linbandit.core.covariates import NO_BLOCKS
from linbandit.core.environment import Environment, Noise, draws_rewards
from linbandit.core.policy import Policy
from linbandit.core.probe import Probe
from linbandit.core.problem import Problem
from linbandit.core.state import is_numeric
from linbandit.engine.copies import has_users_steps
from linbandit.engine.showing import ways_to_show
from linbandit.jit import Component, Lane, any_lane, compiled_as, pure, where
from linbandit.numerics.random import TIE

# Compiled code raises fixed texts. Each begins with the step at fault, whose place `Series` adds.
BAD_ROWS = (
    "offer() must return from one row to as many as start() put in self.actions, and of the same "
    "length; make self.actions as large as the largest offer"
)
BAD_ARM = "select() must return the index of a row of actions"
NOT_WHOLE = "select() must return a whole number, the index of a row of actions"
NO_MEAN = "mean() must return one number, and so must best_mean()"
NO_REWARD = "reward() must return one finite number"
BEST_IS_BEATEN = (
    "best_mean() must be the largest mean on offer, but the played action's is larger; on the "
    "ball, the policy may have played a point outside it"
)
MEAN_DRAWS = (
    "mean() must not draw random numbers, nor may best_mean(), since regret comes from them; draw "
    "in offer(), or define reward(self, actions, arm)"
)

# The part of a game that each blames
BLAMED = dict.fromkeys((BAD_ARM, NOT_WHOLE), "policy") | dict.fromkeys(
    (BAD_ROWS, NO_BLOCKS, NO_MEAN, NO_REWARD, BEST_IS_BEATEN, MEAN_DRAWS), "environment"
)


class Game(Component):
    def __init__(
        self, policy: Policy, environment: Environment, probes: Sequence[Probe], problem: Problem
    ) -> None:
        self.policy, self.environment, self.probe = policy, environment, _joined(probes)
        self.noise = Noise(environment)
        self.arms, self.dimension = problem.arms, problem.dimension
        self.show, self.show_again = ways_to_show(problem, [policy, *probes])
        self.pay = _own_reward if draws_rewards(type(environment)) else _noisy_mean
        self.check_best = _check_best if has_users_steps(self) else _trust_best
        self.regret = self.inferior_pulls = 0.0
        self.reaches_generators = False  # other than its streams, which only plain Python can

    def run(self, first: int, last: int) -> None:
        policy, environment = self.policy, self.environment
        for t in range(first, last + 1):
            offered = environment.offer(t)
            _check_offer(offered, self.arms, self.dimension)
            actions = self.show(offered)
            policy.random.begin_round(t)
            arm = checked_index(policy.select(t, actions), len(actions))
            mean, best = _means(self, t, offered, arm)
            self.check_best(mean, best)
            reward = self.pay(environment, self.noise, offered, arm, mean)
            actions = self.show_again(actions)
            self.probe.observe(t, policy, environment, actions, arm, reward)
            policy.update(actions, arm, reward)
            self.regret += max(best - mean, 0.0)
            self.inferior_pulls += where(best - mean > TIE * abs(best), 1.0, 0.0)


class _Both(Component):
    def __init__(self, first: Any, second: Any) -> None:
        self.first, self.second = first, second

    def observe(
        self, t: int, policy: Any, environment: Any, actions: Lane, arm: Lane, reward: Lane
    ) -> None:
        self.first.observe(t, policy, environment, actions, arm, reward)
        self.second.observe(t, policy, environment, actions, arm, reward)


def _joined(probes: Sequence[Probe]) -> Any:
    if len(probes) > 1:
        return _Both(probes[0], _joined(probes[1:]))
    return probes[0] if probes else Probe()


def _check_lengths(actions: Lane, arms: int, dimension: int) -> None:
    if len(actions) < 1 or len(actions) > arms or len(actions[0]) != dimension:
        raise ValueError(BAD_ROWS)


@compiled_as(_check_lengths)
def _check_offer(actions: Lane, arms: int, dimension: int) -> None:
    shape = actions.shape if type(actions) is np.ndarray else np.shape(actions)
    if len(shape) != 2 or not 0 < shape[0] <= arms or shape[1] != dimension:
        raise ValueError(f"{BAD_ROWS} (the shape is {shape}, and was {(arms, dimension)})")


def _index_on_lanes(choice: Lane, rows: int) -> Lane:
    if any_lane(choice != choice):
        raise TypeError(NOT_WHOLE)
    if any_lane((choice < 0) | (choice >= rows)):
        raise IndexError(BAD_ARM)
    arm = int(choice)
    if any_lane(arm != choice):
        raise TypeError(NOT_WHOLE)
    return arm


@compiled_as(_index_on_lanes)
def checked_index(choice: Any, rows: int) -> Lane:
    if not isinstance(choice, (int, np.integer)):
        number = np.asarray(choice)
        if number.ndim or number.dtype.kind not in "biuf" or number % 1 != 0:
            raise TypeError(f"{NOT_WHOLE}, not {choice!r}")
    if not 0 <= choice < rows:
        raise IndexError(f"{BAD_ARM}, from 0 to {rows - 1}, not {choice}")
    return int(choice)


@pure(MEAN_DRAWS)
def _pure_means(game: Game, t: int, actions: Lane, arm: Lane) -> tuple[Lane, Lane]:
    return game.environment.mean(actions, arm), game.environment.best_mean(actions)


@compiled_as(_pure_means)
def _means(game: Game, t: int, actions: Lane, arm: Lane) -> tuple[Lane, Lane]:
    environment = game.environment
    before = environment.random.position()
    mean = _number(environment.mean(actions, arm), NO_MEAN)
    means = mean, _number(environment.best_mean(actions), NO_MEAN)
    has_drawn = environment.random.position() != before
    # Other generators' draws show only in the values, so at powers of two it is asked twice.
    if game.reaches_generators and not t & (t - 1):
        has_drawn |= not np.array_equal(_pure_means(game, t, actions, arm), means, equal_nan=True)
    if has_drawn:
        raise TypeError(MEAN_DRAWS)
    return means


def _check_best(mean: Lane, best: Lane) -> None:
    """Regret is never negative, which forgives rounding but would hide a wrong best."""
    if mean - best > 1e-6 * abs(best) + 1e-9:
        raise ValueError(BEST_IS_BEATEN)


def _trust_best(mean: Lane, best: Lane) -> None:
    """The built-ins' is tested, and their rounds are short enough for the check to show."""


def _noisy_mean(environment: Any, noise: Noise, actions: Lane, arm: Lane, mean: Lane) -> Lane:
    return noise.added_to(mean, environment.noise)


def _own_reward(environment: Any, noise: Noise, actions: Lane, arm: Lane, mean: Lane) -> Lane:
    """From the noise's stream, so that later offers are the same however much it draws."""
    environment.random.exchange(noise.random)
    reward = _number(environment.reward(actions, arm), NO_REWARD)
    environment.random.exchange(noise.random)
    if not abs(reward) < math.inf:
        raise ValueError(NO_REWARD)
    return reward


def _times_one(value: Lane, refusal: str) -> Lane:
    return value * 1.0


@compiled_as(_times_one)
def _number(value: Any, refusal: str) -> Lane:
    if type(value) is np.float64:
        return value
    if not isinstance(value, (float, int)) and (not is_numeric(value) or np.ndim(value)):
        raise TypeError(f"{refusal}, not {value!r}")
    return np.float64(value)
