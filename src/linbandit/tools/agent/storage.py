"""The stored form of an agent: a format number, a record, and the record's checksum."""

import hashlib
import io
import pickle
import sys
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from linbandit.support.files import write_atomically

FORMAT = 1
_PACKAGES = {"linbandit", "numpy", *sys.stdlib_module_names}


def packed(record: object) -> tuple[int, bytes, bytes, list[object]]:
    """The user's classes and functions stay outside the record, for the caller's own pickler.

    So an agent with a lambda or a notebook's class can be copied, and cloudpickle can store it.
    """
    code: list[object] = []

    class Packer(pickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            if not isinstance(value, type | FunctionType):
                return None
            is_named = "<" not in value.__qualname__
            if is_named and str(value.__module__).partition(".")[0] in _PACKAGES:
                return None
            code.append(value)
            return len(code) - 1

        def reducer_override(self, value: Any) -> Any:
            """Pickle would part a view from the array that it is a view of."""
            base = value.base if type(value) is np.ndarray and value.flags.writeable else None
            if type(base) is not np.ndarray or not base.flags.forc or base.dtype.hasobject:
                return NotImplemented
            offset = value.ctypes.data - base.ctypes.data
            return np.ndarray, (value.shape, value.dtype, base, offset, value.strides)

    stream = io.BytesIO()
    Packer(stream, protocol=4).dump(record)
    content = stream.getvalue()
    return FORMAT, hashlib.sha256(content).digest(), content, code


def unpacked(version: int, *parts: Any) -> Any:
    if version != FORMAT:
        raise ValueError(
            f"this agent is stored in format {version}, and this linbandit reads format {FORMAT}: "
            "it was saved by a newer release, so upgrade linbandit, or else it is damaged"
        )
    digest, content, code = parts
    if hashlib.sha256(content).digest() != digest:
        raise ValueError("this stored agent is damaged: its checksum does not match")

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, position: int) -> object:
            return code[position]

    return Unpacker(io.BytesIO(content)).load()


def save(agent: object, path: Path) -> None:
    write_atomically(path, pickle.dumps(agent))


def load(path: Path) -> object:
    content = path.read_bytes()
    try:
        return pickle.loads(content)
    except (ImportError, AttributeError) as error:
        raise ValueError(
            f"{path} needs code that is not defined here, or is damaged: {error}"
        ) from error
    except Exception as error:  # broken bytes can raise anything
        is_ours = type(error) is ValueError and "agent" in str(error)
        cause = error if is_ours else f"it is damaged, or is no saved agent ({error})"
        raise ValueError(f"cannot load {path}: {cause}") from error
