"""Compiling steps. All the steps of a kernel go into one LLVM module, which is optimised once."""

import contextlib
import inspect
import linecache
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import FunctionType
from typing import Any, ClassVar, TypeVar

from numba import types
from numba.core import codegen, compiler, errors, typing
from numba.core.registry import cpu_target
from numba.core.typing.templates import infer_global
from numba.extending import lower_builtin, models, register_model

from linbandit.support.fingerprint import PACKAGE

Function = TypeVar("Function", bound=Callable[..., Any])


class CompileError(TypeError):
    """A user's step cannot be compiled."""


class NeedsPython(CompileError):
    """A user's step is ordinary Python that only runs uncompiled."""


def is_users(function: Callable[..., Any]) -> bool:
    return (function.__module__ or "").partition(".")[0] != PACKAGE


def step(function: Function) -> Function:
    """Let compiled steps call this function. From Python it stays an ordinary one."""
    infer_global(function, Step(function))
    return function


def compiled_as(loops: Callable[..., Any]) -> Callable[[Function], Function]:
    """Compile `loops` in place of the decorated function, which only plain Python then runs."""

    def decorate(plain: Function) -> Function:
        plain.compiled_as = loops  # type: ignore[attr-defined]
        return plain

    return decorate


def admit(functions: Iterable[FunctionType]) -> None:
    """Make steps of a user's helper functions, unless Numba already knows them."""
    context = cpu_target.typing_context
    context.refresh()
    for function in functions:
        if context._get_global_type(function) is None:
            infer_global(function, Step(function))


class Step(types.Callable, types.Dummy):
    def __init__(self, function: Any) -> None:
        self.function = getattr(function, "compiled_as", function)
        self.bound: tuple[types.Type, ...] = ()
        super().__init__(f"step({function.__qualname__})")

    @property
    def key(self) -> object:
        return self.function, self.bound

    def get_call_type(self, context: Any, arguments: Sequence[Any], keywords: Any) -> Any:
        parameters = inspect.signature(self.function)
        visible = parameters.replace(
            parameters=[*parameters.parameters.values()][len(self.bound) :]
        )
        try:
            visible.bind(*arguments, **keywords)
        except TypeError:
            if is_users(self.function):  # Numba reports the others, at the caller's line
                count = len(self.bound) + len(arguments) + len(keywords)
                line = self.function.__code__.co_firstlineno
                raise _at_line(self.function, line, f"it must take {count} arguments") from None
        kinds = typing.fold_arguments(
            visible,
            arguments,
            keywords,
            lambda index, parameter, kind: types.unliteral(kind),
            lambda index, parameter, default: types.unliteral(context.resolve_value_type(default)),
            lambda index, parameter, rest: types.StarArgTuple(rest),
        )
        result = Build.current.compile(self.function, (*self.bound, *kinds)).signature.return_type
        # As the receiver, this type reaches `_call`, which so learns what to call.
        return typing.signature(result, *kinds, recvr=self).replace(pysig=visible)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> object:
        return Step


class Method(Step):
    def __init__(self, function: Any, instance: types.Type) -> None:
        super().__init__(function)
        self.bound = (instance,)


register_model(Step)(models.OpaqueModel)


@lower_builtin(Step, Step, types.VarArg(types.Any))
def _call(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    callee, *kinds = signature.args
    compiled = Build.current.compile(callee.function, (*callee.bound, *kinds))
    arguments = values if callee.bound else values[1:]
    return context.call_internal(builder, compiled.fndesc, compiled.signature, arguments)


class _Library(codegen.JITCodeLibrary):
    entry_name = ""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout  # the rest waits for the whole kernel

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration and self.entry_name not in function.name:
                function.linkage = "internal"
        super()._optimize_final_module()


class Build:
    """One kernel's compilation. Nothing outlives it, so a changed global cannot be missed."""

    current: ClassVar["Build"]

    def __init__(self, entry_name: str) -> None:
        self._library = _Library(cpu_target.target_context.codegen(), entry_name)
        self._library.entry_name = entry_name
        self._library.enable_object_caching()
        self._compiled: dict[tuple[object, ...], Any] = {}
        self._last_users: FunctionType | None = None

    def entry(self, function: Any, kinds: Sequence[types.Type]) -> Any:
        """Compile what Python calls. The caller holds Numba's compiler lock."""
        Build.current = self
        try:
            return self._compile(function, kinds, release_gil=True)
        except errors.NumbaError as error:
            if self._last_users is None:
                raise
            code = self._last_users.__code__
            reason = f"what it returns does not fit its use ({_reason(error)})"
            raise _at_line(self._last_users, code.co_firstlineno, reason) from None

    def compile(self, function: Any, kinds: tuple[types.Type, ...]) -> Any:
        key = (function, *kinds)
        if key not in self._compiled:
            self._compiled[key] = errors.TypingError("a step cannot call itself")
            try:
                with self._blaming(function):
                    self._compiled[key] = self._compile(
                        function,
                        kinds,
                        forceinline=True,
                        no_compile=True,
                        no_cpython_wrapper=True,
                        boundscheck=is_users(function),
                    )
            except errors.NumbaError as error:
                self._compiled[key] = error
        if isinstance(self._compiled[key], Exception):
            raise self._compiled[key]
        return self._compiled[key]

    def _compile(self, function: Any, kinds: Sequence[types.Type], **options: bool) -> Any:
        flags = compiler.Flags()
        # No fastmath, so the bits are the same at every width and on every CPU.
        defaults = {"nrt": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        for name, value in (defaults | options).items():
            setattr(flags, name, value)
        contexts = cpu_target.typing_context, cpu_target.target_context
        return compiler.compile_extra(*contexts, function, kinds, None, flags, {}, self._library)

    @contextlib.contextmanager
    def _blaming(self, function: FunctionType) -> Iterator[None]:
        """Turn Numba's pages about a user's step into a message about one line of it."""
        if not is_users(function):
            yield
            return
        try:
            yield
        except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
            code, place = function.__code__, getattr(error, "loc", None)
            inside = place is not None and place.filename == code.co_filename
            line = place.line if place is not None and inside else code.co_firstlineno
            raise _at_line(function, line, _reason(error)) from None
        self._last_users = function


def _reason(error: Exception) -> str:
    text = re.sub(r"\x1b\[[\d;]*m|#\d+", "", str(error))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    lines = [line for line in lines if not line.startswith("Failed in nopython")]
    if lines[0].startswith("No implementation of function"):
        return "no compiled form of " + lines[1].removeprefix(">>> ")[:200]
    return lines[0][:200]


def _at_line(function: FunctionType, line: int, reason: str) -> CompileError:
    file = function.__code__.co_filename
    source = linecache.getline(file, line).strip()
    return CompileError(
        f"{file}, line {line}: cannot compile {function.__qualname__}: {reason}\n    {source}"
    )
