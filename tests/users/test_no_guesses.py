"""Parameters, defaults, promises, bad values and ties: the right number, or an error by name."""

import collections
import dataclasses
import functools
import math
import sys
import types

import numpy as np
import pandas as pd
import pytest

import linbandit as lb
from linbandit import kit

BOTH = pytest.mark.parametrize("compiled", [True, False])
TWO = lb.GaussianArms(means=[0.0, 1.0], noise=0)
pytestmark = pytest.mark.filterwarnings("ignore:(?s).*runs as plain Python")


class First(lb.Policy):
    def select(self, t, actions):
        return 0


def final(policy, environment=TWO, horizon=20, **options):
    return lb.simulate(policy, environment, horizon=horizon, checkpoints=[], threads=1, **options)


def changed(thing, **values):
    for name, value in values.items():
        setattr(thing, name, value)
    return thing


@pytest.mark.parametrize(
    ("policy", "environment", "name"),
    [
        (changed(lb.LinUCB(), alpha=-1), TWO, "alpha"),
        (changed(lb.OFUL(noise=1, delta=0.1), radius="Dani"), TWO, "radius"),
        (changed(lb.UCBDelta(delta=0.1), width="peel"), TWO, "width"),
        (First(), changed(lb.GaussianArms(means=[0], noise=1), noise_law="normal"), "noise_law"),
        (First(), changed(lb.GaussianArms(means=[0], noise=1), means=[np.nan]), "means"),
        (First(), changed(lb.BernoulliArms(means=[0]), noise=1), "noise"),
    ],
)
def test_a_parameter_that_is_set_late_is_checked(policy, environment, name):
    with pytest.raises(ValueError, match=name):
        final(policy, environment, compiled=False)


def test_what_a_user_derives_follows_a_late_parameter_and_is_derived_once():
    class Mine(lb.Policy):
        percent: float
        arm: int = 0
        wait: float | None = None

        def __post_init__(self):
            self.percent /= 100
            self.wait = 20 * self.percent if self.wait is None else self.wait

        def select(self, t, actions):
            return self.arm if t <= self.wait else 1

    policy = Mine(percent=50)
    assert final(changed(policy, arm=0), compiled=False).regret.item() == 10
    assert final(changed(policy, percent=25), compiled=False).regret.item() == 5


@BOTH
def test_a_parameter_that_start_sets_first_is_used(compiled):
    class Drawn(lb.ScriptedActions):
        def start(self, rng):
            self.sets, self.theta = [[[0.0], [2.0]]], np.array([rng.uniform(1, 2)])
            super().start(rng)

    drawn = lb.FixedActions(actions=[[0], [2]], theta=lambda rng: [rng.uniform(1, 2)], noise=0)
    mine = Drawn(sets=[[[1]]], theta=[1], noise=0)
    ours, right = (final(First(), e, replications=3, compiled=compiled) for e in (mine, drawn))
    np.testing.assert_allclose(ours.regret, right.regret)


@BOTH
@pytest.mark.parametrize(
    ("base", "parameters", "name"),
    [
        (lb.LinUCB, {}, "ridge"),
        (lb.OFUL, {"noise": 1, "delta": 0.1}, "norm_bound"),
        (lb.RarelySwitchingOFUL, {"noise": 1, "delta": 0.1, "growth": 1}, "growth"),
        (lb.UCBDelta, {"delta": 0.1}, "noise"),
    ],
)
def test_a_parameter_that_start_has_read_cannot_be_set(base, parameters, name, compiled):
    class Mine(base):
        def select(self, t, actions):
            setattr(self, name, 0.5)
            return super().select(t, actions)

    with pytest.raises(AttributeError, match=f"reads {name} once"):
        final(Mine(**parameters), compiled=compiled)


def test_a_dataset_keeps_its_label():
    dataset = lb.Dataset(pd.DataFrame({"x": [1, 2], "y": ["a", "b"], "z": ["c", "d"]}), label="y")
    with pytest.raises(AttributeError, match="label"):
        dataset.label = "z"


