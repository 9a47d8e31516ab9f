"""`expected_learning`: the mean success rate of learners, its variance and the chance of failure.

It prices the job by `layers` and, at discount 0, by the `chain`, and runs the cheaper one.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.algebra.long_results import LongResult
from analysis.curves.rounds import MOST_ROUNDS, curve_rounds, round_array
from analysis.games.game import SignalingGame
from analysis.learning.chain.costs import NO_CHAIN, chain_cost
from analysis.learning.layers.costs import Arithmetic, arithmetic_for, plan_layers
from analysis.learning.limits import ALTERNATIVES
from analysis.rules.roth_erev import RothErev, require_game_and_rule, require_numbers
from exactlearn_core.errors import TooLargeError
from exactlearn_core.numbers import true_or_false, whole_number
from exactlearn_core.parallel import count_workers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A chain this cheap is solved before the kernels for layers would even have been loaded.
_CHEAP_CHAIN = 1.4e9  # operations


@dataclass(frozen=True, eq=False, repr=False)
class LearningCurve(LongResult):
    """The quantities of `ExpectedLearning` after each of `rounds`."""

    rounds: np.ndarray
    success_rate: np.ndarray
    variance: np.ndarray
    failure_probability: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class ExpectedLearning(LongResult):
    """What infinitely many simulated runs would give.

    Attributes:
        success_rate: The mean, over runs, of the success rate after the last round.
        variance: Its variance over runs. A mean of k runs has the variance divided by k.
        failure_probability: The chance that it is strictly below `threshold`.
        arithmetic: ``"floats"``, ``"fractions"`` or ``"formulas"``.
        curve: The same quantities by round.
    """

    game: SignalingGame
    rule: RothErev
    rounds: int
    success_rate: Any
    variance: Any
    failure_probability: Any
    threshold: Any
    arithmetic: Arithmetic
    curve: LearningCurve

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the expected success rate, its spread over runs, and the chance of failure."""
        from analysis.curves.axes import title_for
        from analysis.learning.plots import plot_learning

        require_numbers(self.game, self.rule, "a plot")
        curve = self.curve
        columns = curve.rounds, curve.success_rate, curve.variance, curve.failure_probability
        title = title_for(self.game, self.rule)
        return plot_learning(np.array(columns, np.float64), float(self.threshold), title, ax)


def expected_learning(
    game: SignalingGame,
    rule: RothErev,
    rounds: int,
    *,
    exact: bool = False,
    at: Any = None,
    n_jobs: int | None = None,
) -> ExpectedLearning:
    """The mean and variance of the success rate, and the chance of failure, after `rounds`.

    It follows every possible run. Nothing is sampled or pruned, so floats differ from the true
    values by rounding alone. At discount 0 any number of rounds is feasible.

    Args:
        game: The game. Symbols in it or in `rule` give SymPy formulas. Those in a discount hold
            for positive discounts at which no weight falls below the cutoff.
        rule: The rule of both players.
        rounds: How many rounds they play.
        exact: Give Fractions, not floats.
        at: The rounds for the curve, which always ends with `rounds`. By default, every round
            up to 1,000 and then 20 for each power of ten.
        n_jobs: The number of threads for floats. It does not change the result.

    Raises:
        TooLargeError: Before it starts, with the number of rounds that would fit.

    >>> result = expected_learning(SignalingGame(2), RothErev(), 2, exact=True)
    >>> print(*result.curve.success_rate)
    1/2 73/144 5327/10368
    >>> late = expected_learning(SignalingGame(8), RothErev(discount=0), 10**6)
    >>> round(late.failure_probability, 6)
    0.961536
    """
    require_game_and_rule(game, rule)
    rounds, exact = whole_number("rounds", rounds, 0, MOST_ROUNDS), true_or_false("exact", exact)
    workers = None if n_jobs is None else count_workers(n_jobs)  # the default would load joblib
    shown = curve_rounds(rounds, at)
    curves = _curves(game, rule, shown, exact, workers)
    arithmetic = arithmetic_for(game, rule, rounds, exact)
    if arithmetic is Arithmetic.FRACTIONS and not exact:
        curves, arithmetic = curves.astype(np.float64), Arithmetic.FLOATS
    mean, variance, failure = curves[:, -1].tolist()
    curve = LearningCurve(round_array(shown), *curves)
    return ExpectedLearning(
        game, rule, rounds, mean, variance, failure, game.threshold, arithmetic, curve
    )


def _curves(
    game: SignalingGame, rule: RothErev, shown: list[int], exact: bool, workers: int | None
) -> np.ndarray:
    """Three rows, with a column for each of `shown`: mean, variance and failure probability."""
    rounds = shown[-1]
    arithmetic = arithmetic_for(game, rule, rounds, exact)
    chain = NO_CHAIN
    if rule.discount == 0 and arithmetic is not Arithmetic.FORMULAS:
        chain = chain_cost(game, rule, exact)
    chain_operations = chain.operations if rounds <= chain.most_rounds else math.inf
    if chain_operations > _CHEAP_CHAIN:
        plan = plan_layers(game, rule, rounds, exact)
        if len(plan) > rounds and sum(layer.operations for layer in plan) < chain_operations:
            from analysis.learning.layers.forward import layered_curves

            exactly = arithmetic is not Arithmetic.FLOATS
            return layered_curves(game, rule, plan, exactly, count_workers(workers))[:, shown]
        if rounds > chain.most_rounds:
            fits = int(max(len(plan) - 1, chain.most_rounds))
            raise TooLargeError(_refusal(game, rule, rounds, fits, arithmetic, exact))
    if exact:
        from analysis.learning.chain.exact_law import exact_chain_curves

        return exact_chain_curves(game, rule, shown)
    from analysis.learning.chain.float_law import FloatLaw

    law = FloatLaw(game, rule, chain.positions)
    _, loss, square, failure, _, _ = np.array([law.at(n) for n in shown]).T
    return np.array([1 - loss, np.maximum(square - loss * loss, 0), failure])


def _refusal(
    game: SignalingGame, rule: RothErev, rounds: int, fits: int, arithmetic: Arithmetic, exact: bool
) -> str:
    remedies = [f"at most {fits:,} rounds would fit" if fits > 0 else "no round would fit"]
    if arithmetic is Arithmetic.FORMULAS:
        remedies.append("numbers in place of the symbols go further")
    elif exact:
        remedies.append("floats (without exact) go further")
    return (
        f"the exact law of {rounds:,} rounds with {game.states:,} states, {game.signals:,} signals "
        f"and discount {rule.discount} is too large in {arithmetic}: {', and '.join(remedies)}; "
        f"for more, {ALTERNATIVES}"
    )
