"""Each policy beside the plain version in `reference`, which is fed the engine's own history."""

import dataclasses
import itertools
import math

import numpy as np
import pytest
from engine_cases import (
    BETAS,
    COMPILED,
    ENVIRONMENTS,
    POLICIES,
    RADII,
    RANDOMISED,
    ROWS,
    SETTINGS,
    WIDTHS,
)
from engine_tools import numpy_normals, numpy_uniforms, trace
from reference import aps, baselines, gz

import linbandit as lb
from linbandit.numerics.random import Purpose, Stream
from linbandit.policies.forced_sampling import Schedule, startup_pulls
from linbandit.probes.trace import Trace

FINITE = [name for name in ENVIRONMENTS if name != "ball"]
ON_THE_BALL = [*RADII, "rarely", "rarely-printed", "linucb", "greedy"]
GAMES = [
    *itertools.product([*ON_THE_BALL, "per-arm"], FINITE),
    *itertools.product(ON_THE_BALL, ["ball"]),
    *itertools.product([*WIDTHS, "ucb1"], ["arms"]),
    ("forced", "covariates"),
]
LONGEST = np.linalg.norm(ROWS, axis=1)
ACTION_BOUNDS = {"fixed": LONGEST[:6].max(), "scripted": LONGEST.max(), "covariates": math.sqrt(3)}


