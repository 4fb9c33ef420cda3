"""A cell is stored if its name covers all that it depends on, and only then."""

import inspect
import sys

import numpy as np
import pytest
from engine_cases import ENVIRONMENTS, POLICIES

import linbandit as lb
from linbandit.support.libraries import is_self_contained

PRELUDE = """
import collections, configparser, contextvars, dataclasses, datetime, enum, functools, io, itertools
import linecache, math, operator, os, pathlib, random, statistics, sys, time, types, typing
import numba, numpy as np, pandas as pd, scipy.io, linbandit as lb
from scipy import optimize, sparse, special, stats
"""
STUDY = """
class First(lb.Policy):
    def select(self, t, actions): return 0
class Gap(lb.Environment):
    def start(self, rng): self.actions, self.theta = np.eye(2), np.array([0.0, float(gap())])
def study():
    setup = lambda k: (First(), Gap(noise=0))
    return lb.sweep(setup, {"k": [1]}, horizon=1, cache="cells", compiled=False).regret.item()
"""
# Each gives the number in the file v.txt, or in the variable V.
FROM_OUTSIDE = {
    "open": "gap = lambda: open('v.txt').read()",
    "another name": "from numpy import loadtxt as table\ngap = lambda: table('v.txt')",
    "a partial": "gap = functools.partial(np.loadtxt, 'v.txt')",
    "a default": "gap = lambda read=np.genfromtxt: read('v.txt')",
    "in a dict": "R = {'txt': np.loadtxt}\ngap = lambda: R['txt']('v.txt')",
    "getattr": "gap = lambda: getattr(np, 'load' + 'txt')('v.txt')",
    "a local import": "def gap():\n from numpy import loadtxt as f\n return f('v.txt')",
    "a local module": "def gap():\n import numpy\n n = numpy\n return n.loadtxt('v.txt')",
    "pandas": "gap = lambda: pd.read_table('v.txt').columns[0]",
    "a path": "P = pathlib.Path('v.txt')\ngap = lambda: P.read_text()",
    "a path's method": "gap = pathlib.Path('v.txt').read_bytes",
    "a raw file": "gap = lambda: io.FileIO('v.txt').read()",
    "vectorised": "gap = functools.partial(np.vectorize(np.loadtxt), 'v.txt')",
    "getenv": "gap = lambda: os.getenv('V')",
    "environ": "from os import environ as e\ngap = lambda: e['V']",
    "eval": "gap = lambda: eval('np.loadtxt(\"v.txt\")')",
    "modules": "gap = lambda: sys.modules['os'].getenv('V')",
    "globals": "gap = lambda: gap.__globals__['os'].getenv('V')",
    "a query": "F = pd.DataFrame({'a': [0]})\ngap = lambda: F.eval('@os.getenv(\"V\")')",
}
CLOCKS = ["time.time", "datetime.date.today", "pd.Timestamp.now", "np.datetime64", "pd.to_datetime"]
# Each gives the value of A.
ORDINARY = {
    "math": "gap = lambda: math.sqrt(A**2) + len(sorted([])) + statistics.mean([0])",
    "NumPy": "gap = lambda: np.linalg.norm(np.r_[A, np.zeros(2)]) + 0 * np.random.rand()",
    "a local import": "def gap():\n import numpy.linalg as la\n return la.norm([A])",
    "a distribution": "D = stats.norm(A)\ngap = lambda: D.mean() * 2 * stats.norm.cdf(0)",
    "SciPy": "gap = lambda: round(optimize.brentq(lambda x: x - A, 0, 9) + special.erf(0))",
    "sparse": "S = sparse.csr_array([[A]])\ngap = lambda: S[0, 0]",
    "a frame": "F = pd.DataFrame({'a': [A], 'b': 'x', 'c': pd.Categorical(['y'])}, index=['r'])\n"
    "gap = lambda: pd.concat([F.a, pd.Series([0])]).sum()",
    "a dataclass": "@dataclasses.dataclass(frozen=True)\nclass C: a: float\nc = C(A)\n"
    "gap = lambda: dataclasses.replace(c).a",
    "a named tuple": "class C(typing.NamedTuple): a: float\ngap = lambda c=C(A): c.a",
    "an enum": "class E(enum.Enum): a = A\ngap = lambda: E.a.value",
    "containers": "D = collections.defaultdict(list, a=collections.deque([A]))\n"
    "gap = lambda: functools.reduce(operator.add, itertools.chain(D['a']))",
    "arguments": "import argparse\nargs = argparse.Namespace(a=A)\ngap = lambda: args.a",
    "a module": "m = types.ModuleType('m'); m.a = A\ngap = lambda: m.a",
    "a library's attribute": "sys.argv = [A]\ngap = lambda: sys.argv[0]",
    "scikit-learn": "from sklearn.linear_model import LinearRegression as L\n"
    "M = L().fit([[0], [1]], [A, A])\ngap = lambda: M.predict([[0]])[0]",
    "a cache": "gap = functools.cache(lambda: A)",
    "njit": "f = numba.njit(lambda a: np.sqrt(a * abs(a)))\ngap = lambda: f(A)",
    "draws": "G = np.random.default_rng(0)\ngap = lambda: A + 0 * G.random() * random.random()",
    "ours": "gap = lambda: lb.sqrt(A * A) + lb.Ridge(2).log_det",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", sys.argv)
    return tmp_path / "cells"


def study(code):
    scope = {"__name__": "notebook"}
    exec(PRELUDE + code + STUDY, scope)
    return scope["study"]()


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("way", FROM_OUTSIDE)
def test_a_value_from_outside_is_read_again(way, folder, monkeypatch):
    for value in "12":
        folder.with_name("v.txt").write_text(value, encoding="utf-8")
        monkeypatch.setenv("V", value)
        with pytest.warns(RuntimeWarning, match="cells are not stored"):
            assert study(FROM_OUTSIDE[way]) == float(value)


@pytest.mark.parametrize("name", [*CLOCKS, "scipy.io.loadmat", "contextvars.ContextVar('v').get"])
def test_what_may_read_outside_is_not_stored(name, folder):
    with pytest.warns(RuntimeWarning, match="cells are not stored"):
        study(f"f = {name}\ngap = lambda: bool(f)")
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    "code",
    [
        "gap = numba.njit(lambda: A)\nA = 1; gap(); A = 2",
        "f = numba.njit(lambda: 1)\ngap = numba.njit(lambda: f())\n"
        "gap(); f = numba.njit(lambda: 2)",
        "def make(a):\n f = numba.njit(lambda: a)\n f(); a = 2\n return f\ngap = make(1)",
    ],
)
def test_what_numba_kept_from_before_is_not_stored(code, folder):
    with pytest.warns(RuntimeWarning, match="Numba keeps the value"):
        assert study(code) == 1
    assert not list(folder.iterdir())


