"""Finding code that would do nothing in silence: a misspelt step, or a parameter set too late."""

import dataclasses
import difflib
import dis
import functools
import inspect
from types import FunctionType

from linbandit.support import bytecode
from linbandit.support.libraries import is_ours

LIKENESS = 0.8  # of "strat" to "start", the least alike of the usual slips
NO_STEPS = ("start", "declare", "action_bound", "check_horizon", "columns")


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


@functools.lru_cache(maxsize=256)
def idle_assignments(cls: type, base: type) -> tuple[str, ...]:
    """A message for each step that sets a built-in's parameter which no step reads."""
    built_in = next(owner for owner in cls.__mro__ if is_ours(owner))
    if built_in is cls or built_in is base:
        return ()
    parameters = {field.name for field in dataclasses.fields(built_in)}
    uses = {"LOAD_ATTR": set[tuple[str, str]](), "STORE_ATTR": set[tuple[str, str]]()}
    for step in _steps(cls, base):
        for each in dis.get_instructions(step):
            if each.opname in uses and each.argval in parameters and each.positions:
                place = f"{step.__code__.co_filename}, line {each.positions.lineno}"
                uses[each.opname].add((place, each.argval))
    read = {name for _, name in uses["LOAD_ATTR"] - uses["STORE_ATTR"]}  # not by `*=` alone
    return tuple(
        f"{place}: {built_in.__name__} reads {name} only in start, so to set it in a step changes "
        "nothing."
        for place, name in sorted(uses["STORE_ATTR"])
        if name not in read
    )


def _steps(cls: type, base: type) -> list[FunctionType]:
    """The methods that `base` calls in a round, and those that they name in turn."""
    names, steps = [name for name in _methods(base) if name not in NO_STEPS], []
    for name in names:
        for member in (vars(owner).get(name) for owner in cls.__mro__):
            if inspect.isfunction(step := getattr(member, "fget", member)):
                steps.append(step)
                names += [n for n in bytecode.read(step.__code__).names if n not in names]
    return steps


def _methods(cls: type) -> dict[str, FunctionType]:
    members = vars(cls).items()
    return {name: f for name, f in members if inspect.isfunction(f) and not name.startswith("_")}


def _arity(method: FunctionType) -> int:
    return inspect.unwrap(method).__code__.co_argcount


def _is_mentioned(name: str, cls: type) -> bool:
    members = (member for owner in cls.__mro__ for member in vars(owner).values())
    functions = filter(inspect.isfunction, (getattr(each, "fget", each) for each in members))
    return any(name in bytecode.read(inspect.unwrap(each).__code__).names for each in functions)
