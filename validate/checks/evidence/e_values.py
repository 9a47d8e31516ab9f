"""E-values, the common measure of all the tests, and how to get one from a count of events.

An *e-value* is a statistic that is never negative, and whose mean is at most 1 if the rule holds.
So a large one speaks against the rule, and its reciprocal is a p-value. A weighted mean of
e-values, or *mixture*, is again an e-value, however they depend on each other. They can be huge, so
the code keeps their logarithms, which it calls *evidence*.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from exactlearn_core.compiled import inlined, kernel
from validate.replay.roth_erev import WIDEST_MARGIN

# A *count* is four numbers: the trials, the events, the events less their expected number, and
# the variance. The third is added up trial by trial, because the difference of two long sums would
# lose a rare event to rounding.
COUNT_FIELDS = 4

# The alternatives to the rule: that the event's log-odds are higher or lower by one of these.
_SHIFTS = np.outer([1, -1], 2.0 ** np.arange(-9, 7)).ravel()


class EValue(NamedTuple):
    """The result of one test, with the words that a report would use for it."""

    test: str
    player: str
    evidence: float  # the logarithm of the e-value
    description: str
    weight: float = 1.0  # its share of the mixture, fixed before the data are seen


@inlined
def tally(counts: NDArray[np.float64], row: int, column: int, happened: bool, p: float) -> None:
    """Add a trial, in which the event had the chance `p`, to one count of a table."""
    counts[row, column, 0] += 1
    counts[row, column, 1] += happened
    counts[row, column, 2] += happened - p
    counts[row, column, 3] += p * (1 - p)


def log_evidence(counts: NDArray[np.float64], margin: float = 0.0) -> NDArray[np.float64]:
    """For each count, the evidence that its event is more or less frequent than the rule says.

    Each of `_SHIFTS` gives an e-value, called a bet, and the result is their mixture. The expected
    number of events may be off by `margin`, as in a correct program that rounds.
    """
    return _log_evidence(counts.reshape(-1, COUNT_FIELDS), margin).reshape(counts.shape[:-1])


@kernel
def _log_evidence(counts: NDArray[np.float64], margin: float) -> NDArray[np.float64]:
    evidence, bets = np.zeros(len(counts)), np.empty(len(_SHIFTS))
    for i in range(len(counts)):
        trials, events, variance = counts[i, 0], counts[i, 1], counts[i, 3]
        if trials == 0:
            continue
        allowed, best = min(margin, trials * WIDEST_MARGIN), -math.inf
        for k, shift in enumerate(_SHIFTS):
            # Each bet takes the expected number that is least in its favour.
            excess = counts[i, 2] - math.copysign(allowed, shift)
            chance = max(events - excess, 0.0) / trials
            rest = max(trials - events + excess, 0.0) / trials
            # Two upper bounds on the log of the moment generating function: Bennett's and Jensen's.
            by_variance = (variance + allowed) * (math.expm1(abs(shift)) - abs(shift))
            by_mean = trials * math.log(
                chance * math.exp(shift * rest) + rest * math.exp(-shift * chance)
            )
            bets[k] = shift * excess - min(by_variance, by_mean)
            best = max(best, bets[k])
        total = 0.0  # of the e-values, each divided by the largest so that none overflows
        for bet in bets:
            total += math.exp(bet - best)
        evidence[i] = best + math.log(total / len(bets))
    return evidence


def mixture(evidence: ArrayLike) -> float:
    """The evidence of the mean of the e-values."""
    return float(np.logaddexp.reduce(np.ravel(evidence))) - math.log(np.size(evidence))


def p_value_of(e_values: Sequence[EValue]) -> float:
    """The p-value of all the tests together: 1 over the weighted mean of their e-values."""
    return math.exp(min(-np.logaddexp.reduce(shares(e_values)), 0))


def shares(e_values: Sequence[EValue]) -> list[float]:
    """The logarithm of each test's term in that weighted mean."""
    total = sum(e_value.weight for e_value in e_values)
    return [e_value.evidence + math.log(e_value.weight / total) for e_value in e_values]


def describe_count(count: NDArray[np.float64]) -> str:
    """A count in words, such as "in 5 of 20 cases; the rule expects 9.3"."""
    trials, events, excess, _ = count
    expected = max(events - excess, 0)
    shown = f"{expected:,.0f}" if expected >= 100 else f"{expected:.3g}"
    if min(expected, trials - expected) < 1e-6:
        shown = "next to none" if expected < 0.5 else "nearly all"
    elif trials - expected < 10 < expected:
        shown = f"all but {trials - expected:.2g}"
    return f"in {events:,.0f} of {trials:,.0f} cases; the rule expects {shown}"
