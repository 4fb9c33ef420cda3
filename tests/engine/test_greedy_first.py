"""Greedy-First beside its plain version, which is fed the engine's own history."""

import math

import numpy as np
import pytest
from reference import bastani

import linbandit as lb

BETAS = [[0.2, 1.0, 0.0], [0.0, -0.5, 0.5], [0.1, 0.0, -1.0]]
DIVERSE = lb.LinearResponse(betas=BETAS, noise=0.5)
# The last arm is never the best, so greedy drops it after a few pulls.
DOMINATED = lb.LinearResponse(betas=[*BETAS[:2], [-0.3, 0.0, 0.0]], noise=0.5)


def switches(policy, environment, horizon, **options):
    """When each run switched, given that all its choices were the plain version's."""
    probe = lb.Trace(["switched_at", "scores"], actions=True)
    runs = lb.simulate(
        policy, environment, horizon=horizon, checkpoints=range(1, horizon), probe=probe, **options
    )
    for _, rounds in runs.groupby("replication"):
        plain = bastani.GreedyFirst(3, 3, policy.h, policy.t0, policy.threshold)
        for row in rounds.itertuples():
            x = row.actions[0, :3]
            scores = plain.scores(row.t, x)
            assert scores[row.arm] >= scores.max() - 1e-7, f"round {row.t}"
            if plain.switched is None or plain.fallback.forced_arm() is None:
                np.testing.assert_allclose(row.scores, scores, rtol=1e-6, atol=1e-8)
            plain.update(row.t, x, row.arm, row.reward)
            assert row.switched_at == (math.inf if plain.switched is None else plain.switched)
    return runs.switched_at[runs.t == horizon]


def test_runs_that_stay_greedy_and_that_switch_at_once_or_later():
    times = switches(lb.GreedyFirst(t0=15, h=1.0), DOMINATED, 200, replications=24)
    assert (times == 15).any() and times.between(31, 200).any() and np.isinf(times).any()


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    "settings", [{}, {"t0": 0}, {"t0": 0, "h": 0.0}, {"t0": 5}, {"t0": 20, "threshold": 1.0}]
)
def test_action_for_action(settings, compiled):
    switches(lb.GreedyFirst(**settings), DIVERSE, 60, replications=2, compiled=compiled)


@pytest.mark.parametrize("constant", [0.0, 0.3])
def test_covariates_without_diversity_switch_at_4kd(constant):
    environment = lb.LinearResponse(betas=BETAS, covariates=lambda u: constant, noise=0.5)
    assert switches(lb.GreedyFirst(), environment, 60, compiled=False).item() == 36


def test_an_agent_makes_the_same_choices():
    agent = lb.Agent(lb.GreedyFirst(t0=4), dimension=2, arms=3)
    plain, rng = bastani.GreedyFirst(3, 3, 5.0, t0=4), np.random.default_rng(0)
    for t in range(1, 50):
        x = np.r_[1.0, rng.uniform(-1, 1, 2)]
        arm, scores = agent.select(x[1:]), plain.scores(t, x)
        assert scores[arm] >= scores.max() - 1e-9
        reward = BETAS[arm] @ x + 0.5 * rng.normal()
        agent.update(arm, reward, covariates=x[1:])
        plain.update(t, x, arm, reward)
    np.testing.assert_allclose(agent.estimate, [s.least_squares() for s in plain.fallback.all])


@pytest.mark.parametrize("bad", [{"h": -1}, {"t0": -1}, {"t0": 2.5}, {"threshold": 0}])
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        lb.GreedyFirst(**bad)
