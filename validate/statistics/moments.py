"""The mean and the variance of a sample, with intervals that allow for runs not yet seen.

Student's interval trusts the sample to show how far runs can stray. It fails when nearly all runs
agree and a rare one ends far away, as learners do near a convention. So each end of our interval
is found with one imagined run added on that side. docs/theory/simulation.md gives the method.
"""

from collections.abc import Sequence
from math import comb
from typing import Any, NamedTuple

import numpy as np

CONFIDENCE = 0.95
TAIL = (1 - CONFIDENCE) / 2

# A *stray* is a run that ends far from the others. The imagined one lies this many times as far
# out as the sample's own large deviations: the first for a mean, and the second for a variance.
_STRAY, _STRAY_OF_A_SQUARE = 1.5, 3.0
_ROUNDING = 1e-13  # runs agree if they differ by less than this share of the range


class Summary(NamedTuple):
    """An estimate, its standard error and the ends of its interval."""

    value: Any
    stderr: Any
    low: Any
    high: Any


class Moments(NamedTuple):
    """A sample, as the sums of powers 0 to 4 of its distances from `origin`.

    An origin near the values keeps the digits of a small variance. Further axes run along a curve.
    """

    origin: np.ndarray
    sums: np.ndarray

    @classmethod
    def of(cls, sample: np.ndarray) -> "Moments":
        """The moments along the first axis."""
        first = sample - sample[0]
        second = first * first
        sums = [np.einsum("i...->...", power) for power in (first, second)]
        sums += [np.einsum("i...,i...->...", second, power) for power in (first, second)]
        return cls(sample[0].copy(), np.array([np.full(sample.shape[1:], len(sample)), *sums]))

    @property
    def size(self) -> int:
        return int(self.sums.flat[0])

    def joined(self, other: "Moments") -> "Moments":
        """The moments of both samples together."""
        return Moments(self.origin, self.sums + _shifted(other.sums, other.origin - self.origin))

    def complement(self) -> "Moments":
        """The moments of 1 minus the values."""
        return Moments(1 - self.origin, (self.sums.T * [1, -1, 1, -1, 1]).T)

    def mean(self, bounds: tuple[Any, Any], settles_at: Sequence[Any] = ()) -> Summary:
        """The mean of values that lie within `bounds`.

        Args:
            settles_at: Values at which nearly all runs may gather while a rare one does not.
        """
        mean, squares, cubes, fourths = self._central(bounds)
        hides = _hides_strays(self.size, mean, squares, bounds, settles_at)
        with np.errstate(all="ignore"):
            stray = _STRAY * np.sqrt(fourths / squares)
            stray = np.where(hides, np.inf, stray)
            return _summary(self.size, mean, squares, cubes, (stray, stray), bounds)

    def variance(self, bounds: tuple[Any, Any], settles_at: Sequence[Any] = ()) -> Summary:
        """The unbiased variance, as the mean of the squared deviations."""
        mean, squares, _, fourths = self._central(bounds)
        count, width = self.size, np.subtract(bounds[1], bounds[0])
        unbiased = count / max(count - 1, 1)
        variance = unbiased * squares / count
        spread = unbiased**2 * np.maximum(fourths - squares**2 / count, 0)
        # A stray counts with its square here, so even a larger sample may lack one that matters.
        hides = _hides_strays(count, mean, squares, bounds, settles_at)
        for value in settles_at:
            hides = hides | (abs(mean - value) < width / 50) & (squares < width**2 / 2)
        with np.errstate(all="ignore"):
            farthest = np.maximum(bounds[1] - mean, mean - bounds[0]) ** 2
            stray = np.where(hides, farthest, _STRAY_OF_A_SQUARE * fourths / squares) - variance
            cubes = np.fmax(2 * spread**2 / (count * variance), 0)  # as in a gamma law
            limits = 0, np.maximum(width**2 / 4, variance)
            found = _summary(count, variance, spread, cubes, (variance, stray), limits)
        # If one stray makes up most of the sample's variance, the true variance may be near 0.
        return found._replace(low=np.where(hides & (squares**2 < 2 * fourths), 0, found.low))

    def _central(self, bounds: tuple[Any, Any]) -> tuple[Any, Any, Any, Any]:
        """The mean, and the sums of powers 2 to 4 of the distances from it."""
        offset = self.sums[1] / self.size
        _, total, second, third, fourth = self.sums
        squares = second - offset * total
        cubes = third - offset * (3 * second - 2 * offset * total)
        fourths = fourth - offset * (4 * third - offset * (6 * second - 3 * offset * total))
        mean = _between(self.origin + offset, *bounds)
        return mean, np.maximum(squares, 0), cubes, np.maximum(fourths, 0)


