"""Replications share no state, wherever the user's code keeps it."""

import functools
import logging
import random
import sys
import threading

import numpy as np
import pandas as pd
import pytest

import linbandit as lb

ARMS = lb.GaussianArms(means=[0, 1], noise=0)
STUDY = """
import collections, functools, itertools, types
import numpy as np, pandas as pd, scipy.sparse, linbandit as lb
{}
class Mine(lb.Policy):
    count: object = None
    def select(self, t, actions):
        return int((self.count or count)() > 3)
"""
# Each `count` returns 1, 2, 3 and so on.
COUNTERS = {
    "a global": "N = 0\ndef count():\n global N\n N += 1\n return N",
    "a new global": "def count():\n global N\n try: N += 1\n except NameError: N = 1\n return N",
    "a nonlocal": "def make(n):\n def f():\n  nonlocal n\n  n += 1\n  return n\n return f\n"
    "count = make(0)",
    "a list": "L = []\ncount = lambda: L.append(0) or len(L)",
    "a shrinking list": "L = [6, 5, 4, 3, 2, 1]\ncount = L.pop",
    "a set": "S = set()\ncount = lambda: S.add(len(S)) or len(S)",
    "a deque": "D = collections.deque(range(1, 9))\ncount = lambda: D.rotate(-1) or D[-1]",
    "a dict's order": "D = collections.OrderedDict.fromkeys(range(1, 9))\n"
    "count = lambda: D.move_to_end([*D][0]) or [*D][-1]",
    "a Counter": "C = collections.Counter()\ncount = lambda: C.update('a') or C['a']",
    "a large array": "A = np.zeros(10**6)\ndef count():\n A[-1] += 1\n return A[-1]",
    "a default": "def count(seen=[]):\n seen.append(0)\n return len(seen)",
    "a function's attribute": "def count():\n count.n += 1\n return count.n\ncount.n = 0",
    "a class's attribute": "class C: n = 0\ndef count():\n C.n += 1\n return C.n",
    "a module's": "m = types.ModuleType('m'); m.n = 0\ndef count():\n m.n += 1\n return m.n",
    "a namespace": "s = types.SimpleNamespace(n=0)\ndef count():\n s.n += 1\n return s.n",
    "a callable": "class C:\n __slots__ = 'n'\n def __call__(s):\n  s.n += 1\n  return s.n\n"
    "count = C(); count.n = 0",
    "a partial": "count = functools.partial(lambda box: box.append(0) or len(box), [])",
    "a frame": "F = pd.DataFrame({'n': [0], 's': 'a'})\n"
    "def count():\n F.loc[0, 'n'] += 1\n return F.n[0]",
    "a frame's columns": "F = pd.DataFrame()\ndef count():\n F[F.shape[1]] = 0\n return F.shape[1]",
    "a frame's cell": "F = pd.DataFrame({'n': [{'n': 0}]})\n"
    "def count():\n F.n[0]['n'] += 1\n return F.n[0]['n']",
    "a class's series": "class C: s = pd.Series([0])\ndef count():\n C.s[0] += 1\n return C.s[0]",
    **{
        kind: f"A = {kind}(np.array([[1]]))\ndef count():\n A[0, 0] += 1\n return A[0, 0] - 1"
        for kind in ("np.ma.array", *(f"scipy.sparse.{k}_array" for k in ("csr", "lil", "dok")))
    },
    "an array of objects": "A = np.zeros(1, object)\ndef count():\n A[0] += 1\n return A[0]",
    "a library's object": "import argparse\ns = argparse.Namespace(n=0)\n"
    "def count():\n s.n += 1\n return s.n",
    "a queue": "import queue\nQ = queue.Queue()\ncount = lambda: Q.put(0) or Q.qsize()",
    "a thread's own": "import threading\nT = threading.local()\n"
    "def count():\n T.n = getattr(T, 'n', 0) + 1\n return T.n",
    "a Ridge": "R = lb.Ridge(1)\n"
    "count = lambda: [R.update(np.ones(1), 0.0)] and round(np.exp(R.log_det)) - 1",
}


def made(code):
    scope = {"__name__": "notebook"}
    exec(STUDY.format(code), scope)
    return scope


def regrets(policies, environment=ARMS, **options):
    options = {"horizon": 5, "replications": 3, "checkpoints": [], "compiled": False} | options
    return lb.simulate(policies, environment, **options).regret.tolist()


@pytest.mark.parametrize("is_parameter", [False, True])
@pytest.mark.parametrize("name", COUNTERS)
def test_each_replication_of_each_policy_starts_afresh(name, is_parameter):
    scope = made(COUNTERS[name])
    policy = scope["Mine"](count=scope["count"] if is_parameter else None)
    assert regrets({"a": policy, "b": policy}) == [3] * 6
    # The caller sees the last one's changes, or in a list that grew those of all six.
    grown = dict.fromkeys(["a list", "a default", "a partial", "a queue"], 31)
    after = (grown | {"a dict's order": 1}).get(name, 6)
    assert is_parameter or scope["count"]() == after


