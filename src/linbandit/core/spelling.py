"""Finding a misspelt step, in whose place the inherited one would run in silence."""

import difflib
import functools
import inspect
from types import FunctionType

from linbandit.support import bytecode

LIKENESS = 0.8  # of "strat" to "start", the least alike of the usual slips


@functools.lru_cache(maxsize=256)
def misspelt_steps(cls: type, base: type) -> tuple[str, ...]:
    """A message for each method that looks like a step of `base`, and that no method mentions."""
    steps, messages = _methods(base), []
    inherited = set(steps)  # by the classes so far, from the last subclass up
    for owner in cls.__mro__[: cls.__mro__.index(base)]:
        inherited -= set(vars(owner))
        for name, method in _methods(owner).items():
            alike = [step for step in inherited if _arity(steps[step]) == _arity(method)]
            meant = name not in steps and difflib.get_close_matches(
                name.lower(), alike, 1, LIKENESS
            )
            if meant and not _is_mentioned(name, cls):
                code = method.__code__
                messages.append(
                    f"{code.co_filename}, line {code.co_firstlineno}: linbandit never calls "
                    f"{owner.__name__}.{name}. Did you mean {meant[0]}?"
                )
    return tuple(messages)


def _methods(cls: type) -> dict[str, FunctionType]:
    members = vars(cls).items()
    return {name: f for name, f in members if inspect.isfunction(f) and not name.startswith("_")}


def _arity(method: FunctionType) -> int:
    return inspect.unwrap(method).__code__.co_argcount


def _is_mentioned(name: str, cls: type) -> bool:
    members = (member for owner in cls.__mro__ for member in vars(owner).values())
    functions = filter(inspect.isfunction, (getattr(each, "fget", each) for each in members))
    return any(name in bytecode.read(inspect.unwrap(each).__code__).names for each in functions)
