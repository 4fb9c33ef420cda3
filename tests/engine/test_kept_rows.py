"""A row that a step keeps is the row that was offered, though the environment reuses its array."""

import collections

import numpy as np
import pandas as pd
import pytest

import linbandit as lb

THETA = [0.6, 0.8, 0.0]


class Turning(lb.Environment):
    def start(self, rng):
        self.theta, self.actions = np.array(THETA), np.eye(3)

    def offer(self, t):
        self.actions[0, 0] = np.cos(t)
        self.actions[1, 1] = self.random.normal()
        return self.actions


FRAME = pd.DataFrame({"x": np.linspace(-1, 1, 40), "label": ["a", "b"] * 20})
ENVIRONMENTS = {
    "fresh": lb.RandomActions(arms=5, theta=THETA, noise=0.3),
    "covariates": lb.LinearResponse(betas=[[0.1, 0.5], [0.0, -0.5]], noise=0.3),
    "sleeping": lb.SleepingArms(means=THETA, noise=0.3),
    "table": lb.Dataset(frame=FRAME, label="label"),
    "own": Turning(noise=0.3),
    "ball": lb.UnitBall(theta=THETA, noise=0.3),
}


class Keeps(lb.LinUCB):
    """`drift` is how far the kept row has moved from a copy of it."""

    def start(self, problem):
        super().start(problem)
        self.kept, self.copy = np.zeros(problem.dimension), np.zeros(problem.dimension)
        self.drift = 0.0

    def update(self, actions, arm, reward):
        super().update(actions, arm, reward)
        self.drift += np.abs(self.kept - self.copy).sum()
        self.kept, self.copy[:] = actions[arm], actions[arm]


class KeepsInAQueue(lb.LinUCB):
    def start(self, problem):
        super().start(problem)
        self.queue, self.drift = collections.deque(maxlen=3), 0.0

    def update(self, actions, arm, reward):
        super().update(actions, arm, reward)
        self.drift += sum(np.abs(kept - copy).sum() for kept, copy in self.queue)
        self.queue.append((actions[arm], actions[arm].copy()))


class KeepsTheOffer(lb.Probe):
    reports = ("drift",)

    def start(self, problem, policy):
        self.kept, self.copy = (np.zeros((problem.arms, problem.dimension)) for _ in range(2))
        self.drift = 0.0

    def observe(self, t, policy, environment, actions, arm, reward):
        self.drift += np.abs(self.kept - self.copy).sum()
        self.kept, self.copy[:] = actions, actions


@pytest.mark.parametrize("environment", ENVIRONMENTS)
@pytest.mark.parametrize(
    ("policy", "compiled"), [(Keeps, True), (Keeps, False), (KeepsInAQueue, False)]
)
def test_a_policys_row_stays(policy, compiled, environment):
    options = {"horizon": 30, "replications": 3, "compiled": compiled}
    runs = lb.simulate(policy(), ENVIRONMENTS[environment], probe=lb.Trace(["drift"]), **options)
    assert runs.drift.max() == 0


@pytest.mark.parametrize("compiled", [True, False])
def test_a_probes_offer_stays(compiled):
    options = {"horizon": 30, "replications": 3, "compiled": compiled}
    runs = lb.simulate(lb.LinUCB(), ENVIRONMENTS["fresh"], probe=KeepsTheOffer(), **options)
    assert runs.drift.max() == 0


def test_a_row_stays_in_a_policy_that_is_started_for_each_replication():
    class Draws(Keeps):
        def start(self, problem):
            super().start(problem)
            self.luck = self.random.uniform()

    probe = lb.Trace(["drift", "luck"])
    runs = lb.simulate(Draws(), ENVIRONMENTS["fresh"], horizon=30, replications=3, probe=probe)
    assert not runs.drift.any() and runs.luck.nunique() == 3
