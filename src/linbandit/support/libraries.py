"""Whose code an object is: a library's, ours, or else the user's, wherever it is installed."""

import sys
import sysconfig
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

PACKAGE = __name__.partition(".")[0]
# With the standard library, these count by their version. No walk and no compiler enters them.
LIBRARIES = frozenset(
    """
    IPython _pytest arff charset_normalizer clevercsv cloudpickle cvxpy jax jaxlib joblib
    lazy_loader llvmlite matplotlib mpmath numba numpy pandas platformdirs polars psutil pyarrow
    pytest scipy seaborn sklearn snakemake statsmodels sympy tabulate tensorflow torch tqdm
    """.split()  # noqa: SIM905
)
# What is known to read no file, clock or setting, by where it is defined. The longest match
# counts, and a minus sign makes an exception.
_SELF_CONTAINED = frozenset(
    """
    builtins -builtins.input -builtins.eval -builtins.exec -builtins.globals
    -builtins.__import__ -builtins.breakpoint
    abc _abc bisect _bisect cmath collections _collections _collections_abc contextlib copy copyreg
    dataclasses enum fractions functools _functools heapq _heapq itertools json math numbers
    operator _operator random _random re reprlib statistics string types typing warnings _warnings
    argparse.Namespace _thread.get_ident _thread.lock _thread.RLock weakref.ReferenceType
    numpy -numpy.load -numpy.loadtxt -numpy.genfromtxt -numpy.fromfile -numpy.fromregex
    -numpy.memmap -numpy.datetime64 -numpy.rec -numpy.ma.mrecords -numpy.ctypeslib -numpy.f2py
    -numpy.lib.npyio -numpy.lib._npyio_impl -numpy.lib.format -numpy.lib._format_impl -numpy.testing
    scipy.cluster scipy.fft scipy.integrate scipy.interpolate scipy.linalg scipy.ndimage
    scipy.optimize scipy.signal scipy.sparse -scipy.sparse._matrix_io scipy.spatial scipy.special
    scipy.stats scipy._lib numba sklearn -sklearn.datasets -sklearn._config
    -sklearn.feature_extraction.text
    pandas.core -pandas.core.computation -pandas.core.tools.datetimes -pandas.core.indexes.period
    -pandas.core.indexes.datetimes pandas._libs -pandas._libs.tslibs -pandas._libs.parsers
    pandas.arrays pandas.api pandas.DataFrame pandas.Series pandas.Index pandas.RangeIndex
    pandas.MultiIndex pandas.Categorical pandas.CategoricalDtype pandas.StringDtype pandas.NA
    pandas.BooleanDtype pandas.Int64Dtype pandas.Float64Dtype pandas.concat pandas.get_dummies
    pandas.Flags pandas.isna pandas.notna pyarrow.lib._restore_array pyarrow.lib.chunked_array
    pyarrow.lib.py_buffer pyarrow.lib.type_for_alias pyarrow.lib.Buffer pyarrow.lib.DataType
    pyarrow.lib.ChunkedArray pyarrow.lib.StringArray pyarrow.lib.LargeStringArray
    linbandit.bounds linbandit.core linbandit.environments -linbandit.environments.tables
    linbandit.environments.tables.dataset linbandit.jit linbandit.models linbandit.numerics
    linbandit.policies linbandit.probes linbandit.reference linbandit.support.validation
    """.split()  # noqa: SIM905
)


def package_of(module: str) -> str:
    return module.partition(".")[0]


def is_ours(code: object) -> bool:
    """Of a class or a function."""
    return package_of(code.__module__ or "") == PACKAGE


def is_library(module: str) -> bool:
    package = package_of(module)
    if package not in sys.stdlib_module_names:
        return package in LIBRARIES
    file = _file(package)  # a script may have a `statistics.py` of its own beside it
    return file.startswith(_STANDARD) or not file.endswith(".py")


def is_installed(module: str) -> bool:
    """Whether it is a library's, ours, or in a folder into which packages are installed."""
    is_in_folder = "site-packages" in (file := _file(module)) or "dist-packages" in file
    return is_in_folder or is_library(module) or package_of(module) == PACKAGE


_STANDARD = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib"))


def _file(module: str) -> str:
    return getattr(sys.modules.get(module), "__file__", None) or ""


def version(package: str) -> str:
    return getattr(sys.modules.get(package), "__version__", "") if package in LIBRARIES else ""


def module_of(value: Any) -> str:
    """Where it is defined, whatever name it goes by."""
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, FunctionType):  # `functools.wraps` lends it another's `__module__`
        return value.__globals__.get("__name__") or ""
    if isinstance(value, np.ufunc):
        return "numpy" if hasattr(np, value.__name__) else "scipy.special"
    module = getattr(getattr(value, "__objclass__", value), "__module__", None)
    if module in ("abc", "types") and isinstance(value, type):  # as they name a class they make
        return module if hasattr(sys.modules[module], value.__name__) else ""
    return module if isinstance(module, str) else type(value).__module__


def is_public(value: Any) -> bool:
    """Whether a library offers this very object under its name, which then says all about it."""
    module = getattr(value, "__module__", None) or module_of(value)
    found = getattr(sys.modules.get(module), getattr(value, "__name__", ""), None)
    return found is value and is_library(module)


def name_of(value: Any) -> str:
    module = getattr(value, "__module__", None) if is_public(value) else None
    name = getattr(value, "__qualname__", None) or getattr(value, "__name__", type(value).__name__)
    module = module or module_of(value)
    return module if isinstance(value, ModuleType) else f"{module}.{name}"


def is_self_contained(value: Any) -> bool:
    """Of a function or a class. A whole module is not, since anything may be taken from it."""
    name = "" if isinstance(value, ModuleType) else name_of(value)
    while name and not {name, f"-{name}"} & _SELF_CONTAINED:
        name = name.rpartition(".")[0]
    return name in _SELF_CONTAINED
