"""The one loop: a policy against an environment, for one replication."""

import math
from collections.abc import Sequence
from typing import Any

from linbandit.core.copies import components
from linbandit.core.environment import Environment, with_noise
from linbandit.core.parameters import freeze
from linbandit.core.policy import Policy
from linbandit.core.probe import Probe
from linbandit.core.problem import Kind, PerInstance, Problem, as_offer
from linbandit.core.steps import has_step, is_built_in
from linbandit.engine import guards
from linbandit.jit import Component, Lane, any_lane, compiled_as, read_only, sqrt, where
from linbandit.numerics.random import Purpose, Stream
from linbandit.numerics.ties import TIE
from linbandit.numerics.vectors import dot
from linbandit.support.validation import LEEWAY


class Game(Component):
    """Built-ins as shipped are tested beforehand. All else is checked in every round.

    The attributes that hold functions or None are constants of the kernel, and cost nothing.
    """

    def __init__(
        self,
        policy: Policy,
        environment: Environment,
        probes: Sequence[Probe],
        problem: Problem,
        is_trusted: bool,
    ) -> None:
        self.policy, self.environment, self.probe = policy, environment, _joined(probes)
        self.noise, self.structure = Stream(Purpose.NOISE), problem.structure
        self.arms, self.dimension = problem.arms, problem.dimension
        # What a user's probe draws through the environment must not move the later offers.
        self.for_probes = None if all(map(is_built_in, probes)) else Stream(Purpose.PROBES)
        self.regret = self.inferior_pulls = 0.0
        self.reaches_generators = False  # other than its streams, which only plain Python can
        self.check_offer, self.promised = guards.for_offers(
            policy, environment, problem, is_trusted
        )
        self.mean_and_best = _known_means if is_trusted else guards.checked_means
        self.pay = _own_reward if has_step(environment, "reward", Environment) else _noisy_mean
        if is_trusted:
            freeze(environment, "actions", "theta")  # a probe must not spoil the known means
        self.is_plain = is_plain = is_trusted and all(map(is_built_in, (policy, *probes)))
        # An environment fills one array again in each round, but a row that is kept must stay.
        may_change = problem.structure not in (Kind.ARMS, Kind.FIXED)
        self.keep = _unchanged
        if may_change and not is_plain:
            self.keep = _copied_in_python if is_trusted else _copied
        self.check_point = _unchanged if is_plain else guards.check_point
        self.without_context: Any = None  # the actions, if the policy sees a table as mere arms
        self.longest = problem.action_bound or 1.0
        may_move = not is_trusted or any(getattr(environment, n, None) for n in ("jumps", "drift"))
        self.norm_bounds = (
            _bounds_on_theta(policy) if may_move and not environment.is_table else None
        )

    def copy_offers(self) -> bool:
        """For a kernel that rebinds arrays, and so can keep a row. True if that is a change."""
        is_new = self.keep is _copied_in_python
        self.keep = _copied if is_new else self.keep
        return is_new

    def run(self, first: int, last: int) -> None:
        for t in range(first, last + 1):
            self.play(t)

    def shown(self, actions: Lane) -> Lane:
        arms = self.without_context
        return actions if arms is None else as_offer(arms, Kind.ARMS)

    def play(self, t: int) -> None:
        policy, environment = self.policy, self.environment
        offered = environment.offer(t)
        self.check_offer(self, offered)
        if self.norm_bounds is not None:
            norm = sqrt(dot(environment.theta, environment.theta))
            for bound in self.norm_bounds:
                bound.value = where(norm > bound.value * LEEWAY, norm, bound.value)
        policy.random.begin_round(t)
        if self.structure is Kind.BALL:  # where `select` writes its action
            arm = guards.checked_index(policy.select(t, offered), len(offered))
            actions = read_only(self.keep(self.check_point(offered, self.longest)))
        else:
            actions = as_offer(self.keep(offered), self.structure)
            arm = guards.checked_index(policy.select(t, self.shown(actions)), len(actions))
        mean, best = self.mean_and_best(self, t, actions, arm)
        reward = self.pay(environment, self.noise, actions, arm, mean)
        if self.for_probes is not None:
            environment.random.exchange(self.for_probes)
        self.probe.observe(t, policy, environment, actions, arm, reward)
        if self.for_probes is not None:
            environment.random.exchange(self.for_probes)
        policy.update(self.shown(actions), arm, reward)
        self.regret += max(best - mean, 0.0)
        self.inferior_pulls += where(best - mean > TIE * abs(best), 1.0, 0.0)


class StoppingGame(Game):
    """For a policy with the step `is_done`."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.stopped_at = math.nan

    def run(self, first: int, last: int) -> None:
        for t in range(first, last + 1):
            is_running = self.stopped_at != self.stopped_at
            if not any_lane(is_running):
                break
            if is_running:
                self.play(t)
                if self.policy.is_done(t):
                    self.stopped_at = float(t)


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


def _bounds_on_theta(policy: Policy) -> tuple[PerInstance, ...] | None:
    """Those that were left out, and that no data test. So they must follow a θ* that grows."""
    parts = (part for _, part in components(policy) if isinstance(part, PerInstance))
    found = (p for p in parts if p.name == "norm_bound" and p.default and p.is_assumed is None)
    return tuple(found) or None


def _unchanged(actions: Lane, *_: Any) -> Lane:
    return actions


def _copied(actions: Lane, *_: Any) -> Lane:
    return actions.copy()


@compiled_as(_unchanged)
def _copied_in_python(actions: Lane) -> Lane:
    return actions.copy()


def _known_means(game: Game, t: int, actions: Lane, arm: Lane) -> tuple[Lane, Lane]:
    return game.environment._known_means(actions, arm)


def _noisy_mean(environment: Any, noise: Stream, actions: Lane, arm: Lane, mean: Lane) -> Lane:
    return with_noise(environment, mean, noise)


def _own_reward(environment: Any, noise: Stream, actions: Lane, arm: Lane, mean: Lane) -> Lane:
    """From the noise's stream, so that later offers are the same however much it draws."""
    environment.random.exchange(noise)
    reward = guards.checked_reward(environment.reward(actions, arm))
    environment.random.exchange(noise)
    return reward
