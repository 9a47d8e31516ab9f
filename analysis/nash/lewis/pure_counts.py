"""Counting the pure equilibria by success rate, in games with far too many to list.

`pure` describes their structure. The count is a dynamic program over the tie classes.
"""

import math
from collections import Counter
from fractions import Fraction

from analysis.algebra.cones import primitive_vector
from analysis.games.game import SignalingGame, require_game
from exactlearn_core.errors import TooLargeError
from exactlearn_core.numbers import true_or_false

_MOST_LABELS_COUNTED = 500
_MOST_STEPS = 3_000_000


def served_sizes(game: SignalingGame, stable_only: bool) -> range:
    """How many states may be served. A stable equilibrium serves as many as can be."""
    most = min(game.states, game.signals)
    return range(most, most - 1 if true_or_false("stable_only", stable_only) else 0, -1)


def count_pure_equilibria(game: SignalingGame, stable_only: bool = False) -> dict[Fraction, int]:
    """The number of pure equilibria at each success rate, from the lowest, without listing them.

    >>> count_pure_equilibria(SignalingGame(3))
    {Fraction(1, 3): 9, Fraction(2, 3): 72, Fraction(1, 1): 6}
    """
    require_game(game)
    game.require_numeric("counting pure equilibria")
    weights = primitive_vector(game.prior)
    classes = sorted(Counter(weights).items(), reverse=True)
    _require_countable(game, classes)
    # From the likeliest states down, so that all possible hosts of a state are known by its turn.
    ways = {(0, 0): 1}  # by the number of served states and their weight
    for weight, size in classes:
        before, ways = ways, Counter()
        for added in range(min(size, game.signals) + 1):
            picks = math.comb(size, added)
            for (served, total), count in before.items():
                if 0 < (now := served + added) <= game.signals:
                    ways[now, total + added * weight] += count * picks * now ** (size - added)
    signals = game.signals
    receivers = [math.perm(signals, k) * k ** (signals - k) for k in range(signals + 1)]
    counts: Counter[int] = Counter()
    sizes = served_sizes(game, stable_only)
    for (served, total), count in ways.items():
        if served in sizes:
            counts[total] += count * receivers[served]
    scale = sum(weights)
    return {Fraction(total, scale): counts[total] for total in sorted(counts)}


def _require_countable(game: SignalingGame, classes: list[tuple[int, int]]) -> None:
    """Refuse a game whose dynamic program would take too many steps."""
    most = min(game.states, game.signals)
    work = seen = 0
    subsets = 1
    for weight, size in classes[:_MOST_LABELS_COUNTED]:
        # The table of partial counts is bounded in three ways: by the subsets of the tie classes,
        # by the subsets small enough to be served, and by the distinct sums of weights.
        few = sum(math.comb(seen, k) for k in range(most + 1)) if most < 20 else subsets
        sums = seen**2 // 4 * (classes[0][0] - weight) + seen + 1
        work += min(subsets, few, sums) * (min(size, most) + 1)
        subsets, seen = subsets * (size + 1), seen + size
    if max(game.states, game.signals) > _MOST_LABELS_COUNTED or work > _MOST_STEPS:
        raise TooLargeError(
            f"the pure equilibria of {game.states:,} states and {game.signals:,} signals have too "
            f"many success rates or digits to count; {_MOST_LABELS_COUNTED} equally likely states "
            "fit, 64 with weights such as 1,2,...,64, and 20 of any prior"
        )
