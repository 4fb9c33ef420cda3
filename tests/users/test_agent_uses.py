"""Seeded searches of what users do with agents, against a loop that has none of our models."""

import functools
import pickle
import sys

import numpy as np
import pandas as pd
import pytest

import linbandit as lb
from linbandit import kit

both_ways = pytest.mark.parametrize("compiled", [True, False])
ARMS, D = 4, 3
COSTS = np.array([0.3, 0.0, 0.6, 0.1])


class ByHand:
    """LinUCB by normal equations."""

    def __init__(self, per_arm=False, costs=0.0, most=np.inf):
        self.per_arm, self.costs, self.most = per_arm, costs, most
        self.V, self.b = np.tile(np.eye(D), (ARMS, 1, 1)), np.zeros((ARMS, D))

    def scores(self, actions):
        inverses = np.linalg.inv(self.V)
        means = np.einsum("ai,aij,aj->a", actions, inverses, self.b)
        widths = np.sqrt(np.einsum("ai,aij,aj->a", actions, inverses, actions))
        return means + widths - self.costs

    def update(self, x, arm, reward):
        fits = arm if self.per_arm else slice(None)
        self.V[fits] += np.outer(x, x)
        self.b[fits] += min(reward, self.most) * x


def traced(step):
    @functools.wraps(step)
    def wrapper(self, actions, arm, reward):
        return step(self, actions, arm, reward)

    return wrapper


class Clips(lb.LinUCB):
    @traced
    def update(self, actions, arm, reward):
        super().update(actions, arm, min(reward, 0.5))


class Costs:
    def select(self, t, actions):
        return self.random.argmax(self.model.upper_bounds(actions, 1.0) - COSTS[: len(actions)])


class MixedIn(Costs, lb.LinUCB):
    pass


class CostlyBounds(lb.LinUCB):
    def upper_bounds(self, t, actions):
        return super().upper_bounds(t, actions) - COSTS[: len(actions)]


class Disjoint(lb.LinUCB):
    def start(self, problem):
        self.model = kit.model_for(problem, self.ridge, per_arm=True)


class Wraps(lb.Policy):
    inner: lb.Policy

    def start(self, problem):
        self.inner.start(problem)
        self.rounds = 0

    def select(self, t, actions):
        self.rounds += 1
        return self.inner.select(t, actions)

    def update(self, actions, arm, reward):
        self.inner.update(actions, arm, reward)

    def upper_bounds(self, t, actions):
        return self.inner.upper_bounds(t, actions)


class Own(lb.Policy):
    """It leaves its scores behind, and its `update` fails half way on a large reward."""

    def start(self, problem):
        self.fit, self.scores = lb.Ridge(problem.dimension), np.zeros(problem.arms)

    def select(self, t, actions):
        self.scores[:] = self.upper_bounds(t, actions)
        return np.argmax(self.scores)

    def upper_bounds(self, t, actions):
        bounds = np.zeros(len(actions))
        for a in range(len(actions)):
            mean, variance = self.fit.predict(actions[a])
            bounds[a] = mean + lb.sqrt(variance)
        return bounds

    def update(self, actions, arm, reward):
        self.fit.update(actions[arm], reward)
        if reward > 100:
            raise ValueError("too large")


USES = {
    "built in": (lb.LinUCB(), {}),
    "per arm": (lb.LinUCB(per_arm=True), {"per_arm": True}),
    "decorated": (Clips(), {"most": 0.5}),
    "mixed in": (MixedIn(), {"costs": COSTS}),
    "own bounds": (CostlyBounds(), {"costs": COSTS}),
    "own start": (Disjoint(), {"per_arm": True}),
    "wrapped": (Wraps(inner=Clips()), {"most": 0.5}),
    "own": (Own(), {}),
}


