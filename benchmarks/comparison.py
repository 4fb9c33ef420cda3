"""linbandit against its rivals, on one core."""

from functools import partial
from importlib.util import find_spec
from itertools import product

from scipy import stats

from benchmarks.arithmetic import limits
from benchmarks.rivals import arrays, libraries, scalar_numba
from benchmarks.timing import interleaved, mean_regrets, show, spread, timed
from benchmarks.workloads import GAMES, play

HORIZON = 10_000
REPLICATIONS = {"W1": 8192, "W2": 2048, "W3": 2048, "W4": 6144}  # about a second each


def _fastest(players, sizes):
    def pace(choice):
        player, size = choice
        player(100, size)
        return min(timed(player, 500, size)[0] for _ in range(3)) / size

    player, size = min(product(players, sizes), key=pace)
    return player, HORIZON, size


def _same_algorithm(name):
    runs = {
        "linbandit": (partial(play, GAMES[name]), HORIZON, REPLICATIONS[name]),
        "scalar Numba": (scalar_numba.PLAYERS[name], HORIZON, 512),
        "NumPy": _fastest([arrays.numpy_player(name)], (256, 1024, 2048)),
    }
    if find_spec("jax"):
        players = [arrays.jax_player(name, bits) for bits in arrays.VECTOR_BITS]
        runs["JAX"] = _fastest(players, (32, 64, 128, 256, 512, 1024))
    return runs


def _nearest(name):
    runs = {}
    if find_spec("coba") and name != "W4":
        runs["coba"] = libraries.coba_player(name), 1000, 1
    if find_spec("mabwiser") and name in ("W1", "W3"):
        runs["MABWiser"] = libraries.mabwiser_player(name), 1000, 1
    return runs


def rivals():
    limit, speeds, regrets, margins = limits(), [], [], []
    for name in GAMES:
        same = _same_algorithm(name)
        runs = same | _nearest(name)
        results = {rival: timed(*run)[1] for rival, run in runs.items()}  # this also compiles
        regrets.append(mean_regrets(name, {rival: results[rival] for rival in same}))
        times = interleaved(runs)
        ours = times.pop("linbandit")
        ratios = times.div(ours, axis=0)
        margins.append(ratios.median().min())
        speeds.append(
            {"": name, "ns a round": f"{ours.median():.1f}"}
            | {"over the limit": f"{ours.median() / (1e9 * limit[name]):.1f}"}
            | dict.fromkeys(["scalar Numba", "JAX", "NumPy", "coba", "MABWiser"], "–")
            | {rival: spread(ratios[rival]) for rival in ratios}
        )
    show("Each rival's time over linbandit's: median (range)", speeds)
    print(f"\nOver the fastest rival, in geometric mean: {stats.gmean(margins):.2f}")
    show("Mean regret ± standard error", regrets)
