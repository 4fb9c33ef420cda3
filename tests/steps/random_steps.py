"""Random small steps, which plain Python, width 1 and lanes must agree on.

python tests/steps/random_steps.py FIRST LAST    tries the programs with these seeds
"""

import collections
import copy
import linecache
import math
import os
import random
import sys
import tempfile
import textwrap
import warnings

import numpy as np

import linbandit as lb
from linbandit.jit import CompiledBatch, CompileError, Component, Layout, compile_kernel

COUNT, ROUNDS, SIZE = 8, 4, 4
NARROW = ["int32", "uint8", "int16", "uint64", "float32"]
# What compiled code may raise where Python goes on: each says so, and names a way out.
LIMITS = ["outgrown", "may be either", "may be Python's", "beyond 64 bits", "is complex"]

# {f}, {i} and {b} are a float, an integer and a truth value; {F}, {I} and {B} vectors of them;
# {k} an index, {n} a small constant, {M} a matrix and {L} a list.
FORMS = {
    "f": [
        *(f"({{f}} {op} {{f}})" for op in "+-*"),
        *(f"({{f}} {op} {{i}})" for op in "+-*"),
        *(f"({{f}} {op} (abs({{f}}) + 0.5))" for op in ("/", "//", "%")),
        *["({f} // -1.5)", "({f} % -0.75)", "({i} / {n})", "(-{f})", "abs({f})", "float({i})"],
        *["max({f}, {f})", "min({f}, {i}, {f})", "({f} if {b} else {i})", "({f} or {f})"],
        *["lb.where({b}, {f}, {f})", "math.sqrt(abs({f}))", "({f} * {b})", "({f} ** 2)"],
        *["{F}[{k}]", "{M}[{k}, {k}]", "{M}[{k}][{k}]", "{F}.max()", "np.min({F})", "{F}.sum()"],
        *["np.maximum({f}, {f})", "np.sign({f})", "np.floor({f})", "np.clip({f}, -1, 2)"],
        *["self.helper({f}, {i})", "self.helper({f}, scale={f})", "self.doubled", "self.DEFAULT"],
        *["self.parts[{k}].add({f})", "self.part.add({f})", "TABLE[{k}]", "(0.5, {f}, 2)[{k} % 3]"],
        *["{L}[{k}]", "max({L})", "sum({L})", "sum(x * 2 for x in {F})", "np.mean({F})"],
        *["(self.given[t] @ self.given[0])", "lb.dot(self.given[t], self.given[1])"],
        *["(2 ** ({i} % 5 - 2))", "np.float32({f})", "first_above({F}, {f})", "np.trace({M})"],
        *["{F}[{B}].sum()", "np.sort({F})[1]", "{F}[: {k} % 4 + 1].max()"],
    ],
    "i": [
        *(f"({{i}} {op} {{i}})" for op in ("+", "-", "*", "&", "|", "^")),
        *(
            f"({{i}} {op} {divisor})"
            for op in ("//", "%")
            for divisor in ("{n}", "-{n}", "({i} | 1)")
        ),
        *["({i} << {n})", "({i} >> {n})", "({i} ** 2)", "(-{i})", "(~{i})", "abs({i})", "int({b})"],
        *["int({c})", "math.floor({c})", "math.ceil({c})", "round({c})", "({b} + {i})"],
        *["max({i}, {i})", "min({i}, {n})", "({i} if {b} else {i})", "({i} and {i})", "len({F})"],
        *["{I}[{k}]", "np.argmax({F})", "{I}.argmin()", "{I}.sum()", "{B}.sum()", "np.int64({i})"],
        *["np.count_nonzero({B})", "self.narrow[{k}]", "divmod({i}, {n})[1]", "self.counts[{k}]"],
        *["max(range(4), key=lambda j: self.w[j])", "(({i} > 0) + ({i} < 3))", "(~(t > 2))"],
        *["np.searchsorted(np.cumsum(np.abs({F})), {f})", "{I}[{k}].item()", "np.shape({M})[1]"],
    ],
    "b": [
        *(f"({{f}} {op} {{f}})" for op in ("<", "<=", ">", "==", "!=")),
        *(f"({{i}} {op} {{i}})" for op in ("<", ">=", "==", "!=")),
        *(f"({{b}} {op} {{b}})" for op in ("and", "or", "&", "|", "^", "==")),
        *["(not {b})", "(not {i})", "({i} < {f} <= {i})", "bool({f})", "{B}[{k}]", "{B}.any()"],
        *["np.all({B})", "({i} in (0, 2))", "math.isnan({f})", "(~{B}[{k}])", "any({B})"],
        *["({B}[{k}] + {B}[{k}])", "({f} not in {F})", "(self.mode == 'on')"],
    ],
    "F": [
        *(f"({{F}} {op} {{{other}}})" for op in "+-*" for other in "FfI"),
        *["({F} / 4)", "(-{F})", "np.abs({F})", "np.where({B}, {F}, {f})", "np.minimum({F}, {f})"],
        *["{F}[::-1]", "{F}.copy()", "{M}[{k}]", "{M}[:, {k}]", "{M}.sum(axis=0)", "{M}.max(1)"],
        *["np.array([{f}, {f}, {i}, 0.5])", "np.full(4, 0.5 + {f})", "{I}.astype(float)"],
        *["np.cumsum({F})", "(np.array({L}) * 1.0)", "{F}[{I} % 4]", "np.diag({M})", "({F} * {B})"],
        *["({M}.ravel()[2:6])", "(np.eye(4) @ self.given[t])", "np.sqrt(np.abs({F}))"],
    ],
    "I": [
        *["({I} + {i})", "({I} * {I} % 7)", "({I} // -2)", "np.arange(4)", "{B}.astype(int)"],
        *["np.where({B}, {I}, 1)", "(self.narrow + self.narrow)", "{M}.argmax(axis=0)"],
    ],
    "B": ["({F} > {f})", "({I} == {I})", "(~{B})", "({B} & {B})", "({B} + {B})", "({F} <= {F})"],
    "M": ["{M}.T", "({M} + {F})", "({F}[:, None] * {F})", "np.outer({F}, {I})", "({M} * {f})"],
    "L": ["[{f}, {i}, {f}, {f}]", "[v + 1 for v in {F}]", "([{f}] * 4)", "list({F})"],
    "c": ["np.clip({f}, -99, 99)"],
    "k": ["(int({i}) % 4)", "(int({i}) % 4 - 4)"],
}
LEAVES = {
    "f": ["x", "y", "self.x", "self.total", "self.given[t, 0]", "self.given[t, 1]", "0.5", "-1.25"],
    "i": ["t", "m", "n", "self.n", "self.whole[t]", "self.fixed", "2", "-3", "0"],
    "b": ["p", "self.flag", "(self.given[t, 2] > 0)", "(self.given[t, 3] < 0.5)", "(t > 1)"],
    "F": ["self.w", "self.v", "u", "self.given[t]", "self.table"],
    "I": ["self.k"],
    "B": ["self.mask", "(self.given[t] > 0)"],
    "M": ["self.matrix", "self.given[:4]"],
    "L": ["[x, y, 1.0, 2.0]"],
    "c": ["self.given[t, 1]"],
    "k": ["0", "-1", "2", "(t % 4)", "(self.whole[t] % 4)"],
    "n": ["1", "2", "3"],
}
SIMPLE = [
    *["x = {f}", "y = {f}", "x += {f}", "m = {i}", "n += {i} % 3", "p = {b}", "x, y = y, {f}"],
    *["self.x = {f}", "self.total += {f}", "self.n = {i} % 50", "self.n += 1", "self.flag = {b}"],
    *["self.w[{k}] = {f}", "self.w[{k}] += {i}", "self.k[{k}] = {i} % 9", "self.mask[{k}] = {b}"],
    *["self.w[:] = {F}", "self.w += {F}", "self.w[1:] = self.w[:-1]", "self.w[{B}] = {f}"],
    *["self.v = {F} * 1.0", "self.v, self.w = self.w, self.v", "self.v = self.w", "u = self.w"],
    *["u = {F} + 0.0", "u[{k}] = {f}", "u *= 0.5", "self.mask[:] = {B}", "self.k += {B}"],
    *["self.matrix[{k}] = {F} * 1", "self.matrix[{k}, {k}] -= {f}", "self.matrix += self.matrix.T"],
    *["self.narrow[{k}] += 100", "self.narrow *= 3", "self.counts[{k}] += 1", "self.doubled = {f}"],
    *["self.parts[{k}].add({f})", "self.x, self.total = self.total, self.x", "self.seen += 1"],
    *["self.inexact += math.exp(-abs({c})) + math.log(1 + abs({c})) + np.tanh({f})"],
    *["self.inexact += abs({c}) ** 0.3 + lb.log(2 + abs({c})) + np.linalg.norm(self.given[t])"],
    *["self.inexact += np.linalg.solve(self.given[:4] + 9 * np.eye(4), self.given[t]).std()"],
    *["self.inexact += np.einsum('i,ij,j', self.given[t], self.given[:4], self.given[0])"],
]
RISKY = ["x = {f} / {i}", "m = {i} % {i}", "y = self.w[{i}]", "x = math.sqrt({f})", "assert {b}"]
BLOCKS = [
    "if {b}:\n{body}",
    "if {b}:\n{body}\nelse:\n{body}",
    "if {b}:\n{body}\nelif {b}:\n{body}\nelse:\n{body}",
    "if {b}:\n    z = {f}\n    x = z",
    "for j in range(3):\n    m = j\n{loop}",
    "for m in range(int({i}) % 4):\n{loop}",
    "for j in range(3, int({i}) % 3, -1):\n    n += j\n{loop}\nelse:\n{body}",
    "for m, y in enumerate({F}):\n{loop}",
    "for x, p in zip({F}, reversed({B})):\n{loop}",
    "for y in (1.5, {f}):\n{loop}",
    "left{depth} = 3\nwhile left{depth} > 0 and {b}:\n    left{depth} -= 1\n{loop}",
    "best = None\nfor y in {F}:\n    if y > 0 and (best is None or y < best):\n        best = y\n"
    "x = -1.0 if best is None else best",
]
FRAME = """
TABLE = np.array([0.25, -2.0, 3.0, 1.0])

def first_above(values, level):
    for value in values:
        if value > level:
            return value
    return level

class Part(Component):
    def __init__(self):
        self.sum, self.calls = 0.0, 0
    def add(self, value):
        self.calls += 1
        if value > self.sum:
            self.sum += 0.5
        return self.sum

class Base(Component):
    DEFAULT, seen = 0.75, 0
    def helper(self, value, scale=2):
        return value * scale

class Program(Base):
    def __init__(self):
        self.given, self.whole = np.zeros((5, 4)), np.zeros(5, dtype=int)
        self.x, self.total, self.n, self.fixed, self.flag = 0.5, 0, 1, 3, False
        self.w, self.v, self.matrix = np.zeros(4), np.ones(4), np.eye(4)
        self.k, self.mask = np.arange(4), np.array([True, False, False, True])
        self.narrow, self.counts = np.array([1, 2, 100, 7], dtype="{narrow}"), [0, 1, 0, 2]
        self.table, self.mode, self.inexact = lb.kit.shared([1, -0.5, 2, 0]), "on", 0.0
        self.part, self.parts = Part(), [Part() for _ in range(4)]
        self.results = np.zeros((5, 9))
    @property
    def doubled(self):
        return 2 * self.x
    @doubled.setter
    def doubled(self, value):
        self.x = value / 2
    def helper(self, value, scale=3):
        return super().helper(value, scale) + 1 if value < 1 else scale
    def run(self, first, last):
        for t in range(first, last + 1):
            self.results[t, 8] = self.step(t)
    def step(self, t):
        x, y, m, n, p, u = self.given[t, 0], 1.0, 0, t, True, self.given[t] * 2
{body}
        self.results[t, :4] = u
        self.results[t, 4:8] = x, y, m, n
        return p
"""


