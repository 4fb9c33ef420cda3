"""A user's own steps in an agent: what `select` leaves, `among`, globals, and state of any sort."""

import pickle

import numpy as np
import pandas as pd
import pytest

import linbandit as lb
from linbandit import kit

both_ways = pytest.mark.parametrize("compiled", [True, False])
D = 3


class Weighted(lb.Policy):
    """As in EXP3. The default in the class must not hide that `select` sets it."""

    remembered: tuple = ()
    chance = 1.0

    def declare(self):
        return kit.Declaration(estimate="sums", remembers=self.remembered)

    def start(self, problem):
        self.sums = np.zeros(2)

    def select(self, t, actions):
        self.chance = 1 / (t + 1)
        return t % 2

    def update(self, actions, arm, reward):
        self.sums[arm] += reward / self.chance


class KeepsRow(Weighted):
    def start(self, problem):
        self.sums, self.x = np.zeros(2), np.zeros(2)

    def select(self, t, actions):
        self.x[:] = actions[t % 2]
        return t % 2

    def update(self, actions, arm, reward):
        self.sums += reward * self.x


class KeepsChoice(Weighted):
    """Its `select` sets what `start` has set, so that no comparison shows it."""

    def start(self, problem):
        self.sums, self.last = np.zeros(2), 0

    def select(self, t, actions):
        self.last = 0
        return self.last

    def update(self, actions, arm, reward):
        self.sums[self.last] += reward


@both_ways
@pytest.mark.parametrize(
    ("cls", "name", "right"), [(Weighted, "chance", [8, 6]), (KeepsRow, "x", [2, 2])]
)
def test_what_select_leaves_is_put_back_or_the_late_reward_is_refused(cls, name, right, compiled):
    def late(policy):
        agent = lb.Agent(policy, dimension=2, arms=2, compiled=compiled)
        for arm in [agent.select(np.eye(2)) for _ in range(4)]:
            agent.update(np.eye(2)[arm], 1.0, arm=arm)
        return agent.estimate.tolist()

    with pytest.raises(ValueError, match=rf"reads self\.{name}\b.*remembers"):
        late(cls())
    assert late(cls(remembered=(name,))) == pytest.approx(right)
    agent = lb.Agent(cls(), dimension=2, compiled=compiled)
    for _ in range(4):
        agent.update(np.eye(2)[agent.select(np.eye(2))], 1.0)
    assert agent.estimate == pytest.approx(right)


@both_ways
@pytest.mark.parametrize("cls", [Weighted, KeepsRow, KeepsChoice])
def test_a_policy_that_needs_its_selection_learns_from_no_log(cls, compiled):
    agent = lb.Agent(cls(), dimension=2, arms=2, compiled=compiled)
    with pytest.raises(ValueError, match="reads self"):
        agent.learn([[0, 1]], [1.0], arms=[1])
    assert not agent.estimate.any()


def test_scratch_may_be_read_late():
    class Relaxed(Weighted):
        scratch = ("chance",)

    agent = lb.Agent(Relaxed(), dimension=2, compiled=False)
    first, _ = agent.select(np.eye(2)), agent.select(np.eye(2))
    agent.update(np.eye(2)[first], 1.0)
    assert agent.estimate == pytest.approx([0, 3])


@both_ways
def test_among_never_renumbers_the_rows_of_a_users_select(compiled):
    class LeastShown(lb.LinUCB):
        def declare(self):  # which only passes on the by_vector of LinUCB
            return super().declare().but(estimate="shown")

        def start(self, problem):
            super().start(problem)
            self.shown = np.zeros(problem.arms)

        def select(self, t, actions):
            arm = self.least(self.shown[: len(actions)] + 0.1 * np.arange(len(actions)))
            self.shown[arm] += 1
            return arm

        def least(self, counts):
            return self.random.argmax(-counts)

    class Unsteered(LeastShown):
        def least(self, counts):
            return np.argmin(counts)

    agent = lb.Agent(LeastShown(), dimension=3, arms=3, compiled=compiled)
    assert [agent.select(np.eye(3), among=a) for a in ([1, 2], [1, 2], None)] == [1, 2, 0]
    agent = lb.Agent(Unsteered(), dimension=3, arms=3, compiled=compiled)
    with pytest.raises(ValueError, match="cannot steer"):
        agent.select(np.eye(3), among=[1, 2])
    assert agent.select(np.eye(3)) == 0


