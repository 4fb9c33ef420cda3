"""Every public name has an example, and every example in a docstring gives what it shows."""

import ast
import doctest
import importlib
import inspect
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linbandit as lb
from linbandit import checks, kit

SOURCE = Path(lb.__file__).parent
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def examples():
    """From the text, since doctest's own search passes over what a decorator has wrapped."""
    for path in sorted(SOURCE.rglob("*.py")):
        module = ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)
        module = module.removesuffix(".__init__")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            is_documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            if is_documented and ">>>" in (text := ast.get_docstring(node) or ""):
                yield pytest.param(module, text, id=f"{module}:{getattr(node, 'name', '')}")


@pytest.mark.parametrize(("module", "text"), list(examples()))
def test_the_example_gives_what_it_shows(module, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own = importlib.import_module(module)
    names = vars(own) | {"__name__": "example", "lb": lb, "np": np, "pd": pd}
    example = doctest.DocTestParser().get_doctest(text, names, module, own.__file__, None)
    printed = []
    results = doctest.DocTestRunner(optionflags=FLAGS).run(example, out=printed.append)
    assert results.attempted
    assert not results.failed, "".join(printed)


@pytest.mark.parametrize("module", [lb, kit, checks], ids=lambda module: module.__name__)
def test_every_public_name_has_an_example(module):
    values = {name: getattr(module, name) for name in module.__all__}
    # A constant or the alias of a type can have no docstring; the manual describes those.
    documented = {
        name: value.__doc__ or ""
        for name, value in values.items()
        if getattr(value, "__module__", "").startswith("linbandit") or inspect.ismodule(value)
    }
    assert len(documented) > 10
    missing = [name for name, text in documented.items() if ">>>" not in text]
    assert not missing, f"no example in: {', '.join(missing)}"