class Writer(dict):
    """Fills a form: each {letter} becomes a new random piece of that sort."""

    def __init__(self, rng, depth=0, size=2, in_loop=False):
        self.rng, self.depth, self.size, self.in_loop = rng, depth, size, in_loop

    def __missing__(self, sort):
        rng = self.rng
        if sort == "depth":
            return self.depth
        if sort in ("body", "loop"):
            inner = Writer(rng, self.depth + 1, self.size, self.in_loop or sort == "loop")
            return textwrap.indent(inner.statements(rng.randint(1, 2)), "    ")
        if sort not in FORMS or self.size == 0 or rng.random() < 0.35:
            return rng.choice(LEAVES[sort])
        return rng.choice(FORMS[sort]).format_map(Writer(rng, self.depth, self.size - 1))

    def statements(self, count):
        return "\n".join(self.statement() for _ in range(count))

    def statement(self):
        rng, draw = self.rng, self.rng.random()
        exits = ["return {f}"] + ["break", "continue"] * 2 * self.in_loop
        if draw < 0.5 - 0.17 * self.depth:
            return rng.choice(BLOCKS).format_map(self)
        if draw > 0.8 and self.depth:
            return ("if {b}:\n    " + rng.choice(exits)).format_map(self)
        return rng.choice(RISKY if rng.random() < 0.02 else SIMPLE).format_map(self)


