"""One replication of a policy, whose compiled steps are called one at a time."""

from typing import Any

import numpy as np

from linbandit.core.policy import Policy, declaration_of
from linbandit.core.problem import Problem
from linbandit.engine.starting import started_policy
from linbandit.jit import CompiledBatch, Component, Lane, Layout, compile_kernel, step
from linbandit.numerics.vectors import copy_where

_SELECT, _UPDATE, _BOUND = range(3)


@step
def _copy_bounds(policy: Any, t: int, actions: Lane, out: Lane) -> None:
    copy_where(True, policy.upper_bounds(t, actions), out)


@step
def _no_bounds(policy: Any, t: int, actions: Lane, out: Lane) -> None:
    pass


class _Calls(Component):
    def __init__(self, policy: Policy, actions: np.ndarray) -> None:
        self.policy, self.actions = policy, actions
        self.bound = _copy_bounds if declaration_of(policy).has_upper_bounds else _no_bounds
        self.bounds = np.zeros(len(actions))
        self.count = self.arm = self.reward = 0.0

    def run(self, call: int, t: int) -> None:
        actions = self.actions[: int(self.count)]
        if call == _SELECT:
            self.policy.random.begin_round(t)
            self.arm = self.policy.select(t, actions)
        elif call == _UPDATE:
            self.policy.update(actions, int(self.arm), self.reward)
        else:
            self.bound(self.policy, t, actions, self.bounds)


class Session:
    """A call that raises leaves the state as it was."""

    def __init__(self, policy: Policy, problem: Problem, seed: int) -> None:
        self.policy: Any = started_policy(policy, problem)
        self._actions = np.zeros((problem.arms, problem.dimension))
        read_only = self._actions.view()
        read_only.flags.writeable = False
        self._calls = _Calls(self.policy, read_only)
        layout = Layout(self._calls)
        self.batch = CompiledBatch(layout, 1, compile_kernel(layout, 1, fixed_sizes=False))
        self.policy.random.seed(self.batch, seed, range(1))

    def read(self, owner: Component, name: str) -> Any:
        return self.batch.read(owner, name)[0]

    def select(self, t: int, actions: np.ndarray) -> int:
        self._call(_SELECT, t, actions)
        arm = self.read(self._calls, "arm")
        if not 0 <= arm < len(actions):
            raise IndexError("select() must return the index of a row of actions")
        return int(arm)

    def update(self, actions: np.ndarray, arm: int, reward: float) -> None:
        self.batch.write(self._calls, "arm", [arm])
        self.batch.write(self._calls, "reward", [reward])
        self._call(_UPDATE, 0, actions)

    def upper_bounds(self, t: int, actions: np.ndarray) -> np.ndarray:
        if not declaration_of(self.policy).has_upper_bounds:
            raise TypeError(f"{type(self.policy).__name__} has no upper bounds")
        self._call(_BOUND, t, actions)
        return self.read(self._calls, "bounds")[: len(actions)]

    def _call(self, call: int, t: int, actions: np.ndarray) -> None:
        self._actions[: len(actions)] = actions
        self.batch.write(self._calls, "count", [len(actions)])
        before = self.batch.words.copy()
        try:
            self.batch.run(call, t)
        except Exception:
            self.batch.words[...] = before
            raise
