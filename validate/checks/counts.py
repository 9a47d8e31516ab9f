"""Evidence against a rule, from counts of events whose chances the rule gives.

Evidence is the logarithm of an e-value: a positive number whose mean is at most 1 if the rule
holds. A fixed mixture of e-values is an e-value however they depend on each other, and its
reciprocal is a p-value.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from exactlearn_core.compiled import inlined, kernel
from validate.checks.replay import WIDEST_MARGIN

# A count is (trials, events, events less their expected number, variance). The third is summed
# as such, because the difference of two long sums would lose a rare event to rounding.
FIELDS = 4

_SHIFTS = np.outer([1, -1], 2.0 ** np.arange(-9, 7)).ravel()


class Finding(NamedTuple):
    """The result of one test."""

    test: str
    player: str
    evidence: float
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
    """For each count, a mixture of bets that the events' log-odds are all shifted alike.

    The expected number of events may be off by `margin`, as in a correct program that rounds.
    """
    return _log_evidence(counts.reshape(-1, FIELDS), margin).reshape(counts.shape[:-1])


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
        total = 0.0
        for bet in bets:
            total += math.exp(bet - best)
        evidence[i] = best + math.log(total / len(bets))
    return evidence


def mixture(evidence: ArrayLike) -> float:
    """The evidence of the mean of the e-values."""
    return float(np.logaddexp.reduce(np.ravel(evidence))) - math.log(np.size(evidence))
