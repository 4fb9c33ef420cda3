from pathlib import Path

import pytest
from bugs import BUGS

import linbandit


@pytest.mark.parametrize("name", BUGS)
def test_each_bug_can_still_be_planted(name):
    file, right, _ = BUGS[name]
    assert (Path(linbandit.__file__).parent / file).read_text(encoding="utf-8").count(right) == 1
