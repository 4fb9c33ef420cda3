"""The check on first use, for an agent. Its real rounds come later, so these are made up."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from linbandit.core.policy import declaration_of
from linbandit.core.problem import Kind, Problem
from linbandit.engine.first_use import ROUNDS, check_first_use
from linbandit.jit import CompiledBatch, Layout
from linbandit.tools.agent.calls import ARM, BOUNDS, COUNT, REWARD, SELECT, UPDATE

MOST_ROWS = 8  # of an offer whose length is free


def rehearse(
    layout: Layout, kernel: Any, problem: Problem, given: np.ndarray, actions: np.ndarray | None
) -> None:
    """`given` and `actions` are the kernel's inputs; the latter is None where it never changes."""
    calls: Any = layout.root
    norm = min(1.0, declaration_of(calls.policy).action_bound or 1.0)
    rng = np.random.default_rng(0)

    def rounds(batch: CompiledBatch) -> Iterator[tuple[int, int, int]]:
        given[COUNT] = count = min(problem.arms, MOST_ROWS) if calls.is_ragged else problem.arms
        for t in range(1, ROUNDS + 1):
            if actions is not None and (t == 1 or problem.kind is not Kind.FIXED):
                actions[:count] = _offer(problem, count, norm, rng)
            yield t, SELECT, t
            given[ARM], given[REWARD] = batch.read(calls, "results")[0, 0], rng.uniform()
            yield t, UPDATE, 0
        yield ROUNDS, BOUNDS, ROUNDS + 1

    check_first_use(layout, kernel, lambda: CompiledBatch(layout, 1, kernel), rounds)


def _offer(problem: Problem, count: int, norm: float, rng: np.random.Generator) -> np.ndarray:
    if problem.kind is Kind.CONTEXTS:
        return np.kron(np.eye(count), [1.0, *rng.uniform(-1, 1, problem.dimension // count - 1)])
    rows = rng.uniform(-1, 1, (count, problem.dimension))
    return rows * norm / np.sqrt(problem.dimension)
