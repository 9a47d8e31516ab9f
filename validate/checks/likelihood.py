"""The likelihood of recorded choices under any discount and initial weight, with derivatives.

A weight is a sum of terms: each payoff times discount ** (its age), and the initial weight times
discount ** (uses of the row). In the logarithms of the discount and the initial weight, the
derivatives of its logarithm are therefore the moments of its terms' ages. A weight is brought up
to date only when it is paid, so nothing underflows, and a choice costs the same in any game.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.compiled import kernel
from validate.checks.plays import Moves

Floats = NDArray[np.float64]

_ROUNDS_AT_ONCE = 2**21
_AGES = np.arange(256)
_RUN, _PAID_AT, _WEIGHT, _MEAN_AGE, _AGE_VARIANCE, _INITIAL_SHARE = range(6)


class Slope(NamedTuple):
    value: float
    gradient: Floats
    hessian: Floats


@dataclass(frozen=True)
class Likelihood:
    """Of one player's `counted` choices. A point is (log discount, log factor on `moves.start`)."""

    moves: Moves
    counted: NDArray[np.bool_]

    def at(self, point: Sequence[float] | Floats) -> float:
        return float(self.sums(point, derivatives=False)[0])

    def without_memory(self) -> float:
        """At discount 0, which is not the limit of small discounts: a miss erases the row."""
        return _at_discount_zero(self.moves, self.counted)

    def sums(self, point: Sequence[float] | Floats, derivatives: bool) -> Floats:
        log_discount, scale = float(point[0]), math.exp(point[1])
        start = self.moves.start
        # The row's total is kept as one more weight, which every success pays.
        first_weights = scale * np.column_stack([start, start.sum(axis=1)])
        powers = np.exp(np.maximum(log_discount * _AGES, -500))
        entries, uses = np.zeros((*first_weights.shape, 6)), np.zeros(len(start))
        sums, count = np.zeros(6), len(self.counted)
        for first in range(0, count, _ROUNDS_AT_ONCE):
            span = first, min(first + _ROUNDS_AT_ONCE, count)
            state = first_weights, powers, entries, uses
            sums += _sums(self.moves, self.counted, span, log_discount, derivatives, state)
        return sums


def slope(likelihoods: Sequence[Likelihood], point: Floats) -> Slope:
    """Of several players together."""
    sums = np.sum([each.sums(point, derivatives=True) for each in likelihoods], axis=0)
    return Slope(float(sums[0]), sums[1:3], sums[[3, 4, 4, 5]].reshape(2, 2))


@kernel
def _sums(
    moves: Moves,
    counted: NDArray[np.bool_],
    span: tuple[int, int],
    log_discount: float,
    derivatives: bool,
    state: tuple[Floats, Floats, Floats, Floats],
) -> tuple[float, float, float, float, float, float]:
    _, rounds, situations, choices, payoffs, _, _ = moves
    first_weights, powers, entries, uses = state
    total = np.uint32(first_weights.shape[1] - 1)
    value = ages = d = w = dd = dw = ww = 0.0
    product = 1.0
    for t in range(span[0], span[1]):
        row, choice, run = np.uint32(situations[t]), np.uint32(choices[t]), t - rounds[t] + 1
        if entries[row, total, _RUN] != run:
            uses[row] = 0
        for j in (choice, total):
            if entries[row, j, _RUN] != run:
                entries[row, j, _RUN], entries[row, j, _WEIGHT] = run, first_weights[row, j]
                entries[row, j, _PAID_AT] = entries[row, j, _MEAN_AGE] = 0
                entries[row, j, _AGE_VARIANCE], entries[row, j, _INITIAL_SHARE] = 0, 1
        now = uses[row]
        uses[row] = now + 1

        if counted[t] and entries[row, choice, _WEIGHT] > 0:
            product *= entries[row, choice, _WEIGHT] / entries[row, total, _WEIGHT]
            ages += entries[row, total, _PAID_AT] - entries[row, choice, _PAID_AT]
            if not 1e-50 < product < 1e50:
                value, product = value + math.log(product), 1.0
            if derivatives:
                for j, sign in ((choice, 1.0), (total, -1.0)):
                    mean, share = entries[row, j, _MEAN_AGE], entries[row, j, _INITIAL_SHARE]
                    d += sign * mean
                    w += sign * share
                    dd += sign * entries[row, j, _AGE_VARIANCE]
                    dw += sign * share * (entries[row, j, _PAID_AT] - mean)
                    ww += sign * share * (1 - share)
        elif counted[t] and entries[row, total, _WEIGHT] == 0:
            value -= math.log(total)

        if payoffs[t]:
            for j in (choice, total):
                age = now + 1 - entries[row, j, _PAID_AT]
                if age < len(powers):
                    left = entries[row, j, _WEIGHT] * powers[np.uint32(age)]
                else:
                    left = entries[row, j, _WEIGHT] * math.exp(max(log_discount * age, -500))
                entries[row, j, _WEIGHT], entries[row, j, _PAID_AT] = left + 1, now + 1
                if derivatives:
                    new = 1 / (left + 1)
                    old, mean = left * new, entries[row, j, _MEAN_AGE] + age
                    variance, share = (
                        entries[row, j, _AGE_VARIANCE],
                        entries[row, j, _INITIAL_SHARE],
                    )
                    entries[row, j, _MEAN_AGE] = old * mean
                    entries[row, j, _AGE_VARIANCE] = old * (variance + new * mean * mean)
                    entries[row, j, _INITIAL_SHARE] = old * share if share > 1e-60 else 0.0
    return value + math.log(product) + ages * log_discount, d + ages, w, dd, dw, ww


@kernel
def _at_discount_zero(moves: Moves, counted: NDArray[np.bool_]) -> float:
    start, rounds, situations, choices, payoffs, _, _ = moves
    situation_count, options = start.shape
    visited, totals = np.full(situation_count, -1), np.zeros(situation_count)
    for row in range(situation_count):
        for j in range(options):
            totals[row] += start[row, j]
    value, uniform = 0.0, -math.log(options)
    for t in range(len(choices)):
        row, choice = situations[t], choices[t]
        last, visited[row] = visited[row], t
        if not counted[t]:
            continue
        if last < t - rounds[t]:
            value += math.log(start[row, choice] / totals[row]) if totals[row] else uniform
        elif not payoffs[last]:
            value += uniform
        elif choice != choices[last]:
            return -math.inf
    return value
