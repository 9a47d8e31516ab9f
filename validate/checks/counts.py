"""Evidence against a rule, from counts of events whose chances the rule gives.

Evidence is the logarithm of an e-value: a positive number whose mean is at most 1 if the rule
holds. A fixed mixture of e-values is an e-value however they depend on each other, and its
reciprocal is a p-value.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

# A count is (trials, events, events less their expected number, variance). The third is summed
# as such, because the difference of two long sums would lose a rare event to rounding.
FIELDS = 4

_SHIFTS = np.outer([1, -1], 2.0 ** np.arange(-9, 7)).ravel()
_COUNTS_AT_ONCE = 2**14


class Finding(NamedTuple):
    test: str
    player: str
    evidence: float
    description: str
    weight: float = 1.0  # its share of the mixture, fixed before the data are seen


def log_evidence(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each count, a mixture of bets that the events' log-odds are all shifted alike."""
    flat = counts.reshape(-1, FIELDS)
    evidence, used = np.zeros(len(flat)), np.flatnonzero(flat[:, 0])
    for start in range(0, len(used), _COUNTS_AT_ONCE):
        part = used[start : start + _COUNTS_AT_ONCE]
        trials, events, excess, variance = flat[part].T[:, :, None]
        chance = (events - excess).clip(0) / trials
        rest = (trials - events + excess).clip(0) / trials
        # Two upper bounds on the log of the moment generating function: Bennett's and Jensen's.
        by_variance = variance * (np.expm1(abs(_SHIFTS)) - abs(_SHIFTS))
        by_mean = trials * np.log(
            chance * np.exp(_SHIFTS * rest) + rest * np.exp(-_SHIFTS * chance)
        )
        bets = _SHIFTS * excess - np.minimum(by_variance, by_mean)
        evidence[part] = np.logaddexp.reduce(bets, axis=1) - math.log(len(_SHIFTS))
    return evidence.reshape(counts.shape[:-1])


def mixture(evidence: ArrayLike) -> float:
    """The evidence of the mean of the e-values."""
    return float(np.logaddexp.reduce(np.ravel(evidence))) - math.log(np.size(evidence))
