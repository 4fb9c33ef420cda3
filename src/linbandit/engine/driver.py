"""Playing series on threads."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial

from linbandit.engine.progress import Progress
from linbandit.engine.series import Columns, Series, Task, joined


class Job:
    """Some series. The thread that plays their last task delivers their columns.

    An error in them gets the `note`.
    """

    def __init__(
        self, series: Sequence[Series], deliver: Callable[[list[Columns]], None], note: str = ""
    ) -> None:
        self.note = note
        self.tasks = [(each, part) for each in series for part in each.parts()]
        self._series, self._deliver = series, deliver
        self._results: dict[int, Columns] = {}
        self._lock = threading.Lock()

    def play(self, index: int, task: Task, progress: Progress) -> None:
        with noting(self.note):
            columns = task(progress)
        if not columns:  # it was stopped
            return
        with self._lock:
            self._results[index] = columns
            if len(self._results) < len(self.tasks):
                return
        owners = [owner for owner, _ in self.tasks]
        results = [self._results.pop(i) for i in range(len(owners))]
        pairs = list(zip(owners, results, strict=True))
        self._deliver([joined([r for o, r in pairs if o is each]) for each in self._series])


@contextlib.contextmanager
def noting(note: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if note:
            error.add_note(note)
        raise


def play(jobs: Iterable[Job], threads: int, progress: Progress) -> None:
    """Play the jobs to their end, or until one fails.

    The caller's thread takes the jobs one by one, and starts each batch just before its turn. So
    few batches are in memory, and users' `start` and uncompiled steps meet no other thread.
    """
    running = set[Future[None]]()
    with contextlib.ExitStack() as stack:
        stack.callback(progress.close)
        pool = stack.enter_context(ThreadPoolExecutor(threads))
        stack.callback(setattr, progress, "is_stopped", True)
        for job in jobs:
            for index, (each, part) in enumerate(job.tasks):
                running = _wait(running, threads)
                with noting(job.note):
                    work = partial(job.play, index, each.task(part), progress)
                if each.kernel and threads > 1:
                    running.add(pool.submit(work))
                else:
                    work()
                del work  # and with it the batch
        _wait(running, 0)


def _wait(running: set[Future[None]], most: int) -> set[Future[None]]:
    while len(running) > most:
        # With a timeout, since on Windows Ctrl-C does not end an endless wait.
        finished, running = wait(running, timeout=0.2, return_when=FIRST_COMPLETED)
        for future in finished:
            future.result()
    return running
