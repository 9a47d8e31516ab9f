"""Bits of unknown rate under a Beta prior."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from exactlearn_core.errors import InputError
from exactlearn_core.numbers import is_row, rational

_STIRLING_FROM = 100
_TABULATED = 256  # counts below this are looked up


class Beta(NamedTuple):
    """A Beta prior, as imagined successes and failures."""

    successes: Any  # Fractions, or floats where only floats are computed
    failures: Any

    @classmethod
    def checked(cls, name: str, prior: Any) -> "Beta":
        if not is_row(prior) or len(prior) != 2:
            raise InputError(f"{name} must be a pair (alpha, beta), not {prior!r}")
        beta = cls(*(rational(name, entry) for entry in prior))
        if min(beta) < Fraction(1, 10**15) or max(beta) > 10**15:
            raise InputError(f"{name} must be two positive numbers from 1e-15 to 1e15, not {prior}")
        return beta

    def in_floats(self) -> "Beta":
        return Beta(float(self.successes), float(self.failures))

    def outcome_probabilities(self, successes: Any, failures: Any, weight: Any = 1) -> np.ndarray:
        """The probabilities of a failure and of a success after these counts, times `weight`."""
        both = np.array([self.failures + failures, self.successes + successes])
        return np.asarray(both * (weight / (both[0] + both[1])))

    def log_evidence(self, successes: Any, failures: Any) -> Any:
        """The log probability of one sequence with these counts, which may be arrays."""
        alpha, beta = self
        total = _log_rising(alpha + beta, successes + failures)
        return _log_rising(alpha, successes) + _log_rising(beta, failures) - total

    def evidence(self, successes: int, failures: int) -> Fraction:
        """The probability of one sequence with these counts."""
        alpha, beta = self
        total = _rising(alpha + beta, successes + failures)
        return _rising(alpha, successes) * _rising(beta, failures) / total


def _rising(x: Fraction, n: int) -> Fraction:
    top, bottom = x.as_integer_ratio()
    return Fraction(math.prod(range(top, top + n * bottom, bottom)), bottom**n)


def _log_rising(x: float, n: Any) -> Any:
    """log(x (x + 1) ... (x + n - 1))."""
    if isinstance(n, np.ndarray):
        if (high := int(n.max(initial=0))) < _TABULATED:
            return _first_log_risings(x)[n]
        if high - (low := int(n.min())) > n.size:
            return np.array([_log_rising(x, count) for count in n.tolist()])
        return np.array([_log_rising(x, count) for count in range(low, high + 1)])[n - low]
    if x < _STIRLING_FROM:
        return math.lgamma(x + n) - math.lgamma(x)
    # The difference of two large lgammas cancels, so take it inside Stirling's series.
    return (x - 0.5) * math.log1p(n / x) + n * (math.log(x + n) - 1) + _tail(x + n) - _tail(x)


@lru_cache(maxsize=64)
def _first_log_risings(x: float) -> np.ndarray:
    return np.array([_log_rising(x, count) for count in range(_TABULATED)])


def _tail(x: float) -> float:
    return 1 / (12 * x) - 1 / (360 * x**3) + 1 / (1260 * x**5)
