"""What the compiler says about code that it does not translate."""

import linecache
from typing import NamedTuple

WAY_OUT = "With compiled=False, any Python runs."


class Place(NamedTuple):
    file: str
    line: int
    function: str

    def describe(self, text: str) -> str:
        source = linecache.getline(self.file, self.line).strip()
        return f"{self.file}, line {self.line}: {text}" + (f"\n    {source}" if source else "")


class CompileError(TypeError):
    """A step is refused. The innermost step of the user's that it passes fills in `place`."""

    place: Place | None = None

    def __str__(self) -> str:
        if self.place is None:
            return f"cannot compile: {self.args[0]}"
        text = self.place.describe(f"cannot compile {self.place.function}: {self.args[0]}")
        return text if isinstance(self, NeedsPython) else f"{text}\n{WAY_OUT}"


class NeedsPython(CompileError):
    """Ordinary Python that only the interpreter runs."""


class NotOnLanes(CompileError):
    """Code that compiles for one replication at a time."""


class NeverReturns(Exception):
    """The statement raises whenever it is reached, so nothing after it is translated."""


class Fault(NamedTuple):
    """An exception that a kernel can raise while it runs."""

    kind: type[Exception]
    text: str

    def at(self, place: Place | None) -> Exception:
        return self.kind(self.text if place is None else place.describe(self.text))
