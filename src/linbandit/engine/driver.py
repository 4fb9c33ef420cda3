"""Running games: batches of replications on threads, in chunks short enough for Ctrl-C."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial

import numpy as np
import psutil
from tqdm import tqdm

from linbandit.core.policy import Policy, declaration_of
from linbandit.core.probe import Probe
from linbandit.core.state import read
from linbandit.engine.game import Game, started, started_policy
from linbandit.engine.instances import Instances
from linbandit.engine.plain import PlainBatch
from linbandit.jit import Batch, CompiledBatch, Layout, compile_kernel

Columns = dict[str, np.ndarray]

# None of these changes a result.
WIDTH = 8
CHUNK_SECONDS = 0.05
BATCH_BYTES = 2**23
BATCHES_PER_THREAD = 8
SMALL_STATE = 256  # words: on 16 lanes they fill a first-level cache of 32 kB
FIXED_SIZES_ABOVE = 4 * 10**9  # rounds times words of state: beyond it, a kernel of its own pays

BYTES_PER_ROW = 200  # of the table, with its copies while it is assembled


def require_memory(needed: int, purpose: str) -> None:
    available = psutil.virtual_memory().available
    if needed > available:
        raise MemoryError(
            f"{purpose} needs {needed / 1e9:,.1f} GB of memory; {available / 1e9:,.1f} GB is free"
        )


class Series:
    """All replications of one policy."""

    def __init__(
        self,
        policy: Policy,
        instances: Instances,
        probe: Probe,
        seed: int,
        replications: range,
        checkpoints: np.ndarray,
    ) -> None:
        self.instances, self.seed = instances, seed
        self.replications, self.checkpoints = replications, checkpoints
        policy = started_policy(policy, instances.problem)
        probe = started(probe, None, instances.problem, policy)
        self.game = Game(policy, instances.template, probe)
        self.layout = Layout(self.game)
        self.rounds = len(replications) * int(checkpoints[-1])
        self.width = WIDTH if len(replications) > 1 else 1

    def batches(self, threads: int, debug: bool) -> list[tuple[range, Callable[[], Batch]]]:
        """Compile, and divide the replications. A batch is allocated when its turn comes."""
        count = len(self.replications)
        if debug:
            return [(self.replications, lambda: PlainBatch(self.game, count))]
        is_long = self.rounds * self.layout.size > FIXED_SIZES_ABOVE
        # A small state is bound by waiting for results, which twice the lanes help to hide.
        is_wide = is_long and self.layout.size <= SMALL_STATE and count >= 2 * WIDTH * threads
        width = 2 * WIDTH if is_wide else self.width
        kernel = compile_kernel(self.layout, width, fixed_sizes=is_long)
        groups = -(-count // kernel.width)
        most_groups = max(1, BATCH_BYTES // (8 * kernel.width * self.layout.size))
        # Cores differ in pace, so a long run gives each thread several batches to even that out.
        shares = threads * (BATCHES_PER_THREAD if is_long and threads > 1 else 1)
        size = kernel.width * min(most_groups, -(-groups // shares))
        parts = [self.replications[first : first + size] for first in range(0, count, size)]
        return [(part, partial(CompiledBatch, self.layout, len(part), kernel)) for part in parts]

    def play(self, replications: range, allocate: Callable[[], Batch], clock: "_Clock") -> Columns:
        game, batch = self.game, allocate()
        self.instances.load(batch, replications, clock.stopped)
        for stream in (game.environment.random, game.noise.random, game.policy.random):
            stream.seed(batch, self.seed, replications)
        columns: Columns = {}
        played, chunk = 0, 1
        for position, checkpoint in enumerate(self.checkpoints.tolist()):
            while played < checkpoint:
                if clock.stopped.is_set():
                    return {}
                rounds, began = min(chunk, checkpoint - played), time.perf_counter()
                batch.run(played + 1, played + rounds)
                pace = rounds / max(time.perf_counter() - began, 1e-6)
                chunk = max(1, min(4 * chunk, int(pace * CHUNK_SECONDS)))
                played += rounds
                clock.advance(rounds * len(replications))
            for name, values in self._columns(batch).items():
                if name not in columns:
                    columns[name] = np.empty((len(values), len(self.checkpoints)), values.dtype)
                columns[name][:, position] = values
        return columns

    def _columns(self, batch: Batch) -> Columns:
        game = self.game
        regret = batch.read(game, "regret")
        if not np.isfinite(regret).all():
            raise FloatingPointError("an action or its expected reward is NaN or infinite")
        solves = declaration_of(game.policy).solves
        return {
            "regret": regret,
            "inferior_pulls": batch.read(game, "inferior_pulls").astype(np.int64),
            "updates": read(batch, game.policy, solves) if solves else regret * np.nan,
            **game.probe.columns(batch, game.policy, game.environment),
        }


class _Clock:
    """What the threads share: a progress bar, shown on a terminal, and the signal to stop."""

    def __init__(self, bar: tqdm) -> None:
        self._bar, self._lock, self.stopped = bar, threading.Lock(), threading.Event()

    def advance(self, rounds: int) -> None:
        with self._lock:
            self._bar.update(rounds)


def run_series(series: Sequence[Series], threads: int, debug: bool) -> list[Columns]:
    """The columns of each series, by replication and then by checkpoint."""
    rows = sum(len(each.replications) * len(each.checkpoints) for each in series)
    require_memory(rows * BYTES_PER_ROW, f"a table of {rows:,} rows (replications × checkpoints)")
    state = max(8 * each.width * each.layout.size for each in series)
    require_memory(state * threads, f"the state of {threads} threads at this dimension")
    tasks = [(each, *batch) for each in series for batch in each.batches(threads, debug)]
    total = sum(each.rounds for each in series)
    with tqdm(
        total=total, unit=" rounds", unit_scale=True, delay=2, leave=False, disable=None
    ) as bar:
        clock = _Clock(bar)
        if debug or threads == 1:
            results = [each.play(part, allocate, clock) for each, part, allocate in tasks]
        else:
            results = _in_parallel(tasks, threads, clock)
    gathered = []
    for each in series:
        parts = [columns for task, columns in zip(tasks, results, strict=True) if task[0] is each]
        gathered.append(
            {name: np.concatenate([p[name] for p in parts]).ravel() for name in parts[0]}
        )
    return gathered


def _in_parallel(
    tasks: Sequence[tuple[Series, range, Callable[[], Batch]]], threads: int, clock: _Clock
) -> list[Columns]:
    pool = ThreadPoolExecutor(threads)
    try:
        futures = [pool.submit(each.play, part, allocate, clock) for each, part, allocate in tasks]
        for finished in wait(futures, return_when=FIRST_EXCEPTION).done:
            finished.result()
        return [future.result() for future in futures]
    finally:
        clock.stopped.set()
        pool.shutdown(cancel_futures=True)
