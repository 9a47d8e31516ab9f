"""How likely a player's recorded choices are under any discount and initial weight.

The fit maximises this function, so it comes with its first and second derivatives. They are taken
by the logarithms of the two parameters, in which they have a simple form.

The *age* of a payoff is the number of times that its row has been used since. A weight is a sum of
terms, one for each payoff and one for the initial weight, and each term is multiplied by discount
** age. Give each term a probability in proportion to its size. Then, by the log of the discount,
the first derivative of log(weight) is the mean age and the second is the variance of the age. By
the log of the initial weight, the first derivative is the initial term's share.

Discounting multiplies a whole row alike, so we need not do it in every round. A weight is brought
up to date only when it is paid. Thus nothing underflows, and a round costs the same in any game.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.compiled import inlined, kernel
from validate.replay.history import PlayerHistory
from validate.replay.roth_erev import NEGLIGIBLE_WEIGHT, WIDEST_MARGIN

Floats = NDArray[np.float64]

LEAST_DISCOUNT = 0.004  # the smallest positive discount that a fit tries

_MOST_MISSES = 100  # in a row; choices after more are left out at any discount
_ROUNDS_AT_ONCE = 2**21  # Ctrl-C is seen only between calls of a kernel
_TABULATED_AGES = 256  # looking up a power of the discount is quicker than computing it
_AGES = np.arange(_TABULATED_AGES, dtype=np.float64)
_LEAST_LOGARITHM = -300.0  # a floor on powers of the discount, since denormal floats are slow
# One weight as it was when last paid. `paid_at` is how often its row had been used by then, and
# `run` identifies the run that it belongs to. Only a row's total keeps count of the `uses`.
_ENTRY = np.dtype(
    [(name, np.int64) for name in ("run", "uses", "paid_at")]
    + [(name, np.float64) for name in ("first_weight", "weight", "initial_share")]
    + [(name, np.float64) for name in ("mean_age", "age_variance")],
    align=True,
)
_ENTRY = np.dtype((np.record, _ENTRY))  # so that its fields are attributes in plain Python too


class Derivatives(NamedTuple):
    """A log-likelihood with its first and second derivatives."""

    value: float
    gradient: Floats
    hessian: Floats


@dataclass(frozen=True)
class Likelihood:
    """The log-likelihood of those of one player's choices that are marked as `counted`.

    It is a function of a *point*: (log of the discount, log of a factor on the starting weights).
    """

    history: PlayerHistory
    counted: NDArray[np.bool_]

    def at(self, point: Sequence[float] | Floats) -> float:
        return float(self.sums(point, derivatives=False)[0])

    def at_discount_zero(self) -> float:
        """The value at discount 0, which is not the limit of small ones: a miss erases the row."""
        return _at_discount_zero(self.history, self.counted)

    def sums(self, point: Sequence[float] | Floats, derivatives: bool) -> Floats:
        """The value and its five derivatives, in the order of `_sums`."""
        log_discount, scale = float(point[0]), math.exp(point[1])
        entries = np.zeros(self._first_weights.shape, _ENTRY)
        entries["first_weight"] = scale * self._first_weights
        powers = np.exp(np.maximum(log_discount * _AGES, _LEAST_LOGARITHM))
        sums, count = np.zeros(6), len(self.counted)
        for first in range(0, count, _ROUNDS_AT_ONCE):
            span = first, min(first + _ROUNDS_AT_ONCE, count)
            sums += _sums(
                self.history, self.counted, span, log_discount, derivatives, powers, entries
            )
        return sums

    def without_shrunken_rows(self, discount: float) -> "Likelihood":
        """Leave out the choices after so many misses that correct programs would disagree."""
        least_total = self.history.start.shape[1] * NEGLIGIBLE_WEIGHT / WIDEST_MARGIN
        misses = math.log(least_total, discount) if 0 < discount < 1 else math.inf
        safe = _after_few_misses(self.history, int(min(max(misses, 1), _MOST_MISSES)))
        return Likelihood(self.history, self.counted & safe)

    @cached_property
    def _first_weights(self) -> Floats:
        """The starting weights, with each row's total as one more, which every success pays."""
        return np.column_stack([self.history.start, self.history.start.sum(axis=1)])


