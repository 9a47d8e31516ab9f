"""Each kind of exact result of `analysis`, beside its simulation."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import analysis
from analysis import RothErev, SignalingGame
from exactlearn_core.numbers import whole_number
from exactlearn_core.seeds import generator_from
from validate.learning.simulation import SimulatedLearning, simulate_learning
from validate.statistics.comparison import Comparison
from validate.statistics.estimates import Estimate

MEAN_FIELD_TOLERANCE = 0.002

Simulate = Callable[..., SimulatedLearning]

_SENDER = np.array([[5, 2, 1], [3, 4, 1], [2, 1, 3]])
_RECEIVER = np.array([[4, 3, 1], [1, 2, 2], [2, 1, 3]])


def compare_learning(
    *, runs: int = 400_000, rng: Any = None, n_jobs: int | None = None
) -> Iterator[Comparison]:
    """Yield comparisons as they finish. Their p-values are not corrected for their number.

    Args:
        runs: The runs behind each comparison of a few rounds. Long runs get fewer.
        rng: A seed or a NumPy Generator.
        n_jobs: The number of threads.
    """
    runs = whole_number("runs", runs, 1000)
    generator = generator_from(rng)
    simulate = partial(simulate_learning, at=[], rng=generator, n_jobs=n_jobs)
    yield from _success_rates(simulate, runs)
    yield from _laws(simulate, runs, n_jobs)
    yield from _formulas(simulate, runs)
    yield from _conventions(simulate, runs)
    yield from _mean_field(simulate)


def _success_rates(simulate: Simulate, runs: int) -> Iterator[Comparison]:
    def wins(game: SignalingGame, sender: Any, receiver: Any) -> Estimate:
        """After one round at discount 0, only a success has left a weight of 1."""
        first, second = (np.array(weights, np.float64) / 64 for weights in (sender, receiver))
        ends = simulate(game, RothErev(0, sender=first, receiver=second), 1, runs=runs).senders
        return Estimate.from_successes((ends == 1).sum(), runs)

    game = SignalingGame(prior="1,2,5")
    exact = analysis.success_rate(game, _SENDER, _RECEIVER)
    name = "success rate of given weights, prior 1,2,5"
    yield Comparison.of_probability(name, exact, wins(game, _SENDER, _RECEIVER))
    for kind, family in {family.kind: family for family in analysis.equilibria(game)}.items():
        name = f"success rate of a {kind} family, prior 1,2,5"
        yield Comparison.of_probability(name, family.success_rate, wins(game, *family.example))


def _laws(simulate: Simulate, runs: int, n_jobs: int | None) -> Iterator[Comparison]:
    two, three, skewed = SignalingGame(2), SignalingGame(3), SignalingGame(prior="1,1,8")
    given = {"sender": _SENDER * [1, 1, 0], "receiver": _RECEIVER}
    cases = [
        ("2 states, discount 1", two, RothErev(), 60, False),
        ("2 states, discount 1, in fractions", two, RothErev(initial_weight="1/2"), 10, True),
        ("3 states, 2 signals, discount 1", SignalingGame(3, signals=2), RothErev(), 20, False),
        ("8 states, discount 1", SignalingGame(8), RothErev(initial_weight=0.05), 10, False),
        ("prior 1,1,8, discount 0.9", skewed, RothErev(0.9, initial_weight=0.02), 7, False),
        ("2 states, discount 0.5", two, RothErev(0.5), 8, False),
        ("2 states, discount 0.5, cutoff 0.25", two, RothErev(0.5, cutoff=0.25), 8, False),
        ("3 states, discount 0.25, given weights", three, RothErev(0.25, **given), 5, False),
        ("2 states, discount 0, in fractions", two, RothErev(0), 6, True),
        ("prior 1,1,8, discount 0", skewed, RothErev(0), 100, False),
        ("3 states, discount 0, given weights", three, RothErev(0, **given), 20, False),
        ("3 states, 4 signals, discount 0", SignalingGame(3, signals=4), RothErev(0), 30, False),
        ("6 states, discount 0", SignalingGame(6), RothErev(0), 50_000, False),
    ]
    for name, game, rule, rounds, exact in cases:
        law = analysis.expected_learning(game, rule, rounds, exact=exact, at=[], n_jobs=n_jobs)
        sample = simulate(game, rule, rounds, runs=runs * 100 // max(rounds, 100))
        values = law.success_rate, law.variance, law.failure_probability
        yield from _compare_law(f"{name}, {rounds:,} rounds", sample, *map(float, values))


def _compare_law(
    name: str, sample: SimulatedLearning, mean: float, variance: float, failure: float
) -> Iterator[Comparison]:
    yield Comparison.of_mean(f"expected success, {name}", mean, sample.success_rate, (0, 1))
    # About the exact mean, the squares are independent, as the test needs.
    bounds = 0, max(mean, 1 - mean) ** 2
    squares = Estimate.from_sample((sample.final_success_rates - mean) ** 2, bounds)
    yield Comparison.of_mean(f"variance, {name}", variance, squares, bounds)
    failures = sample.failure_probability
    yield Comparison.of_probability(f"failure probability, {name}", failure, failures)


def _formulas(simulate: Simulate, runs: int) -> Iterator[Comparison]:
    formula = analysis.expected_learning(SignalingGame(prior="p, 1 - p"), RothErev("d"), 3)
    values = {"p": 0.25, "d": 0.2}
    rate = formula.success_rate
    exact = rate.xreplace({symbol: values[symbol.name] for symbol in rate.free_symbols})
    sample = simulate(SignalingGame(prior="1,3"), RothErev(0.2), 3, runs=runs)
    name = "expected success as a formula, at prior 1,3 and discount 0.2, 3 rounds"
    yield Comparison.of_mean(name, exact, sample.success_rate, (0, 1))


def _conventions(simulate: Simulate, runs: int) -> Iterator[Comparison]:
    for name, game, exact in (
        ("3 states, in fractions", SignalingGame(3), True),
        ("prior 1,2", SignalingGame(prior="1,2"), False),
    ):
        rule = RothErev(0)
        law = analysis.convention_time(game, rule)
        # Times are cut off where the exact law's tail is lost in rounding, which bounds them.
        longest = int(law.quantile(1 - 1e-15))
        times = simulate(game, rule, longest, runs=runs).rounds_to_convention.clip(max=longest)
        mean = float(analysis.rounds_to_convention(game, rule, exact=exact))
        estimate = Estimate.from_sample(times)
        yield Comparison.of_mean(f"rounds to convention, {name}", mean, estimate, (0, longest))
        squares = Estimate.from_sample((times - mean) ** 2)
        variance, bounds = law.standard_deviation**2, (0, longest**2)
        yield Comparison.of_mean(f"variance of those rounds, {name}", variance, squares, bounds)
        median = int(law.median)
        early = Estimate.from_successes((times <= median).sum(), runs)
        name = f"convention within {median} rounds, {name}"
        yield Comparison.of_probability(name, law.cdf(median), early)


def _mean_field(simulate: Simulate) -> Iterator[Comparison]:
    """Its error is of the order of 1 over a row's weight, which these rules keep in thousands."""
    game = SignalingGame(prior="2,3,5")
    for discount, rounds in ((1, 200_000), (0.9999, 50_000)):
        rule = RothErev(discount, sender=1000 * _SENDER, receiver=1000 * _RECEIVER)
        path = analysis.mean_field(game, rule).integrate(rounds, at=[])
        sample = simulate(game, rule, rounds, runs=300)
        name = f"mean field from large weights, discount {discount}, {rounds:,} rounds"
        yield Comparison.within(name, path.success_rate, sample.success_rate, MEAN_FIELD_TOLERANCE)
