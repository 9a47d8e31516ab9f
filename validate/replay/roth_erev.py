"""The probabilities that the rule, or a faulty version of it, gave to each recorded choice.

Correct programs do not compute quite the same probabilities: some use float32, and some keep
their weights from falling below 1e-12. So each choice also gets a *margin*, which is how far
such a program's probabilities may be from ours. A choice with too wide a margin is not tested.
"""

import math
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.compiled import kernel
from validate.replay.history import PlayerHistory

# A correct program may raise a smaller weight to this one, set it to 0, or stop shrinking it.
NEGLIGIBLE_WEIGHT = 1e-12
WIDEST_MARGIN = 1e-5  # a choice with a wider margin is not tested

_FLOAT32_EPSILON = 2.0**-23
# Probabilities in float32 add up to a little less than 1, and the rest may go to any option.
_LEAST_MARGIN = 2 * _FLOAT32_EPSILON
_FLOAT32_STOPS_COUNTING = 2.0**24  # from here on, adding 1 may change nothing
_NEVER = 1e-9  # a chance so small that it may be called impossible
_FLOOR = 1e-300  # a positive weight stops here, so that underflow makes no choice impossible
_PROBABILITIES_AT_ONCE = 2**17


class Fault(IntEnum):
    """The known ways to get the rule wrong. `known_faults.py` has the words for each."""

    NONE = auto()
    # Faults in updating the weights.
    EVERY_ROW = auto()
    CHOSEN_ONLY = auto()
    OTHERS_ONLY = auto()
    NOT_ON_MISS = auto()
    NOT_ON_SUCCESS = auto()
    NEVER_LEARNS = auto()
    PAYOFF_ON_MISS = auto()
    PUNISHES = auto()
    TOLD_THE_ANSWER = auto()
    ONE_ROW = auto()
    NO_RESET = auto()
    # Faults in choosing. They come last, so that one comparison finds them all.
    EXPLORES = auto()
    SOFTMAX = auto()
    POWER = auto()
    LEANS = auto()
    INFLATES = auto()
    SWITCHES = auto()


class RuleVariant(NamedTuple):
    """A Roth-Erev rule in floats, perhaps with one fault."""

    discount: float
    cutoff: float
    scale: float = 1.0  # a factor on the starting weights
    fault: int = Fault.NONE.value
    amount: float = 0.0  # the size of the fault, such as a rate of exploration
    option: int = 0  # the one that a biased player favours


class Stretch(NamedTuple):
    """The replay of some consecutive choices. The next stretch overwrites these arrays."""

    first: int  # the entry of the history at which it starts
    probabilities: NDArray[np.float64]  # of every option
    chances: NDArray[np.float64]  # of the one that was chosen
    margins: NDArray[np.float64]
    tested: NDArray[np.bool_]  # whether the margin is narrow enough
    uncut: NDArray[np.bool_]  # whether no cutoff has changed the row, so that a fit can use it


class _Memory(NamedTuple):
    """What the replay keeps for each row, from one stretch to the next."""

    weights: NDArray[np.float64]
    last_use: NDArray[np.int64]
    missed: NDArray[np.bool_]  # whether the last use was a miss
    near_cutoff: NDArray[np.float64]  # weight that we kept and another program may have cut
    paid_error: NDArray[np.float64]  # how far another program's paid weights may be from ours