@BOTH
@pytest.mark.parametrize("radius", ["determinant", "dmm"])
def test_a_norm_bound_that_is_left_out_is_the_norm_of_theta_or_one(radius, compiled):
    problem = lb.RandomActions(arms=4, theta=lambda rng: rng.normal(size=2), noise=0.1)
    settings = {"noise": 0.1, "delta": 0.01, "radius": radius}
    stated = lb.OFUL(norm_bound=lambda e: max(1, math.hypot(*e.theta)), **settings)
    ours, right = (
        final({"": policy}, problem, replications=12, compiled=compiled)
        for policy in (lb.OFUL(**settings), stated)
    )
    pd.testing.assert_frame_equal(ours, right)


def test_a_subclass_reads_each_replications_norm_bound():
    class Mine(lb.OFUL):
        def start(self, problem):
            super().start(problem)
            self.twice = 2 * self.norm_bound

    problem = lb.RandomActions(arms=4, theta=lambda rng: [3, rng.uniform(1, 9)], noise=0.1)
    probes = [lb.Trace(["twice"]), lb.Coverage()]
    runs = final(Mine(noise=0, delta=0.1), problem, 1, replications=5, probe=probes)
    assert runs.twice.is_unique
    np.testing.assert_allclose(runs.twice, 2 * runs.radius)


class NoTheta(lb.Environment):
    size: float
    spread: float = 0.1

    def start(self, rng):
        self.actions = np.eye(2)

    def mean(self, actions, arm):
        return self.size * (1 + arm)

    def reward(self, actions, arm):
        return self.mean(actions, arm) + self.spread * self.random.normal()


class TwoArms(NoTheta):
    kind = kit.Kind.ARMS


@BOTH
def test_a_default_that_the_data_contradict_stops_the_run(compiled):
    options = {"horizon": 300, "replications": 3, "compiled": compiled}
    oful, ucb = lb.OFUL(noise=0.1, delta=0.01), lb.UCBDelta(delta=0.01)
    assert final(oful, NoTheta(size=0.4), **options).regret.max() < 10
    assert final(ucb, TwoArms(size=5, spread=1), **options).regret.max() < 40
    with pytest.raises(ValueError, match="norm_bound"):
        final(oful, NoTheta(size=5), **options)
    with pytest.raises(ValueError, match="noise"):
        final(ucb, TwoArms(size=5, spread=3), **options)


def test_ucb_delta_is_told_of_noise_above_one():
    for noise, scale in [(0.1, 1), (10, 10)]:
        arms = lb.GaussianArms(means=[0, 5], noise=noise)
        policies = {
            "left out": lb.UCBDelta(delta=0.1),
            "stated": lb.UCBDelta(delta=0.1, noise=scale),
        }
        assert final(policies, arms, 500).regret.nunique() == 1


class Breaks(lb.Environment):
    kind = kit.Kind.FIXED
    value: float

    def start(self, rng):
        self.actions, self.theta = rng.normal(size=(3, 2)), np.ones(2)

    def offer(self, t):
        if t == 250:
            self.actions[2, 0] = self.value
        return self.actions


@BOTH
def test_a_promise_is_checked_in_every_round(compiled):
    options = {"replications": 3, "compiled": compiled}
    assert len(final(lb.LinUCB(), Breaks(value=7, noise=1), 249, **options)) == 3
    with pytest.raises(ValueError, match=r"Breaks\.offer.*kind"):
        final(lb.LinUCB(), Breaks(value=7, noise=1), 250, **options)


@BOTH
def test_a_policy_for_arms_needs_them_to_stay_in_their_rows(compiled):
    class Swaps(lb.GaussianArms):
        def offer(self, t):
            return self.actions[::-1] if t > 5 else self.actions

    with pytest.raises(ValueError, match=r"Swaps\.offer"):
        final(lb.UCB1(), Swaps(means=[0, 1], noise=0), compiled=compiled)


