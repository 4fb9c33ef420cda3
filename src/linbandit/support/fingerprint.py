"""A digest of all the code and data that some objects can reach.

It names compiled kernels and stored results. It reads the loaded bytecode and not the files, so
an edit made after import, a patched function or a re-run notebook cell cannot give a stale match.
Installed libraries count by their release. No address enters it, so all processes agree on it.
"""

import hashlib
import os
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from linbandit.support.libraries import PACKAGE
from linbandit.support.walk import ATOMS, Use, Walk

__all__ = ["PACKAGE", "Fingerprint"]

MOST_REMEMBERED = 256
# No step refers to the compiler, though its machine code depends on it.
_COMPILER = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].glob("jit/**/*.py")))
).digest()
_PROCESS = os.urandom(16)
_remembered: dict[object, "Fingerprint"] = {}


class Fingerprint:
    """The `digest` of the `roots`, the `functions` met, and the `uses` of libraries by users.

    `unnamed` is None, or says what the digest cannot cover. The digest then holds in this process
    alone, and nothing may be stored under it.
    """

    digest: str
    functions: list[FunctionType]
    uses: list[Use]
    unnamed: str | None

    def __init__(self, *roots: object) -> None:
        key = _key(roots)
        known: Any = _remembered.pop(key, None)
        if known is not None and known._lookups.still_hold():
            vars(self).update(vars(known))
        else:
            self._compute(roots)
        if self._lookups.is_complete:
            _remembered[key] = self
            if len(_remembered) > MOST_REMEMBERED:
                _remembered.pop(next(iter(_remembered)), None)

    def _compute(self, roots: tuple[object, ...]) -> None:
        walk = Walk(tuple(map(_frozen, roots)))
        text = _COMPILER + "\0".join(walk.tokens).encode(errors="backslashreplace")
        self.unnamed = walk.unnamed[0][0] if walk.unnamed else None
        if walk.unnamed:
            text += _PROCESS + repr([id(value) for _, value in walk.unnamed]).encode()
        self.digest = hashlib.sha256(text).hexdigest()
        self.functions, self.uses, self._lookups = walk.functions, walk.uses, walk.lookups
        self._alive = roots, walk.unnamed  # so that their ids are not given to others


def _frozen(root: object) -> object:
    """A small array as its contents, because callers make theirs anew each time."""
    if type(root) is np.ndarray and root.nbytes <= 2**16 and not root.dtype.hasobject:
        return "array", str(root.dtype), root.shape, root.flags.writeable, root.tobytes()
    return root


def _key(roots: tuple[Any, ...]) -> tuple[object, ...]:
    return tuple([root if type(root) is str else _key_of(root) for root in roots])


def _key_of(root: Any) -> object:
    kind = type(root)
    if kind in ATOMS:
        return kind, repr(root)  # since 1 == 1.0 and 0.0 == -0.0
    if kind is tuple:
        return _key(root)
    return (kind, _frozen(root)) if kind is np.ndarray and _frozen(root) is not root else id(root)
