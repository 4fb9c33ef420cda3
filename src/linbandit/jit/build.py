"""One kernel's translation: each step once for each kind of arguments, all in one LLVM module."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from llvmlite import ir

from linbandit.jit import calls, objects
from linbandit.jit.arguments import bound, source_of
from linbandit.jit.emitter import Emitter, define_counters
from linbandit.jit.errors import CompileError, NeedsPython, NeverReturns, Place, is_users
from linbandit.jit.flow import Flow, Retry, Unroll
from linbandit.jit.graph import Graph, graph_of
from linbandit.jit.layout import Layout
from linbandit.jit.merging import join, loosened
from linbandit.jit.statements import Statements
from linbandit.jit.values import (
    ADDRESS,
    I1,
    I32,
    I64,
    INTEGER,
    ZERO,
    Maybe,
    Number,
    Part,
    Pointer,
    Static,
    Tuple,
    Value,
    constant,
    filled,
    register_types,
    registers,
    vector,
)

DEEPEST = 30  # calls within calls
_DRAW = "Stream.counter"  # every draw writes it
_UNSEEN = constant(0.0)  # the items of a list to which nothing has been added yet
_STATUS = [I1, I32, I32]  # whether a step failed, with which fault, and at which place of a user's


@dataclass(frozen=True)
class _Step:
    function: Any
    result: Value | None  # None if it always raises
    relies_on: frozenset[object]  # the keys whose kinds it assumed
    callees: frozenset[str]


class Build:
    """An attribute or a list starts with the kind of its first value, and widens as steps store
    others: `total = 0` becomes a float. Steps that assumed the narrower kind are translated again.
    """

    def __init__(self, module: Any, width: int, digest: str) -> None:
        self.module, self.width = module, width
        self.counters = define_counters(module, digest)
        self.libraries: list[Any] = []  # Numba's, to link with
        self.reads: set[str] = set()  # the names of attributes
        self.kinds: dict[object, Any] = {}
        self.numbered: dict[object, int] = {None: 0}  # faults and places
        self._steps: dict[Any, _Step | None] = {}
        self._outgrown: set[object] = set()
        self._relies_on: set[object] = set()
        self._ever_relied_on: set[object] = set()
        self._callees: set[str] = set()
        self._complaint: str | None = None
        self._last_users: Place | None = None
        self._embedded: dict[bytes, Any] = {}
        self._root_tag = module.add_metadata(["regions"])

    def number(self, entry: object) -> int:
        return self.numbered.setdefault(entry, len(self.numbered))

    def region_tag(self, region: str) -> Any:
        """Tells LLVM, as a type of its own would in C, that no other region overlaps this one."""
        kind = self.module.add_metadata([region, self._root_tag, I64(0)])
        return self.module.add_metadata([kind, kind, I64(0)])

    def embed(self, content: bytes) -> Any:
        if content not in self._embedded:
            value = ir.ArrayType(ir.IntType(8), len(content))(bytearray(content))
            table = ir.GlobalVariable(self.module, value.type, f"table{len(self._embedded)}")
            table.initializer, table.global_constant, table.linkage, table.align = (
                value,
                True,
                "internal",
                8,
            )
            self._embedded[content] = table
        return self._embedded[content]

    def note_store(self, region: str | None) -> None:
        if region == _DRAW and self._complaint:
            raise CompileError(self._complaint)

    def kind_of(self, key: object, default: Any = _UNSEEN) -> Any:
        self._relies_on.add(key)
        self._ever_relied_on.add(key)
        return self.kinds.get(key, default)

    def declare(self, key: object, kind: Value) -> None:
        if key not in self.kinds:
            self._change(key, kind)

    def widen(self, key: object, value: Value) -> Any:
        old = self.kinds.get(key)
        kind = loosened(value) if old is None else loosened(join(old, value), old)
        if kind != old:
            self._change(key, kind)
        return self.kind_of(key)

    def _change(self, key: object, kind: Value) -> None:
        self.kinds[key] = kind
        if key in self._ever_relied_on:
            self._outgrown.add(key)

    def entry(self, name: str, layout: Layout) -> None:
        """Define `name(state, groups, first, last)`. It returns 0, or a fault and a place."""
        while True:
            self._outgrown, self._callees = set(), set()
            function = ir.Function(
                self.module,
                ir.FunctionType(I64, [ADDRESS, I64, I64, I64]),
                self.module.get_unique_name(name),
            )
            try:
                self._run_groups(function, layout)
            except CompileError as error:
                if not self._outgrown:  # else it may come of a kind that no longer holds
                    if error.place is None and self._last_users is not None:
                        error.place, error.args = (
                            self._last_users,
                            (f"what it returns does not fit its use: {error.args[0]}",),
                        )
                    raise
            if not self._outgrown:
                break
            self._steps = {
                k: s for k, s in self._steps.items() if s and not s.relies_on & self._outgrown
            }
        self.entry_name = function.name
        needed = {function.name, *self._callees}
        for each in list(self.module.functions):
            if each.blocks and each.name not in needed and each.name.startswith(("step", name)):
                del self.module.globals[each.name]

    def _run_groups(self, function: Any, layout: Layout) -> None:
        e, (state, groups, *rounds) = Emitter(self, function, trusted=True), function.args
        with contextlib.suppress(NeverReturns):
            with e.loop(Number(INTEGER, groups)) as group:
                start = e.word(state, e.builder.mul(group.ir, I64(layout.size * self.width)))
                run = objects.get_attribute(e, Part((Pointer(start), ZERO), layout.shape), "run")
                calls.call(
                    e, run, [Number(INTEGER, t, low=-(2**53), high=2**53) for t in rounds], {}
                )
            e.builder.ret(I64(0))
        for block, fault, place in e.failures:
            e.builder.position_at_end(block)
            high = e.builder.shl(e.builder.zext(place, I64), I64(32))
            e.builder.ret(e.builder.or_(e.builder.zext(fault, I64), high))
        _close(function)

    def call(
        self, e: Emitter, callee: Any, arguments: Sequence[Value], options: dict[str, Value]
    ) -> Any:
        """Call a Python function: a `Static` one, or one that a step has defined."""
        name = source_of(callee)[0].co_qualname
        if isinstance(callee, Static):
            callee = Static(getattr(callee.value, "compiled_as", callee.value))
        inputs = Tuple((callee, *bound(e, callee, name, arguments, options)))
        step = self._step(inputs, e.mask is not None)
        self._relies_on |= step.relies_on
        self._callees |= {step.function.name, *step.callees}
        builder = e.builder
        returned = builder.call(step.function, registers(inputs) + [e.mask] * (e.mask is not None))
        failed, fault, place, *parts = (
            builder.extract_value(returned, i) for i in range(len(returned.type.elements))
        )
        with e.rarely(failed):
            if not e.trusted:
                place = builder.select(
                    builder.icmp_signed("==", place, I32(0)), e.place_number(), place
                )
            e.failures.append((builder.block, fault, place))
        if step.result is None:
            raise NeverReturns
        e.temporaries.append(result := filled(step.result, iter(parts)))
        if isinstance(result, Maybe) and e.trusted and is_users(source_of(callee)[1]):
            return replace(result, returned_by=self._last_users)
        return result

    def _step(self, inputs: Tuple, is_masked: bool) -> _Step:
        code, host, _ = source_of(inputs.items[0])
        complaint = getattr(host, "complaint", self._complaint)
        key = inputs, is_masked, complaint
        if key not in self._steps:
            if sum(step is None for step in self._steps.values()) > DEEPEST:
                raise NeedsPython("a step that calls itself is not compiled")
            outer = self._relies_on, self._callees, self._complaint
            self._steps[key], self._complaint = None, complaint
            try:
                self._steps[key] = self._translate(inputs, is_masked, graph_of(code))
            except BaseException:
                del self._steps[key]
                raise
            finally:
                self._relies_on, self._callees, self._complaint = outer
        step = self._steps[key]
        if step is None:
            raise NeedsPython("a step that calls itself is not compiled")
        if is_users(host):
            self._last_users = Place(code.co_filename, code.co_firstlineno, code.co_qualname)
        return step

    def _translate(self, inputs: Tuple, is_masked: bool, graph: Graph) -> _Step:
        code, host, _ = source_of(inputs.items[0])
        parameters = register_types(inputs) + [vector(I1, self.width)] * is_masked
        widened: dict[object, Any] = {}
        while True:
            self._relies_on, self._callees = set(), set()
            name = self.module.get_unique_name(f"step.{code.co_name}")
            function = ir.Function(self.module, ir.FunctionType(ir.VoidType(), parameters), name)
            e = Emitter(self, function, trusted=not is_users(host))
            e.mask = e.entry_mask = function.args[-1] if is_masked else None
            callee, *arguments = filled(inputs, iter(function.args)).items
            statements = Statements(e, code, host, source_of(callee)[2], arguments)
            try:
                result = Flow(e, graph, statements.execute, widened).run()
            except Retry:
                continue
            except Unroll as request:
                turns, head = request.args
                graph, widened = graph.unrolled(head, turns), {}
                continue
            except CompileError as error:
                if error.place is None and not e.trusted:
                    error.place = e.place
                raise
            _finish(e, function, result)
            return _Step(function, result, frozenset(self._relies_on), frozenset(self._callees))


def _finish(e: Emitter, function: Any, result: Value | None) -> None:
    """Give the function its type, which is known only now, and its two ways out."""
    builder, outputs = e.builder, [] if result is None else registers(result)
    kind = ir.LiteralStructType(_STATUS + [each.type for each in outputs])
    function.ftype.return_type = function.return_value.type = kind
    function.linkage = "internal"
    function.attributes.add("alwaysinline")

    def leave(*values: Any) -> None:
        packed = kind(ir.Undefined)
        for position, value in enumerate(values):
            packed = builder.insert_value(packed, value, position)
        builder.ret(packed)

    if result is not None:
        leave(I1(0), I32(0), I32(0), *outputs)
    if e.failures:
        failed = builder.append_basic_block()
        builder.position_at_end(failed)
        fault, place = builder.phi(I32), builder.phi(I32)
        leave(I1(1), fault, place)
        for block, its_fault, its_place in e.failures:
            fault.add_incoming(its_fault, block)
            place.add_incoming(its_place, block)
            builder.position_at_end(block)
            builder.branch(failed)
    _close(function)


def _close(function: Any) -> None:
    for block in function.blocks:
        if not block.is_terminated:
            ir.IRBuilder(block).unreachable()