def plain_version(policy, arms, d, action_bound=1.0):
    match policy:
        case lb.OFUL():
            radius = getattr(aps, f"{policy.radius.replace('-', '_')}_radius")
            settings = {name: getattr(policy, name) for name in SETTINGS}
            settings["action_bound"] = policy.action_bound or action_bound
            if isinstance(policy, lb.RarelySwitchingOFUL):
                return aps.RarelySwitchingOFUL(d, radius, policy.growth, policy.printed, **settings)
            return aps.OFUL(d, radius, **settings)
        case lb.LinUCB(per_arm=True):
            return baselines.PerArmLinUCB(arms, d, policy.alpha, policy.ridge)
        case lb.LinUCB():
            return baselines.LinUCB(d, policy.alpha, policy.ridge)
        case lb.Greedy() | lb.EpsilonGreedy() | lb.ThompsonSampling():
            return baselines.Greedy(d, policy.ridge)
        case lb.UCBDelta():
            return aps.UCBDelta(arms, policy.delta, policy.noise, policy.width)
        case lb.UCB1():
            return baselines.UCB1(arms)
        case lb.ForcedSampling():
            return gz.ForcedSampling(arms, policy.q, policy.h, d // arms - 1, policy.startup)


def replay(policy, table, action_bound=1.0):
    """Each round, with the plain version as it stood before the reward, and its scores."""
    for _, rounds in table.groupby("replication"):
        plain = plain_version(policy, *rounds.actions.iloc[0].shape, action_bound)
        for row in rounds.itertuples():
            yield row, plain, plain.scores(row.t, row.actions)
            plain.update(row.actions, row.arm, row.reward)


def assert_is_best(row, scores):
    assert scores[row.arm] >= scores.max() - 1e-9, f"round {row.t}"


def assert_follows(policy, table, action_bound=1.0, *, on_the_ball=False, compared=None):
    for row, plain, scores in replay(policy, table, action_bound):
        if on_the_ball:
            assert np.linalg.norm(row.actions) == pytest.approx(1, abs=1e-14)
            assert scores[0] == pytest.approx(plain.ball_optimum(), rel=1e-11), f"round {row.t}"
        assert_is_best(row, scores)
        if compared and row.t in compared:
            np.testing.assert_allclose(compared[row.t], scores, rtol=1e-9, atol=1e-11)
        solves = getattr(plain, "updates", row.t if isinstance(policy, lb.OFUL) else math.nan)
        np.testing.assert_equal(row.updates, solves)


@pytest.fixture
def compared(monkeypatch):
    """By round, the scores among which an interpreted policy first chose."""
    seen, argmax = {}, Stream.argmax

    def recording(self, scores):
        seen.setdefault(int(self.round), np.array(scores))
        return argmax(self, scores)

    monkeypatch.setattr(Stream, "argmax", recording)
    return seen


@pytest.mark.parametrize(("name", "environment"), GAMES)
def test_every_score_and_action(name, environment, compared):
    table = trace(name, environment, 40, debug=True)
    assert compared or environment == "ball"
    bound, on_the_ball = ACTION_BOUNDS.get(environment, 1.0), environment == "ball"
    assert_follows(POLICIES[name], table, bound, on_the_ball=on_the_ball, compared=compared)


@pytest.mark.parametrize(("name", "environment"), [g for g in COMPILED if g[0] not in RANDOMISED])
def test_compiled_action_for_action(name, environment):
    table = trace(name, environment, 250, seed=1)
    bound = ACTION_BOUNDS.get(environment, 1.0)
    assert_follows(POLICIES[name], table, bound, on_the_ball=environment == "ball")


@pytest.mark.parametrize("action_bound", [None, 7.0])
@pytest.mark.parametrize("radius", RADII)
def test_radius_and_log_determinant(radius, action_bound):
    policy = lb.OFUL(radius=radius, action_bound=action_bound, **SETTINGS)
    table = trace(policy, "fixed", 12, debug=True)
    coverage = trace(policy, "fixed", 12, debug=True, probe=lb.Coverage())
    for row, plain, _ in replay(policy, table, ACTION_BOUNDS["fixed"]):
        assert coverage.radius[row.Index] == pytest.approx(plain.current_radius(), rel=1e-13)
        assert coverage.log_det[row.Index] == pytest.approx(plain.log_det(), abs=1e-13)


def test_danis_radius_where_its_second_term_leads():
    policy = lb.OFUL(radius="dani", noise=1.0, delta=1e-30)
    table = trace(policy, lb.UnitBall(theta=[1], noise=1), 3, debug=True, probe=lb.Coverage())
    assert table.radius[2] == pytest.approx(8 / 3 * math.log(4e30), rel=1e-13)


@pytest.mark.parametrize("environment", ["fixed", "covariates", "ball"])
def test_probes_measure_the_true_error(environment):
    policy = lb.OFUL(noise=0.1, delta=0.5, ridge=0.6, norm_bound=0.4)  # too small, so it misses
    theta = BETAS[:2].ravel() if environment == "covariates" else ENVIRONMENTS[environment].theta
    table, coverage, estimation = (
        trace(policy, environment, 20, debug=True, probe=probe)
        for probe in (Trace(actions=True), lb.Coverage(), lb.Estimation())
    )
    ratios, errors, eigenvalues = [], [], []
    for _, plain, _ in replay(policy, table):
        error = plain.estimate() - theta
        ratios.append(math.sqrt(error @ plain.V @ error) / plain.current_radius())
        errors.append(np.linalg.norm(error))
        eigenvalues.append(np.linalg.eigvalsh(plain.V)[0])
    assert coverage.misses.iloc[-1] > 0
    np.testing.assert_array_equal(coverage.misses, np.cumsum(np.array(ratios) > 1))
    np.testing.assert_allclose(coverage.worst_ratio, np.maximum.accumulate(ratios), rtol=1e-10)
    # Estimation looks after the round's reward, and Coverage before it.
    np.testing.assert_allclose(estimation.estimation_error[:-1], errors[1:], rtol=1e-10)
    np.testing.assert_allclose(estimation.smallest_eigenvalue[:-1], eigenvalues[1:], rtol=1e-10)


@pytest.mark.parametrize("arms", [2, 3])
@pytest.mark.parametrize("startup", [None, 1, 2])
@pytest.mark.parametrize("h", [0, 0.8, 100])
def test_forced_sampling(arms, startup, h):
    policy = lb.ForcedSampling(q=0.3, h=h, startup=startup)
    assert_follows(policy, trace(policy, lb.LinearResponse(betas=BETAS[:arms], noise=0.5), 120))


@pytest.mark.parametrize(
    "covariates", [lambda u: lb.where(u < 0.6, -1.0, 1.0), lambda u: 0.3, lambda u: 0.0]
)
def test_forced_sampling_on_singular_designs(covariates, compared):
    policy = lb.ForcedSampling(q=0.6, h=0.8, startup=1)
    environment = lb.LinearResponse(betas=BETAS, covariates=covariates, noise=0.5)
    assert_follows(policy, trace(policy, environment, 50, debug=True), compared=compared)


def test_forced_sampling_rules_out_an_arm_at_exactly_half_of_h(compared):
    def first_choice(h):  # when all samples so far are forced ones
        compared.clear()
        trace(dataclasses.replace(POLICIES["forced"], h=h), "covariates", 20, debug=True)
        return compared[min(compared)]

    gap = np.ptp(first_choice(1e9))
    assert np.isfinite(first_choice(2 * gap * (1 + 1e-9))).sum() == 2
    assert np.isfinite(first_choice(2 * gap * (1 - 1e-9))).sum() == 1


@pytest.mark.parametrize("arms", [2, 3, 5])
@pytest.mark.parametrize("q", [0.02, 0.1, 0.5, 1.0, 1.2, 3.0])
@pytest.mark.parametrize("d", [1, 12])
def test_schedule(arms, q, d):
    schedule = Schedule(q, startup_pulls(q, d, arms), arms)
    for t in range(1, 2000):
        turn = schedule.turn(t)
        assert (turn if turn >= 0 else None) == gz.forced_arm(t, q, d, arms=arms), f"round {t}"


@pytest.mark.parametrize("environment", FINITE)
@pytest.mark.parametrize("epsilon", [0, 0.3, 1])
def test_epsilon_greedy(environment, epsilon):
    policy = dataclasses.replace(POLICIES["epsilon"], epsilon=epsilon)
    draws = numpy_uniforms(0, Purpose.POLICY, 0, 60).reshape(-1, 2)
    for row, _, scores in replay(policy, trace(policy, environment, 30, debug=True)):
        coin, choice = draws[row.Index]
        if coin < epsilon:
            assert row.arm == int(choice * len(scores))
        else:
            assert_is_best(row, scores)


@pytest.mark.parametrize("environment", FINITE)
def test_uniform(environment):
    table = trace("uniform", environment, 30, debug=True)
    expected = numpy_uniforms(0, Purpose.POLICY, 0, 30) * table.actions.map(len)
    assert table.arm.tolist() == expected.astype(int).tolist()


class Sample(Trace):
    def columns(self, batch, policy, environment):
        samples = np.fromiter(batch.read(policy, "sample"), dtype=object)
        return super().columns(batch, policy, environment) | {"sample": samples}


@pytest.mark.parametrize("environment", ENVIRONMENTS)
def test_thompson_samples_are_its_normals_in_the_posteriors_units(environment):
    policy = POLICIES["thompson"]
    table = trace(policy, environment, 30, debug=True, probe=Sample(actions=True))
    normals = numpy_normals(0, Purpose.POLICY, 0, np.stack(table["sample"]).size).reshape(30, -1)
    for row, plain, _ in replay(policy, table):
        mean, covariance = baselines.thompson_moments(plain.V, plain.b, policy.scale)
        distance = (row.sample - mean) @ np.linalg.solve(covariance, row.sample - mean)
        assert distance == pytest.approx(np.sum(normals[row.Index] ** 2), rel=1e-9)
        assert_is_best(row, row.actions @ row.sample)
        if environment == "ball":
            np.testing.assert_allclose(row.actions[0], row.sample / np.linalg.norm(row.sample))


def test_thompson_plays_an_action_as_often_as_the_posterior_favours_it():
    policy, actions = POLICIES["thompson"], np.array([[1.0, 0.5], [0.2, 1.0]])
    environment = lb.FixedActions(actions=actions, theta=[0.6, 0.0], noise=0.3)
    chances, played = [], []
    for row, plain, _ in replay(policy, trace(policy, environment, 10, replications=800)):
        mean, covariance = baselines.thompson_moments(plain.V, plain.b, policy.scale)
        gap = actions[0] - actions[1]
        chances.append(math.erfc(-(gap @ mean) / math.sqrt(2 * gap @ covariance @ gap)) / 2)
        played.append(row.arm == 0)
    chances = np.array(chances)
    assert abs(np.sum(played - chances)) < 4 * math.sqrt(np.sum(chances * (1 - chances)))


@pytest.mark.parametrize("environment", ["arms", "fixed", "ball"])
def test_both_rarely_switching_forms_agree_on_a_fixed_set(environment):
    kept, printed = (trace(p, environment, 30, debug=True) for p in ("rarely", "rarely-printed"))
    assert kept.regret.tolist() == printed.regret.tolist()
    assert 1 < kept.updates.iloc[-1] < 30
