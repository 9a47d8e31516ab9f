"""`Estimate`, the form in which every simulator gives a number: with its uncertainty."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from exactlearn_core.errors import InputError
from exactlearn_core.numbers import whole_number
from exactlearn_core.results import Result
from validate.statistics.moments import TAIL, Moments

if TYPE_CHECKING:
    from matplotlib.axes import Axes

UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Result):
    """A mean over independent runs: floats, or arrays along a curve, which it can be indexed by.

    Attributes:
        mean: The mean of the sample.
        stderr: Its standard error; infinite for the mean of one run.
        interval: The ends of a 95% confidence interval. For a probability it is exact (Clopper
            and Pearson's). For any other mean it is approximate: Student's, widened to allow for
            a rare run that the sample lacks. It can be far wider than `stderr` suggests.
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
        """The mean along the first axis.

        Give the least and the greatest possible value as `bounds`. Without them the interval is
        Student's, which is too narrow if a rare run can differ widely from the others.
        """
        try:
            values = np.asarray(sample, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"a sample must be an array of numbers: {error}") from None
        if not values.ndim or not len(values):
            raise InputError("an estimate needs a sample of at least one value")
        if not np.isfinite(values).all():
            where = np.argwhere(~np.isfinite(values))[0].tolist()
            raise InputError(f"sample{where} is {values[tuple(where)]}, so the sample has no mean")
        moments = Moments.of(values)
        return cls.of(*moments.mean(bounds, settles_at=bounds), moments.size)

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
        offset = np.divide(total, count)
        spread = (squares - count * offset * offset).clip(0)
        # The higher powers are not known, and are taken to be those of a normal law.
        sums = np.broadcast_arrays(count, 0, spread, 0, 3 * spread**2 / count)
        moments = Moments(np.add(origin, offset), np.array(sums, np.float64))
        return cls.of(*moments.mean(bounds, settles_at=bounds), count)

    @classmethod
    def from_successes(cls, successes: ArrayLike, count: int) -> "Estimate":
        """The probability of an event that occurred in `successes` of `count` runs."""
        from scipy.special import betaincinv

        hits, count = np.asarray(successes, np.float64), whole_number("count", count, 1)
        if not ((hits >= 0) & (hits <= count)).all():
            raise InputError(f"successes must be from 0 to the count, {count:,}, not {hits}")
        misses, share = count - hits, hits / count
        low = np.where(hits > 0, betaincinv(hits.clip(1), misses + 1, TAIL), 0.0)
        high = np.where(misses > 0, betaincinv(hits + 1, misses.clip(1), 1 - TAIL), 1.0)
        return cls.of(share, np.sqrt(share * (1 - share) / count), low, high, count)

    @classmethod
    def of(cls, mean: Any, stderr: Any, low: Any, high: Any, count: int) -> "Estimate":
        """An estimate from its parts."""
        mean, stderr, low, high = (x if np.ndim(x) else float(x) for x in (mean, stderr, low, high))
        return cls(mean, stderr, (low, high), int(count))

    def draw(self, ax: "Axes", places: ArrayLike, label: str | None, **style: Any) -> None:
        """Draw a curve of estimates as a line in the band of its intervals."""
        (line,) = ax.plot(places, self.mean, label=label, **style)
        ax.fill_between(places, *self.interval, color=line.get_color(), alpha=0.2, lw=0)

    def __getitem__(self, index: Any) -> "Estimate":
        mean, stderr, low, high = (x[index] for x in (self.mean, self.stderr, *self.interval))
        return self.of(mean, stderr, low, high, self.count)

    def __float__(self) -> float:
        return float(self.mean)

    def __format__(self, spec: str) -> str:
        if not spec or np.ndim(self.mean):
            return format(repr(self), spec)
        if self._stderr_misleads():
            return "{:{spec}} ({:{spec}} to {:{spec}})".format(self.mean, *self.interval, spec=spec)
        return f"{self.mean:{spec}} ± {self.stderr:{spec}}"

    def __repr__(self) -> str:
        if np.ndim(self.mean):
            return f"<{' x '.join(map(str, np.shape(self.mean)))} estimates>"
        if self._stderr_misleads():
            decimals = 3 - math.floor(math.log10(self.interval[1] - self.interval[0]))
            numbers = (round(number, decimals) for number in (self.mean, *self.interval))
            return "{:.15g} ({:.15g} to {:.15g})".format(*numbers)
        if not 1e-9 < self.stderr < math.inf:
            return f"{self.mean:.10g} ± {self.stderr:.2g}"
        decimals = max(1 - math.floor(math.log10(self.stderr)), 0)
        return f"{self.mean:,.{decimals}f} ± {self.stderr:,.{decimals}f}"

    def _stderr_misleads(self) -> bool:
        """Whether the runs agree much more closely than their mean is known."""
        low, high = self.interval
        return bool(6 * self.stderr < max(self.mean - low, high - self.mean) < math.inf)