@BOTH
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("place", ["actions", "mean"])
def test_a_value_that_is_not_finite_stops_the_run_though_it_is_never_played(place, value, compiled):
    class Mine(lb.Environment):
        value: float

        def start(self, rng):
            self.actions, self.means = np.eye(3), np.zeros(3)
            (self.means if place == "mean" else self.actions)[1] = self.value

        def mean(self, actions, arm):
            return self.means[arm]

    with pytest.raises((ValueError, FloatingPointError), match="finite"):
        final(First(), Mine(value=value, noise=0), compiled=compiled)


@BOTH
def test_an_action_longer_than_an_inherited_bound_is_refused(compiled):
    class Long(lb.RandomActions):
        def offer(self, t):
            return 10 * super().offer(t)

    policy = lb.OFUL(noise=1, delta=0.1, radius="worst-case")
    with pytest.raises(ValueError, match="action_bound"):
        final(policy, Long(arms=3, theta=[1, 0], noise=1), compiled=compiled)


@BOTH
def test_each_replication_is_told_of_its_own_instance(compiled):
    class Scaled(lb.Environment):
        kind = kit.Kind.FIXED

        def start(self, rng):
            self.actions, self.theta = np.eye(2) * rng.uniform(1, 9), np.array([0.0, 1.0])

        def action_bound(self):
            return self.actions[0, 0]

    class Bound(First):
        def start(self, problem):
            self.told = problem.action_bound * problem.horizon

    class Rows(First):
        def start(self, problem):
            self.told = problem.actions[1, 1] * problem.horizon

    drawn = lb.FixedActions(actions=lambda rng: np.eye(2) * rng.random(), theta=[0, 1], noise=0)
    for policy, environment in [(Bound(), Scaled(noise=0)), (Rows(), drawn)]:
        options = {"probe": lb.Trace(["told"]), "replications": 9, "compiled": compiled}
        runs = final(policy, environment, **options)
        np.testing.assert_allclose(runs.told, runs.regret)


@BOTH
def test_every_tie_has_a_draw_of_its_own(compiled):
    class Twice(lb.Policy):
        def select(self, t, actions):
            return 2 * self.random.argmax(np.zeros(2)) + self.random.argmax(np.zeros(2))

    class Hides(lb.Environment):
        def start(self, rng):
            self.actions, self.theta = np.eye(2), np.zeros(2)

        def offer(self, t):
            self.theta[:] = np.eye(2)[self.random.argmax(np.zeros(2))]
            return self.actions

    square = lb.GaussianArms(means=[0, 1, 1, 0], noise=0)
    for policy, environment in [(Twice(), square), (First(), Hides(noise=0))]:
        runs = final(policy, environment, 400, replications=3, compiled=compiled)
        assert (abs(runs.regret - 200) < 45).all()


@pytest.mark.parametrize("make", [list, dict, set, collections.deque])
def test_a_container_of_the_class_is_each_replications_own(make):
    class Mine(lb.Policy):
        seen = make()

        def select(self, t, actions):
            arm = min(len(self.seen), 1)
            add = getattr(self.seen, "append", None) or getattr(self.seen, "add", None)
            (add or self.seen.setdefault)(t)
            return arm

    assert final(Mine(), replications=3, compiled=False).regret.tolist() == [1, 1, 1]


@BOTH
@pytest.mark.parametrize("way", ["closure", "partial", "method"])
def test_a_function_that_holds_its_component_sees_the_current_state(way, compiled):
    class Mine(lb.Policy):
        def __post_init__(self):
            self.count = 0
            ways = {"closure": lambda: self.count, "partial": functools.partial(self.counted)}
            self.look = ways.get(way, self.counted)

        def counted(self):
            return self.count

        def select(self, t, actions):
            self.count += 1
            return 1 if self.look() > 5 else 0

    assert final(Mine(), replications=2, compiled=compiled).regret.tolist() == [5, 5]


