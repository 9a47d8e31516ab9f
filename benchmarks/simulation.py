"""Simulated Roth-Erev learning, against the plain Numba loop.

python benchmarks/simulation.py [counting] [forgetting] [short] [cores] [sweeps] [crosscheck]
"""

import tempfile
import tracemalloc
from functools import partial

import numpy as np
from harness import best_seconds, report, run_parts
from yardsticks.learning import final_success_rates

from analysis import RothErev, SignalingGame
from validate import simulate_learning, sweep
from validate.learning.crosscheck import compare_learning

SIZES = 3, 8, 32


def race(name: str, rule: RothErev, rounds: int) -> None:
    """Nanoseconds a round on one core, at each size."""
    cells = []
    for size in SIZES:
        game, runs = SignalingGame(size), 40 * 10**6 // rounds
        job = partial(simulate_learning, game, rule, rounds, runs=runs, rng=1, n_jobs=1)
        ours = best_seconds(job, 2) / (runs * rounds) * 1e9
        cells.append(f"{ours:.1f} ns")
        runs //= 20
        job = partial(final_success_rates, game.float_prior, float(rule.discount), runs, rounds)
        cells[-1] += f", {best_seconds(job, 2) / (runs * rounds) * 1e9 / ours:.1f}x"
    report(name, "; ".join(cells))


def counting() -> None:
    race("discount 1, 10^6 rounds", RothErev(), 10**6)
    race("discount 1, 10^5 rounds", RothErev(), 10**5)


def forgetting() -> None:
    for discount in (0, 0.9, 0.99):
        race(f"discount {discount}, 10^6 rounds", RothErev(discount), 10**6)
    for discount in (0.9, 0.99):
        name = f"discount {discount}, 10^6 rounds, `cutoff=1e-300`"
        race(name, RothErev(discount, cutoff=1e-300), 10**6)


def short() -> None:
    for discount in (1, 0, 0.9, 0.99):
        race(f"discount {discount}, 10^4 rounds", RothErev(discount), 10**4)


def cores() -> None:
    job = partial(simulate_learning, SignalingGame(8), RothErev(), rng=1)
    one, two = (best_seconds(partial(job, 10**6, runs=200, n_jobs=n)) for n in (1, 2))
    name = "two cores against one, 8 signals, 200 runs of 10^6 rounds"
    report(name, f"{two:.2f} s against {one:.2f} s: {one / two:.2f}x")
    peaks = []
    for rounds in (10**6, 10**8):
        tracemalloc.start()
        job(rounds, runs=4, at=[], n_jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    measured = " and ".join(f"{peak / 1e3:.0f} kB" for peak in peaks)
    report("memory, 4 runs of 10^6 and 10^8 rounds", measured)


def cell(place: int, rng: np.random.Generator) -> float:
    return rng.random()


def sweeps() -> None:
    with tempfile.TemporaryDirectory() as folder:
        job = partial(sweep, cell, {"place": range(1000)}, rng=1, n_jobs=1)
        times = [best_seconds(partial(job, cache=kept), 1) for kept in (None, folder, folder)]
    measured = "; ".join(f"{seconds:.2f} ms" for seconds in times)
    report("a cell of a sweep: without a cache; written to it; read from it", measured)


def crosscheck() -> None:
    seconds = best_seconds(lambda: list(compare_learning(rng=1)), 1)
    report("`compare_learning`, imports included", f"{seconds:.1f} s")


if __name__ == "__main__":
    for warm in (0, 1):
        simulate_learning(SignalingGame(2), RothErev(warm), 1)
    run_parts(counting, forgetting, short, cores, sweeps, crosscheck)
