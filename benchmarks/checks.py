"""The speed of the checks.

python benchmarks/checks.py [learner] [log] [long_log] [sample] [peer]

Kernels are warm. Each job runs on one core.
"""

import csv
import math
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from compiled_learner import make_log
from harness import best_seconds, print_header, report
from scipy.optimize import minimize

from analysis import RothErev, SignalingGame
from tests.validate.plain_learners import Explores, Plain
from validate import check_learner, check_log, check_sample

RULE = RothErev(0.9)
COMMAND = Path(sys.executable).with_name("exactlearn")


class WithNumpy(Plain):
    def choose(self, situation: int) -> int:
        row = np.array(self.rows[situation])
        return self.rng.choice(len(row), p=row / row.sum() if row.any() else None)


def timed(job: str, run: partial, repeats: int = 2) -> float:
    seconds = best_seconds(run, repeats)
    report(job, f"{seconds:.3g} s")
    return seconds


def saved(folder: Path, runs: int, rounds: int) -> Path:
    path = folder / f"{runs}x{rounds}.csv"
    pd.DataFrame(make_log(runs, rounds, 0.9)).to_csv(path, index=False)
    return path


def learner(_: Path) -> None:
    for words, maker, states in (
        ("a plain Python learner", Plain, 3),
        ("a faulty one, with the fault named", Explores, 3),
        ("one that calls `rng.choice`", WithNumpy, 3),
        ("a plain Python learner, 32 states", Plain, 32),
    ):
        job = partial(check_learner, maker, SignalingGame(states), RULE, rng=1)
        timed(f"`check_learner`, {words}", job)


def log(folder: Path) -> None:
    path, lines = saved(folder, 1000, 1000), folder / "log.jsonl"
    frame = pd.read_csv(path)
    frame.to_json(lines, orient="records", lines=True)
    timed("`check_log`, 2,000 rows of CSV", partial(check_log, saved(folder, 40, 50), RULE))
    for words, source, rule in (
        ("of CSV", path, RULE),
        ("of CSV, failing, with the fault named", path, RothErev(1)),
        ("of JSON Lines", lines, RULE),
        ("of a DataFrame", frame, RULE),
        ("in memory, 32 states", make_log(10, 10**5, 0.9, (32, 32)), RULE),
    ):
        timed(f"`check_log`, 10^6 rows {words}", partial(check_log, source, rule), 1)
    run = partial(subprocess.run, [COMMAND, "check", path, "--discount=0.9"], capture_output=True)
    timed("`exactlearn check`, 10^6 rows, start-up included", partial(run, check=True), 1)


def long_log(folder: Path) -> None:
    path = saved(folder, 1000, 1000)
    small = best_seconds(partial(check_log, path, RULE), 1)
    with path.open("w") as file:
        for part in range(10):
            frame = pd.DataFrame(make_log(1000, 1000, 0.9, seed=part))
            frame.assign(run=frame["run"] + 1000 * part).to_csv(file, index=False, header=part == 0)
    large = best_seconds(partial(check_log, path, RULE), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    measured = f"{large:.3g} s, {large / small:.1f} times that of 10^6; {peak:.1f} GB"
    report("`check_log`, 10^7 rows of CSV", measured)


def sample(_: Path) -> None:
    for power in (3, 7):
        values = np.random.default_rng(1).random(10**power)
        timed(f"`check_sample`, 10^{power} values", partial(check_sample, values, 0.5))


def plain_fit(path: Path) -> np.ndarray:
    """The estimates alone, as a researcher would compute them: a Python replay under SciPy."""
    with path.open() as file:
        rows = [list(map(int, row)) for row in list(csv.reader(file))[1:]]

    def loss(point: np.ndarray) -> float:
        discount, weight = point.tolist()
        value = 0.0
        for _, number, state, signal, action, reward in rows:
            if number == 1:
                sender, receiver = ([[weight] * 3 for _ in range(3)] for _ in range(2))
            for table, seen, chosen in (sender, state, signal), (receiver, signal, action):
                value -= math.log(table[seen][chosen] / sum(table[seen]))
                table[seen] = [w * discount for w in table[seen]]
                table[seen][chosen] += reward
        return value

    return minimize(loss, [0.8, 1.0], bounds=[(0.5, 1), (0.01, 100)]).x


def peer(folder: Path) -> None:
    path = saved(folder, 1000, 100)
    fit, estimates = check_log(path, RULE).fit, []
    ours = best_seconds(partial(check_log, path, RULE))
    theirs = best_seconds(lambda: estimates.extend(plain_fit(path)), 1)
    np.testing.assert_allclose(estimates, [fit.discount, fit.initial_weight], rtol=1e-3)
    measured = f"{ours:.3g} s; a Python fit alone {theirs:.3g} s: {theirs / ours:.0f}x"
    report("`check_log`, 10^5 rows of CSV", measured)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (learner, log, long_log, sample, peer)}
    check_learner(Explores, SignalingGame(3), RULE, runs=100, rng=1)
    print_header()
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in sys.argv[1:] or parts:
            parts[chosen](Path(scratch))
