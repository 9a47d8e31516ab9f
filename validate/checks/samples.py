"""`check_sample`: testing whether results that lie between known bounds have a given mean.

The test is a bet. A gambler stakes part of their wealth on each result, at odds that are fair if
the claimed mean is right. The final wealth is then an e-value: it reaches 1/x with a chance of at
most x, whatever the results' distribution. docs/theory/checks.md gives the formula.
"""

import math
from collections.abc import Iterator, ValuesView
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.errors import InputError
from exactlearn_core.numbers import rational
from exactlearn_core.wording import counted, with_interval
from validate.checks.verdict import Departure, Outcome, Verdict, outcome_of, read_level

_ROUNDING = 1e-12  # an error of this share of the range is put down to the user's arithmetic
_MOST_POINTS = 2048


def check_sample(
    results: Any,
    exact_value: Any,
    bounds: tuple[Any, Any] = (0, 1),
    *,
    tolerance: Any = None,
    level: float = 0.01,
) -> Verdict:
    """Test whether independent results have the mean `exact_value`.

    The error rate holds at every sample size and for every distribution within `bounds`,
    however skewed, and also if all the results are equal.

    Args:
        results: One number or boolean per independent run, in any order.
        exact_value: Their true mean if the simulation is right.
        bounds: The least and the greatest result that is possible, not those that occurred.
        tolerance: To pass, the sample must rule out an error of this size. By default it is a
            tenth of the distance between the bounds, and the sample must also rule out half and
            twice the distance of `exact_value` from the nearer bound, unless it lies on it.
        level: The highest chance of failing a right sample. It is also the highest chance of
            passing one whose true mean is off by `tolerance` or more.

    >>> heads = np.random.default_rng(1).random(5000) < 0.25
    >>> [str(check_sample(heads, value).outcome) for value in ("1/4", 0.3)]
    ['passed', 'failed']
    >>> print(check_sample(heads[:20], 0.25).outcome)
    inconclusive
    >>> print(check_sample([1] * 3 + [0] * 297, 0.001).outcome)  # the mean is ten times that
    inconclusive
    """
    level = read_level(level)
    low, high = _read_bounds(bounds)
    width, value = high - low, _real("exact_value", exact_value)
    if not -_ROUNDING <= (claimed := (value - low) / width) <= 1 + _ROUNDING:
        raise InputError(f"exact_value is {value:g}, outside the bounds {low:g} and {high:g}")
    too_low, too_high = _means_to_rule_out(value, low, high, tolerance)
    values = _read_results(results, low, high)
    points, counts = _condensed(((values - low) / width).clip(0, 1))
    above, below = _Bets(points, counts), _Bets(1 - points, counts)
    p_value = min(above.p_value(claimed), below.p_value(1 - claimed))
    interval = (low + width * above.least_mean(level), high - width * below.least_mean(level))
    mean = float(values.mean())
    left_open = [too_low] * (interval[0] <= too_low) + [too_high] * (interval[1] >= too_high)
    outcome = outcome_of(p_value, level, not left_open)
    found = f"the mean is {with_interval(mean, interval)}"
    departure = Departure("mean", None, f"{found}, not {value:.12g}", p_value)
    ruled_out = [f"a true mean below {interval[0]:.6g}"] * (interval[0] > low)
    ruled_out += [f"a true mean above {interval[1]:.6g}"] * (interval[1] < high)
    plain = f"a true mean of {' or '.join(f'{m:.12g}' for m in left_open)}; more results are needed"
    return Verdict(
        outcome,
        p_value,
        level,
        data=f"{counted(len(values), 'result')} with mean {mean:.6g}, against {value:.6g}",
        observations=len(values),
        departures=(departure,) if outcome is Outcome.FAILED else (),
        ruled_out=tuple(ruled_out),
        not_ruled_out=(plain,) if outcome is Outcome.INCONCLUSIVE else (),
        mean=mean,
        interval=interval,
    )


