"""Selections that await their rewards."""

from collections import deque
from typing import Any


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