def test_the_cells_of_a_sweep_start_afresh_and_are_stored(tmp_path):
    for _ in range(2):
        scope = made(COUNTERS["a global"])
        setup = lambda k, scope=scope: (scope["Mine"](), ARMS)  # noqa: E731
        runs = lb.sweep(setup, {"k": [1, 2]}, horizon=5, compiled=False, cache=tmp_path)
        assert runs[runs.t == 5].regret.tolist() == [3, 3]
    assert scope["N"] == 0 and len(list(tmp_path.iterdir())) == 1


def test_logs_keep_all_that_was_added_even_after_an_error(caplog):
    rounds, last, logger = ["before"], {}, logging.getLogger("mine")

    class Logs(lb.Policy):
        name: str = ""

        def select(self, t, actions):
            rounds.append(t), last.update({self.name: t}), logger.warning("round")
            return 1 // (self.name != "fails")

    with pytest.raises(ZeroDivisionError):
        regrets({name: Logs(name=name) for name in ("a", "fails")}, horizon=2)
    assert rounds == ["before", *[1, 2] * 3, 1] and last == {"a": 2, "fails": 1}
    assert len(caplog.records) == 7


def test_a_patched_built_in(monkeypatch):
    count = made(COUNTERS["a list"])["count"]
    monkeypatch.setattr(lb.Uniform, "select", lambda self, t, actions: int(count() > 3))
    assert regrets(lb.Uniform()) == [3] * 3


@pytest.mark.parametrize("source", ["itertools.count(1)", "(i for i in range(1, 99))"])
def test_a_shared_iterator_is_refused(source):
    scope = made(f"I = {source}\ncount = lambda: next(I)")
    assert regrets(scope["Mine"](), replications=1) == [3]
    with pytest.raises(TypeError, match="iterator that all replications share"):
        regrets(scope["Mine"]())


OPENED = {
    "a file by line": "F = open(PATH)\ncount = lambda: int(F.readline())",
    "a file by next": "F = open(PATH)\ncount = lambda: int(next(F))",
    "a file after its header": "F = open(PATH); next(F)\ncount = lambda: int(next(F))",
    "a file of bytes": "F = open(PATH, 'r+b')\ncount = lambda: int(F.read(2))",
    "a map of a file": "F = open(PATH); I = map(int, F)\ncount = lambda: next(I)",
    "a reader": "import csv\nF = open(PATH); I = csv.reader(F)\ncount = lambda: int(next(I)[0])",
    "chunks": "F = pd.read_csv(PATH, chunksize=1)\ncount = lambda: next(F).iloc[0, 0]",
    "text in memory": "import io\nF = io.StringIO()\ncount = lambda: F.write('.') and F.tell()",
    "a table in memory": "import sqlite3\nF = sqlite3.connect(':memory:')\n"
    "F.execute('create table t (x)')\n"
    "count = lambda: F.execute('insert into t values (0)').lastrowid",
    "a cursor": "import sqlite3\nF = sqlite3.connect(':memory:')\n"
    "I = F.execute('values (1), (9)')\ncount = lambda: (I.fetchone() or [9])[0]",
    "a Sobol sequence": "from scipy.stats import qmc\nS = qmc.Sobol(1)\n"
    "count = lambda: S.random(1)[0, 0]",
    "an event": "import threading\nE = threading.Event()\n"
    "count = lambda: 9 if E.is_set() else E.set() or 0",
    "a semaphore": "import threading\nS = threading.Semaphore(3)\n"
    "count = lambda: 0 if S.acquire(False) else 9",
}


@pytest.fixture
def opened(tmp_path):
    (path := tmp_path / "counts.csv").write_text("1\n" * 3 + "9\n" * 30, encoding="utf-8")
    scopes = []
    yield lambda code: scopes.append(made(f"PATH = {str(path)!r}\n{code}")) or scopes[-1]
    for scope in scopes:
        if "F" in scope:
            scope["F"].close()


@pytest.mark.parametrize("name", OPENED)
def test_what_is_used_up_or_written_and_read_back_is_refused(name, opened):
    with pytest.raises(TypeError, match=r"line \d+: .* all replications share"):
        regrets(opened(OPENED[name])["Mine"]())


