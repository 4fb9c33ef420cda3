"""Every source of randomness is tied to the seed and the replication, or refused."""

import copy
import importlib
import itertools
import os
import pickle
import random
import secrets
import sys

import numba
import numpy as np
import pytest
from scipy import stats

import linbandit as lb
from linbandit.numerics.random import Purpose, Stream
from linbandit.numerics.seeds import instance_generators

ARMS = lb.GaussianArms(means=np.linspace(0, 1, 50) ** 2, noise=0)
OUTER, LEGACY, STANDARD = np.random.default_rng(1), np.random.RandomState(1), random.Random(1)
FROZEN = stats.uniform()
DRAWS = {
    "np.random": lambda: np.random.random(),  # noqa: NPY002
    "random": lambda: random.random(),
    "SciPy": lambda: FROZEN.rvs(),
    "a generator outside": lambda: OUTER.random(),
    "an older one": lambda: LEGACY.rand(),
    "the standard library's": lambda: STANDARD.random(),
    "one with no seed": lambda: np.random.default_rng().random(),
    "a Random with no seed": lambda: random.Random().random(),
    "np.random under njit": numba.njit(lambda: np.random.random()),  # noqa: NPY002
    "random under njit": numba.njit(lambda: random.random()),
}


def regrets(policy, environment=ARMS, replications=20, **options):
    options = {"horizon": 6, "checkpoints": []} | options
    return lb.simulate(policy, environment, replications=replications, **options).regret.tolist()


def assert_tied(policy, environment=ARMS, **options):
    first = regrets(policy, environment, **options)
    assert len(set(first)) > 12
    for draw in DRAWS.values():
        draw()
    assert regrets(policy, environment, range(17, 20), threads=2, **options) == first[17:]
    assert regrets(policy, environment, seed=1, **options) != first
    return first


def assert_tied_in_both_modes(policy, environment=ARMS):
    assert assert_tied(policy, environment) == pytest.approx(
        regrets(policy, environment, compiled=False)
    )


@pytest.mark.parametrize("name", DRAWS)
def test_in_an_instance(name):
    draw = DRAWS[name]
    assert_tied_in_both_modes(lb.UCB1(), lb.GaussianArms(means=lambda _: [draw(), 2], noise=0))


@pytest.mark.parametrize(
    "own",
    [
        lambda rng: rng.spawn(1)[0],
        copy.deepcopy,
        lambda rng: np.random.Generator(rng.bit_generator.jumped()),
        lambda rng: np.random.default_rng(rng.bit_generator.seed_seq),
    ],
)
def test_an_instance_from_a_relative_of_rng(own):
    arms = lb.GaussianArms(means=lambda rng: [own(rng).random(), 2], noise=0)
    assert_tied_in_both_modes(lb.UCB1(), arms)


def test_a_source_that_only_later_replications_use():
    first = next(instance_generators(0, range(1))).random()
    arms = lb.GaussianArms(
        means=lambda rng: [0 if rng.random() == first else random.random(), 2], noise=0
    )
    assert_tied_in_both_modes(lb.UCB1(), arms)


@pytest.mark.parametrize("name", DRAWS)
def test_in_an_uncompiled_step(name):
    class Mine(lb.Policy):
        def select(self, t, actions):
            return int(50 * DRAWS[name]())

    assert_tied(Mine(), compiled=False)


class Sticks(lb.Policy):
    draw: object = None

    def start(self, problem):
        self.place = self.draw() if self.draw else self.random.uniform()
        self.draw = None

    def select(self, t, actions):
        return int(50 * self.place)


@pytest.mark.parametrize("draw", [None, DRAWS["np.random"], DRAWS["one with no seed"]])
def test_in_a_policys_start(draw):
    assert_tied_in_both_modes(Sticks(draw=draw))


@pytest.mark.parametrize(
    "make", [np.random.default_rng, lambda: np.random.default_rng(0), lambda: random.Random(0)]
)
def test_a_generator_that_a_policy_keeps(make):
    class Mine(lb.Policy):
        def start(self, problem):
            self.kept = {"rng": make()}

        def select(self, t, actions):
            return int(50 * self.kept["rng"].random())

    assert_tied(Mine(), compiled=False)


def test_an_environment_goes_on_with_the_rng_that_it_keeps():
    class Mine(lb.Environment):
        def start(self, rng):
            self.rng, self.actions, self.theta = rng, np.zeros((2, 1)), np.ones(1)

        def offer(self, t):
            return np.array([[0.0], [self.rng.random()]])

    class First(lb.Policy):
        def select(self, t, actions):
            return 0

    expected = [rng.random(6).sum() for rng in instance_generators(0, range(20))]
    assert regrets(First(), Mine(noise=0), compiled=False) == pytest.approx(expected)