def _means_to_rule_out(
    value: float, low: float, high: float, tolerance: Any
) -> tuple[float, float]:
    """The nearest wrong means below and above `value` that a sample must reject to pass."""
    if tolerance is not None:
        if (tolerance := _real("tolerance", tolerance)) <= 0:
            raise InputError(f"tolerance must be positive, not {tolerance:g}")
        return value - tolerance, value + tolerance
    down = up = (high - low) / 10
    distance = min(value - low, high - value)
    if distance > _ROUNDING * (high - low):
        # A tenth of the range would let the chance of a rare event be many times too high.
        inwards, outwards = min(distance, up), min(distance / 2, up)
        down, up = (outwards, inwards) if value - low < high - value else (inwards, outwards)
    return value - down, value + up


class _Bets:
    """Bets that values from 0 to 1 have more than a given mean, with stakes of many sizes."""

    def __init__(self, points: NDArray[np.float64], counts: NDArray[np.float64]) -> None:
        self.points, self.counts = points, counts
        # The best stake is about one over the root of the sample's size, or for a rare event, a
        # few over the size itself. So the stakes halve from nearly 1 down to that.
        self.stakes = 0.99 * 0.5 ** np.arange(max(round(counts.sum()).bit_length() - 1, 4))

    def evidence(self, mean: float) -> float:
        """The logarithm of the wealth that a capital of 1 becomes."""
        returns = self.points / (max(mean, 0) + _ROUNDING) - 1
        wealth = np.log1p(np.outer(self.stakes, returns)) @ self.counts
        # Half of the capital is bet on the other side.
        return float(np.logaddexp.reduce(wealth)) - math.log(2 * len(wealth))

    def p_value(self, mean: float) -> float:
        return math.exp(min(-self.evidence(mean), 0))

    def least_mean(self, level: float) -> float:
        """The lower end of the means that these bets do not reject."""
        from scipy.optimize import brentq

        def excess(mean: float) -> float:
            return self.evidence(mean) + math.log(level)

        return float(brentq(excess, 0, 1, xtol=1e-15)) if excess(0) > 0 else 0.0


def _condensed(values: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The sample as a few distinct points with their counts, so that a bet is quick to evaluate.

    In a large sample, each value is split between the two nearest points of a grid. That keeps the
    mean and, since the logarithm is concave, can only lower the wealth. So the test stays valid.
    """
    least, spread = values.min(), np.ptp(values)
    if len(values) <= _MOST_POINTS or spread == 0:
        points, repeats = np.unique(values, return_counts=True)
        return points, repeats.astype(np.float64)
    places = (values - least) / spread * _MOST_POINTS
    lower = np.minimum(places.astype(np.intp), _MOST_POINTS - 1)
    share = places - lower
    counts = np.bincount(lower, 1 - share, _MOST_POINTS + 1) + np.bincount(lower + 1, share)
    used = np.flatnonzero(counts)
    return np.minimum(least + spread * used / _MOST_POINTS, 1), counts[used].astype(np.float64)


def _real(name: str, value: Any) -> float:
    try:
        number = float(rational(name, value) if isinstance(value, str | bool) else value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    return number


def _read_bounds(bounds: Any) -> tuple[float, float]:
    try:
        low, high = bounds
    except (TypeError, ValueError):
        raise InputError(f"bounds must be a pair such as (0, 1), not {bounds!r}") from None
    low, high = _real("the lower bound", low), _real("the upper bound", high)
    if not 0 < high - low < math.inf:
        raise InputError(f"the lower bound must be below the upper one, not {low:g} and {high:g}")
    return low, high


def _read_results(results: Any, low: float, high: float) -> NDArray[np.float64]:
    if np.ma.is_masked(results):
        raise InputError("results has masked entries; fill or remove them")
    try:
        listed = isinstance(results, Iterator | ValuesView)
        values = np.asarray(list(results) if listed else results, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"results must be a list of numbers: {error}") from None
    if not values.size or values.ndim == 0 or values.size != len(values):
        raise InputError(f"results must hold one number per run, not an array of {values.shape}")
    values, slack = values.ravel(), _ROUNDING * (high - low)
    if (outside := ~((values >= low - slack) & (values <= high + slack))).any():
        i = int(outside.argmax())
        raise InputError(
            f"results[{i}] is {values[i]}, outside the bounds {low:g} and {high:g}; "
            "give the least and the greatest possible result as bounds"
        )
    return values