@pytest.mark.parametrize(
    "code",
    [
        "np.savez(PATH, n=[0]); F = np.load(PATH + '.npz')\ncount = lambda: F['n'][0]",
        "import sqlite3\nF = sqlite3.connect(':memory:')\n"
        "count = lambda: F.execute('values (0)').fetchone()[0]",
        "import threading\nE = threading.Event()\ncount = lambda: E.wait(0)",
        "import threading\nS = threading.Semaphore()\ndef count():\n with S: return 0",
        "import sys\ncount = lambda: print(file=sys.stderr) or 0",
    ],
)
def test_what_is_only_consulted_is_not_refused(code, opened):
    assert regrets(opened(code)["Mine"]()) == [5] * 3


def test_a_log_file_gets_every_line(opened):
    scope = opened(
        "import csv\nF = open(PATH, 'w'); W = csv.writer(F)\n"
        "count = lambda: W.writerow('a') and print('b', file=F) or 0"
    )
    regrets(scope["Mine"]())
    scope["F"].flush()
    assert pd.read_csv(scope["PATH"], header=None)[0].tolist() == ["a", "b"] * 15


@pytest.mark.parametrize("array", ["np.memmap(PATH, mode='c')", "np.memmap(PATH).copy()"])
def test_a_mapped_array_that_lives_in_memory(array, opened):
    scope = opened(f"A = {array}; A[0] = 0\ndef count():\n A[0] += 1\n return A[0]")
    assert regrets(scope["Mine"]()) == [3] * 3


def test_a_shared_queue_that_cannot_be_put_back_is_refused():
    scope = made("import queue\nQ = queue.SimpleQueue()\ncount = lambda: Q.put(0) or Q.qsize()")
    with pytest.raises(TypeError, match="all replications share, of class SimpleQueue"):
        regrets(scope["Mine"]())


TOLD = """
class Tells(lb.Environment):
    def start(self, rng):
        global BEST
        BEST = int(rng.integers(2))
        self.actions, self.theta = np.eye(2), np.eye(2)[BEST]
class InStart(lb.Policy):
    def start(self, problem): self.arm = BEST
    def select(self, t, actions): return self.arm
class InStep(lb.Policy):
    def select(self, t, actions): return BEST
"""