@both_ways
def test_a_users_random_choice_among_some_rows_is_its_choice_from_those_alone(compiled):
    class Explores(kit.LinearPolicy):
        def select(self, t, actions):
            if self.random.uniform() < 0.5:
                return self.random.integer(len(actions))
            return self.model.optimistic(actions, 0.0, self.random)

    agent, twin = (lb.Agent(Explores(), dimension=D, compiled=compiled) for _ in range(2))
    rng = np.random.default_rng(0)
    for _ in range(30):
        actions, allowed = rng.normal(size=(5, D)), np.sort(rng.permutation(5)[:3])
        arm = agent.select(actions, among=allowed)
        assert arm == allowed[twin.select(actions[allowed])]
        for each in (agent, twin):
            each.update(actions[arm], actions[arm, 0])


def test_a_compiled_agent_sees_a_global_change():
    prices = np.array([1.0, 0.0])

    class Dearest(lb.Policy):
        def start(self, problem):
            self.rounds = 0

        def select(self, t, actions):
            self.rounds += 1
            return np.argmax(prices) if self.rounds < 3 else 2

    agent = lb.Agent(Dearest(), dimension=3, arms=3)
    assert agent.select(np.eye(3)) == 0
    prices[:] = 0.0, 1.0
    assert [agent.select(np.eye(3)) for _ in range(2)] == [1, 2]


def test_a_global_that_keeps_changing_is_left_to_python():
    level = 0.0

    class Follows(lb.Policy):
        def select(self, t, actions):
            return int(level) % 3

    agent, chosen = lb.Agent(Follows(), dimension=3, arms=3), []
    with pytest.warns(RuntimeWarning, match="keeps changing"):
        for _ in range(15):
            level += 1.0
            chosen.append(agent.select(np.eye(3)))
    assert chosen == [1, 2, 0] * 5


@both_ways
def test_an_arm_that_the_agent_put_in_is_not_credited_to_the_policys_choice(compiled):
    agent = lb.Agent(KeepsChoice(), dimension=2, arms=2, compiled=compiled)
    assert agent.select(np.eye(2), among=[1]) == 1
    with pytest.raises(ValueError, match=r"reads self\.last"):
        agent.update([0, 1], 1.0)


@both_ways
@pytest.mark.parametrize("share", [0.0, 1.0])
def test_state_for_each_row_survives_a_larger_offer(share, compiled):
    class Tallies(lb.Greedy):
        def declare(self):
            return super().declare().but(estimate="sizes")

        def start(self, problem):
            super().start(problem)
            self.sizes = np.full(problem.arms, share / problem.arms)

        def select(self, t, actions):
            self.sizes[len(actions) - 1] += 1.0
            return 0

    agent = lb.Agent(Tallies(), dimension=1, compiled=compiled)
    for rows in (2, 40, 2):
        agent.select(np.arange(float(rows))[:, None])
    sizes = agent.estimate
    assert np.flatnonzero(sizes > 0.5).tolist() == [1, 39]
    assert sizes.sum() == pytest.approx(3 + share)


class Historian(lb.Policy):
    """Its state is of many sorts, so no compiler can read it."""

    def declare(self):
        return kit.Declaration(estimate="total")

    def start(self, problem):
        self.rows, self.by_arm, self.note = [], {}, {"rounds": [0]}
        self.frame, self.total = pd.DataFrame({"x": [1.0]}), 0.0
        self.add = lambda reward: setattr(self, "total", self.total + reward)

    def select(self, t, actions):
        self.note["rounds"][0] = t
        self.by_arm.setdefault(t % len(actions), lb.Ridge(1))
        return t % len(actions)

    def update(self, actions, arm, reward):
        self.rows.append((actions[arm], reward))
        self.by_arm.setdefault(arm, lb.Ridge(1)).update(actions[arm], reward)
        self.add(reward * self.frame.x[0] * len(self.rows))
        if reward < 0:
            raise ArithmeticError