def source(seed):
    rng = random.Random(seed)
    body = textwrap.indent(Writer(rng).statements(rng.randint(2, 4)), " " * 8)
    return FRAME.format(body=body, narrow=rng.choice(NARROW))


def program(seed):
    text, file = source(seed), f"<program {seed}>"
    linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
    names = {"lb": lb, "np": np, "math": math, "Component": Component, "__name__": "program"}
    exec(compile(text, file, "exec"), names)
    return names["Program"]()


def in_python(root, layout, inputs):
    """Each leaf's values, or the exception."""
    copies = [{} for _ in range(COUNT)]
    for i, memo in enumerate(copies):
        own = copy.deepcopy(root, memo)
        for part in (own, own.part, *own.parts):  # as the engine does
            vars(part).update({k: np.float64(v) for k, v in vars(part).items() if type(v) is float})
        own.given[:], own.whole[:] = inputs["given"][i], inputs["whole"][i]
        try:
            with np.errstate(all="ignore"):
                own.run(1, ROUNDS)
        except Exception as error:
            return error
    return [
        np.array([getattr(memo[id(leaf.owner)], leaf.name) for memo in copies], dtype=float)
        for leaf in layout.leaves.values()
    ]


def compiled(root, layout, inputs, kernel):
    batch = CompiledBatch(layout, COUNT, kernel)
    for name, values in inputs.items():
        batch.write(root, name, values)
    try:
        batch.run(1, 2)
        batch.run(3, ROUNDS)
    except Exception as error:
        return error
    return [batch.read(leaf.owner, leaf.name).astype(float) for leaf in layout.leaves.values()]


