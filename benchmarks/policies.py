"""Evaluating, running and simulating policies: python benchmarks/policies.py [PART ...]"""

import time
from collections import Counter

import numpy as np
from harness import best_seconds, megabytes_beyond, report, run_parts
from solver import MODEL, against_c
from yardsticks import bandit as plain_bandit

import dp
import validate

WARM = (
    "import dp; m = dp.Contingency(); dp.evaluate(m, dp.solve(m, 2), 2); dp.solve(dp.Bandit(), 2)"
)


def window() -> dp.Window:
    return dp.Window(dp.solve(MODEL, 12), events=8)


def evaluation() -> None:
    dp.evaluate(MODEL, window(), 12)
    seconds = best_seconds(lambda: dp.evaluate(MODEL, window(), 50))
    size = megabytes_beyond(WARM, "dp.evaluate(m, dp.Window(dp.solve(m, 12), 8), 50)")
    job, measured = "`evaluate`, window 12/8, 50 steps", f"{seconds:.2g} s, {size:.0f} MB"
    report(job, measured)
    controller = dp.solve(MODEL, 100)
    seconds = best_seconds(lambda: dp.evaluate(MODEL, controller, 100))
    against_c("`evaluate`, a controller, 100 steps", seconds, 100)

    asked: Counter[object] = Counter()
    dp.evaluate(MODEL, lambda *at: asked.update([at]) or 0.5, 25)
    calls, states = asked.total(), dp.count_states(MODEL, 24)
    measured = f"{calls:,} calls for {states:,} states"
    report("`evaluate`, a function that reaches every state", measured)


def detector() -> None:
    live, spans = dp.Detector(MODEL, window()), []
    dp.evaluate(MODEL, window(), 12)
    for sounds in (np.random.default_rng(0).random((10, 10_000)) < 0.4).tolist():
        start, beliefs = time.perf_counter(), []
        for heard in sounds:
            live.observe(live.act(), heard)
            beliefs.append(live.posterior)
        spans.append((time.perf_counter() - start) / len(sounds) * 1e6)
    measured = f"{spans[0]:.1f} µs in the first 10,000 steps, {spans[-1]:.1f} µs in the tenth"
    report("`Detector`: `act`, `observe` and `posterior`", measured)


def bandit() -> None:
    plain_bandit.optimal_value(2), dp.optimal_value(dp.Bandit(), 2)
    theirs = best_seconds(lambda: plain_bandit.optimal_value(500), 2)
    ours = best_seconds(lambda: dp.optimal_value(dp.Bandit(), 500))
    measured = f"{ours:.3g} s; plain Numba {theirs:.3g} s: {theirs / ours:.1f}x"
    report("bandit value, 500 steps", measured)


def long_bandit() -> None:
    start = time.perf_counter()
    size = megabytes_beyond(WARM, "dp.optimal_value(dp.Bandit(), 1000)")
    measured = f"{time.perf_counter() - start:.0f} s, {size:.0f} MB"
    report("bandit value, 1,000 steps", measured)


def simulation() -> None:
    cases = ("a controller", dp.solve(MODEL, 50), 50), ("window 12/8", window(), 1000)
    for name, policy, horizon in cases:

        def run(n_jobs: int, policy: dp.Policy = policy, horizon: int = horizon) -> float:
            options = {"episodes": 2**25 // horizon, "n_jobs": n_jobs}
            seconds = best_seconds(
                lambda: validate.simulate_policy(MODEL, policy, horizon, **options)
            )
            return 2**25 / seconds / 1e6

        one, job = run(1), f"`simulate_policy`, {name}, {horizon:,} steps"
        measured = f"{one:.0f} million steps a second; {run(2):.0f} on two cores"
        report(job, measured)

    seconds = best_seconds(lambda: validate.train_td(MODEL, 12, checkpoints=0))
    report("`train_td`, 12 steps, 60,000 vocalizations", f"{seconds:.2g} s")
    trainings = (validate.train_td(MODEL, 12, checkpoints=1, rng=seed) for seed in range(100, 200))
    shares = np.array([training.curve.share_of_optimal[-1] for training in trainings])
    measured = (
        f"mean {shares.mean():.3f}, least {shares.min():.3f}; {(shares >= 0.98).sum()} reach 0.98"
    )
    report("its share of optimal, 100 seeds", measured)
    seconds = best_seconds(lambda: validate.check_policy(MODEL, window(), 50), 1)
    report("`check_policy`, window 12/8, 50 steps", f"{seconds:.2g} s")


if __name__ == "__main__":
    run_parts(evaluation, detector, bandit, long_bandit, simulation)
