"""LinUCB as a plain NumPy loop, one replication at a time."""

import numpy as np

from benchmarks.everyday_workloads import WORKLOADS, on_sphere
from benchmarks.workloads import NOISE

ARMS, D = WORKLOADS["fresh"].arms, WORKLOADS["fresh"].dimension
THETA = np.full(D, D**-0.5)


class LinUCB:
    """It is called as an `Agent` is."""

    def __init__(self):
        self.inverse, self.b = np.eye(D), np.zeros(D)

    def select(self, actions):
        gains = actions @ self.inverse
        return (gains @ self.b + np.sqrt((gains * actions).sum(axis=1))).argmax()

    def update(self, x, reward):
        gain = self.inverse @ x
        self.inverse -= np.outer(gain, gain) / (1.0 + x @ gain)
        self.b += reward * x


def simulate(horizon, replications):
    """The whole game, with its draws and its regret."""
    rng, regrets = np.random.Generator(np.random.SFC64(0)), np.zeros(replications)
    for run in range(replications):
        policy, regret = LinUCB(), 0.0
        for _ in range(horizon):
            actions = on_sphere(rng, ARMS, D)
            expected, arm = actions @ THETA, policy.select(actions)
            policy.update(actions[arm], expected[arm] + NOISE * rng.standard_normal())
            regret += expected.max() - expected[arm]
        regrets[run] = regret
    return regrets


def driver(new_agent, rounds):
    """A player whose rounds are drawn beforehand, so that only the agent's calls take time."""
    rng = np.random.default_rng(0)
    sets = on_sphere(rng, rounds, ARMS, D)
    sets[0, 0] *= 2  # this breaks the first round's tie, so all agents make the same choices
    expected = sets @ THETA
    rewards = (expected + NOISE * rng.standard_normal((rounds, 1))).tolist()

    def play(horizon, _):
        agent, arms = new_agent(), []
        for actions, offered in zip(sets[:horizon], rewards, strict=False):
            arm = agent.select(actions)
            agent.update(actions[arm], offered[arm])
            arms.append(arm)
        return np.array([(expected.max(axis=1)[:horizon] - expected[range(horizon), arms]).sum()])

    return play
