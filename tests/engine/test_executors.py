"""Any executor gives the table's own bits, and loses no finished cell."""

import multiprocessing
import os
import threading
import time
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from concurrent.futures import ThreadPoolExecutor as Threads

import engine_cases
import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import linbandit as lb

OPTIONS = {"horizon": 30, "replications": range(2, 19), "seed": 3, "checkpoints": [7]}
SCALE = 1.0
NOTEBOOK = """
import random, numpy as np, linbandit as lb
from scipy import stats
OWN, FROZEN, BONUS, SEEN = np.random.default_rng(), stats.uniform(), 0.5, []
class Mine(lb.Policy):
    def select(self, t, actions):
        SEEN.append(t)
        draws = OWN.random() + FROZEN.rvs() + np.random.rand() + random.random()
        return int(BONUS * len(SEEN) + 9 * draws) % 10
"""


def setup_of(c):
    problem = lb.RandomActions(arms=10, theta=lambda rng: SCALE * rng.random(2), noise=0.1)
    radius = lambda t, d, g: c * lb.sqrt(g + 1)  # noqa: E731
    return {"mine": lb.OFUL(radius=radius), "greedy": lb.LinUCB(alpha=0)}, problem


def processes(count=2):
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


@pytest.fixture(scope="module")
def pool():
    with processes() as executor:
        yield executor


def assert_same_on(executor, function, *arguments, **options):
    there = function(*arguments, **OPTIONS | options, executor=executor)
    assert_frame_equal(there, function(*arguments, **OPTIONS | options), check_exact=True)


@pytest.mark.parametrize("compiled", [True, False])
def test_lambdas_and_a_global_set_after_import(pool, compiled, monkeypatch):
    monkeypatch.setitem(globals(), "SCALE", 3.0)
    assert_same_on(pool, lb.simulate, *setup_of(0.3), compiled=compiled, probe=lb.Estimation())
    assert_same_on(pool, lb.sweep, setup_of, {"c": [0.1, 2.0]}, compiled=compiled, replications=3)


@pytest.mark.parametrize("in_this_process", [False, True])
def test_a_notebooks_class_with_generators_and_globals(pool, in_this_process):
    exec(NOTEBOOK, scope := {"__name__": "__main__"})
    select = scope["Mine"].select

    def setup(bonus):
        scope["BONUS"] = bonus
        return scope["Mine"](), setup_of(0)[1]

    with Threads(2) as threads:
        executor = threads if in_this_process else pool
        options = {"compiled": False, "replications": 3, "horizon": 8}
        assert_same_on(executor, lb.sweep, setup, {"bonus": [0.5, 1.5]}, **options)
    assert scope["Mine"].select is select


def kernels_in_memory():
    from linbandit.jit import cache

    return len(cache._kernels)


def test_a_worker_needs_each_kernel_once():
    with processes(1) as executor:
        lb.sweep(setup_of, {"c": [0.1, 0.2, 0.3]}, **OPTIONS, executor=executor)
        assert executor.submit(kernels_in_memory).result() == 2  # one for each policy


def test_a_worker_that_would_run_other_code_refuses(pool, monkeypatch):
    monkeypatch.setattr(lb.Uniform, "select", lambda self, t, actions: 0)
    with pytest.raises(RuntimeError, match="other code or data than the caller"):
        lb.simulate(lb.Uniform(), engine_cases.ENVIRONMENTS["arms"], horizon=2, executor=pool)