@BOTH
def test_a_property_sees_lists_class_defaults_and_the_part_that_it_chooses(compiled):
    class Mine(First):
        rounds = 0

        def start(self, problem):
            self.sums, self.fits = [0.0, 0.0], (lb.Ridge(1), lb.Ridge(1))

        def update(self, actions, arm, reward):
            self.rounds += 1
            self.sums[1] += 2.0
            self.fits[1].update(np.ones(1), 4.0)

        @property
        def ratio(self):
            return self.sums[1] / max(self.rounds, 1)

        @property
        def fullest(self):
            return max(self.fits, key=lambda fit: fit.log_det)

    runs = final(
        Mine(), horizon=3, probe=lb.Trace(["ratio", "fullest.estimate"]), compiled=compiled
    )
    assert (runs.ratio.item(), runs["fullest.estimate"].item().item()) == (2, pytest.approx(3))


class Gambles(First):
    def start(self, problem):
        self.updates = 0

    def update(self, actions, arm, reward):
        self.updates += 1

    def is_done(self, t):
        return self.random.uniform() < 0.1


def test_a_replication_that_is_done_ends_there():
    runs, plain = (
        lb.simulate(Gambles(), TWO, horizon=10**12, replications=20, compiled=compiled)
        for compiled in (True, False)
    )
    pd.testing.assert_frame_equal(runs, plain)
    last = runs.groupby("replication").stopped_at.transform("last")
    assert last.nunique() > 5
    assert runs.regret.equals(np.minimum(runs.t, last)) and runs.updates.equals(runs.regret)
    assert runs.stopped_at.isna().equals(runs.t < last)


def test_a_policy_that_never_stops_or_lacks_an_attribute_leaves_a_gap():
    policies = {"first": First(), "gambles": Gambles(), "ucb": lb.UCB1()}
    runs = final(policies, horizon=500, probe=lb.Trace(["plays_so_far"]), compiled=False)
    assert runs.stopped_at.notna().tolist() == [False, True, False]
    assert runs.plays_so_far.notna().tolist() == [False, False, True]


@BOTH
@pytest.mark.parametrize("base", [lb.UCB1, functools.partial(lb.UCBDelta, delta=0.1)])
def test_a_policy_for_arms_follows_the_rows_that_it_is_given(base, compiled):
    class Reordered(lb.Policy):
        inner: lb.Policy

        def start(self, problem):
            self.inner.start(problem)

        def select(self, t, actions):  # among all arms but the last, backwards
            return 2 - self.inner.select(t, actions[2::-1])

        def update(self, actions, arm, reward):
            self.inner.update(actions[::-1], 3 - arm, reward)

    three, four = (lb.GaussianArms(means=[0, 0.3, 1, 1][:n], noise=0) for n in (3, 4))
    ours = final(
        Reordered(inner=base()), four, 60, probe=lb.Trace(["inner.pulls"]), compiled=compiled
    )
    right = final(base(), three, 60, probe=lb.Trace(["pulls"]), compiled=False)
    assert ours["inner.pulls"].item() == pytest.approx([*right.pulls.item(), 0], abs=1)


@BOTH
def test_theta_may_drift_in_place(compiled):
    class Flips(lb.FixedActions):
        def offer(self, t):
            if t == 11:
                self.theta *= -1
            return self.actions

    flips = Flips(actions=np.eye(2), theta=[1, 0], noise=0)
    assert final(First(), flips, replications=3, compiled=compiled).regret.tolist() == [10] * 3


def test_to_ask_twice_in_a_round_moves_no_schedule():
    class Twice(lb.GreedyFirst):
        def select(self, t, actions):
            super().select(t, actions)
            return super().select(t, actions)

    problem = lb.LinearResponse(betas=[[0, 1], [0, -1]], noise=0.1)
    policies = {"once": lb.GreedyFirst(t0=0), "twice": Twice(t0=0)}
    assert final(policies, problem, 60, compiled=False).regret.nunique() == 1


def test_an_agent_puts_back_what_an_inner_policy_remembers():
    class Forwards(lb.Policy):
        inner: lb.Policy
        plays = lb.ForcedSampling.plays

        def start(self, problem):
            self.inner.start(problem)

        def select(self, t, actions):
            return self.inner.select(t, actions)

        def update(self, actions, arm, reward):
            self.inner.update(actions, arm, reward)

        def declare(self):
            return super().declare().but(estimate="inner.forced_fits.estimate")

    agent = lb.Agent(Forwards(inner=lb.ForcedSampling(q=3, h=1, startup=2)), dimension=1)
    rounds = [(agent.select([x]), x) for x in np.linspace(-1, 1, 8)]
    for number, (arm, x) in enumerate(rounds):
        agent.update(arm, 2 * x if number < 4 else 9.0, covariates=[x])
    np.testing.assert_allclose(agent.estimate, [[0, 2], [0, 2]], atol=1e-9)


