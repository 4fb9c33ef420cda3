"""Interleaved timing, so that a change in the machine's pace falls on every contender alike."""

import time

import numpy as np
import pandas as pd
from scipy import stats

REPEATS = 7


def timed(function, *arguments):
    began = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - began, result


def interleaved(runs, repeats=REPEATS):
    """Nanoseconds a round, a column for each of `runs`: (play, horizon, replications) by name."""
    return pd.DataFrame(
        {name: 1e9 * timed(*run)[0] / (run[1] * run[2]) for name, run in runs.items()}
        for _ in range(repeats)
    )


def mean_regrets(name, results):
    """A row of mean regrets, unless a rival's is not linbandit's. Single runs share their draws."""
    ours, row = results["linbandit"], {"": name}
    for rival, regrets in results.items():
        if len(ours) == 1:
            agrees, error = np.allclose(regrets, ours), ""
        else:
            agrees = stats.ttest_ind(regrets, ours, equal_var=False).pvalue >= 1e-4
            error = f" ± {stats.sem(regrets):.2f}"
        if not agrees:
            raise SystemExit(f"{rival} and linbandit disagree on the mean regret of {name}")
        row[rival] = f"{regrets.mean():.2f}{error}"
    return row


def spread(ratios):
    def short(value):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    return f"{short(np.median(ratios))} ({short(min(ratios))}–{short(max(ratios))})"


def show(title, rows):
    table = pd.DataFrame(rows).fillna("–").to_markdown(index=False, disable_numparse=True)
    print(f"\n{title}\n\n{table}", flush=True)
