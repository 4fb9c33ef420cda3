"""What a function's code may look up."""

import dis
import functools
import hashlib
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

_IMPORT = dis.opmap["IMPORT_NAME"]
_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_FROM_DICT_OR_GLOBALS")


class Chain(NamedTuple):
    """A global or enclosed name and the attributes that follow it, as in `np.random.rand`."""

    names: list[str]
    line: int  # counted from the function's first, since equal code may stand anywhere


class Code:
    """Covers the functions, lambdas and comprehensions inside it too."""

    def __init__(self, code: CodeType) -> None:
        self._all = list(_nested(code))
        self.names = list(dict.fromkeys(name for each in self._all for name in each.co_names))
        self.digest = hashlib.sha256(_text(code).encode()).hexdigest()

    @functools.cached_property
    def chains(self) -> list[Chain]:
        chains, is_open, first = list[Chain](), False, self._all[0].co_firstlineno
        for instruction in self._instructions(self._all):
            if instruction.opname in _LOADS:
                line = getattr(instruction.positions, "lineno", None) or first
                chains.append(Chain([instruction.argval], line - first))
                is_open = True
            elif is_open and instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                chains[-1].names.append(instruction.argval)
            else:
                is_open = False
        return chains

    @functools.cached_property
    def imports(self) -> list[tuple[str, tuple[str, ...], int]]:
        """The module, the names taken from it, and the number of leading dots."""
        steps = list(self._instructions([c for c in self._all if _IMPORT in c.co_code[::2]]))
        return [
            (step.argval, steps[i - 1].argval or (), steps[i - 2].argval)
            for i, step in enumerate(steps)
            if step.opcode == _IMPORT
        ]

    @staticmethod
    def _instructions(codes: list[CodeType]) -> Iterator[dis.Instruction]:
        for code in codes:
            yield from (
                each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"
            )


read = functools.lru_cache(maxsize=10_000)(Code)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _text(value: object) -> str:
    """Without line numbers, so that an edit to one function leaves its neighbours alone."""
    if isinstance(value, CodeType):
        arguments = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount
        names = value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars
        body = value.co_code, value.co_exceptiontable, value.co_flags
        return f"{arguments}{names}{body}{_text(value.co_consts)}"
    if isinstance(value, frozenset):  # whose order differs between processes
        return repr(sorted(map(_text, value)))
    return f"({','.join(map(_text, value))})" if isinstance(value, tuple) else repr(value)