@both_ways
@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("seed", range(2))
def test_any_order_of_calls_gives_the_numbers_of_a_plain_loop(use, compiled, seed):
    policy, options = USES[use]
    rng, plain, due = np.random.default_rng(seed), ByHand(**options), []
    arms = ARMS if seed or use == "own start" else None
    agent = lb.Agent(policy, dimension=D, arms=arms, compiled=compiled)
    moves = ["select", "among", "reward", "reward", "unasked", "log", "fail", "discard", "pickle"]
    for move in ["select", *rng.choice(moves, 70)]:
        actions, reward = rng.normal(size=(ARMS, D)), rng.normal()
        arm = int(rng.integers(ARMS))
        if move in ("select", "among", "discard"):
            mask = (rng.uniform(size=ARMS) < 0.5) | (np.arange(ARMS) == arm) | (move != "among")
            chosen = agent.select(actions, among=mask if move == "among" else None)
            assert chosen == np.where(mask, plain.scores(actions), -np.inf).argmax()
            agent.discard() if move == "discard" else due.append((actions[chosen], chosen))
        elif move == "reward" and due:
            x, arm = due.pop(rng.integers(len(due)))
            agent.update(x, reward)
            plain.update(x, arm, reward)
        elif move == "unasked":
            agent.update(actions[arm], reward, arm=arm if plain.per_arm else None)
            plain.update(actions[arm], arm, reward)
        elif move == "log":
            agent.learn(actions, actions[:, 0], arms=range(ARMS) if plain.per_arm else None)
            for a, x in enumerate(actions):
                plain.update(x, a, x[0])
        elif move == "fail":
            with pytest.raises(ValueError, match="row 1 of the log"):
                agent.learn(actions[:2], [1.0, 999.0 if use == "own" else np.nan], arms=[0, 1])
        elif move == "pickle":
            agent = pickle.loads(pickle.dumps(agent))
    costs = COSTS if use == "mixed in" else 0  # which are in its select alone
    assert agent.upper_bounds(actions) - costs == pytest.approx(plain.scores(actions))


def interrupted(call, line):
    """Whether Ctrl-C, at the agent's own line with that number, stopped the call."""
    lines = iter(range(line, -1, -1))

    def trace(frame, event, _):
        if "tools/agent/" not in frame.f_code.co_filename.replace("\\", "/"):
            return None
        if event == "line" and next(lines) == 0:
            raise KeyboardInterrupt
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(earlier)
    return False


@both_ways
def test_ctrl_c_at_any_line_changes_nothing(compiled):
    policy, x = lb.ForcedSampling(q=0.3, h=0.5), [0.5, 1.0]
    agent, twin = (lb.Agent(policy, dimension=2, compiled=compiled) for _ in range(2))
    for call in [
        *[lambda a: a.select(x)] * 4,
        lambda a: a.discard(),
        lambda a: a.update(0, 1.0, covariates=x),
        lambda a: a.learn([0, 1], [0.5, 2.0], covariates=[x, x]),
    ]:
        line = 0
        while interrupted(functools.partial(call, agent), line):
            line += 1
        call(twin)
        assert line > 20
        assert agent._session.pending.rows().__repr__() == twin._session.pending.rows().__repr__()
        assert agent.estimate.tolist() == twin.estimate.tolist()
    assert [agent.select(x) for _ in range(30)] == [twin.select(x) for _ in range(30)]


def test_frames_masks_and_truth_values_mean_what_their_users_mean():
    log = pd.DataFrame({"age": [1.0, 2.0, 3.0], "is_new": [True, False, True]}, index=[7, 8, 9])
    agent, twin = (lb.Agent(lb.LinUCB(), dimension=2) for _ in range(2))
    agent.learn(log, log.age > 1)
    agent.learn(log, np.ma.array([5.0, 0.0, 0.0], mask=[False, True, True]))
    agent.update(log.iloc[1], np.True_)
    twin.learn([[1, 1], [2, 0], [3, 1], [1, 1], [2, 0]], [0, 1, 1, 5, 1])
    assert agent.estimate.tolist() == twin.estimate.tolist()
    assert agent.select(log, among=log.age == 2) == 1
    masked = np.ma.array(np.eye(2), mask=[[0, 0], [1, 1]])
    for call, cause in [
        (lambda: agent.select(log[["is_new", "age"]]), "columns"),
        (lambda: agent.update(log.iloc[0][::-1], 1), "columns"),
        (lambda: agent.update(next(log[["is_new", "age"]].itertuples(False)), 1), "columns"),
        (lambda: agent.learn(log[["is_new", "age"]], [1, 1, 1]), "columns"),
        (lambda: agent.learn(log, log.age[::-1]), "label their rows differently"),
        (lambda: agent.select(log, among=log.is_new[::-1]), "label their rows differently"),
        (lambda: agent.select(log, among=[1, 0, 1]), "ambiguous"),
        (lambda: agent.select(np.eye(2), among=[1, 0]), "ambiguous"),
        (lambda: agent.select(masked), "masked"),
        (lambda: agent.select(list(masked)), "masked"),
        (lambda: agent.update([1, 0], np.ma.masked), "masked"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
    assert agent.estimate.tolist() == twin.estimate.tolist()
