"""Simulated quantities with their uncertainty."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from exactlearn_core.errors import InputError
from exactlearn_core.numbers import whole_number
from exactlearn_core.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CONFIDENCE = 0.95
UNBOUNDED = (-math.inf, math.inf)

_TAIL = (1 - CONFIDENCE) / 2


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Result):
    """A mean over independent runs: floats, or arrays along a curve, which it can be indexed by.

    Attributes:
        mean: The mean of the sample.
        stderr: Its standard error; infinite for the mean of one run.
        interval: The ends of a 95% confidence interval. For a probability it is exact (Clopper
            and Pearson's). For any other mean it is Student's, which is approximate.
        count: The size of the sample.

    >>> Estimate.from_sample([0.2, 0.4, 0.9])
    0.50 ± 0.21
    >>> Estimate.from_successes(0, 1000)
    0 (0 to 0.003682)
    >>> f"{Estimate.from_successes(50, 100):.1%}"
    '50.0% ± 5.0%'
    """

    mean: Any
    stderr: Any
    interval: tuple[Any, Any]
    count: int

    @classmethod
    def from_sample(cls, sample: ArrayLike, bounds: tuple[Any, Any] = UNBOUNDED) -> "Estimate":
        """The mean along the first axis. The interval stays within `bounds`."""
        try:
            values = np.asarray(sample, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"a sample must be an array of numbers: {error}") from None
        if not values.ndim or not len(values):
            raise InputError("an estimate needs a sample of at least one value")
        if not np.isfinite(values).all():
            where = np.argwhere(~np.isfinite(values))[0].tolist()
            raise InputError(f"sample{where} is {values[tuple(where)]}, so the sample has no mean")
        offsets = values - values[0]
        total, squares = offsets.sum(axis=0), np.square(offsets).sum(axis=0)
        return cls.from_sums(len(values), total, squares, bounds, origin=values[0])

    @classmethod
    def from_sums(
        cls,
        count: int,
        total: ArrayLike,
        squares: ArrayLike,
        bounds: tuple[Any, Any] = UNBOUNDED,
        origin: ArrayLike = 0.0,
    ) -> "Estimate":
        """The mean of `count` values, from the sums of (value - `origin`) and of its square.

        An origin near the values keeps the digits of a small variance.
        """
        from scipy.special import stdtrit

        offset = np.divide(total, count)
        mean = np.clip(np.add(origin, offset), *bounds)
        stderr = margin = np.full_like(mean, math.inf)
        if count > 1:
            stderr = np.sqrt((np.divide(squares, count) - offset * offset).clip(0) / (count - 1))
            margin = stderr * stdtrit(count - 1, 1 - _TAIL)
        low, high = np.clip([mean - margin, mean + margin], *bounds)
        return cls._of(mean, stderr, low, high, count)

    @classmethod
    def from_successes(cls, successes: ArrayLike, count: int) -> "Estimate":
        """The probability of an event that occurred in `successes` of `count` runs."""
        from scipy.special import betaincinv

        hits, count = np.asarray(successes, np.float64), whole_number("count", count, 1)
        if not ((hits >= 0) & (hits <= count)).all():
            raise InputError(f"successes must be from 0 to the count, {count:,}, not {hits}")
        misses, share = count - hits, hits / count
        low = np.where(hits > 0, betaincinv(hits.clip(1), misses + 1, _TAIL), 0.0)
        high = np.where(misses > 0, betaincinv(hits + 1, misses.clip(1), 1 - _TAIL), 1.0)
        return cls._of(share, np.sqrt(share * (1 - share) / count), low, high, count)

    @classmethod
    def _of(cls, mean: Any, stderr: Any, low: Any, high: Any, count: int) -> "Estimate":
        mean, stderr, low, high = (x if np.ndim(x) else float(x) for x in (mean, stderr, low, high))
        return cls(mean, stderr, (low, high), int(count))

    def draw(self, ax: "Axes", places: ArrayLike, label: str | None, **style: Any) -> None:
        """Draw a curve of estimates as a line in the band of its intervals."""
        (line,) = ax.plot(places, self.mean, label=label, **style)
        ax.fill_between(places, *self.interval, color=line.get_color(), alpha=0.2, lw=0)

    def __getitem__(self, index: Any) -> "Estimate":
        mean, stderr, low, high = (x[index] for x in (self.mean, self.stderr, *self.interval))
        return self._of(mean, stderr, low, high, self.count)

    def __float__(self) -> float:
        return float(self.mean)

    def __format__(self, spec: str) -> str:
        if not spec or np.ndim(self.mean):
            return format(repr(self), spec)
        return f"{self.mean:{spec}} ± {self.stderr:{spec}}"

    def __repr__(self) -> str:
        if np.ndim(self.mean):
            return f"<{' x '.join(map(str, np.shape(self.mean)))} estimates>"
        if self.stderr == 0 < self.interval[1] - self.interval[0]:  # an event that never varied
            return "{:g} ({:.4g} to {:.4g})".format(self.mean, *self.interval)
        if not 1e-9 < self.stderr < math.inf:
            return f"{self.mean:.10g} ± {self.stderr:.2g}"
        decimals = max(1 - math.floor(math.log10(self.stderr)), 0)
        return f"{self.mean:,.{decimals}f} ± {self.stderr:,.{decimals}f}"