def _hides_strays(
    count: int, mean: Any, squares: Any, bounds: tuple[Any, Any], settles_at: Sequence[Any]
) -> Any:
    """Whether the sample says nothing of how far a run can stray.

    That is so if all runs agree, or if together they are nearer to where runs settle than a single
    run can be far from it.
    """
    width = np.subtract(bounds[1], bounds[0])
    scale = np.where(np.isfinite(width), width, 0)
    hides = squares <= count * (_ROUNDING * scale) ** 2
    for value in settles_at:
        hides = hides | (count * abs(mean - value) < scale)
    return hides


def _between(value: Any, least: Any, most: Any) -> Any:
    """`np.clip` at a fifth of its cost on short arrays. NaN becomes `least`."""
    return np.fmin(np.fmax(value, least), most)


def _summary(
    count: int,
    mean: Any,
    squares: Any,
    cubes: Any,
    strays: tuple[Any, Any],
    bounds: tuple[Any, Any],
) -> Summary:
    """Each end is Student's or, if that is further, the one with an imagined run on its side."""
    from scipy.special import stdtrit

    if count == 1:
        unknown = np.full_like(mean, np.inf)
        return Summary(mean, unknown, *(np.clip(sign * unknown, *bounds) for sign in (-1, 1)))
    stderr, ends = np.sqrt(squares / (count * (count - 1))), []
    students = stderr * stdtrit(count - 1, 1 - TAIL)
    for sign, stray, bound in zip((-1, 1), strays, bounds, strict=True):
        stray = np.minimum(stray, abs(bound - mean))
        imagined = _margin_with(count, squares, sign * cubes, stray)
        # Without a bound, nothing says where an unseen run could lie.
        margin = np.where(np.isinf(bound), students, np.fmax(students, imagined))
        ends.append(_between(mean + sign * margin, *bounds))
    return Summary(mean, stderr, *ends)


def _margin_with(count: int, squares: Any, cubes: Any, stray: Any) -> Any:
    """How far the interval reaches above the mean, with one more run at `stray` above it.

    It is the upper quantile of the runs' mean under uniformly random weights (Gaffke's bound),
    found from three moments by Wilson and Hilferty's formula.
    """
    from scipy.special import ndtri

    runs = count + 1
    shift = stray / runs
    squares, cubes = (
        squares + count * shift**2 + (stray - shift) ** 2,
        cubes - 3 * shift * squares - count * shift**3 + (stray - shift) ** 3,
    )
    variance = squares / (runs * (runs + 1))
    skew = _between(2 * cubes / (runs * (runs + 1.0) * (runs + 2)) / variance**1.5, -2, 2)
    z = ndtri(1 - TAIL) - skew / 6
    return shift + np.sqrt(variance) * (z + skew * z**2 / 6 + skew**2 * z**3 / 108)


def _shifted(sums: np.ndarray, shift: Any) -> np.ndarray:
    """The sums of powers once `shift` is added to every value."""
    powers = [1, shift, shift * shift]
    powers += [powers[2] * shift, powers[2] * powers[2]]
    return np.array(
        [sum(comb(k, j) * sums[j] * powers[k - j] for j in range(k + 1)) for k in range(5)]
    )
