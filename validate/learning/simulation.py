"""Simulated runs of Roth-Erev learning, and their results."""

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis import RothErev, SignalingGame, success_rates
from analysis.curves.rounds import curve_rounds
from analysis.rules.roth_erev import require_game_and_rule, require_numbers
from exactlearn_core.errors import InputError, TooLargeError
from exactlearn_core.limits import require_memory
from exactlearn_core.numbers import whole_number
from exactlearn_core.parallel import count_workers
from exactlearn_core.results import Result
from exactlearn_core.seeds import root_seed
from validate.statistics.estimates import Estimate
from validate.statistics.moments import Moments

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ROUNDS_IN_ALL = 10**14
MOST_CELLS = 2048 * 2048

_EVERY_ROUND_UP_TO = 10
_RARELY_CHOSEN = Fraction(1, 10)  # a starting weight that one payoff would dwarf
_LEAST_CUTOFF = Fraction(1, 10**324)
_WEIGHTS = Fraction(1, 10**300), 10**100


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedCurve(Result):
    """The estimates of `SimulatedLearning` after each of `rounds`."""

    rounds: np.ndarray
    success_rate: Estimate
    variance: Estimate
    failure_probability: Estimate


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedLearning(Result):
    """Estimates of what `analysis.expected_learning` gives exactly, and every run's end.

    Attributes:
        seed: Pass it as `rng` to get the same runs again.
        success_rate: The mean, over runs, of the success rate after the last round.
        variance: Its variance over runs.
        failure_probability: The chance that it is strictly below `threshold`.
        curve: The same estimates by round.
        final_success_rates: Each run's success rate after the last round.
        senders: Each run's final weights, by run, state and signal. Without a cutoff, a row that
            has died away is scaled up to a total of 1e-280, so that it keeps its proportions.
        receivers: Likewise, by run, signal and action.
        rounds_to_threshold: Each run's first round after which its success rate was at least
            `threshold`. It is censored: ``inf`` means not within `rounds`.
        rounds_to_convention: Likewise for a success rate of exactly 1.
    """

    game: SignalingGame
    rule: RothErev
    rounds: int
    runs: int
    seed: int
    success_rate: Estimate
    variance: Estimate
    failure_probability: Estimate
    threshold: Any
    curve: SimulatedCurve
    final_success_rates: np.ndarray
    senders: np.ndarray
    receivers: np.ndarray
    rounds_to_threshold: np.ndarray
    rounds_to_convention: np.ndarray

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the success rate and the chance of failure, with their 95% intervals."""
        from analysis.curves.axes import label_rounds, mark_threshold, title_for
        from exactlearn_core.plotting import BLUE, RED, axes_or_new

        ax, curve = axes_or_new(ax), self.curve
        curve.success_rate.draw(ax, curve.rounds, "mean success rate", color=BLUE)
        curve.failure_probability.draw(ax, curve.rounds, "failure probability", color=RED)
        mark_threshold(ax, self.threshold)
        label_rounds(ax, self.rounds)
        ax.set_title(f"{self.runs:,} simulated runs: {title_for(self.game, self.rule)}")
        ax.legend(frameon=False, fontsize="small")
        return ax


def simulate_learning(
    game: SignalingGame,
    rule: RothErev,
    rounds: int,
    *,
    runs: int = 1000,
    at: Any = None,
    rng: Any = None,
    n_jobs: int | None = None,
) -> SimulatedLearning:
    """Let `runs` independent pairs of learners play for `rounds` rounds each.

    Each run has its own random stream. So with the same seed, more runs or more rounds extend
    the same runs, and `at` and `n_jobs` do not change them.

    Args:
        game: A game with a prior of numbers.
        rule: The rule of both players.
        rounds: How many rounds they play.
        runs: How many pairs.
        at: The rounds for the curve, which always ends with `rounds`. By default, every round
            up to 10 and then 20 for each power of ten.
        rng: A seed or a NumPy Generator.
        n_jobs: The number of threads.

    >>> result = simulate_learning(SignalingGame(3), RothErev(discount=0), 100, runs=10**4, rng=1)
    >>> low, high = result.failure_probability.interval
    >>> low < 0.341625 < high  # the exact value
    True
    """
    rounds, runs = check_job(game, rule, rounds, runs)
    stops = curve_rounds(rounds, at, _EVERY_ROUND_UP_TO)
    root, workers = root_seed(rng), count_workers(n_jobs)
    from validate.learning.roth_erev.any_discount import play_weighted
    from validate.learning.roth_erev.batches import play_runs
    from validate.learning.roth_erev.discount_zero import play_linked
    from validate.learning.roth_erev.setting import make_setting

    setting = make_setting(game, rule, stops)
    play = play_linked if rule.discount == 0 and not rule.has_matrices else play_weighted
    kept, moments, failures = play_runs(play, setting, runs, root, workers)
    mean, spread = _mean_and_variance(game, rule, stops, moments.complement())
    estimates = mean, spread, Estimate.from_successes(failures, runs)
    rate, variance, failure = (estimate[-1] for estimate in estimates)
    curve = SimulatedCurve(setting.stops, *estimates)
    seed: Any = root.entropy
    return SimulatedLearning(
        game, rule, rounds, runs, seed, rate, variance, failure, game.threshold, curve, *kept
    )


def _mean_and_variance(
    game: SignalingGame, rule: RothErev, stops: list[int], rates: Moments
) -> tuple[Estimate, Estimate]:
    best, is_start = float(game.best_success_rate), np.array(stops) == 0
    bounds = np.where(is_start, rates.origin, 0), np.where(is_start, rates.origin, best)
    settles_at = [best]
    if rule.has_matrices and any(0 < weight < _RARELY_CHOSEN for weight in rule.first_weights):
        # Runs may stay as they began, until a rare choice pays and overturns a row.
        settles_at.append(float(success_rates(game, *rule.float_weights(game))))
    mean, variance = rates.mean(bounds, settles_at), rates.variance(bounds, settles_at)
    return Estimate.of(*mean, rates.size), Estimate.of(*variance, rates.size)


def check_job(game: SignalingGame, rule: RothErev, rounds: int, runs: int) -> tuple[int, int]:
    """Refuse what cannot be simulated. Return the rounds and the runs as ints."""
    require_game_and_rule(game, rule)
    require_numbers(game, rule, "a simulation")
    rounds, runs = whole_number("rounds", rounds, 0), whole_number("runs", runs, 1)
    if 0 < rule.cutoff < _LEAST_CUTOFF:
        raise InputError("a simulation needs a cutoff of 0 (real arithmetic) or at least 1e-324")
    if 0 < rule.discount < _WEIGHTS[0]:
        raise InputError("a simulation needs a discount of 0 or at least 1e-300")
    if any(w and not _WEIGHTS[0] <= w <= _WEIGHTS[1] for w in rule.first_weights):
        raise InputError("a simulation needs initial weights of 0 or from 1e-300 to 1e100")
    cells = game.states * game.signals
    if cells > MOST_CELLS:
        raise TooLargeError(
            f"a simulation allows states x signals up to {MOST_CELLS:,}, not {game.states:,} x "
            f"{game.signals:,}"
        )
    if runs * max(rounds, 1) > MOST_ROUNDS_IN_ALL:
        raise TooLargeError(
            f"{runs:,} runs of {rounds:,} rounds could take weeks; runs x rounds may be up to 1e14"
        )
    require_memory(
        f"keeping the final weights of {runs:,} runs",
        runs * 8 * (2 * cells + 3),
        "simulate fewer runs at a time, with different seeds",
    )
    return rounds, runs
