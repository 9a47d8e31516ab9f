"""How long learners take to reach a convention at discount 0 (Win-Stay/Lose-Randomize)."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.curves.rounds import curve_rounds, round_array
from analysis.games.game import SignalingGame
from analysis.learning.chain.costs import bits_per_round, chain_cost
from analysis.rules.roth_erev import RothErev, require_game_and_rule, require_numbers
from exactlearn_core.errors import InputError, TooLargeError
from exactlearn_core.numbers import from_flint, rational, true_or_false, whole_number
from exactlearn_core.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from analysis.learning.chain.float_law import FloatLaw

# The limit on positions cubed times `bits_per_round`. It is low because FLINT's solver cannot be
# interrupted.
_MOST_EXACT_WORK = 6e9


@dataclass(frozen=True, eq=False, repr=False)
class ConventionCurve(Result):
    """The chance of a convention within each of `rounds`."""

    rounds: np.ndarray
    probability: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class ConventionTime(Result):
    """The distribution of the first round after which the success rate is 1.

    With fewer signals than states that round never comes, and all three numbers are infinite.
    """

    game: SignalingGame
    rule: RothErev
    mean: float
    standard_deviation: float
    _law: "FloatLaw | None"

    @property
    def median(self) -> float:
        return self.quantile(0.5)

    @property
    def curve(self) -> ConventionCurve:
        """The distribution function, up to the round by which 99.9% of runs have a convention."""
        rounds = curve_rounds(int(self.quantile(0.999)) if self._law else 100, None, 100)
        return ConventionCurve(round_array(rounds), np.array([self.cdf(n) for n in rounds]))

    def _public_fields(self) -> dict[str, Any]:
        return super()._public_fields() | {"median": self.median, "curve": self.curve}

    def cdf(self, rounds: int) -> float:
        """The chance that it takes at most `rounds` rounds."""
        rounds = whole_number("rounds", rounds, 0, 10**300)
        return self._law.at(rounds).absorbed if self._law else 0.0

    def sf(self, rounds: int) -> float:
        """The chance that it takes more than `rounds` rounds."""
        rounds = whole_number("rounds", rounds, 0, 10**300)
        return self._law.at(rounds).survival if self._law else 1.0

    def pmf(self, rounds: int) -> float:
        """The chance that it takes exactly `rounds` rounds."""
        rounds = whole_number("rounds", rounds, 0, 10**300)
        return self._law.at(rounds - 1).absorbed_next if self._law and rounds else self.cdf(0)

    def quantile(self, probability: float) -> float:
        """The fewest rounds within which that share of runs has a convention: an int, or inf."""
        share = rational("probability", probability)
        if not 0 < share < 1:
            raise InputError(f"probability must be between 0 and 1, not {probability}")
        if self._law is None:
            return math.inf

        # Compare whichever of the two tails is smaller, since floats hold it more accurately.
        def enough(rounds: int) -> bool:
            return self.cdf(rounds) >= share if share < 0.5 else self.sf(rounds) <= 1 - share

        low, high = -1, 0
        while not enough(high):
            low, high = high, 2 * high + 1
        # The answer can exceed 2**63, which the standard library's `bisect` cannot search.
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if enough(middle) else (middle, high)
        return high

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the distribution function."""
        from analysis.curves.axes import title_for
        from analysis.learning.plots import plot_convention

        curve = self.curve
        title = title_for(self.game, self.rule)
        return plot_convention(curve.rounds, curve.probability, self.mean, title, ax)


def convention_time(game: SignalingGame, rule: RothErev) -> ConventionTime:
    """The distribution of the rounds to convention, for a rule with discount 0.

    >>> time = convention_time(SignalingGame(3), RothErev(discount=0))
    >>> round(time.mean, 4), time.median, round(time.cdf(100), 4)
    (93.9237, 67, 0.6584)
    """
    if not _can_reach_convention(game, rule):
        return ConventionTime(game, rule, math.inf, math.inf, None)
    from analysis.learning.chain.float_law import FloatLaw

    law = FloatLaw(game, rule, _checked_size(game, rule))
    return ConventionTime(game, rule, *law.moments(), law)


def rounds_to_convention(
    game: SignalingGame, rule: RothErev, *, exact: bool = False
) -> float | Fraction:
    """The expected number of rounds until the success rate is 1, for a rule with discount 0.

    It is a float or, with `exact`, a Fraction. With fewer signals than states it is infinite.

    >>> rounds_to_convention(SignalingGame(3), RothErev(discount=0), exact=True)
    Fraction(35691, 380)
    """
    if not true_or_false("exact", exact) or not _can_reach_convention(game, rule):
        return convention_time(game, rule).mean
    import flint

    from analysis.learning.chain.transitions import CONVENTION, chain_rows

    _checked_size(game, rule)
    most = int((_MOST_EXACT_WORK / bits_per_round(game, rule)) ** (1 / 3))
    rows = list(islice(chain_rows(game, rule), most + 1))
    if len(rows) > most:
        raise TooLargeError(
            f"the rounds to convention need more than the {most:,} equations that fractions allow "
            "for this prior (9 equally likely states fit); floats (without exact) go further"
        )
    if not rows:
        return Fraction(0)
    # The expected times x solve (I - P) x = 1. Each equation is multiplied by its row's scale.
    system = flint.fmpz_mat(len(rows), len(rows))
    for i, row in enumerate(rows):
        system[i, i] = row.scale
        for j in row.targets.keys() - {CONVENTION}:
            system[i, j] -= row.targets[j]
    return from_flint(system.solve(flint.fmpz_mat([[row.scale] for row in rows]))[0, 0])


def _can_reach_convention(game: SignalingGame, rule: RothErev) -> bool:
    require_game_and_rule(game, rule)
    if rule.discount != 0:
        raise InputError(
            f"the rounds to convention are known exactly at discount 0, not at {rule.discount}; "
            "simulate them (validate.simulate_learning, exactlearn simulate)"
        )
    require_numbers(game, rule, "the time to convention")
    return game.signals >= game.states


def _checked_size(game: SignalingGame, rule: RothErev) -> float:
    cost = chain_cost(game, rule)
    if cost.most_rounds < math.inf:
        raise TooLargeError(
            f"the chain of {game.states:,} states and {game.signals:,} signals at discount 0 is "
            "too large: with enough memory, 28 equally likely states fit, or 8 of which none is "
            "rare, or 6 of any prior, or 4 with starting matrices; for more, simulate it "
            "(validate.simulate_learning, exactlearn simulate)"
        )
    return cost.positions