def test_the_callers_generators_go_on_as_if_nothing_had_happened():
    def following(between):
        np.random.seed(3), random.seed(3), LEGACY.seed(3), np.random.randn()  # noqa: NPY002
        OUTER.bit_generator.state = np.random.PCG64(3).state
        between()
        return np.random.randn(), random.random(), LEGACY.rand(), OUTER.random()  # noqa: NPY002

    arms = lb.GaussianArms(means=lambda _: [draw() for draw in DRAWS.values()], noise=0)
    assert following(lambda: regrets(lb.UCB1(), arms, compiled=False)) == following(int)
    assert np.random.default_rng().random() != np.random.default_rng().random()


@pytest.mark.parametrize(
    "means",
    [
        lambda _: list(os.urandom(2)),
        lambda _: [secrets.randbelow(9), 1],
        lambda _: [random.SystemRandom().random(), 1],
    ],
)
def test_what_no_seed_can_fix_is_refused(means):
    line = means.__code__.co_firstlineno
    with pytest.raises(TypeError, match=rf"test_isolation.py, line {line}: no seed.* self.random"):
        regrets(lb.UCB1(), lb.GaussianArms(means=means, noise=0))


def test_an_instance_from_an_iterator_is_refused():
    counter = itertools.count()
    with pytest.raises(TypeError, match="theta came out differently"):
        regrets(lb.UCB1(), lb.GaussianArms(means=lambda _: [next(counter), 1], noise=0))


@pytest.mark.parametrize("seed", [0, 7, 2**32, 2**128 + 5, 10**90])
@pytest.mark.parametrize("first", [0, 2**32 - 20, 2**32 - 5])
def test_generators_hashed_together_are_numpys(seed, first):
    for i, rng in enumerate(instance_generators(seed, range(first, first + 20)), first):
        theirs = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(0, i)))
        assert rng.random() == theirs.random()
        assert rng.spawn(2)[1].random() == theirs.spawn(2)[1].random()
        assert pickle.loads(pickle.dumps(rng)).spawn(1)[0].random() == theirs.spawn(1)[0].random()


def test_blocks_give_the_draws_of_the_compiled_forms_in_any_order():
    plain, looped = Stream(Purpose.POLICY), Stream(Purpose.POLICY)
    for stream in (plain, looped):
        stream.restart(5, 2), stream.settle(), stream.begin_round(9)
    rng = np.random.default_rng(0)
    for kind, count in zip(rng.integers(5, size=400), rng.integers(70, size=400), strict=True):
        out = np.zeros(count if kind < 2 else 1)
        if kind == 4:
            plain = pickle.loads(pickle.dumps(plain))
            continue
        name = ("uniform", "normal")[kind % 2]
        getattr(plain, f"{name}s_into")(out) if kind < 2 else out.fill(getattr(plain, name)())
        with np.errstate(over="ignore"), pytest.MonkeyPatch.context() as patch:
            for step in ("bits", "next_uniform", "next_normal", "tie_breaker"):
                patch.setattr(Stream, step, getattr(Stream, step).compiled_as)
            expected, tie = [getattr(looped, name)() for _ in out], looped.tie_breaker(int(count))
        np.testing.assert_allclose(out, expected, rtol=0, atol=1e-14)
        assert plain.tie_breaker(count) == tie


@pytest.mark.parametrize("compiled", [False, True])
def test_a_start_that_may_draw_unseen_runs_for_each_replication(tmp_path, monkeypatch, compiled):
    """As with PyTorch, whose generator no walk meets."""
    (folder := tmp_path / "site-packages").mkdir()
    code = "import random\nG = random.Random(0)\ndef draw(): return G.random()"
    (folder / "chance.py").write_text(code, encoding="utf-8")
    monkeypatch.syspath_prepend(folder)
    draw = importlib.import_module("chance").draw

    class Picks(lb.Policy):
        def start(self, problem):
            self.arm = int(50 * draw())

        def select(self, t, actions):
            return self.arm

    # The first few draws agree, so no trial could tell that this one varies.
    arms = lb.GaussianArms(means=lambda _: [0, 1 + (draw() < 0.1)], noise=0)
    try:
        assert len(set(regrets(lb.UCB1(), arms, 100, horizon=2, compiled=compiled))) == 2
        assert len(set(regrets(Picks(), compiled=compiled))) > 12
    finally:
        del sys.modules["chance"]
