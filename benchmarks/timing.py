"""Interleaved timing, so that a change in the machine's pace falls on every contender alike."""

import time

import numpy as np
import pandas as pd

REPEATS = 7


def timed(function, *arguments):
    began = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - began, result


def interleaved(runs):
    """Nanoseconds a round, a column for each of `runs`: (play, horizon, replications) by name."""
    return pd.DataFrame(
        {name: 1e9 * timed(*run)[0] / (run[1] * run[2]) for name, run in runs.items()}
        for _ in range(REPEATS)
    )


def spread(ratios):
    def short(value):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    return f"{short(np.median(ratios))} ({short(min(ratios))}–{short(max(ratios))})"


def show(title, rows):
    table = pd.DataFrame(rows).to_markdown(index=False, disable_numparse=True)
    print(f"\n{title}\n\n{table}", flush=True)
