"""CMM and DMM beside their plain versions, and as OFUL's confidence sets."""

import numpy as np
import pytest
from reference import flynn
from scipy import optimize

import linbandit as lb
from linbandit.kit import Kind, Problem

SETTINGS = {"noise": 0.3, "delta": 0.1, "ridge": 0.4, "norm_bound": 1.5}
PLAIN = {"cmm": flynn.CMM, "dmm": flynn.DMM}
THETA = np.array([0.9, -0.5, 0.3])
ROWS = np.random.default_rng(0).normal(size=(4, 3))
FRESH = lb.RandomActions(arms=4, theta=THETA, noise=0.3)
ENVIRONMENTS = {
    "fresh": FRESH,
    "fixed": lb.FixedActions(actions=ROWS, theta=THETA, noise=0.3),
    "arms": lb.GaussianArms(means=THETA, noise=0.3),
    "covariates": lb.LinearResponse(betas=ROWS[:2, :2] / 2, noise=0.3),
    "ragged": lb.ScriptedActions(sets=[ROWS, [[0, 0, 0], ROWS[0]]], theta=THETA, noise=0.3),
}

pytestmark = pytest.mark.parametrize("radius", PLAIN)


def assert_follows(radius, environment, settings, horizon, **options):
    runs = lb.simulate(
        lb.OFUL(radius=radius, **settings),
        environment,
        horizon=horizon,
        checkpoints=range(1, horizon),
        probe=lb.Trace(["model.scores"], actions=True),
        **options,
    )
    for _, rounds in runs.rename(columns={"model.scores": "bounds"}).groupby("replication"):
        plain = PLAIN[radius](rounds.actions.iloc[0].shape[1], **settings)
        for row in rounds.itertuples():
            bounds = plain.scores(row.t, row.actions)
            np.testing.assert_allclose(row.bounds[: len(bounds)], bounds, rtol=1e-6, atol=1e-7)
            assert bounds[row.arm] >= bounds.max() - 1e-6
            plain.update(row.actions, row.arm, row.reward)
    return plain


def trained(radius, seed, rows, **settings):
    rng = np.random.default_rng(seed)
    policy, plain = lb.OFUL(radius=radius, **settings), PLAIN[radius](3, **settings)
    policy.start(Problem(dimension=3, arms=4, kind=Kind.CHANGING))
    for x in rng.normal(size=(rows, 1, 3)):
        reward = x[0] @ THETA + 0.3 * rng.normal()
        policy.update(x, 0, reward)
        plain.update(x, 0, reward)
    return policy, plain


@pytest.mark.parametrize("environment", ENVIRONMENTS)
def test_every_bound_in_plain_python(radius, environment):
    assert_follows(radius, ENVIRONMENTS[environment], SETTINGS, 8, compiled=False)


def test_every_bound_compiled(radius):
    assert_follows(radius, FRESH, SETTINGS, 15, replications=2)


@pytest.mark.parametrize("compiled", [False, True])
def test_an_empty_ellipsoid_bounds_nothing(radius, compiled):
    too_small = SETTINGS | {"norm_bound": 0.05, "noise": 0.05}
    plain = assert_follows(radius, FRESH, too_small, 12, replications=2, compiled=compiled)
    assert min(map(plain.squared_radius, plain.grid())) < 0


@pytest.mark.parametrize("rows", [0, 1, 2, 30])
def test_bounds_lie_between_the_sets_best_point_and_the_mixtures(radius, rows):
    policy, plain = trained(radius, rows, rows, **SETTINGS)
    for x, bound in zip(ROWS, policy.upper_bounds(rows + 1, ROWS), strict=True):
        inside = [
            lambda theta: plain.norm_bound**2 - theta @ theta,
            lambda theta, a=1e-9: plain.squared_radius(a) - plain.squared_distance(theta, a),
        ]
        best = optimize.minimize(
            lambda theta, x=x: -x @ theta,
            THETA,
            constraints=[{"type": "ineq", "fun": each} for each in inside],
            tol=1e-10,
        )
        assert -best.fun - 1e-5 <= bound <= plain.bound(x, plain.ridge) + 1e-12
        assert radius == "dmm" or bound == pytest.approx(-best.fun, abs=1e-5)


def test_the_distance_is_within_the_radius_just_where_every_ellipsoid_holds(radius):
    policy, plain = trained(radius, 0, 5, **SETTINGS)
    seen = set()
    for theta in THETA + 0.5 * np.random.default_rng(1).normal(size=(150, 3)):
        is_inside = policy.confidence_distance(theta) <= policy.confidence_radius(6)
        assert is_inside == all(plain.holds(theta, a) for a in plain.grid())
        seen.add((bool(is_inside), bool(plain.holds(theta, plain.ridge))))
    assert seen == {(True, True), (False, True), (False, False)}


def test_a_parameter_on_the_sphere_is_covered_without_noise(radius):
    policy = lb.OFUL(radius=radius, noise=0, delta=0.1)
    environment = lb.RandomActions(arms=4, theta=np.full(3, np.sqrt(1 / 3) + 1e-16), noise=0)
    runs = lb.simulate(policy, environment, horizon=20, probe=lb.Coverage(), compiled=False)
    assert runs.misses.max() == 0


def test_an_agent_has_the_same_bounds(radius):
    agent = lb.Agent(lb.OFUL(radius=radius, **SETTINGS), dimension=3)
    plain = PLAIN[radius](3, **SETTINGS)
    for t in range(1, 6):
        np.testing.assert_allclose(agent.upper_bounds(ROWS), plain.scores(t, ROWS), rtol=1e-6)
        arm = agent.select(ROWS)
        agent.update(ROWS[arm], ROWS[arm] @ THETA)
        plain.update(ROWS, arm, ROWS[arm] @ THETA)
    np.testing.assert_allclose(agent.estimate, plain.estimate(plain.ridge))


def test_what_needs_an_ellipsoid_is_refused(radius):
    with pytest.raises(TypeError, match="unit ball"):
        lb.simulate(lb.OFUL(radius=radius, **SETTINGS), lb.UnitBall(theta=[1], noise=1), horizon=1)
    with pytest.raises(ValueError, match="is for OFUL"):
        lb.RarelySwitchingOFUL(radius=radius, growth=1, **SETTINGS)