@BOTH
def test_a_probe_that_draws_through_the_environment_leaves_the_run_as_it_was(compiled):
    class Asks(lb.Probe):
        reports = ("squares",)

        def start(self, problem, policy):
            self.squares = 0.0

        def observe(self, t, policy, environment, actions, arm, reward):
            self.squares += (environment.reward(actions, arm) - reward) ** 2

    problem = lb.RandomActions(arms=4, theta=[0.6, 0.8], noise=1)
    options = {"horizon": 500, "replications": 2, "checkpoints": [], "compiled": compiled}
    runs = lb.simulate(lb.LinUCB(), problem, probe=Asks(), **options)
    assert runs.regret.equals(lb.simulate(lb.LinUCB(), problem, **options).regret)
    # Its noise is independent of the run's, and differs between replications.
    assert runs.squares.tolist() == pytest.approx([1000] * 2, rel=0.25)
    assert runs.squares.is_unique


@BOTH
def test_oful_explores_a_table_whose_rewards_are_large(compiled):
    frame = pd.DataFrame({"x": np.linspace(0, 1, 400), "low": 100.0, "high": 110.0})
    table = lb.Dataset(frame, rewards=["low", "high"])
    options = {"horizon": 400, "replications": 8, "checkpoints": [], "compiled": compiled}
    runs = lb.simulate(lb.OFUL(noise=0.5, delta=0.05), table, **options)
    assert runs.inferior_pulls.max() < 100


def test_a_theta_that_start_would_replace_is_refused():
    arms = lb.GaussianArms(means=[0.0, 1.0], noise=0)
    arms.theta = np.array([0.0, 2.0])
    with pytest.raises(TypeError, match="theta is no parameter of GaussianArms"):
        lb.simulate(First(), arms, horizon=1)


def test_a_step_that_finds_a_module_by_text_sees_its_current_value(monkeypatch):
    class Reads(lb.Policy):
        def select(self, t, actions):
            return sys.modules["settings_of_a_study"].arm

    monkeypatch.setitem(sys.modules, "settings_of_a_study", module := types.ModuleType("m"))
    for module.arm in (0, 1):
        assert lb.simulate(Reads(), TWO, horizon=1).regret.item() == 1 - module.arm


class Scales(lb.Policy):
    inner: lb.Policy
    x: float = 1.0
    y: float = 1.0

    def start(self, problem):
        self.inner.start(dataclasses.replace(problem, altered=True))

    def select(self, t, actions):
        return self.inner.select(t, self.x * actions)

    def update(self, actions, arm, reward):
        self.inner.update(self.x * actions, arm, self.y * reward)


@BOTH
@pytest.mark.parametrize(("x", "y"), [(0.1, 1.0), (1.0, 20.0)])
def test_a_default_bound_is_tested_where_a_wrapper_may_scale_the_data(x, y, compiled):
    def regrets(policy):
        arms = lb.GaussianArms(means=[0.5, 0.8], noise=0.001)
        options = {"horizon": 500, "replications": 4, "checkpoints": [], "compiled": compiled}
        return lb.simulate(policy, arms, **options).regret.tolist()

    oful = lb.OFUL(noise=0.02, delta=0.01)
    assert regrets(Scales(inner=oful)) == pytest.approx(regrets(oful))
    with pytest.raises(ValueError, match="norm_bound was left out"):
        regrets(Scales(inner=oful, x=x, y=y))