def test_a_vectoriser_may_read_files():
    pytest.importorskip("sklearn")
    with pytest.warns(RuntimeWarning, match="not stored.*CountVectorizer"):
        study(
            "from sklearn.feature_extraction import text\ngap = lambda: bool(text.CountVectorizer)"
        )


def test_what_a_cache_kept_from_before_is_not_stored_for_the_new_value():
    cached = "gap = functools.cache(lambda: A)\n"
    assert study(cached + "A = 1; gap(); A = 2") == 1
    assert study(cached + "A = 2") == 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ORDINARY)
def test_an_ordinary_cell_is_stored_under_its_values(kind, folder):
    if kind == "scikit-learn":
        pytest.importorskip("sklearn")
    assert [study(f"A = {a}\n{ORDINARY[kind]}") for a in (1.0, 2.0, 1.0)] == [1, 2, 1]
    assert len(list(folder.iterdir())) == 2


@pytest.mark.filterwarnings("error")
def test_every_built_in_may_be_stored(folder, monkeypatch):
    from linbandit.engine.cells import Cells, Request

    probes = [lb.Trace(), lb.Coverage(), lb.Estimation()]
    cells = Cells(folder, Request(10, 1, 0, None, 1, probes, True))
    public = [getattr(lb, name) for name in lb.__all__]
    kinds = [
        each for each in public if inspect.isclass(each) and issubclass(each, lb.kit.Component)
    ]
    assert all(map(cells.path, [*POLICIES.values(), *ENVIRONMENTS.values(), *kinds]))


def test_nothing_of_numpys_that_takes_a_file_to_read_is_trusted():
    takes_a_file = set()
    for name, member in vars(np).items():
        head = (inspect.getdoc(member) or "").partition("Returns")[0] if callable(member) else ""
        if any(f"\n{word} : " in head for word in ("file", "fname", "filename", "fid")):
            takes_a_file.add(name)
    trusted = {name for name in takes_a_file if is_self_contained(getattr(np, name))}
    assert "load" in takes_a_file and trusted == {"save", "savetxt", "savez", "savez_compressed"}


def test_a_module_that_hides_a_standard_one_is_the_users(folder, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(folder.parent)
    for value in (1, 2):
        folder.with_name("wave.py").write_text(f"def gap(): return {value}", encoding="utf-8")
        monkeypatch.delitem(sys.modules, "wave", raising=False)
        assert study("from wave import gap") == value
        del sys.modules["wave"]
    assert len(list(folder.iterdir())) == 2
