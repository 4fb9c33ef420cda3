"""`sweep`: `simulate` in each cell of a grid of settings."""

import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from linbandit.core.environment import Environment
from linbandit.core.probe import Probe
from linbandit.engine.cells import Cells, way_out
from linbandit.engine.driver import Job, noting, play
from linbandit.engine.outside import changes_at_the_end
from linbandit.engine.progress import Progress
from linbandit.engine.request import Policies, Request
from linbandit.engine.series import OWN_COLUMNS, Columns
from linbandit.support import validation
from linbandit.support.fingerprint import Fingerprint

MOST_CELLS = 10**6


def sweep(
    setup: Callable[..., tuple[Policies, Environment]],
    grid: Mapping[str, Iterable[Any]],
    *,
    horizon: int,
    replications: int | range = 1,
    seed: int = 0,
    cache: str | os.PathLike[str] | None = None,
    checkpoints: Iterable[int] | None = None,
    threads: int | None = None,
    probe: Probe | Sequence[Probe] | None = None,
    compiled: bool = True,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """`simulate` for each combination of settings, on the same draws.

    Parameters
    ----------
    setup : function
        Takes one cell's settings by name, and returns `(policies, environment)`.
    grid : dict
        For each name, a list of its values.
    cache : path, optional
        A folder for finished cells. A cell is computed again only if something that it depends on
        has changed, so a stopped sweep resumes, and a wider grid computes only its new cells.
    horizon, replications, seed, checkpoints, threads, probe, compiled, executor
        As in `simulate`.

    Returns
    -------
    DataFrame
        The table of `simulate`, with a column for each name in front. The last varies fastest.

    Examples
    --------
    >>> def setup(alpha, noise):
    ...     return lb.LinUCB(alpha=alpha), lb.RandomActions(arms=10, theta=[0.6, 0.8], noise=noise)
    >>> grid = {"alpha": [0.5, 2.0], "noise": [0.1, 1.0]}
    >>> runs = lb.sweep(setup, grid, horizon=100, replications=8, checkpoints=[])
    >>> runs.shape, list(runs.columns[:4])
    ((32, 8), ['alpha', 'noise', 'policy', 'replication'])
    """
    if not callable(setup):
        raise TypeError(f"setup must be a function that returns (policies, environment): {setup!r}")
    axes = _axes(grid)
    request = Request(horizon, replications, seed, checkpoints, threads, probe, compiled, executor)
    if not isinstance(cache, str | os.PathLike | None):
        raise TypeError(f"cache must be the path of a folder, or None, not {cache!r}")
    cells = None if cache is None else Cells(Path(cache).expanduser().absolute(), request)
    count, progress = math.prod(map(len, axes.values())), Progress(0)
    tables: dict[int, pd.DataFrame] = {}

    def finish(index: int, names: list[str], path: Path | None, results: list[Columns]) -> None:
        if cells and path:
            cells.save(path, results)
        tables[index] = request.table(names, results)
        _refuse_taken(axes, tables[index].columns)

    def jobs() -> Iterator[Job]:
        """`setup` is called as each turn comes, since it may change what it returned before."""
        begun = 0
        for index, values in enumerate(itertools.product(*axes.values())):
            cell = dict(zip(axes, values, strict=True))
            note = "In the sweep's cell " + ", ".join(f"{k}={v!r}" for k, v in cell.items())
            with noting(note):
                variables = None if executor is None else dict(os.environ)
                players = setup(**cell)
                if not isinstance(players, tuple | list) or len(players) != 2:
                    raise TypeError(f"setup must return (policies, environment), not {players!r}")
                named, environment = request.checked(*players), players[1]
                request.require_table(len(named) * (count - index))
                path = cells.path(tuple(named.items()), environment) if cells else None
                if cells and path and (stored := cells.load(path)):
                    finish(index, list(named), None, stored)
                    continue
                reads_outside = executor is not None and bool(
                    way_out(Fingerprint(tuple(named.items()), environment, *request.probes))
                )
                if reads_outside and os.environ != variables:
                    raise ValueError(
                        "setup has set an environment variable, which an executor's workers may "
                        "not see: set it before you make the executor, or pass it as a parameter"
                    )
            begun += len(named)
            progress.expect(request.rounds * (begun + len(named) * (count - index - 1)))
            deliver = partial(finish, index, list(named), path)
            yield Job(named, environment, deliver, note, reads_outside)

    with changes_at_the_end() as changes:
        play(jobs(), count, request, progress, changes)
    return _table(axes, [tables.pop(index) for index in range(count)])


def _table(axes: dict[str, list[Any]], tables: list[pd.DataFrame]) -> pd.DataFrame:
    cell_of_row = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    places = np.unravel_index(cell_of_row, [len(values) for values in axes.values()])
    settings = {
        name: _column(values).take(place).reset_index(drop=True)
        for (name, values), place in zip(axes.items(), places, strict=True)
    }
    return pd.concat([pd.DataFrame(settings), pd.concat(tables, ignore_index=True)], axis=1)


def _axes(grid: Any) -> dict[str, list[Any]]:
    if not isinstance(grid, Mapping) or not grid:
        raise TypeError(f"grid must be a dict from names to lists of values, not {grid!r}")
    _refuse_taken(grid, OWN_COLUMNS)
    axes = {}
    for name, values in grid.items():
        validation.instance("each key of grid", name, str)
        if isinstance(values, str | bytes | Mapping) or not np.iterable(values):
            raise TypeError(f"grid[{name!r}] must be a list of values, not {values!r}")
        axes[name] = list(itertools.islice(values, MOST_CELLS + 1))
        if not axes[name]:
            raise ValueError(f"grid[{name!r}] is empty")
        if math.prod(map(len, axes.values())) > MOST_CELLS:
            raise ValueError(f"grid has more than {MOST_CELLS:,} cells")
        if _column(axes[name]).duplicated().any():  # summaries would count its runs twice
            raise ValueError(f"grid[{name!r}] holds a value twice")
    return axes


def _refuse_taken(names: Iterable[str], columns: Iterable[str]) -> None:
    for name in set(names).intersection(columns):
        raise ValueError(f"grid has the name {name!r}, which is a column already: choose another")


def _column(values: list[Any]) -> pd.Series:
    """Values that pandas can group by. Among numbers it would turn None into NaN."""
    has_none = any(value is None for value in values)
    return pd.Series([_hashable(value) for value in values], dtype=object if has_none else None)


def _hashable(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(value, list | tuple):
        return tuple(map(_hashable, value))
    return tuple(map(_hashable, value.items())) if isinstance(value, dict) else value
