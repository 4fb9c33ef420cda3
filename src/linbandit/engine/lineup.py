"""One policy's game in each replication, as plain objects or as a compiled batch's state."""

from collections.abc import Sequence
from functools import cached_property

from linbandit.core.environment import Environment
from linbandit.core.policy import Policy
from linbandit.core.probe import Probe
from linbandit.core.problem import PerInstance
from linbandit.engine.copies import components, duplicate, has_users_steps
from linbandit.engine.game import Game
from linbandit.engine.gathering import Differences
from linbandit.engine.instances import Instances
from linbandit.engine.sources import Sources, have_same_state
from linbandit.engine.starting import POLICY, ROUNDS, check_fit, keep_apart, started
from linbandit.jit import Batch
from linbandit.numerics.random import Purpose, Stream


class Lineup:
    """`game` and `probes` are replication 0's."""

    def __init__(self, policy: Policy, instances: Instances, probes: Sequence[Probe]) -> None:
        check_fit(policy, instances.problem)
        self._policy, self._probes = policy, probes
        self.instances = instances
        # Apart from the other policies', so that no result depends on its companions.
        self.sources = Sources(policy, *probes, instances.original, seed=instances.sources.seed)
        with self.sources.borrowed():
            self.game, self.probes, has_drawn = self._start(0, instances.template)
            self._varies = self.sources.have_drawn() or has_drawn

    def _start(self, replication: int, environment: Environment) -> tuple[Game, list[Probe], bool]:
        sources, problem = self.sources, self.instances.problem
        sources.tie(replication, POLICY)
        policy, has_drawn = started(self._policy, Purpose.POLICY, sources, replication, problem)
        probes = [duplicate(probe, keep=sources.generators) for probe in self._probes]
        for probe in probes:
            probe.start(problem, policy)
            keep_apart(probe, sources)
        game = Game(policy, environment, probes, problem)
        for parameter in _per_instance(game):
            parameter.value = parameter.of(environment)
        return game, probes, has_drawn

    def _game(self, replication: int) -> Game:
        return self._start(replication, self.instances.of(replication))[0]

    def plain(self, replication: int) -> Game:
        """A game of its own, and the `sources`, which must be borrowed, ready for round 1."""
        fixed, game = self._made_with_a_fixed_seed, self._game(replication)
        for stream in _streams(game):
            stream.restart(self.sources.seed, replication)
        game.reaches_generators = self.instances.sources.may_draw or bool(fixed)
        self.sources.tie(replication, ROUNDS)
        if any(fixed):
            made = zip(self.sources.made_by(game), fixed, strict=False)
            self.sources.tie_made(generator for generator, is_fixed in made if is_fixed)
        return game

    @cached_property
    def _made_with_a_fixed_seed(self) -> list[bool]:
        """For each generator that `start` keeps, whether all replications would draw alike."""
        first = self.sources.made_by(self.game)
        second = self.sources.made_by(self._game(1)) if first else []
        return list(map(have_same_state, first, second))

    def differences(self, replications: range) -> Differences:
        """Of these replications from `game`, at their start."""
        game = self.game
        if self._varies:
            with self.sources.borrowed():
                return Differences(game, [self._game(each) for each in replications])
        drawn = self.instances.many(replications) if self.instances.vary else []
        differences = Differences(game.environment, drawn)
        for parameter in _per_instance(game) if drawn else ():
            differences.note(parameter, "value", [parameter.of(each) for each in drawn])
        return differences

    def may_draw_whole_numbers(self) -> bool:
        return self._varies or (self.instances.vary and has_users_steps(self.game.environment))

    def seed(self, batch: Batch, replications: range) -> None:
        for stream in _streams(self.game):
            stream.seed(batch, self.sources.seed, replications)


def _streams(game: Game) -> tuple[Stream, ...]:
    return game.environment.random, game.noise.random, game.policy.random


def _per_instance(game: Game) -> list[PerInstance]:
    parts = (part for _, part in components(game))
    return [part for part in parts if isinstance(part, PerInstance) and part.function is not None]
