"""Which code is an installed library's, and the release that stands for it in a fingerprint."""

import hashlib
import importlib.util
import itertools
import sys
import sysconfig
from functools import cache
from pathlib import Path

PACKAGE = __name__.partition(".")[0]
MOST_FILES = 40  # of a package that may be someone's own, and reinstalled under one version
_STANDARD = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib"))


def package_of(module: str) -> str:
    return module.partition(".")[0]


def is_ours(code: object) -> bool:
    """Of a class or a function."""
    return package_of(code.__module__ or "") == PACKAGE


def _places(package: str) -> list[Path]:
    """Its folders, or its one file. Finding them imports nothing."""
    try:
        spec = importlib.util.find_spec(package)
    except (ImportError, ValueError):  # a module made by hand
        return []
    if spec is None or not (spec.submodule_search_locations or spec.has_location):
        return []
    return list(map(Path, spec.submodule_search_locations or [str(spec.origin)]))


@cache
def is_standard(package: str) -> bool:
    is_shadowed = any(not str(place).startswith(_STANDARD) for place in _places(package))
    return package in sys.stdlib_module_names and not (is_shadowed and _sources(package))


@cache
def is_library(package: str) -> bool:
    """Installers leave their records beside a package, whichever folder they install into."""
    if package in (PACKAGE, "__main__", ""):
        return False
    folders = [place.parent for place in _places(package)]
    return is_standard(package) or any(
        folder.name.endswith("-packages") or any(folder.glob("*.dist-info")) for folder in folders
    )


@cache
def _sources(package: str) -> list[Path]:
    """Its Python files, or none if it has too many."""
    places = _places(package)
    found = (place.rglob("*.py") if place.is_dir() else [place] for place in places)
    files = list(itertools.islice(itertools.chain.from_iterable(found), MOST_FILES + 1))
    return sorted(f for f in files if f.suffix == ".py") if len(files) <= MOST_FILES else []


def is_small(package: str) -> bool:
    return not is_standard(package) and bool(_sources(package))


@cache
def release(package: str) -> str:
    """A library's version, and a digest of its source if it is small."""
    if is_standard(package) or not is_library(package):
        return ""
    from importlib import metadata

    try:
        versions = [metadata.version(package)]
    except metadata.PackageNotFoundError:  # it is imported under another name
        versions = sorted(map(metadata.version, metadata.packages_distributions().get(package, [])))
    source = hashlib.sha256(b"\0".join(file.read_bytes() for file in _sources(package)))
    return f"{versions} {source.hexdigest()}"