def test_a_setting_in_a_module_of_the_users(pool, tmp_path, monkeypatch):
    (tmp_path / "my_settings.py").write_text("GAP = 1.0", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    settings = __import__("my_settings")
    settings.GAP = 2.0
    arms = lb.GaussianArms(means=lambda _: [0, settings.GAP], noise=0)
    assert_same_on(pool, lb.simulate, lb.Uniform(), arms, compiled=False, replications=2)


class Holding(Executor):
    """Fails its first task, and never starts the others."""

    def __init__(self):
        self.futures = []

    def submit(self, work):
        self.futures.append(Future())
        if len(self.futures) == 3:
            self.futures[0].set_exception(ZeroDivisionError())
        return self.futures[-1]


def test_an_error_names_its_cell_and_cancels_the_rest():
    with pytest.raises(ZeroDivisionError, match=r"cell c=0\.1"):
        lb.sweep(setup_of, {"c": [0.1, 0.2, 0.3, 0.4]}, horizon=5, executor=(holding := Holding()))
    assert [future.cancelled() for future in holding.futures] == [False, True, True]


def test_bad_arguments(pool):
    with pytest.raises(TypeError, match=r"executor must be .* not 4"):
        lb.simulate(*setup_of(1.0), horizon=5, executor=4)
    lock = threading.Lock()
    with pytest.raises(TypeError, match=r"must pickle: .*lock"):
        arms = lb.GaussianArms(means=lambda _: [0, lock.locked()], noise=0)
        lb.simulate(lb.UCB1(), arms, horizon=5, executor=pool)


SLOW = {"horizon": 600, "compiled": False, "checkpoints": []}
GRID = {"c": np.linspace(0, 1, 12)}


def once_a_cell_is_stored(folder, action):
    def watch():
        deadline = time.monotonic() + 300
        while not list(folder.glob("*.cell")) and time.monotonic() < deadline:
            time.sleep(0.002)
        action()

    (thread := threading.Thread(target=watch, daemon=True)).start()
    return thread


def test_stored_cells_survive_a_killed_worker(tmp_path):
    with processes(1) as executor:
        worker = executor.submit(os.getpid).result()
        once_a_cell_is_stored(tmp_path, lambda: os.kill(worker, 9))
        with pytest.raises(BrokenExecutor):
            lb.sweep(setup_of, GRID, **SLOW, cache=tmp_path, executor=executor)
    stored = {file: file.stat().st_mtime_ns for file in tmp_path.glob("*.cell")}
    assert 0 < len(stored) < 12
    assert lb.sweep(setup_of, GRID, **SLOW, cache=tmp_path).equals(lb.sweep(setup_of, GRID, **SLOW))
    assert stored == {file: file.stat().st_mtime_ns for file in stored}


def test_a_dask_cluster_that_loses_a_worker(tmp_path):
    distributed, cells = pytest.importorskip("distributed"), tmp_path / "cells"
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        local_directory=tmp_path,
    )
    with cluster, distributed.Client(cluster) as client:
        worker, when_killed = min(client.run(os.getpid).values()), []

        def kill():
            os.kill(worker, 9)
            when_killed.append(len(list(cells.glob("*.cell"))))

        killer = once_a_cell_is_stored(cells, kill)
        runs = lb.sweep(setup_of, GRID, **SLOW, cache=cells, executor=client.get_executor())
        killer.join()
    assert 0 < when_killed[0] < 12 == len(list(cells.glob("*.cell")))
    assert runs.equals(lb.sweep(setup_of, GRID, **SLOW))


class ReadsItsArm(lb.Policy):
    path: str

    def start(self, problem):
        time.sleep(0.02)  # time enough for the next cell's `setup`
        self.arm = int(np.loadtxt(self.path))

    def select(self, t, actions):
        return self.arm


def test_a_cell_reads_what_its_own_setup_wrote(tmp_path, monkeypatch):
    def setup(arm):
        (path := tmp_path / "arm.txt").write_text(str(arm), encoding="utf-8")
        if arm == 3:
            monkeypatch.setenv("ARM", "3")
        return ReadsItsArm(path=str(path)), lb.GaussianArms(means=[3, 2, 1, 0], noise=0)

    with Threads(2) as pool:
        options = {"horizon": 1, "compiled": False, "executor": pool}
        assert lb.sweep(setup, {"arm": [0, 1, 2]}, **options).regret.tolist() == [0, 1, 2]
        with pytest.raises(ValueError, match="environment variable"):
            lb.sweep(setup, {"arm": [3]}, **options)
