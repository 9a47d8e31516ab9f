"""Testing whether a simulated estimate agrees with an exact value."""

import math
from dataclasses import dataclass
from typing import Any

from exactlearn_core.results import Result
from validate.statistics.estimates import Estimate

_ROUNDING = 1e-12  # both sides are floats, so they may differ by this share of the range


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """A test of an exact value, or a check of an approximation to within a tolerance.

    Attributes:
        name: What is compared.
        exact: The value that was computed without sampling.
        simulated: Its estimate.
        p_value: Valid at any sample size: if both sides are right, it is at most x with
            probability at most x. None for an approximation.
        tolerance: How far an approximation may be off. None for a test.

    >>> Comparison.of_probability("a fair coin", 0.5, Estimate.from_successes(9, 10)).agrees(0.05)
    False
    """

    name: str
    exact: float
    simulated: Estimate
    p_value: float | None
    tolerance: float | None = None

    @classmethod
    def of_probability(cls, name: str, exact: Any, simulated: Estimate) -> "Comparison":
        """The binomial test, as twice the smaller tail, of an `Estimate.from_successes`."""
        from scipy.special import betainc, betaincc

        hits, count, chance = round(simulated.mean * simulated.count), simulated.count, float(exact)
        # SciPy's own binomial tails, `bdtr` and `bdtrc`, are wrong from about 10^8 runs on.
        least, most = max(chance - _ROUNDING, 0), min(chance + _ROUNDING, 1)
        at_most = betaincc(hits + 1, count - hits, least) if hits < count else 1
        at_least = betainc(hits, count - hits + 1, most) if hits else 1
        tail = min(at_most, at_least)
        possible = -_ROUNDING <= chance <= 1 + _ROUNDING
        return cls(name, chance, simulated, min(2 * float(tail), 1.0) if possible else 0.0)

    @classmethod
    def of_mean(
        cls, name: str, exact: Any, simulated: Estimate, bounds: tuple[float, float]
    ) -> "Comparison":
        """Test the mean of values within `bounds`, by Maurer and Pontil's Bernstein bound.

        It assumes nothing else about their law, so it needs about one more standard error than
        a normal test does.
        """
        width, count = bounds[1] - bounds[0], simulated.count
        gap = abs(simulated.mean - float(exact)) - _ROUNDING * width
        if gap <= 0 or count < 2:
            return cls(name, float(exact), simulated, 1.0)
        if not (width and math.isfinite(gap)):
            return cls(name, float(exact), simulated, 0.0)
        # With x^2 = ln(4 / p), the bound on the gap is linear * x + square * x^2. We solve for x.
        linear, square = math.sqrt(2) * simulated.stderr, 7 * width / (3 * (count - 1))
        x = 2 * gap / (linear + math.sqrt(linear * linear + 4 * square * gap))
        return cls(name, float(exact), simulated, min(4 * math.exp(-x * x), 1.0))

    @classmethod
    def within(cls, name: str, value: Any, simulated: Estimate, tolerance: float) -> "Comparison":
        """Check an approximation, which enough runs would always tell from the truth."""
        return cls(name, float(value), simulated, None, tolerance)

    def agrees(self, level: float) -> bool:
        """Whether the p-value is above `level`, or the gap is within the tolerance."""
        if self.p_value is not None:
            return self.p_value > level
        return bool(abs(self.simulated.mean - self.exact) <= self.tolerance)