def outcome(seed):
    """How the program fared. Raises an AssertionError if compiled code and Python disagree."""
    root, rng = program(seed), np.random.default_rng(seed)
    layout = Layout(root)
    inputs = {
        "given": rng.integers(-6, 7, (COUNT, ROUNDS + 1, SIZE)) / 4,
        "whole": rng.integers(-5, 9, (COUNT, ROUNDS + 1)),
    }
    with warnings.catch_warnings(action="ignore"):
        expected = in_python(root, layout, inputs)
        try:
            kernels = [compile_kernel(layout, COUNT)]
            kernels += [compile_kernel(layout, 1)] if kernels[0].width > 1 else []
        except CompileError as error:
            assert error.place.file == f"<program {seed}>", error
            return f"not compiled: {error.args[0]}"
    results = [compiled(root, layout, inputs, kernel) for kernel in kernels]
    errors = [each for each in results if isinstance(each, Exception)]
    assert len(errors) in (0, len(results)), f"only one width raises {errors}"
    assert all(f"<program {seed}>, line" in str(error) for error in errors), errors
    if isinstance(expected, Exception):
        assert errors, f"only Python raises {expected!r}"
        return "all raise"
    if errors:
        assert any(limit in str(errors[0]) for limit in LIMITS), f"Python runs, but: {errors[0]}"
        return "meets a limit"
    for position, leaf in enumerate(layout.leaves.values()):
        found = [each[position] for each in results]
        np.testing.assert_array_equal(found[0], found[-1], f"the widths differ in {leaf.name}")
        np.testing.assert_allclose(found[0], expected[position], 1e-6, 1e-9, err_msg=leaf.name)
    return "agrees on lanes" if kernels[0].width > 1 else "agrees at width 1"


if __name__ == "__main__":
    tally = collections.Counter()
    with tempfile.TemporaryDirectory() as os.environ["LINBANDIT_CACHE"]:
        for seed in range(*map(int, sys.argv[1:])):
            try:
                tally[outcome(seed)] += 1
            except Exception as error:
                tally["FAILS"] += 1
                print(f"Program {seed}: {error!r:.500}", flush=True)
    print(*(f"{count:5} {what}" for what, count in tally.most_common()), sep="\n")
    sys.exit("FAILS" in tally)
