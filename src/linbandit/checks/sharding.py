"""Splits experiments into batches of about equal cost, runs them and merges their tables."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import pandas as pd

from linbandit.checks.claim import Experiment, Shard
from linbandit.checks.options import Options

BLOCK = 16  # replications: shards start at multiples of it, so that no SIMD lane idles


@dataclass(frozen=True)
class Piece:
    """One shard of one experiment."""

    experiment: Experiment
    shard: Shard
    seconds: float

    @property
    def name(self) -> str:
        runs = self.shard.replications
        return f"{self.experiment.run.__name__}.{runs.start}-{runs.stop}"

    def run(self, threads: int) -> pd.DataFrame:
        table = self.experiment.run(replace(self.shard, threads=threads))
        if not isinstance(table, pd.DataFrame):
            raise TypeError(f"{self.name} gave a {type(table).__name__}, not a DataFrame")
        # Shards that all ran the same replications would pass for a larger sample.
        if self.experiment.replications and not (
            "replication" in table and table.replication.isin(self.shard.replications).all()
        ):
            raise ValueError(f"{self.name} needs a `replication` column that keeps to its shard")
        return table


def whole(experiment: Experiment, options: Options) -> Piece:
    declared = experiment.replications or 1
    count = max(min(declared, BLOCK), round(declared * options.scale))
    count = count if experiment.replications else 1
    shard = Shard(
        seed=options.seed,
        replications=range(count),
        quick=options.quick,
        settings=options.settings_for(experiment),
    )
    return Piece(experiment, shard, experiment.seconds * count / declared)


def batches(experiments: Sequence[Experiment], options: Options) -> Iterator[list[Piece]]:
    """What each job runs. Starting one costs seconds, so a module's cheap experiments share."""
    cheap: dict[str, list[list[Piece]]] = {}
    for experiment in experiments:
        piece = whole(experiment, options)
        if piece.seconds > options.shard_seconds:
            yield from ([part] for part in _split(piece, options.shard_seconds))
            continue
        shared = cheap.setdefault(experiment.run.__module__, [[]])
        if sum(other.seconds for other in shared[-1]) + piece.seconds > options.shard_seconds:
            shared.append([])
        shared[-1].append(piece)
    for shared in cheap.values():
        yield from shared


def merge(experiment: Experiment, tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The experiment's table, in an order that does not depend on the split."""
    if not experiment.replications:
        return tables[0]
    # An empty table would turn its neighbours' integers into floats or objects.
    merged = pd.concat([table for table in tables if len(table)] or tables)
    return merged.sort_values("replication", kind="stable", ignore_index=True)


def _split(piece: Piece, seconds: float) -> Iterator[Piece]:
    runs = piece.shard.replications
    blocks = math.ceil(len(runs) / BLOCK)
    count = min(blocks, math.ceil(piece.seconds / seconds))
    for start, stop in pairwise(BLOCK * (blocks * i // count) for i in range(count + 1)):
        shard = replace(piece.shard, replications=runs[start:stop])
        yield Piece(piece.experiment, shard, piece.seconds * len(shard.replications) / len(runs))
