"""Selections that await their rewards."""

import dis
import inspect
from collections import deque
from typing import Any

from linbandit.core.policy import Policy, declaration_of


class Waiting:
    """By what `update` will be told of them, then by arm, and then oldest first.

    None is ever dropped: a lost reward may yet come, and would then go to another arm.
    """

    def __init__(self, entries: dict[bytes, dict[int, deque[Any]]]) -> None:
        self.entries = entries

    def add(self, key: bytes, arm: int, entry: object) -> None:
        self.entries.setdefault(key, {}).setdefault(arm, deque()).append(entry)

    def arms(self, key: bytes) -> list[int]:
        return list(self.entries.get(key, ()))

    def oldest(self, key: bytes, arm: int) -> Any:
        queue = self.entries.get(key, {}).get(arm)
        return queue[0] if queue else None

    def remove(self, key: bytes, arm: int) -> None:
        by_arm = self.entries[key]
        by_arm[arm].popleft()
        if not by_arm[arm]:
            del by_arm[arm]
        if not by_arm:
            del self.entries[key]


def stand_ins_for_arm(policy: Policy) -> list[str]:
    """If `update` ignores its `arm`: the undeclared attributes that it reads and `select` assigns.

    Such a policy credits its latest choice, whichever arm it is told.
    """
    steps = [inspect.unwrap(step) for step in (type(policy).select, type(policy).update)]
    if not all(map(inspect.isfunction, steps)):
        return []
    select, update = (step.__code__ for step in steps)
    # From Python 3.13 on, one instruction may load two variables.
    loaded = [each.argval for each in dis.get_instructions(update) if "LOAD" in each.opname]
    names = {name for each in loaded for name in (each if type(each) is tuple else [each])}
    if update.co_argcount < 3 or update.co_varnames[2] in {*names, *update.co_cellvars}:
        return []
    assigned = {each.argval for each in dis.get_instructions(select) if each.opname == "STORE_ATTR"}
    return sorted((assigned & names) - set(declaration_of(policy).remembers))
