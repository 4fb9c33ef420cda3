"""All replications of one policy, in batches, and in chunks short enough for Ctrl-C."""

import inspect
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from linbandit.core.copies import components
from linbandit.core.policy import own_declaration
from linbandit.core.state import read
from linbandit.core.steps import place_of
from linbandit.engine.first_use import check_first_use
from linbandit.engine.games import Games
from linbandit.engine.gathering import Differences
from linbandit.engine.kernels import kernel_of, layout_for
from linbandit.engine.machine import require_memory
from linbandit.engine.plain import PlainBatch
from linbandit.engine.progress import Progress
from linbandit.jit import LARGE, WIDTH, Batch, CompiledBatch, warn_once, width_for
from linbandit.support.faults import BadScore, StepFault
from linbandit.support.libraries import is_ours

Columns = dict[str, np.ndarray]  # by replication, and then by checkpoint
Task = Callable[[Progress], Columns]

# None of these changes a result.
CHUNK_SECONDS = 0.05
BATCH_BYTES = 2**23
BATCHES_PER_THREAD = 8
LONG_RUN = 4 * 10**9  # rounds times words of state

COUNTS = ("regret", "inferior_pulls", "stopped_at")  # attributes of a game
OWN_COLUMNS = ("policy", "replication", "t", "updates", *COUNTS)