def derivatives_at(likelihoods: Sequence[Likelihood], point: Floats) -> Derivatives:
    """The log-likelihood of several players' choices together, with its derivatives."""
    sums = np.sum([each.sums(point, derivatives=True) for each in likelihoods], axis=0)
    return Derivatives(float(sums[0]), sums[1:3], sums[[3, 4, 4, 5]].reshape(2, 2))


@kernel
def _after_few_misses(history: PlayerHistory, most: int) -> NDArray[np.bool_]:
    """For each choice, whether its situation has missed at most `most` times in a row."""
    start, rounds, situations, _, payoffs, _, _ = history
    last_use, misses = np.full(len(start), -1), np.zeros(len(start), np.int64)
    few = np.empty(len(rounds), np.bool_)
    for t in range(len(rounds)):
        row = np.uint32(situations[t])
        # Multiplying by a condition avoids a branch that the processor could not predict.
        streak = misses[row] * (last_use[row] >= t - rounds[t])  # 0 in a new run
        few[t], last_use[row] = streak <= most, t
        misses[row] = (streak + 1) * (not payoffs[t])
    return few


@inlined
def _reset_if_new_run(entry: Any, run: int) -> None:
    if entry.run != run:
        entry.run, entry.weight, entry.initial_share = run, entry.first_weight, 1.0
        entry.paid_at = entry.mean_age = entry.age_variance = entry.uses = 0


@inlined
def _pay(entry: Any, now: int, left: float, derivatives: bool) -> None:
    """Add a payoff of 1, whose age is 0, to what discounting has `left` of the weight."""
    if derivatives:
        # `new` and `old` are the shares of the payoff and of the earlier terms in the new weight.
        new = 1 / (left + 1)
        old, mean = left * new, entry.mean_age + (now - entry.paid_at)
        entry.mean_age = old * mean
        entry.age_variance = old * (entry.age_variance + new * mean * mean)
        # A vanishing share is set to 0 before it can become a denormal float.
        entry.initial_share = old * entry.initial_share if entry.initial_share > 1e-60 else 0.0
    entry.weight, entry.paid_at = left + 1, now


@inlined
def _curvatures(entry: Any) -> tuple[float, float, float]:
    """The second derivatives of log(weight), in the order dd, dw, ww of `_sums`."""
    share = entry.initial_share
    return entry.age_variance, share * (entry.paid_at - entry.mean_age), share * (1 - share)


@kernel
def _sums(
    history: PlayerHistory,
    counted: NDArray[np.bool_],
    span: tuple[int, int],
    log_discount: float,
    derivatives: bool,
    powers: Floats,
    entries: NDArray[Any],
) -> tuple[float, float, float, float, float, float]:
    """The log-likelihood of a `span` of entries, and its derivatives d, w, dd, dw and ww.

    The letter d is a derivative by the log of the discount, and w by that of the initial weight.
    """
    _, rounds, situations, choices, payoffs, _, _ = history
    options = entries.shape[1] - 1
    value = d = w = dd = dw = ww = 0.0
    product, ages = 1.0, 0
    for t in range(span[0], span[1]):
        i = np.uint64(t)  # an unsigned index saves Numba's test for a negative one
        row, run = np.uint32(situations[i]), t - rounds[i] + 1
        chosen, total = entries[row, np.uint32(choices[i])], entries[row, np.uint32(options)]
        _reset_if_new_run(chosen, run)
        _reset_if_new_run(total, run)
        total.uses += 1

        if counted[i] and chosen.weight > 0:
            # The choice's probability is this ratio times discount ** (the difference in age).
            # Logarithms are slow, so we multiply ratios until the product nears a float's limits.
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
        elif counted[i] and total.weight == 0:  # a row of zeros chooses uniformly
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
def _at_discount_zero(history: PlayerHistory, counted: NDArray[np.bool_]) -> float:
    """The log-likelihood of Win-Stay/Lose-Randomize: repeat a success, or else choose uniformly."""
    start, rounds, situations, choices, payoffs, _, _ = history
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
        if last < t - rounds[t]:  # the row's first use in this run
            value += math.log(start[row, choice] / totals[row]) if totals[row] else uniform
        elif not payoffs[last]:
            value += uniform
        elif choice != choices[last]:
            return -math.inf
    return value