@BOTH
def test_thompson_sampling_with_a_radius_takes_an_override_of_it(compiled):
    class Flat(lb.ThompsonSampling):
        def confidence_radius(self, t):
            return 0.0

    flat = Flat(radius="determinant", noise=0.3, delta=0.1)
    policies = {"flat": flat, "given": lb.ThompsonSampling(radius=lambda t, d, g: 0.0)}
    problem = lb.RandomActions(arms=5, theta=[0.6, 0.8], noise=0.3)
    runs = lb.simulate(policies, problem, horizon=100, checkpoints=[], compiled=compiled)
    assert runs.regret[0] == runs.regret[1]


@BOTH
def test_phased_elimination_takes_a_copy_of_its_set_and_no_other_rows(compiled):
    class Copies(lb.PhasedElimination):
        scale: float = 1.0

        def update(self, actions, arm, reward):
            super().update(self.scale * actions, arm, reward)

    def regret(kind, **more):
        rows = lb.FixedActions(actions=[[1, 0], [0, 1], [0.6, 0.6]], theta=[0.2, 0.9], noise=0.1)
        policy = kind(noise=0.1, delta=0.1, **more)
        return lb.simulate(policy, rows, horizon=50, compiled=compiled).regret.tolist()

    assert regret(Copies) == regret(lb.PhasedElimination)
    with pytest.raises(ValueError, match="fixed set itself"):
        regret(Copies, scale=2.0)


@BOTH
def test_estimation_of_a_fit_with_no_design_matrix(compiled):
    problem, probe = lb.LogisticRewards(arms=4, theta=[1, -1]), lb.Estimation()
    runs = lb.simulate(lb.LogisticUCB(), problem, horizon=300, probe=probe, compiled=compiled)
    assert runs.estimation_error.iloc[-1] < 0.7 and runs.smallest_eigenvalue.isna().all()


class SetsThetaLate(lb.Environment):
    def start(self, rng):
        self.actions, self.theta = np.eye(2), np.zeros(2)

    def offer(self, t):
        self.theta[0], self.theta[1] = 20.0, 30.0
        return self.actions


@BOTH
@pytest.mark.parametrize(
    "environment",
    [
        SetsThetaLate(noise=0.1),
        lb.LinearRewards(actions=np.eye(2), theta=[0.1, 0.1], jumps={1: [20, 30]}, noise=0.1),
    ],
)
def test_the_default_bound_follows_a_theta_that_grows(environment, compiled):
    stated = lb.OFUL(noise=0.1, delta=0.05, norm_bound=math.hypot(20, 30))
    policies = {"stated": stated, "default": lb.OFUL(noise=0.1, delta=0.05)}
    options = {"horizon": 300, "replications": 8, "checkpoints": [], "compiled": compiled}
    assert lb.simulate(policies, environment, **options).regret.tolist() == [50] * 16


class Spoils(Scales):
    def start(self, problem):
        self.inner.start(problem)
        self.count = 0

    def select(self, t, actions):
        return self.inner.select(t, actions)

    def update(self, actions, arm, reward):
        self.count += 1
        self.inner.update(actions, arm, self.y if self.count == 3 else reward)


CONSTANTS = {"noise": 1, "delta": 0.1, "gamma": 0.9, "window": 9, "growth": 1, "q": 1, "h": 1}
LEARNERS = [
    kind
    for kind in (getattr(lb, name) for name in lb.__all__)
    if isinstance(kind, type) and issubclass(kind, lb.Policy)
    if kind not in (lb.Policy, lb.Uniform)
]


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("kind", LEARNERS)
def test_no_built_in_learns_a_reward_that_a_wrapper_has_spoilt(kind, bad):
    fields = dataclasses.fields(kind)
    names = {each.name for each in fields if each.default is dataclasses.MISSING}
    names |= {"noise", "delta"} if issubclass(kind, lb.OFUL) else set()
    policy = Spoils(inner=kind(**{name: CONSTANTS[name] for name in names}), y=bad)
    policy.plays = kind.plays
    covariates = lb.LinearResponse(betas=[[0, 1], [0, -1]], noise=0.1)
    problem = TWO if kit.Kind.ARMS in kind.plays else covariates
    with pytest.raises(
        (ValueError, FloatingPointError), match=r"finite|NaN|from 0 to 1|reward_range"
    ):
        lb.simulate(policy, problem, horizon=3, compiled=False)