class Candid(Historian):
    scratch = ("note", "by_arm")


def test_any_state_is_put_back_and_copied():
    agent, rows = lb.Agent(Candid(), dimension=1, compiled=False), [[1.0], [2.0], [3.0]]
    first, second, third = (agent.select(rows) for _ in range(3))
    agent.update(rows[second], 1.0)
    with pytest.raises(ArithmeticError):
        agent.update(rows[first], -1.0)
    twin = pickle.loads(pickle.dumps(agent))
    for each in (twin, agent):
        each.update(rows[first], 10.0)
        each.update(rows[third], 100.0)
        assert each.estimate == 321


def test_steps_that_need_python_take_rewards_in_order_unless_they_declare_otherwise():
    class Edited(Candid):
        def update(self, actions, arm, reward):
            super().update(actions, arm, reward * self.note["rounds"][0])

    rows = [[1.0], [2.0], [3.0]]
    for cls, right in [(Historian, 5), (Edited, 10)]:
        agent = lb.Agent(cls(), dimension=1, compiled=False)
        first, second = agent.select(rows), agent.select(rows)
        with pytest.raises(ValueError, match=r"remembers.*scratch = \(\)"):
            agent.update(rows[first], 1.0)
        agent.update(rows[second], 5.0)
        assert agent.estimate == right


def test_no_step_is_run_on_trial(capsys):
    class Tells(lb.LinUCB):
        scratch = ()

        def start(self, problem):
            print("start")
            super().start(problem)

        def select(self, t, actions):
            print("select")
            return super().select(t, actions)

        def update(self, actions, arm, reward):
            print("update")
            super().update(actions, arm, reward)

    agent = lb.Agent(Tells(), dimension=1, compiled=False)
    agent.learn([[1.0]], [1.0])
    assert agent.select(np.arange(40.0)[:, None]) == 39
    assert capsys.readouterr().out.split() == ["start", "update", "select"]


@both_ways
def test_what_is_put_back_for_a_reward_does_not_set_select_back(compiled):
    class Counts(Weighted):
        def select(self, t, actions):
            self.chance /= 2
            return t % 2

    agent = lb.Agent(Counts(remembered=("chance",)), dimension=2, compiled=compiled)
    first, second = agent.select(np.eye(2)), agent.select(np.eye(2))
    for arm in (second, first):
        agent.update(np.eye(2)[arm], 1.0)
    agent.update(np.eye(2)[agent.select(np.eye(2))], 1.0)
    assert agent.estimate.tolist() == [4, 2 + 8]


def test_an_attribute_is_not_taken_for_its_namesake_in_another_part():
    class Namesake(lb.Policy):
        def declare(self):
            return kit.Declaration(estimate="fit.estimate")

        def start(self, problem):
            self.fit, self.lower = lb.Ridge(1), 0.0  # as a fit calls its factor

        def select(self, t, actions):
            self.lower = actions.min()
            return 0

        def update(self, actions, arm, reward):
            self.fit.update(actions[arm], reward)

    agent = lb.Agent(Namesake(), dimension=1, arms=2, compiled=False)
    agent.update([1.0], 3.0, arm=1)
    assert agent.estimate == pytest.approx([1.5])


def test_a_subclass_of_a_built_in_needs_only_its_declaration():
    class Halves(lb.ForcedSampling):
        def update(self, actions, arm, reward):
            super().update(actions, arm, reward / 2)

    class Forgets(Halves):
        def declare(self):
            return kit.Declaration()

    agent, other = (lb.Agent(c(q=1, h=1), dimension=1, compiled=False) for c in (Halves, Forgets))
    agent.learn([0, 0], [2, 6], covariates=[[0], [1]])
    assert agent.estimate[0] == pytest.approx([1, 2])
    with pytest.raises(ValueError, match=r"reads self\.is_forced"):
        other.update(0, 2, covariates=[0])


