"""Playing jobs in parts, on the caller's executor or else on threads of our own."""

import contextlib
import copy
import itertools
import math
import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

from linbandit.core.environment import Environment
from linbandit.core.policy import Policy
from linbandit.engine import parcels
from linbandit.engine.outside import Changes, Outside
from linbandit.engine.progress import Progress
from linbandit.engine.request import Request
from linbandit.engine.series import Columns, joined
from linbandit.jit import WIDTH, stopping_when
from linbandit.support.libraries import is_ours

Part = dict[int, Columns]  # some replications of some policies, by their positions
TASKS = 64  # into which a call is divided for an executor, if it has fewer jobs than that
MOST_SENT, MOST_BYTES_SENT = 1024, 2**30  # of the tasks that wait at an executor


class Job(NamedTuple):
    """`deliver` gets each policy's columns as soon as all are there. An error gets the `note`.

    One that `reads_outside` its objects, as in a file, ends before the next job is made.
    """

    policies: Mapping[str, Policy]
    environment: Environment
    deliver: Callable[[list[Columns]], None]
    note: str = ""
    reads_outside: bool = False


@contextlib.contextmanager
def noting(note: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if note:
            error.add_note(note)
        raise


def play(
    jobs: Iterable[Job], count: int, request: Request, progress: Progress, changes: Changes
) -> None:
    """Play at most `count` jobs to their end, or until one fails.

    The caller's thread takes the jobs one by one, and starts each batch just before its turn. So
    few batches are in memory, and users' `start` and uncompiled steps meet no other thread.
    """
    with contextlib.ExitStack() as stack:
        stack.callback(progress.close)
        executor = request.executor or stack.enter_context(ThreadPoolExecutor(request.threads))
        stack.callback(setattr, progress, "is_stopped", True)
        tasks = _Tasks(executor)
        stack.callback(tasks.cancel)
        for job in jobs:
            if request.executor and job.reads_outside:
                _send(job, request, TASKS, tasks, progress)
                tasks.wait(0)
            elif request.executor:
                _send(job, request, math.ceil(TASKS / count), tasks, progress)
            else:
                _play_here(job, request, count > 1, tasks, progress, changes)
        tasks.wait(0)


def _play_here(
    job: Job,
    request: Request,
    is_one_of_many: bool,
    tasks: "_Tasks",
    progress: Progress,
    changes: Changes,
) -> None:
    with noting(job.note):
        outside = Outside([*job.policies.values(), job.environment, *request.probes], changes)
        series = request.series(job.policies, job.environment, outside)
    parts = [(policy, part) for policy, each in enumerate(series) for part in each.parts()]
    collect = _collector(job, len(parts))
    has_threads = request.threads > 1 and (is_one_of_many or len(parts) > 1)
    for index, (policy, part) in enumerate(parts):
        tasks.wait(request.threads)
        with noting(job.note):
            work = partial(_play_part, policy, series[policy].task(part), progress)
        if has_threads and series[policy].kernel:
            tasks.submit(work, partial(collect, index))
        elif request.threads > 1 and series[policy].kernel:  # a single batch
            with series[policy].kernel.second_core():
                collect(index, work)
        else:
            collect(index, work)
        del work  # and with it the batch
    if not all(is_ours(type(probe)) for probe in request.probes):
        tasks.wait(0)  # its `columns` may read a global that the next cell's `setup` changes
        outside.reset()
    if is_one_of_many:
        with noting(job.note):
            outside.renew()


def _play_part(policy: int, task: Callable[[Progress], Columns], progress: Progress) -> Part:
    with stopping_when(lambda: progress.is_stopped):
        columns = task(progress)
    return {policy: columns} if columns else {}  # empty if it was stopped


def _send(job: Job, request: Request, shares: int, tasks: "_Tasks", progress: Progress) -> None:
    """Parts fill a kernel's lanes, and none has one replication alone, which needs another."""
    count, width = len(request.replications), WIDTH if request.compiled else 1
    size = width * math.ceil(count / (shares * width))
    ends = [0, *range(size, count - 1 if request.compiled else count, size), count]
    alone = copy.copy(request)
    alone.executor = None
    with noting(job.note):
        parcel = parcels.pack((dict(job.policies), job.environment, request.probes), alone)
    collect = _collector(job, len(ends) - 1)

    def receive(index: int, rounds: int, result: Callable[[], Part]) -> None:
        collect(index, result)
        progress.advance(rounds * len(job.policies))

    for index, (first, end) in enumerate(itertools.pairwise(ends)):
        tasks.wait(min(MOST_SENT, TASKS + MOST_BYTES_SENT // len(parcel.content)))
        work = partial(_play_in_a_worker, parcel, request.replications[first:end])
        tasks.submit(work, partial(receive, index, request.horizon * (end - first)))


def _play_in_a_worker(parcel: parcels.Parcel, replications: range) -> Part:
    (policies, environment, _), request = parcels.unpack(parcel)
    request.replications, results = replications, list[Columns]()
    play([Job(policies, environment, results.extend)], 1, request, Progress(None), {})
    return dict(enumerate(results))


def _collector(job: Job, count: int) -> Callable[[int, Callable[[], Part]], None]:
    """The thread that brings the last of the job's parts delivers them all."""
    parts, lock = dict[int, Part](), threading.Lock()

    def collect(index: int, result: Callable[[], Part]) -> None:
        with noting(job.note):
            part = result()
        with lock:
            parts.update({index: part} if part else {})
            if len(parts) < count:
                return
        ordered, policies = [parts.pop(i) for i in range(count)], range(len(job.policies))
        job.deliver([joined([part[p] for part in ordered if p in part]) for p in policies])

    return collect


class _Tasks:
    """Those that an executor has been given. Their errors are raised in the thread that waits."""

    def __init__(self, executor: Executor) -> None:
        self._executor, self._running = executor, set[Future[Part]]()
        self._finished: queue.SimpleQueue[tuple[Future[Part], Any]] = queue.SimpleQueue()

    def submit(
        self, work: Callable[[], Part], receive: Callable[[Callable[[], Part]], None]
    ) -> None:
        def finish(future: Future[Part]) -> None:
            try:
                receive(future.result)
                self._finished.put((future, None))
            except BaseException as error:
                self._finished.put((future, error))

        self._running.add(future := self._executor.submit(work))
        future.add_done_callback(finish)

    def wait(self, most: int) -> None:
        """Until no more than `most` are running."""
        while len(self._running) > most or not self._finished.empty():
            try:  # with a timeout, since on Windows Ctrl-C does not end an endless wait
                future, error = self._finished.get(timeout=0.2)
            except queue.Empty:
                continue
            self._running.remove(future)
            if error is not None:
                raise error

    def cancel(self) -> None:
        for future in self._running:
            future.cancel()