def test_a_global_that_start_sets_belongs_to_its_replication():
    scope = made(TOLD)
    policies = {name: scope[name]() for name in ("InStart", "InStep")}
    with pytest.warns(RuntimeWarning, match="runs as plain Python") as caught:
        assert regrets(policies, scope["Tells"](noise=0), replications=9, compiled=True) == [0] * 18
    assert [str(each.message).split()[0] for each in caught] == ["InStep"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("threads", [1, 2])
def test_a_probe_that_logs_stays_compiled(threads):
    seen = []

    class Logs(lb.Probe):
        def columns(self, batch, policy, environment):
            seen.append(type(policy).__name__)
            return {}

    policies = {"a": lb.Uniform(), "b": lb.UCB1()}
    regrets(policies, compiled=True, probe=Logs(), checkpoints=[2], threads=threads)
    assert sorted(seen) == ["UCB1", "UCB1", "Uniform", "Uniform"]


def test_an_installed_package_is_left_alone(tmp_path, monkeypatch):
    (folder := tmp_path / "site-packages").mkdir()
    (folder / "tracker.py").write_text(COUNTERS["a global"], encoding="utf-8")
    monkeypatch.syspath_prepend(folder)
    assert regrets(made("from tracker import count")["Mine"]()) == [3, 0, 0]
    del sys.modules["tracker"]


def test_code_that_cannot_draw_leaves_another_threads_generators_alone():
    inside, drawn = threading.Event(), threading.Event()

    def other():
        inside.wait()
        found.extend([random.random(), np.random.rand()])  # noqa: NPY002
        drawn.set()

    random.seed(1), np.random.seed(1)  # noqa: NPY002
    found, thread = [], threading.Thread(target=other)
    # The step waits inside `print`, since code that names an Event might draw.
    scope = made("count = lambda: print() or 0")
    stream = type("Stream", (), {"write": lambda _, text: inside.set() or drawn.wait()})
    thread.start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdout", stream())
        regrets(scope["Mine"]())
    thread.join()
    assert found == [random.Random(1).random(), np.random.RandomState(1).rand()]


def test_a_frame_that_start_changes():
    frame = pd.DataFrame({"mean": [0.0, 1.0], "name": ["a", "b"]})

    class Fills(lb.Environment):
        def start(self, rng):
            frame["mean"] = [0.0, 2.0]
            self.actions, self.theta = np.eye(2), frame["mean"].to_numpy(copy=True) + rng.random()

    class First(lb.Policy):
        def select(self, t, actions):
            return 0

    assert regrets(First(), Fills(noise=0), compiled=True) == pytest.approx([10] * 3)
    assert frame["mean"].tolist() == [0, 2]


def test_spawning_from_a_shared_generator_is_refused():
    scope = made("G = np.random.default_rng(0)\ncount = lambda: G.spawn(1)[0].integers(8)")
    with pytest.raises(TypeError, match="share, of class SeedSequence"):
        regrets(scope["Mine"]())


def test_a_progress_bar_counts_on():
    scope = made(
        "import io, tqdm\nB = tqdm.tqdm(file=io.StringIO())\ncount = lambda: B.update() or 0"
    )
    regrets(scope["Mine"]())
    assert scope["B"].n == 15


def test_an_object_that_cannot_be_put_back_is_refused_by_its_line():
    scope = made("import array\nA = array.array('i')\ncount = lambda: A.append(0) or len(A)")
    with pytest.raises(TypeError, match=r"line 6: .* all replications share, of class array"):
        regrets(scope["Mine"]())
    with pytest.raises(TypeError, match="of class array"):
        lb.sweep(lambda k: (scope["Mine"](), ARMS), {"k": [1, 2]}, horizon=1, compiled=False)


@pytest.mark.parametrize("is_filled", [False, True])
@pytest.mark.parametrize("cache", ["cache", "lru_cache(1)", "lru_cache(typed=True)"])
@pytest.mark.parametrize("arguments", ["", "'a'", "1, (2,), b=3, c=None"])
def test_a_cached_result_that_is_changed(cache, arguments, is_filled):
    scope = made(
        f"@functools.{cache}\ndef load(*a, **k): return {{'n': np.zeros(1), 'of': (a, k)}}\n"
        f"box = lambda: load({arguments})\ndef count():\n box()['n'] += 1\n return box()['n'][0]"
    )
    if is_filled:
        scope["box"]()
    assert regrets(scope["Mine"]()) == [3] * 3


def test_a_cached_view_of_another_caches_result():
    scope = made(
        "load = functools.cache(lambda: np.zeros(2))\npart = functools.cache(lambda: load()[1:])\n"
        "def count():\n part()[0] += 1\n return part()[0]"
    )
    assert regrets(scope["Mine"]()) == [3] * 3


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("draw", [random.random, lambda: np.random.default_rng().random()])
def test_a_cached_draw_belongs_to_its_replication(draw, compiled):
    def played(coin):
        arms = lb.GaussianArms(means=lambda _: [0, 1 + coin()], noise=0)
        return regrets(lb.UCB1(), arms, replications=12, compiled=compiled)

    expected = played(lambda: draw() < 0.9)
    assert played(functools.cache(lambda: draw() < 0.9)) == expected


def test_a_cache_that_cannot_be_emptied_is_refused():
    coin = functools.cache(lambda key: random.random())
    coin("drawn before the call")
    with pytest.raises(TypeError, match=r"the cache of .*lambda"):
        regrets(lb.UCB1(), lb.GaussianArms(means=lambda _: [0, coin(1)], noise=0))


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("cache", [functools.cache, functools.lru_cache(1, typed=True)])
def test_a_pure_loader_is_not_run_for_each_replication(tmp_path, capsys, cache, compiled):
    (path := tmp_path / "means.csv").write_text("mean,name\n0,a\n1,b\n", encoding="utf-8")

    @cache
    def load(path, *, column):
        print("loading")
        return pd.read_csv(path).set_index(column)

    arms = lb.GaussianArms(
        means=lambda rng: load(path, column="name")["mean"] + rng.random(), noise=0
    )
    for _ in range(2):
        regrets(lb.UCB1(), arms, replications=20, compiled=compiled)
    assert capsys.readouterr().out.count("loading") == 2  # the second is the proof


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    "code",
    [
        "L = [1, 2, 3, 4, 5]\ngap = L.pop",
        "F = pd.DataFrame({'n': [1]})\ndef gap():\n F['n'] *= 2\n return F.n[0]",
        "from scipy.stats import qmc\nS = qmc.Halton(1)\ngap = lambda: S.random(1)[0, 0]",
        "class C: n = 0\ndef gap():\n C.n += 1\n return np.random.default_rng(C.n).random()",
        "import time\ngap = lambda: np.random.default_rng(int(time.perf_counter() * 1e9)).random()",
    ],
)
def test_instances_that_are_meant_to_follow_one_another_are_refused(code, compiled):
    gap = made(code)["gap"]
    with pytest.raises(TypeError, match="theta came out differently twice"):
        regrets(lb.UCB1(), lb.GaussianArms(means=lambda _: [0, gap()], noise=0), compiled=compiled)


def test_a_whole_number_from_the_global_that_a_draw_of_means_sets():
    drawn = {}

    class Oracle(lb.Policy):
        def start(self, problem):
            self.arm = int(np.argmax(drawn["means"]))

        def select(self, t, actions):
            return self.arm

    def means(rng):
        drawn["means"] = rng.random(4)
        return drawn["means"]

    arms = lb.GaussianArms(means=means, noise=0)
    assert regrets(Oracle(), arms, replications=9, compiled=True) == [0] * 9
