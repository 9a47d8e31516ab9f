"""The mean and variance of curves that arrive in batches."""

from math import comb

import numpy as np

from validate.estimates import Estimate


def power_sums(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An origin near the values, and the sums of powers 0 to 4 of the distances from it."""
    first = values - values[0]
    second = first * first
    sums = [np.einsum("ij->j", power) for power in (first, second)]
    sums += [np.einsum("ij,ij->j", second, power) for power in (first, second)]
    return values[0].copy(), np.array([np.full(values.shape[1], len(values)), *sums])


class Moments:
    """Sums of powers about the first curve, which keeps the digits of a small variance."""

    def __init__(self, points: int) -> None:
        self._origin, self._sums = np.zeros(points), np.zeros((5, points))

    def add(self, origin: np.ndarray, sums: np.ndarray) -> None:
        if not self._sums[0, 0]:
            self._origin = origin
        self._sums += _shifted(sums, origin - self._origin)

    def of_complement(self) -> tuple[Estimate, Estimate]:
        """The mean and the unbiased variance of 1 minus the values, which are from 0 to 1."""
        count, (_, total, squares, _, _) = int(self._sums[0, 0]), self._sums
        mean = Estimate.from_sums(count, -total, squares, (0, 1), origin=1 - self._origin)
        central, unbiased = _shifted(self._sums, -total / count), count / max(count - 1, 1)
        return mean, Estimate.from_sums(
            count, central[2] * unbiased, central[4] * unbiased**2, (0, 0.5)
        )


def _shifted(sums: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """The sums of powers once `shift` is added to every value."""
    powers = np.vander(shift, 5, increasing=True).T
    return np.array(
        [sum(comb(k, j) * sums[j] * powers[k - j] for j in range(k + 1)) for k in range(5)]
    )
