"""How often 95% intervals hold the truth: python benchmarks/interval_coverage.py [PART ...]

Each setting is simulated with many seeds. The true value is exact where one is known, and otherwise
the mean of all those runs together. Student's interval is measured on the same samples.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import stdtrit

import dp
import validate
from analysis import RothErev, SignalingGame, expected_learning

SEEDS = 400
SIZES = 30, 100, 1000
POOLED = {
    "sender": 10 * np.eye(3)[[0, 1, 1]] + 0.001,
    "receiver": np.array([[10, 0, 0], [0, 5, 5], [1, 1, 1]]) + 0.001,
}


def coverage(estimates: list[validate.Estimate], truth: float, bounds: tuple[float, float]) -> str:
    """Our coverage, Student's, and the ratio of the mean widths where Student's is right."""
    means, errors = np.array([(e.mean, e.stderr) for e in estimates]).T
    margins = errors * stdtrit(estimates[0].count - 1, 0.975)
    ours = np.array([e.interval for e in estimates]).T
    students = np.clip([means - margins, means + margins], *bounds)
    shares = [np.mean((low <= truth) & (truth <= high)) for low, high in (ours, students)]
    text = f"{shares[0]:.0%}, {shares[1]:.0%}"
    if shares[1] >= 0.93:
        text += f" ({np.ptp(ours, axis=0).mean() / np.ptp(students, axis=0).mean():.1f}x)"
    return text


def row(
    name: str, simulate: Callable[[int, int], Any], truths: dict[str, Any], bounds: Any
) -> None:
    """`truths` has the exact value of each field, or None."""
    results = [[simulate(size, seed) for seed in range(SEEDS)] for size in SIZES]
    for field, truth in truths.items():
        estimates = [[getattr(result, field) for result in line] for line in results]
        truth = np.mean([e.mean for e in estimates[-1]]) if truth is None else truth
        limits = (0, np.inf) if field == "variance" else bounds
        cells = " | ".join(coverage(line, truth, limits) for line in estimates)
        print(f"| {name} | {field.replace('_', ' ')} | {cells} |", flush=True)


def learning() -> None:
    two, three, eight = map(SignalingGame, (2, 3, 8))
    cases = [
        ("3 states, discount 0, 30 rounds", three, RothErev(0), 30, True),
        ("the same, 700 rounds", three, RothErev(0), 700, True),
        ("the same, 1,000 rounds", three, RothErev(0), 1000, True),
        ("3 states, discount 1, 5 rounds", three, RothErev(), 5, True),
        ("the same, 1,000 rounds", three, RothErev(), 1000, False),
        ("the same, initial weight 1e-4", three, RothErev(initial_weight=1e-4), 1000, False),
        ("2 states, discount 1, 1,000 rounds", two, RothErev(), 1000, False),
        ("8 states, discount 1, 100 rounds", eight, RothErev(), 100, False),
        ("3 states, discount 0.9, 1,000 rounds", three, RothErev(0.9), 1000, False),
        ("the same, from nearly pooled weights", three, RothErev(0.9, **POOLED), 1000, False),
    ]
    for name, game, rule, rounds, is_known in cases:
        law = expected_learning(game, rule, rounds, at=[]) if is_known else None
        truths = {field: getattr(law, field, None) for field in ("success_rate", "variance")}
        job = partial(validate.simulate_learning, game, rule, rounds, at=[], n_jobs=1)
        row(name, lambda runs, seed, job=job: job(runs=runs, rng=seed), truths, (0, 1))


def policies() -> None:
    model, bandit = dp.Contingency(), dp.Bandit()
    accuracy, arms = dp.Contingency(objective="accuracy"), dp.solve(bandit, 30)
    cases = [
        ("optimal controller, 20 steps", model, dp.solve(model, 20), 20, None, "vocalizations"),
        ("accuracy objective, rates 0.9 and 0.1", accuracy, dp.Periodic(7), 70, (0.9, 0.1), ""),
        ("bandit, 30 steps, rates 0.9 and 0.1", bandit, arms, 30, (0.9, 0.1), "pulls_b variance"),
    ]
    for name, world, policy, horizon, rates, fields in cases:
        arguments = world, policy, horizon
        exact = dp.evaluate_at(*arguments, rates) if rates else dp.evaluate(*arguments)
        truths = {field: getattr(exact, field) for field in ("value", *fields.split())}
        job = partial(validate.simulate_policy, *arguments, rates=rates, n_jobs=1)
        row(name, lambda n, seed, job=job: job(episodes=n, rng=seed), truths, (-np.inf, np.inf))


if __name__ == "__main__":
    print(f"| setting | estimate | {' | '.join(f'{size:,} runs' for size in SIZES)} |")
    print("|---" * (2 + len(SIZES)) + "|")
    for part in sys.argv[1:] or ("learning", "policies"):
        {"learning": learning, "policies": policies}[part]()