def test_a_global_that_makes_update_read_what_select_set_is_noticed():
    is_weighted = False

    class Switches(Weighted):
        def update(self, actions, arm, reward):
            self.sums[arm] += reward / self.chance if is_weighted else reward

    agent = lb.Agent(Switches(), dimension=2, compiled=False)
    first, second, _ = (agent.select(np.eye(2)) for _ in range(3))
    agent.update(np.eye(2)[first], 1.0)
    is_weighted = True
    with pytest.raises(ValueError, match=r"reads self\.chance"):
        agent.update(np.eye(2)[second], 1.0)
    assert agent.estimate.tolist() == [0, 1]


@both_ways
def test_what_select_remembers_is_not_guessed_for_an_arm_that_it_did_not_choose(compiled):
    agent = lb.Agent(Weighted(remembered=("chance",)), dimension=2, arms=2, compiled=compiled)
    with pytest.raises(ValueError, match=r"among leaves out.*self\.chance"):
        agent.select(np.eye(2), among=[0])
    agent.update(np.eye(2)[agent.select(np.eye(2), among=[1])], 1.0)
    assert agent.estimate.tolist() == [0, 2]


@both_ways
def test_a_named_discard_withdraws_the_oldest_and_undoes_no_round(compiled):
    agent = lb.Agent(Weighted(remembered=("chance",)), dimension=2, arms=2, compiled=compiled)
    assert [agent.select(np.eye(2)) for _ in range(3)] == [1, 0, 1]
    agent.discard([0, 1])
    agent.update([0, 1], 1.0)
    assert agent.estimate.tolist() == [0, 4] and agent.select(np.eye(2)) == 0


@both_ways
@pytest.mark.parametrize(
    "base", [lb.LinUCB(), lb.LinUCB(per_arm=True), lb.Greedy()], ids=["shared", "per arm", "greedy"]
)
def test_among_goes_by_the_features_that_a_subclass_makes(base, compiled):
    class Squares(type(base)):
        def select(self, t, actions):
            return super().select(t, actions**2)

        def update(self, actions, arm, reward):
            super().update(actions**2, arm, reward)

    policy = Squares(per_arm=True) if getattr(base, "per_arm", False) else Squares()
    agent, rows = lb.Agent(policy, dimension=1, compiled=compiled), np.array([[3.0], [-2], [1]])
    for arm in range(3):
        agent.update(rows, rows[arm, 0] ** 2, arm=arm)
    assert agent.select(rows) == 0 and agent.select(rows, among=[1, 2]) == 1


@both_ways
def test_a_wrapper_that_only_forwards_chooses_among_as_its_policy_does(compiled):
    class Forwards(lb.Policy):
        inner: lb.Policy

        def declare(self):
            return kit.Declaration(estimate="inner.model.estimate")

        def start(self, problem):
            self.inner.start(problem)

        def select(self, t, actions):
            return self.inner.select(t, actions)

        def update(self, actions, arm, reward):
            self.inner.update(actions, arm, reward)

    rng, inner = np.random.default_rng(0), lb.LinUCB(alpha=3)
    agents = [lb.Agent(p, dimension=D, compiled=compiled) for p in (inner, Forwards(inner=inner))]
    for _ in range(40):
        rows = rng.normal(size=(5, D))
        (arm,) = {agent.select(rows, among=[0, 2, 3]) for agent in agents}
        for agent in agents:
            agent.update(rows[arm], rows[arm, 0], arm=arm)
    assert agents[1].estimate == pytest.approx(agents[0].estimate)


def test_chances_among_some_rows_are_refused_by_name_before_any_offer():
    class Even(lb.Policy):
        def select(self, t, actions):
            return self.random.integer(len(actions))

        def probabilities(self, t, actions):
            return np.full(len(actions), 1 / len(actions))

    with pytest.raises(TypeError, match="no step probabilities that speaks for this choice"):
        lb.Agent(Even(), dimension=2).probabilities(np.eye(2), among=[0])
