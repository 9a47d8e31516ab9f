"""The full Table 1 of the Roth-Erev paper, against the plain Numba loop.

python benchmarks/table_1.py [CACHE]

An empty folder as CACHE keeps the cells, for `exactlearn reproduce --cache`.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import best_seconds, print_header, report
from yardsticks.learning import final_success_rates

from analysis import RothErev, SignalingGame, expected_learning
from exactlearn.reproduction.signaling.experiments import DISCOUNTS, GAMES, table_1_experiments
from exactlearn.reproduction.signaling.failure_rates import table_1
from exactlearn.reproduction.study import FULL, Study
from validate import simulate_learning

CORES = 2
YARDSTICK_RUNS = 2  # it never stops a run early, so its time is proportional to the runs


def yardstick_seconds() -> float:
    final_success_rates(np.ones(2) / 2, 1.0, 1, 1)  # compiles
    jobs = (
        partial(final_success_rates, game.float_prior, float(discount), YARDSTICK_RUNS, FULL.rounds)
        for game in GAMES.values()
        for discount in DISCOUNTS
    )
    return sum(best_seconds(job, 1) for job in jobs) * FULL.runs / YARDSTICK_RUNS


def measure(cache: Path) -> None:
    if any(cache.glob("*")):
        sys.exit(f"{cache} must be empty, or nothing would be timed")
    for warm in (0, 1):
        simulate_learning(SignalingGame(2), RothErev(warm), 1)
    expected_learning(SignalingGame(8), RothErev(0), FULL.rounds)
    study = Study(FULL, cache=cache, workers={"n_jobs": 1, "threads": CORES})
    simulated = best_seconds(partial(table_1_experiments, study), 1)
    whole = simulated + best_seconds(partial(table_1, study), 1)  # which reuses the runs
    print_header()
    report("the 55 simulated cells, on two cores", f"{simulated:.0f} s")
    report("with the exact values", f"{whole:.0f} s")
    plain = yardstick_seconds()
    report("the yardstick on one core, scaled to 1,000 runs", f"{plain:,.0f} s")
    for name, ours in (("simulated cells", simulated), ("whole table", whole)):
        report(f"{name} against it", f"{plain / ours:.0f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(sys.argv[1] if sys.argv[1:] else folder))
