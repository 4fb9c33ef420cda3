"""The rounds of one agent: which arm is played, and which selection a reward belongs to."""

from collections.abc import Callable
from typing import Any

import numpy as np

from linbandit.core.parameters import overrides
from linbandit.core.policy import Policy
from linbandit.core.problem import Kind
from linbandit.core.steps import is_our_step
from linbandit.numerics.ties import TIE
from linbandit.tools.agent import inputs, reading, stand_ins
from linbandit.tools.agent.pending import Pending, Selection
from linbandit.tools.agent.player import ALIKE_OFFERS, MOST_COMPILATIONS, Player
from linbandit.tools.agent.runner import BOUNDS, INDEX, PROBABILITIES, REWARD, SELECT, UPDATE

ANY = "any"  # as `latest`, where a file does not say which selection that was


class Session(Player):
    selections = observations = calls = 0
    tie_round = 0  # t, but it also rises where t does not, so that no tie-breaker is used twice
    latest: Any = None  # the key and arm of the policy's own last choice, until its reward comes
    is_trusted = False  # to have declared all that `select` leaves, where the compiler cannot tell
    undo: Any = None  # just after `select`: its key and arm, and the `latest` and state before it
    _checkpoint: Any = None
    _reversal: Any = None  # of this call's change to `pending`

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.pending = Pending()

    def next_round(self) -> int:
        """Rewards that follow no selection count too, but no schedule may skip pulls for them."""
        is_behind = self.observations > self.selections and self.kind is not Kind.CONTEXTS
        return (self.observations if is_behind else self.selections) + 1

    def atomically(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """If it raises, nothing has changed."""
        runner, self._reversal = self.runner, None
        self._checkpoint = checkpoint = runner and (runner, runner.snapshot())
        saved = self.__dict__.copy()
        try:
            if self.is_users and runner:
                if runner.globals and not runner.globals.is_current():
                    self.follow_globals()
                self.runner.key = self.calls
            return method(self, *arguments)
        except BaseException:
            if self._reversal:
                self._reversal[0](self._reversal[1])
            if runner:
                runner.restore(checkpoint[1])
            self.__dict__ = saved
            raise

    def look(self, step: int, t: int, actions: Any = None) -> np.ndarray:
        """A step's results, with the state as it was."""
        runner = self.started_runner()
        if actions is None:
            actions = runner.steps.actions if self.table is not None else runner.steps.actions[:1]
        snapshot = runner.snapshot()
        results = runner.call(step, t, actions)[: len(actions)].copy()
        runner.restore(snapshot)
        return results

    def select(self, given: Any, among: Any) -> int:
        actions, t = self.offer(given), self.next_round()
        runner, is_own = self.runner, True
        before = self._checkpoint
        if before is None or before[0] is not runner:  # the offer has needed a new one
            before = runner, runner.snapshot()
        runner.given[INDEX] = self.tie_round = t if t > self.tie_round else self.tie_round + 1
        if among is None:
            arm = int(runner.call(SELECT, t, actions)[0])
        else:
            arm, is_own = self._select_among(t, actions, inputs.allowed(among, given, len(actions)))
        if self.alike_offers < ALIKE_OFFERS:
            self.compare_rows(actions)
        choice = self._key(actions[arm], arm), 0 if self.by_vector else arm
        self.undo, self.latest = (choice, self.latest, before), choice if is_own else None
        if self.keeps_selections:
            table = None if self.by_vector or self.table is not None else actions.copy()
            memory = tuple(map(runner.read, runner.remembers)) if is_own else runner.no_memory
            self._add(Selection(self.calls, *choice, table, memory))
        self.selections += 1
        self.calls += 1
        return arm

    def _key(self, vector: np.ndarray, arm: int | None) -> bytes:
        if self.by_index:  # the covariates, if there are any
            vector = vector.reshape(self.rows, -1)[arm, 1:]
        is_matched = self.keeps_selections or self.is_users
        return (vector + 0.0 if is_matched else vector).tobytes()  # −0.0 becomes 0.0

    def _add(self, selection: Selection) -> None:
        self._reversal = self.pending.remove, selection
        self.pending.add(selection)

    def _remove(self, selection: Selection | None) -> None:
        if selection:
            self._reversal = self.pending.add, selection
            self.pending.remove(selection)

    def _is_steered(self) -> bool:
        """Whether `among` reaches a `select` that is shown all the rows."""
        if self._must_be_steered():
            return True
        if self.may_renumber or self.by_index or not self.has_own("select"):
            return False
        # What it leaves for `update` may be a chance, which steering would make false.
        is_left = reading.users_memory(self.runner.started) or self.runner.left_for_update
        return not (is_left or self.has_own("upper_bounds"))

    def _must_be_steered(self) -> bool:
        if self.may_renumber or self.by_index:
            return False
        # A built-in's rating of the rows does not speak for a `select` of the user's.
        rating = self.policy.upper_bounds if self.declared.has_upper_bounds else self.policy.declare
        is_inherited = self.declared.estimate and is_our_step(rating) and self.has_own("select")
        return bool(is_inherited) or (self.is_ragged and self.declared.by_vector)

    def _select_among(self, t: int, actions: np.ndarray, allowed: np.ndarray) -> tuple[int, bool]:
        """The arm, and whether the policy chose it."""

        def steered(policy: Policy) -> int | None:
            def select() -> int:
                return int(self.runner.call_on(SELECT, t, actions, policy)[0])

            arm = stand_ins.select_among(policy.random, select, allowed, len(actions))
            if arm is None and self._must_be_steered():
                raise ValueError(
                    f"among cannot steer {self.name}.select: let it return self.random.argmax of a "
                    "score for each row; or, if the rows' numbers mean nothing to it, state "
                    "by_vector=True in its own declare"
                )
            return arm

        if self.may_renumber:
            return int(allowed[int(self.runner.call(SELECT, t, actions[allowed])[0])]), True
        if self._is_steered():
            before = self.runner.snapshot()
            if (arm := self.runner.in_python(steered)) is not None:
                return arm, True
            self.runner.restore(before)
        leaders = self._leaders(t, actions, allowed)
        if (arm := int(self.runner.call(SELECT, t, actions)[0])) in allowed:
            return arm, True
        if left := reading.users_memory(self.runner.started):
            raise ValueError(
                f"{self.name}.select chose an arm that among leaves out, and its update needs "
                f"self.{left[0]} of the arm that is played: offer only the allowed rows"
            )
        return int(np.random.default_rng([self.seed, self.tie_round]).choice(leaders)), False

    def _leaders(self, t: int, actions: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """The allowed arms that it rates highest."""
        if self.declared.has_upper_bounds:
            scores = self.look(BOUNDS, t, actions)
        elif self.declared.estimate is None:
            raise TypeError(
                f"among needs a rating of each arm, and {self.name} has none: give it the step "
                "upper_bounds, or declare its estimate, or that it learns by_vector"
            )
        else:
            scores = self.runner.read(self.declared.estimate)
            if self.kind is not Kind.ARMS:
                scores = (actions * (np.ravel(scores) if self.by_index else scores)).sum(axis=1)
        if np.isnan(scores := np.asarray(scores)[allowed]).any():
            raise FloatingPointError("a policy's score is NaN")
        return allowed[np.isclose(scores, scores.max(), rtol=TIE, atol=0)]

    def probabilities(self, given: Any, among: Any) -> np.ndarray:
        actions, t = self.offer(given), self.next_round()  # which starts the policy, if need be
        if not self.declared.has_probabilities or (among is not None and self._is_steered()):
            raise TypeError(f"{self.name} has no step probabilities that speaks for this choice")
        allowed: Any = slice(None) if among is None else inputs.allowed(among, given, len(actions))
        chances = np.zeros(len(actions))
        if among is None or self.may_renumber:
            shown = actions if among is None else actions[allowed]
            chances[allowed] = self.look(PROBABILITIES, t, shown)
        else:
            own, leaders = self.look(PROBABILITIES, t, actions), self._leaders(t, actions, allowed)
            chances[allowed] = own[allowed]
            chances[leaders] += (own - chances).sum() / len(leaders)
        if not (chances.min() >= 0 and abs(chances.sum() - 1) < 1e-9):
            raise ValueError(f"{self.name}.probabilities must be at least 0, and add up to 1")
        return chances

    def update(self, action: Any, reward: Any, arm: Any, covariates: Any, logged: bool) -> None:
        if not isinstance(reward, float) or not -1e50 < reward < 1e50:
            reward = inputs.reward(reward)
        vector, actions, arm = self.played(action, arm, covariates)
        if self.by_vector:
            actions, arm = vector[None], 0
        if self.keeps_selections:
            self._credit(vector, actions, arm, reward, logged)
        else:
            if self.is_users:
                self._take_turn(None if logged else (self._key(vector, arm), arm))
            self.runner.given[INDEX], self.runner.given[REWARD] = arm, reward
            self.runner.call(UPDATE, 0, actions)
        self.observations += 1
        self.calls += 1
        self.undo = None

    def _credit(self, vector: Any, actions: Any, arm: Any, reward: float, logged: bool) -> None:
        key = self._key(vector, arm)
        waiting = [] if logged else self.pending.oldest(key, arm)
        is_told = arm is not None or len(waiting) == 1
        selection = waiting[0] if waiting else None
        arm = selection.arm if selection else arm or 0
        if actions is None and selection:
            actions = selection.actions
        if actions is None:
            actions = self.table_around(vector, arm if is_told else None)
        runner = self.runner
        # What it `remembers` is lent for this reward alone, since `select` may go on from it.
        is_lent = runner.remembers and not (
            selection and self.latest == (key, arm) and selection is self.pending.newest(key, arm)
        )
        self._take_turn((key, arm) if is_told and not logged else None)
        if is_lent:
            now = self._exchange(selection.memory if selection else runner.no_memory)
        if is_told:
            runner.given[INDEX], runner.given[REWARD] = arm, reward
            runner.call(UPDATE, 0, actions)
        else:
            runner.in_python(lambda policy: self._update_by_vector(policy, vector, reward, waiting))
        if is_lent:
            self._exchange(now)
        self._remove(selection)

    def _exchange(self, memory: tuple[Any, ...]) -> tuple[Any, ...]:
        earlier = tuple(map(self.runner.read, self.runner.remembers))
        for path, value in zip(self.runner.remembers, memory, strict=False):  # format 1 has fewer
            self.runner.write(path, value)
        return earlier

    def _take_turn(self, choice: tuple[bytes, int] | None) -> None:
        """Any reward but the latest choice's is refused, if `update` may take it for that one."""
        if choice and self.latest in (choice, ANY):
            self.latest = None
            return
        if not self.is_users or (self.by_vector and is_our_step(self.policy.update)):
            return
        left = self.runner.left_for_update if self.compilations < MOST_COMPILATIONS else None
        if left:
            raise ValueError(
                f"{self.name}.update reads self.{left[0]}, which select sets, so it can only learn "
                "the reward of its latest own choice. Declare that in remembers, or name it in the "
                "class's tuple scratch if its latest value will do"
            )
        if left is None and not (self.is_trusted or _declares_what_is_left(self.policy)):
            raise ValueError(
                f"{self.name} can only learn the reward of its latest choice, since the compiler "
                "cannot tell what its select sets for its update. Declare that in remembers, or "
                "if it is nothing, write scratch = () in the class"
            )

    def _update_by_vector(self, policy: Policy, vector: Any, reward: float, waiting: Any) -> None:
        try:
            stand_ins.update_by_vector(policy, vector, reward)
        except Exception as error:
            arms = sorted(each.arm for each in waiting)
            fault = f"is ambiguous among the arms {arms}" if arms else "awaits no reward"
            raise ValueError(
                f"action {fault}, and {self.name} did not learn from the vector alone: give the "
                "index that was played as arm="
            ) from error

    def learn(self, actions: Any, rewards: Any, arms: Any, covariates: Any) -> None:
        for table in (actions, covariates):
            if hasattr(table, "columns"):
                self.columns = inputs.columns(table, self.columns)
        rounds = inputs.logged_rounds(rewards, actions=actions, arms=arms, covariates=covariates)
        for row, reward, action, arm, context in rounds:
            try:
                if self.runner:
                    self.runner.key = self.calls
                self.update(action, reward, arm, context, logged=True)
            except Exception as error:
                error.args = (f"row {row} of the log: {error}",)
                raise

    def set_bounds(self, values: dict[str, Any]) -> None:
        super().set_bounds(values)
        self.undo = None

    def discard(self, action: Any, arm: Any, covariates: Any) -> None:
        if is_named := action is not None or arm is not None:
            vector, _, arm = self.played(action, arm, covariates)
            key, arm = self._key(vector, arm), 0 if self.by_vector else arm
        elif self.undo:
            key, arm = self.undo[0]
        else:
            raise ValueError("the last call was no select: name the selection, as for update")
        waiting = self.pending.oldest(key, arm)
        if self.keeps_selections:
            if len(waiting) != 1:
                raise ValueError(f"action must await a reward on one arm, not on {len(waiting)}")
            self._remove(waiting[0] if is_named else self.pending.newest(key, waiting[0].arm))
        if not is_named:
            _, self.latest, (runner, snapshot) = self.undo
            earlier, now = runner.policy_at(snapshot), self.runner.current()
            vars(earlier.random).update(vars(now.random))  # a draw is never used twice
            self.adopt(earlier, runner.started)
            self.selections -= 1
        self.undo = None


def _declares_what_is_left(policy: Policy) -> bool:
    """Whether the author of its steps has said what `update` needs of `select`."""

    def knows_steps(name: str) -> bool:
        return not any(overrides(policy, step, since=name) for step in ("select", "update"))

    declared = policy.declare()
    if (declared.by_vector or declared.remembers) and knows_steps("declare"):
        return True
    return is_our_step(policy.update) or knows_steps("scratch")
