"""One policy's game in each replication, as plain objects or as a compiled batch's state."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from linbandit.core.copies import components, duplicate
from linbandit.core.environment import Environment, problem_of
from linbandit.core.policy import Policy
from linbandit.core.probe import Probe
from linbandit.core.problem import PerInstance, Problem, current_environment, learns_unchanged
from linbandit.core.steps import has_step, is_our_step
from linbandit.engine.game import Game, StoppingGame
from linbandit.engine.gathering import Differences
from linbandit.engine.generators import have_same_state
from linbandit.engine.instances import Instances
from linbandit.engine.isolation import Isolation
from linbandit.engine.starting import (
    POLICY,
    ROUNDS,
    check_fit,
    checked,
    keep_apart,
    problem_for,
    started,
)
from linbandit.jit import Batch
from linbandit.numerics.random import Purpose, Stream


class Games:
    """`game` and `probes` are replication 0's."""

    def __init__(self, policy: Policy, instances: Instances, probes: Sequence[Probe]) -> None:
        self.instances, self._has_read_actions = instances, False
        # Apart from the other policies', so that no result depends on its companions.
        roots, self.outside = (policy, *probes, instances.original), instances.outside
        isolation = Isolation(*roots, seed=instances.isolation.seed, outside=self.outside)
        self.isolation = isolation
        with isolation.borrowed():
            isolation.tie(0, POLICY)
            self._policy = checked(policy, Policy, isolation)
            self._probes = [checked(probe, Probe, isolation) for probe in probes]
            problem = problem_for(self._policy, instances.template, instances.problem)
            check_fit(self._policy, problem)
            if has_changed := self.outside.has_changed():
                instances.of(0)  # so that the policy's `start` finds what the environment's left
            self.game, self.probes, has_drawn = self._start(0, instances.template)
            has_drawn |= isolation.have_drawn() or not isolation.are_all
        self._per_instance = _per_instance(self.game)
        # Only a built-in policy is known to derive nothing from such a parameter in `start`.
        is_plain = self.game.is_plain and not probes
        is_told = self._has_read_actions or (self._per_instance and not is_plain)
        self._start_each = has_drawn or bool(instances.vary and (is_told or has_changed))

    def _problem(self, environment: Environment) -> Problem:
        if self.instances.is_built_in or environment is self.instances.template:
            return self.instances.problem  # which is the same for all of a built-in's instances
        return problem_of(environment, self.instances.problem.horizon)

    def _start(self, replication: int, environment: Environment) -> tuple[Game, list[Probe], bool]:
        def fixed_set(actions: np.ndarray = environment.actions) -> np.ndarray:
            self._has_read_actions = True
            return duplicate(actions)

        isolation = self.isolation
        problem = dataclasses.replace(self._problem(environment), fixed_set=fixed_set)
        told = problem_for(self._policy, environment, problem)
        isolation.tie(replication, POLICY)
        token = current_environment.set(environment)
        learning = learns_unchanged.set(is_our_step(self._policy.update))
        try:
            policy, has_drawn = started(self._policy, Purpose.POLICY, isolation, replication, told)
        finally:
            current_environment.reset(token)
            learns_unchanged.reset(learning)
        probes = [duplicate(probe, keep=isolation.generators) for probe in self._probes]
        for probe in probes:
            probe.start(problem, policy)
            keep_apart(probe, isolation)
        kind = StoppingGame if has_step(policy, "is_done", Policy) else Game
        game = kind(policy, environment, probes, problem, self.instances.is_built_in)
        game.without_context = None if told is problem else told.actions
        return game, probes, has_drawn

    def _game(self, replication: int) -> Game:
        game = self._start(replication, self.instances.of(replication))[0]
        game.keep = self.game.keep  # which `copy_offers` may have changed
        return game

    @contextlib.contextmanager
    def at_the_start(self) -> Iterator[None]:
        """Within it the globals are as round 1 of `game` finds them."""
        with self.outside.borrowed():
            if self.outside.has_changed():
                with self.isolation.borrowed():
                    self._game(0)
            yield

    def needs_python(self, names: frozenset[str]) -> str | None:
        """A kernel has one set of globals, so the steps in `names` may read none that vary."""
        if not self.outside.is_read_by((self.game, self.probes), names):
            return None
        return (
            f"{type(self.game.policy).__name__} or its environment has a step that reads a global, "
            "a closure or a class's attribute which start() changes. Keep it on self instead."
        )

    def plain(self, replication: int) -> Game:
        """A game of its own, and the `isolation`, which must be borrowed, ready for round 1."""
        fixed, game = self._made_with_a_fixed_seed, self._game(replication)
        for stream in _streams(game):
            stream.restart(self.isolation.seed, replication)
        game.reaches_generators = self.instances.isolation.may_draw or bool(fixed)
        self.isolation.tie(replication, ROUNDS)
        if any(fixed):
            made = zip(self.isolation.made_by(game), fixed, strict=False)
            self.isolation.tie_made(generator for generator, is_fixed in made if is_fixed)
        return game

    @cached_property
    def _made_with_a_fixed_seed(self) -> list[bool]:
        """For each generator that `start` keeps, whether all replications would draw alike."""
        first = self.isolation.made_by(self.game)
        second = self.isolation.made_by(self._game(1)) if first else []
        return list(map(have_same_state, first, second))

    def differences(self, replications: range) -> Differences:
        """Of these replications from `game`, at their start."""
        game, instances = self.game, self.instances
        self._start_each |= instances.vary and self.outside.has_changed()
        drawn = instances.many(replications) if instances.vary and not self._start_each else []
        self._start_each |= instances.vary and self.outside.has_changed()
        if self._start_each or (
            not instances.is_built_in and any(self._problem(e) != instances.problem for e in drawn)
        ):
            with self.isolation.borrowed():
                return Differences(game, [self._game(each) for each in replications])
        differences = Differences(game.environment, drawn)
        for parameter in self._per_instance if drawn else ():
            differences.note(parameter, "value", [parameter.of(each) for each in drawn])
        if drawn and game.promised is not None:
            differences.note(game, "promised", [each.actions for each in drawn])
        return differences

    def may_draw_whole_numbers(self) -> bool:
        return self._start_each or (self.instances.vary and not self.instances.is_built_in)

    def seed(self, batch: Batch, replications: range) -> None:
        for stream in _streams(self.game):
            stream.seed(batch, self.isolation.seed, replications)


def _streams(game: Game) -> tuple[Stream, ...]:
    streams = game.environment.random, game.noise, game.policy.random, game.for_probes
    return tuple(stream for stream in streams if stream is not None)


def _per_instance(game: Game) -> list[PerInstance]:
    parts = (part for _, part in components(game.policy) if isinstance(part, PerInstance))
    return [part for part in parts if part.function or part.default]
