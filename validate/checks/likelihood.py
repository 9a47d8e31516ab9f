"""The likelihood of recorded choices under any discount and initial weight, with derivatives.

A weight is a sum of terms: each payoff times discount ** (its age), and the initial weight times
discount ** (uses of the row). In the logarithms of the discount and the initial weight, the
derivatives of its logarithm are therefore the moments of its terms' ages. A weight is brought up
to date only when it is paid, so nothing underflows, and a choice costs the same in any game.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.compiled import inlined, kernel
from validate.checks.plays import Moves
from validate.checks.replay import NEGLIGIBLE_WEIGHT, WIDEST_MARGIN

Floats = NDArray[np.float64]

LEAST_DISCOUNT = 0.004  # of those above 0 that a fit tries

_MOST_MISSES = 100
_ROUNDS_AT_ONCE = 2**21
_TABULATED_AGES = 256
_AGES = np.arange(_TABULATED_AGES, dtype=np.float64)
_LEAST_LOGARITHM = -300.0  # of a power of the discount: denormal numbers are slow
# A weight as it was when last paid. Time is the number of uses of its row.
_ENTRY = np.dtype(
    [(name, np.int64) for name in ("run", "uses", "paid_at")]
    + [(name, np.float64) for name in ("first_weight", "weight", "initial_share")]
    + [(name, np.float64) for name in ("mean_age", "age_variance")],
    align=True,
)
_ENTRY = np.dtype((np.record, _ENTRY))  # so that its fields are attributes in plain Python too


class Slope(NamedTuple):
    """A log-likelihood with its first and second derivatives."""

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
        entries = np.zeros(self._first_weights.shape, _ENTRY)
        entries["first_weight"] = scale * self._first_weights
        powers = np.exp(np.maximum(log_discount * _AGES, _LEAST_LOGARITHM))
        sums, count = np.zeros(6), len(self.counted)
        for first in range(0, count, _ROUNDS_AT_ONCE):
            span = first, min(first + _ROUNDS_AT_ONCE, count)
            sums += _sums(
                self.moves, self.counted, span, log_discount, derivatives, powers, entries
            )
        return sums

    def without_shrunken_rows(self, discount: float) -> "Likelihood":
        """Leave out the choices after so many misses that correct programs would disagree."""
        least_total = self.moves.start.shape[1] * NEGLIGIBLE_WEIGHT / WIDEST_MARGIN
        misses = math.log(least_total, discount) if 0 < discount < 1 else math.inf
        safe = _after_few_misses(self.moves, int(min(max(misses, 1), _MOST_MISSES)))
        return Likelihood(self.moves, self.counted & safe)

    @cached_property
    def _first_weights(self) -> Floats:
        """The row's total is kept as one more weight, which every success pays."""
        return np.column_stack([self.moves.start, self.moves.start.sum(axis=1)])


def slope(likelihoods: Sequence[Likelihood], point: Floats) -> Slope:
    """Of several players together."""
    sums = np.sum([each.sums(point, derivatives=True) for each in likelihoods], axis=0)
    return Slope(float(sums[0]), sums[1:3], sums[[3, 4, 4, 5]].reshape(2, 2))


@kernel
def _after_few_misses(moves: Moves, most: int) -> NDArray[np.bool_]:
    """For each choice, whether its situation has missed at most `most` times in a row."""
    start, rounds, situations, _, payoffs, _, _ = moves
    last_use, misses = np.full(len(start), -1), np.zeros(len(start), np.int64)
    few = np.empty(len(rounds), np.bool_)
    for t in range(len(rounds)):
        row = np.uint32(situations[t])
        streak = misses[row] * (last_use[row] >= t - rounds[t])
        few[t], last_use[row], misses[row] = streak <= most, t, (streak + 1) * (not payoffs[t])
    return few


@inlined
def _renew(entry: Any, run: int) -> None:
    if entry.run != run:
        entry.run, entry.weight, entry.initial_share = run, entry.first_weight, 1.0
        entry.paid_at = entry.mean_age = entry.age_variance = entry.uses = 0


@inlined
def _pay(entry: Any, now: int, left: float, derivatives: bool) -> None:
    """Add 1 to what is `left` of the entry's weight."""
    if derivatives:
        new = 1 / (left + 1)
        old, mean = left * new, entry.mean_age + (now - entry.paid_at)
        entry.mean_age = old * mean
        entry.age_variance = old * (entry.age_variance + new * mean * mean)
        entry.initial_share = old * entry.initial_share if entry.initial_share > 1e-60 else 0.0
    entry.weight, entry.paid_at = left + 1, now


@inlined
def _curvatures(entry: Any) -> tuple[float, float, float]:
    share = entry.initial_share
    return entry.age_variance, share * (entry.paid_at - entry.mean_age), share * (1 - share)


@kernel
def _sums(
    moves: Moves,
    counted: NDArray[np.bool_],
    span: tuple[int, int],
    log_discount: float,
    derivatives: bool,
    powers: Floats,
    entries: NDArray[Any],
) -> tuple[float, float, float, float, float, float]:
    """The value, and its derivatives by d (log discount) and w (log initial weight)."""
    _, rounds, situations, choices, payoffs, _, _ = moves
    options = entries.shape[1] - 1
    value = d = w = dd = dw = ww = 0.0
    product, ages = 1.0, 0
    for t in range(span[0], span[1]):
        i = np.uint64(t)  # Numba checks a signed index for wrapping around
        row, run = np.uint32(situations[i]), t - rounds[i] + 1
        chosen, total = entries[row, np.uint32(choices[i])], entries[row, np.uint32(options)]
        _renew(chosen, run)
        _renew(total, run)
        total.uses += 1

        if counted[i] and chosen.weight > 0:
            product *= chosen.weight / total.weight
            ages += total.paid_at - chosen.paid_at
            if not 1e-50 < product < 1e50:
                value, product = value + math.log(product), 1.0
            if derivatives:
                d += chosen.mean_age - total.mean_age
                w += chosen.initial_share - total.initial_share
                top, bottom = _curvatures(chosen), _curvatures(total)
                dd += top[0] - bottom[0]
                dw += top[1] - bottom[1]
                ww += top[2] - bottom[2]
        elif counted[i] and total.weight == 0:
            value -= math.log(options)

        if payoffs[i]:
            now = total.uses
            age, total_age = np.uint64(now - chosen.paid_at), np.uint64(now - total.paid_at)
            if age < _TABULATED_AGES:  # the total was paid at least as recently
                kept, total_kept = powers[age], powers[total_age]
            else:
                kept = math.exp(max(log_discount * age, _LEAST_LOGARITHM))
                total_kept = math.exp(max(log_discount * total_age, _LEAST_LOGARITHM))
            _pay(chosen, now, chosen.weight * kept, derivatives)
            _pay(total, now, total.weight * total_kept, derivatives)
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