def replay(history: PlayerHistory, variant: RuleVariant) -> Iterator[Stretch]:
    """Replay one player's choices, in stretches small enough for the processor's cache."""
    situations, options = history.start.shape
    count = len(history.choices)
    size = min(max(_PROBABILITIES_AT_ONCE // options, 1), count)
    buffers = np.empty((size, options)), *np.empty((2, size)), *np.empty((2, size), bool)
    last_use, missed = np.full(situations, -1), np.zeros(situations, bool)
    memory = _Memory(np.empty_like(history.start), last_use, missed, *np.zeros((2, situations)))
    for first in range(0, count, size):
        stretch = Stretch(first, *(part[: count - first] for part in buffers))
        _replay(history, variant, stretch, memory)
        yield stretch


@kernel
def _replay(
    history: PlayerHistory, variant: RuleVariant, stretch: Stretch, memory: _Memory
) -> None:
    start, rounds, situations, choices, payoffs, right_actions, _ = history
    discount, cutoff, scale, fault, amount, option = variant
    first, probabilities, chances, margins, tested, uncut = stretch
    weights, last_use, missed, near_cutoff, paid_error = memory
    options = start.shape[1]
    shrinks = 0 < discount < 1
    cuts = shrinks and cutoff > NEGLIGIBLE_WEIGHT
    # The most weight that a program which clips small weights could add to a row.
    clipped = options * NEGLIGIBLE_WEIGHT if shrinks and not cuts else 0.0
    # A weight gathers a rounding error at each discounting on its way down to the cutoff. We
    # allow for as many steps as a weight of 1e6 would take.
    steps = math.log(cutoff / 1e6) / math.log(discount) if cuts else 0.0
    rounding = min(_FLOAT32_EPSILON * (1 + steps), 0.5)
    for i in range(len(chances)):
        t = first + i
        entry = np.uint64(t)  # an unsigned index saves Numba's test for a negative one
        row = np.uint32(0 if fault == Fault.ONE_ROW else situations[entry])
        choice, won = np.uint32(choices[entry]), payoffs[entry]
        run_start = 0 if fault == Fault.NO_RESET else t - rounds[entry]
        weight_error = near_cutoff[row] + paid_error[row] + clipped
        if last_use[row] < run_start:  # the row's first use in this run
            last_use[row], missed[row] = run_start - 1, False
            weight_error = paid_error[row] = 0.0
            for j in range(options):
                weights[row, j] = scale * start[row, j]
        if fault == Fault.EVERY_ROW:  # catch up on the rounds in which the row was not used
            idle = discount ** (t - last_use[row] - 1)
            for j in range(options):
                least = _FLOOR if shrinks and weights[row, j] > 0 else 0.0
                weights[row, j] = max(weights[row, j] * idle, least)

        # The rule's probabilities, and their margin.
        total, largest, was_cut = 0.0, 0.0, False
        for j in range(options):
            total += weights[row, j]
            largest = max(largest, weights[row, j])
            was_cut |= cuts and weights[row, j] == 0 and start[row, j] > 0
        # A row of zeros chooses uniformly, as does a row whose weights are all clipped. So there
        # is no error then, unless another program may have kept some weight that we lost.
        error = weight_error / total if total > 0 else (1.0 if weight_error > clipped else 0.0)
        margins[i] = _LEAST_MARGIN + error
        tested[i] = margins[i] <= WIDEST_MARGIN
        uncut[i] = not cuts or (tested[i] and not was_cut)
        for j in range(options):
            probabilities[i, j] = weights[row, j] / total if total > 0 else 1 / options

        if fault >= Fault.EXPLORES:  # a fault in choosing
            total = 0.0
            for j in range(options):
                p = probabilities[i, j]
                if fault == Fault.EXPLORES:
                    p = (1 - amount) * p + amount / options
                elif fault == Fault.SOFTMAX:
                    p = math.exp(max((weights[row, j] - largest) / amount, -600))
                elif fault == Fault.POWER and largest > 0:
                    p = (weights[row, j] / largest) ** amount
                elif fault == Fault.LEANS:
                    p = (1 - amount) * p + amount * (j == option)
                elif fault == Fault.INFLATES and j == option:
                    p *= amount
                elif fault == Fault.SWITCHES and missed[row]:
                    p = 0.0 if j == choices[last_use[row]] else max(p, _FLOOR)
                probabilities[i, j] = p
                total += p
            for j in range(options):
                probabilities[i, j] /= total
        chances[i] = probabilities[i, choice]
        # A chance of 0 fails the check outright, so it must not come from rounding or underflow.
        if error > _NEVER or (fault == Fault.NONE and weights[row, choice] > 0):
            chances[i] = max(chances[i], _FLOOR)

        # The update: discount the row, and then pay the chosen option.
        last_use[row], missed[row], near_cutoff[row] = t, not won, 0.0
        paid_error[row] *= discount
        if fault == Fault.NEVER_LEARNS:
            continue
        if fault != (Fault.NOT_ON_SUCCESS if won else Fault.NOT_ON_MISS):
            for j in range(options):
                if fault == (Fault.OTHERS_ONLY if j == choice else Fault.CHOSEN_ONLY):
                    continue
                left = weights[row, j] * discount
                if cuts and left < cutoff * (1 + rounding):
                    # So near the cutoff, rounding decides whether a program keeps the weight.
                    # We cut it only if it is clearly below, and otherwise note the doubt.
                    left *= left > cutoff * (1 - rounding)
                    near_cutoff[row] += left
                    paid_error[row] += left * (won and j == choice)
                elif left < _FLOOR and discount > 0 and weights[row, j] > 0:
                    left = _FLOOR
                weights[row, j] = left
        if won and weights[row, choice] >= _FLOAT32_STOPS_COUNTING:
            paid_error[row] += 1
        weights[row, choice] += won
        if fault != Fault.NONE and not won:
            if fault == Fault.PAYOFF_ON_MISS:
                weights[row, choice] += amount
            elif fault == Fault.PUNISHES:
                weights[row, choice] = max(weights[row, choice] - amount, 0.0)
            elif fault == Fault.TOLD_THE_ANSWER:
                weights[row, right_actions[t]] += 1
