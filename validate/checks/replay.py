"""The probabilities that the rule, or a faulty version of it, gave to each recorded choice."""

import math
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.compiled import kernel
from validate.checks.plays import Moves

# Below this, learners that are all correct differ: by the cutoff, or by sticking at denormals.
SMALLEST_TESTED = 1e-250
# A row stays above SMALLEST_TESTED for this many misses at any discount from LEAST_DISCOUNT.
MOST_MISSES, LEAST_DISCOUNT = 100, 0.004

_FLOOR = 1e-300  # a positive weight stops here, so that underflow makes no choice impossible
_LEAST_REAL_CUTOFF = 1e-280
_CELLS_AT_ONCE = 2**17


class Fault(IntEnum):
    NONE = auto()
    # In the update.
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
    # In the choice.
    EXPLORES = auto()
    SOFTMAX = auto()
    POWER = auto()
    LEANS = auto()
    INFLATES = auto()
    SWITCHES = auto()


class Model(NamedTuple):
    discount: float
    cutoff: float
    scale: float = 1.0  # of the starting weights
    fault: int = Fault.NONE.value
    amount: float = 0.0
    option: int = 0


class Stretch(NamedTuple):
    """Consecutive choices. The arrays are overwritten by the next stretch."""

    first: int
    probabilities: NDArray[np.float64]  # of every option
    chances: NDArray[np.float64]  # of the one that was chosen
    tested: NDArray[np.bool_]
    comparable: NDArray[np.bool_]  # tested, and safe from the cutoff at other discounts too


def replay(moves: Moves, model: Model) -> Iterator[Stretch]:
    situations, options = moves.start.shape
    count = len(moves.choices)
    size = min(max(_CELLS_AT_ONCE // options, 1), count)
    buffers = np.empty((size, options)), np.empty(size), np.empty(size, bool), np.empty(size, bool)
    weights, visited = np.empty_like(moves.start), np.full(situations, -1)
    misses, in_doubt = np.zeros(situations, np.int64), np.zeros(situations, bool)
    for first in range(0, count, size):
        stretch = Stretch(first, *(part[: count - first] for part in buffers))
        _replay(moves, model, stretch, weights, visited, misses, in_doubt)
        yield stretch


@kernel
def _replay(
    moves: Moves,
    model: Model,
    stretch: Stretch,
    weights: NDArray[np.float64],
    visited: NDArray[np.int64],
    misses: NDArray[np.int64],
    in_doubt: NDArray[np.bool_],
) -> None:
    start, rounds, situations, choices, payoffs, answers, _ = moves
    discount, cutoff, scale, fault, amount, option = model
    first, probabilities, chances, tested, comparable = stretch
    options = start.shape[1]
    cuts = cutoff > _LEAST_REAL_CUTOFF and 0 < discount < 1
    for i in range(len(chances)):
        t = first + i
        row = 0 if fault == Fault.ONE_ROW else situations[t]
        choice, won = choices[t], payoffs[t]
        began = 0 if fault == Fault.NO_RESET else t - rounds[t]
        if visited[row] < began:
            visited[row], misses[row], in_doubt[row] = began - 1, 0, False
            for j in range(options):
                weights[row, j] = scale * start[row, j]
        if fault == Fault.EVERY_ROW:
            idle = discount ** (t - visited[row] - 1)
            for j in range(options):
                weights[row, j] *= idle

        total, largest, was_cut = 0.0, 0.0, False
        for j in range(options):
            total += weights[row, j]
            largest = max(largest, weights[row, j])
            was_cut |= cuts and weights[row, j] == 0 and start[row, j] > 0
        tested[i] = not (0 < largest < SMALLEST_TESTED or in_doubt[row])
        comparable[i] = tested[i] and not was_cut and misses[row] < MOST_MISSES
        for j in range(options):
            probabilities[i, j] = weights[row, j] / total if total > 0 else 1 / options

        if fault >= Fault.EXPLORES:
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
                elif fault == Fault.SWITCHES and misses[row] > 0:
                    p = 0.0 if j == choices[visited[row]] else max(p, _FLOOR)
                probabilities[i, j] = p
                total += p
            for j in range(options):
                probabilities[i, j] /= total
        chances[i] = probabilities[i, choice]
        if fault == Fault.NONE and weights[row, choice] > 0:
            chances[i] = max(chances[i], _FLOOR)

        visited[row], misses[row], in_doubt[row] = t, 0 if won else misses[row] + 1, False
        if fault == Fault.NEVER_LEARNS:
            continue
        if fault != (Fault.NOT_ON_SUCCESS if won else Fault.NOT_ON_MISS):
            for j in range(options):
                if fault == (Fault.OTHERS_ONLY if j == choice else Fault.CHOSEN_ONLY):
                    continue
                left = weights[row, j] * discount
                if cuts and left < cutoff * (1 + 1e-9):
                    # So near the cutoff, rounding decides whether the weight is kept.
                    kept = left > cutoff * (1 - 1e-9)
                    in_doubt[row] |= kept
                    left *= kept
                elif left < _FLOOR and discount > 0 and weights[row, j] > 0:
                    left = _FLOOR
                weights[row, j] = left
        weights[row, choice] += won
        if fault != Fault.NONE and not won:
            if fault == Fault.PAYOFF_ON_MISS:
                weights[row, choice] += amount
            elif fault == Fault.PUNISHES:
                weights[row, choice] = max(weights[row, choice] - amount, 0.0)
            elif fault == Fault.TOLD_THE_ANSWER:
                weights[row, answers[t]] += 1