class Series:
    """It has a `kernel`, or None if it is played as plain Python."""

    def __init__(
        self,
        games: Games,
        replications: range,
        checkpoints: np.ndarray,
        threads: int,
        compiled: bool,
    ) -> None:
        self._games, self._game, self._threads = games, games.game, threads
        self._replications, self._checkpoints = replications, checkpoints.tolist()
        self._solves = own_declaration(self._game.policy).solves
        self._compiled, self._varying = compiled, frozenset[tuple[int, str]]()
        if compiled and games.may_draw_whole_numbers():
            self._varying = games.differences(replications[:WIDTH]).whole_numbers()
        self._prepare()

    def _prepare(self) -> None:
        self._layout: Any = layout_for(self._game, self._compiled, self._varying)
        with self._games.at_the_start():
            self.kernel: Any = self._layout and self._compile()
        if self.kernel and self.kernel.rebinds and self._game.copy_offers():
            self._prepare()
        elif self._is_compiled("columns") and not self._game.is_plain and _users_code(self._game):
            self._explaining(self._check)

    def _is_compiled(self, *also: str) -> bool:
        if self.kernel and (reason := self._games.needs_python(self.kernel.reads.union(also))):
            warn_once(f"{reason}\nSo it runs as plain Python, which is far slower.")
            self.kernel = None
        return bool(self.kernel)

    def _compile(self) -> Any:
        count, size = len(self._replications), self._layout.size
        self._is_long = count * self._checkpoints[-1] * size > LONG_RUN
        share = count if count == 1 else max(2, -(-count // self._threads))
        width = width_for(self._layout, share, self._checkpoints[-1])
        alive = self._threads + (self._threads > 1)  # one batch waits for its turn
        require_memory(8 * width * size * alive, f"the state of {self._threads} threads")
        return kernel_of(self._layout, width)

    def _check(self) -> None:
        def allocate() -> Batch:
            return self._allocate(part, self._games.differences(part))

        part = self._replications[:WIDTH]
        check_first_use(self._layout, self.kernel, allocate, self._checkpoints[-1])

    def _allocate(self, replications: range, differences: Differences) -> Batch:
        kernel, count = self.kernel, len(replications)
        if count < kernel.width and self._layout.size > LARGE:  # empty lanes would cost too much
            width = min(width_for(self._layout, count, self._checkpoints[-1]), kernel.width)
            with self._games.at_the_start():
                kernel = kernel_of(self._layout, width)
        batch = CompiledBatch(self._layout, count, kernel)
        differences.write(batch, self._layout, kernel.reads)
        self._games.seed(batch, replications)
        return batch

    def parts(self) -> list[range]:
        """The replications of each task."""
        count = size = whole = len(self._replications)
        if self.kernel:
            width, threads = self.kernel.width, self._threads
            groups = -(-count // width)
            most_groups = max(1, BATCH_BYTES // (8 * width * self._layout.size))
            # Cores differ in pace, so a long run gives each thread several batches.
            shares = threads * (BATCHES_PER_THREAD if self._is_long and threads > 1 else 1)
            size = width * min(most_groups, -(-groups // shares))
            if self._layout.size > LARGE:  # the rest gets a narrower kernel
                whole -= count % width
        ends = sorted({*range(0, whole, size), whole, count})
        return [self._replications[first:last] for first, last in pairwise(ends)]

    def task(self, part: range) -> Task:
        """Users' Python runs here, or in the task if there is no kernel."""
        if self.kernel:
            differences = self._games.differences(part)
            if not differences.whole_numbers() <= self._varying:  # the first few were alike
                self._varying |= differences.whole_numbers()
                self._prepare()
        if self._is_compiled():
            batch = self._allocate(part, differences)
            return partial(self._explaining, self._play, batch, len(part))
        return partial(self._explaining, self._play_plainly, part)

    def _play_plainly(self, replications: range, progress: Progress) -> Columns:
        """One after another, each from its own `start`, so nothing has to be copied or swapped."""
        with self._games.isolation.borrowed():
            batches = (PlainBatch(self._games.plain(each), self._game) for each in replications)
            return joined([self._play(batch, 1, progress) for batch in batches])

    def _play(self, batch: Batch, count: int, progress: Progress) -> Columns:
        game = self._game
        readers = {name: _reader(batch, game, name) for name in COUNTS if hasattr(game, name)}
        if self._solves:
            readers["updates"] = _reader(batch, game.policy, self._solves)
        rows: dict[str, list[np.ndarray]] = {name: [] for name in readers}
        for _ in self._advance(batch, count, progress):
            for name, reader in readers.items():
                rows[name].append(reader())
            for name, values in self._probed(batch, count) if self._games.probes else ():
                rows.setdefault(name, []).append(values)
        if progress.is_stopped:
            return {}
        shape = len(self._checkpoints), -1
        columns = {name: np.array(row).reshape(shape)[:, :count].T for name, row in rows.items()}
        if not np.isfinite(columns["regret"][:, -1]).all():  # a sum keeps any NaN or ∞
            raise FloatingPointError("an action or its expected reward is NaN or infinite")
        return columns

    def _advance(self, batch: Batch, count: int, progress: Progress) -> Iterator[None]:
        """Pauses at each checkpoint."""
        played, reported, chunk, began = 0, 0, 1, time.perf_counter()
        for checkpoint in self._checkpoints:
            while played < checkpoint:
                last = min(reported + chunk, checkpoint)
                batch.run(played + 1, last)
                played = last
                if played == reported + chunk:
                    now = time.perf_counter()
                    progress.advance(chunk * count)
                    if progress.is_stopped:
                        return
                    fitting = int(chunk * CHUNK_SECONDS / max(now - began, 1e-6))
                    reported, chunk, began = played, max(1, min(4 * chunk, fitting)), now
            yield
        progress.advance((played - reported) * count)

    def _probed(self, batch: Batch, count: int) -> Iterator[tuple[str, np.ndarray]]:
        game, taken = self._game, set(OWN_COLUMNS)
        for probe in self._games.probes:
            for name, values in probe.columns(batch, game.policy, game.environment).items():
                label = f"{type(probe).__name__}'s column {name!r}"
                if name in taken:
                    raise ValueError(f"{label} is in the table already")
                if np.shape(values) != (count,):
                    raise ValueError(f"{label} must have one value for each replication")
                taken.add(name)
                yield name, np.array(values)

    def _explaining(self, action: Callable[..., Any], *arguments: Any) -> Any:
        """Add the user's place to a refusal by the loop, and the way out to NumPy's."""
        try:
            return action(*arguments)
        except StepFault as error:
            place = place_of(getattr(self._game, error.part), error.step)
            raise type(error)(f"{place}: {error}") from None
        except BadScore as error:
            given = (f.__code__ for f in _users_code(self._game.policy) if inspect.isfunction(f))
            raise FloatingPointError(
                f"{place_of(self._game.policy, 'select')}: a policy's score is NaN. Look for "
                "0 / 0, or the root or logarithm of a negative number, in it"
                + "".join(
                    f", in {c.co_name} ({c.co_filename}, line {c.co_firstlineno})" for c in given
                )
                + " or in the actions."
            ) from error
        except ValueError as error:
            if "read-only" in str(error):  # NumPy has no class for it
                error.add_note(
                    "Steps cannot write to actions, or to a built-in's parameters: copy."
                )
            raise


def _users_code(root: object) -> list[Any]:
    """The user's classes among its parts, and the functions that these were given."""
    parts = [part for _, part in components(root)]
    held = filter(inspect.isfunction, (value for part in parts for value in vars(part).values()))
    return [code for code in dict.fromkeys((*map(type, parts), *held)) if not is_ours(code)]


def _reader(batch: Any, owner: Any, path: str) -> Callable[[], Any]:
    """Of a number. What it returns begins with the replications, and may go on with spare lanes."""
    if path not in vars(owner):
        return partial(read, batch, owner, path)
    if isinstance(batch, CompiledBatch):
        return batch.view(owner, path).copy
    return partial(getattr, batch.current(owner), path)


def joined(parts: list[Columns]) -> Columns:
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
