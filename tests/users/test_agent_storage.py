import copy
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import linbandit as lb
from linbandit.tools.agent import storage


class Legacy(lb.Policy):
    """With a view of its own array, and NumPy's global generator."""

    def start(self, problem):
        self.table = np.zeros((2, problem.arms))
        self.totals = self.table[1]

    def select(self, t, actions):
        return (self.table[1] + np.random.normal(size=len(actions))).argmax()  # noqa: NPY002

    def update(self, actions, arm, reward):
        self.totals[arm] += reward


def play(agent, rounds, due):
    """Each reward comes three rounds late. `due` holds those that have not come yet."""
    chosen, kind = [], agent._dialect.kind.name
    for t in rounds:
        actions = np.random.default_rng(t).normal(size=(3, 3))
        offer = {"ARMS": None, "CONTEXTS": actions[0]}.get(kind, actions)
        chosen.append(arm := agent.select(offer))
        action = actions[arm] if offer is actions else arm
        due.append((action, actions[arm, 1], offer if kind == "CONTEXTS" else None))
        if len(due) > 3:
            action, reward, covariates = due.pop(0)
            agent.update(action, reward, covariates=covariates)
    return chosen


@pytest.mark.parametrize(
    ("policy", "compiled"),
    [
        (lb.ThompsonSampling(), True),
        (lb.ThompsonSampling(), False),
        (lb.LinUCB(per_arm=True), True),
        (lb.UCB1(), True),
        (lb.ForcedSampling(q=0.3, h=0.5), True),
        (Legacy(), False),
    ],
)
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))]
)
def test_a_copy_goes_on_as_the_original_would_have(policy, compiled, clone):
    never_copied, agent = (lb.Agent(policy, dimension=3, seed=4, compiled=compiled) for _ in "ab")
    expected, due = play(never_copied, range(60), []), []
    agent, original = clone(agent), agent
    chosen = play(agent, range(9), due)
    twin = clone(agent)
    assert chosen + play(twin, range(9, 60), list(due)) == expected
    assert chosen + play(agent, range(9, 60), due) == expected
    assert play(original, range(60), []) == expected
    if not isinstance(policy, Legacy):
        assert twin.estimate.tolist() == never_copied.estimate.tolist()


def test_a_saved_agent_goes_on_in_another_process(tmp_path):
    agent = lb.Agent(lb.ThompsonSampling(), dimension=3, seed=4)
    play(agent, range(9), [])
    agent.save(tmp_path / "agent")
    program = (
        "from test_agent_storage import *\n"
        "agent = lb.Agent.load(sys.argv[1])\n"
        "print(play(agent, range(40), []), agent.estimate.tolist())"
    )
    command = [sys.executable, "-c", program, tmp_path / "agent"]
    printed = subprocess.check_output(command, cwd=Path(__file__).parent, text=True)
    assert printed.strip() == f"{play(agent, range(40), [])} {agent.estimate.tolist()}"


def test_an_agent_with_a_lambda_is_copied():
    policy = lb.OFUL(radius=lambda t, d, log_det: 1.0 * t)
    agent = lb.Agent(policy, dimension=1, compiled=False)
    agent.update([1], 1)
    assert copy.deepcopy(agent).radius == 2


def test_a_damaged_file_is_refused(tmp_path):
    agent, path = lb.Agent(lb.UCB1(), dimension=3), tmp_path / "agent"
    agent.learn([0, 1], [0.25, 0.5])
    agent.save(path)
    whole = path.read_bytes()
    cut = [whole[:length] for length in range(0, len(whole), 97)]
    places = range(200, len(whole) - 30, 13)
    flipped = [whole[:i] + bytes([whole[i] ^ 4]) + whole[i + 1 :] for i in places]
    for content in [*cut, *flipped, b"arm,reward\n"]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="damaged"):
            lb.Agent.load(path)
    path.write_bytes(pickle.dumps([1]))
    with pytest.raises(ValueError, match="holds a list"):
        lb.Agent.load(path)


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT", 2)
        lb.Agent(lb.UCB1(), dimension=3).save(tmp_path / "agent")
    with pytest.raises(ValueError, match=r"format 2.*newer release"):
        lb.Agent.load(tmp_path / "agent")


def test_state_that_no_longer_fits_its_policy_is_refused(monkeypatch):
    content, start = pickle.dumps(lb.Agent(lb.UCB1(), dimension=3)), lb.UCB1.start

    def start_more(self, problem):
        start(self, problem)
        self.squares = np.zeros(problem.arms)

    monkeypatch.setattr(lb.UCB1, "start", start_more)
    with pytest.raises(ValueError, match="squares is new"):
        pickle.loads(content)
