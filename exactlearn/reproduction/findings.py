"""A published number or claim beside ours, and the rules by which they agree."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from exactlearn.reproduction.study import Row
from validate import Comparison, Estimate
from validate.moments import CONFIDENCE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEVEL = 0.001  # of each test, so that Table 1's 55 cells raise a false alarm in about 1 run in 20
UNKNOWN = "The reason is not known."
VERDICTS = {True: "agrees", False: "differs", None: "not compared"}


class Ours(NamedTuple):
    """Our number. A simulated one has the ends of its 95% interval; inf is "not reached"."""

    value: float
    kind: Literal["exact", "simulated", "timed"] = "exact"
    low: float | None = None
    high: float | None = None

    @classmethod
    def mean(cls, estimate: Estimate) -> "Ours":
        return cls(estimate.mean, "simulated", *estimate.interval)

    @classmethod
    def median(cls, sample: Any) -> "Ours":
        """The median, which a few censored values do not spoil, with its exact interval."""
        from scipy.stats import quantile_test

        sample = np.asarray(sample, float)
        ends = quantile_test(sample).confidence_interval(CONFIDENCE)
        low, high = np.where(np.isnan(ends), (0, math.inf), ends).tolist()  # too small a sample
        return cls(float(np.quantile(sample, 0.5, method="lower")), "simulated", low, high)

    def columns(self, name: str) -> Row:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def text(self, form: str) -> str:
        value, *ends = (
            "not reached" if number == math.inf else format(number, form)
            for number in (self.value, self.low, self.high)
            if number is not None
        )
        return f"{value} ({ends[0]} to {ends[1]})" if ends and self.low != math.inf else value

    def covers(self, number: float) -> bool:
        return self.low is not None and self.high is not None and self.low <= number <= self.high

    def is_below(self, other: "Ours") -> bool:
        """Whether the intervals are apart, with this one the lower."""
        return self.high is not None and other.low is not None and self.high < other.low


@dataclass(frozen=True)
class Finding:
    """`agrees` is None where there is nothing to compare. A difference always has a `note`."""

    quantity: str
    paper: str
    ours: str
    kind: str
    agrees: bool | None
    note: str = ""
    value: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def verdict(self) -> str:
        return VERDICTS[self.agrees]


def finding(
    quantity: str, paper: str, ours: Ours, form: str, agrees: Any, why: str = UNKNOWN
) -> Finding:
    """A number. `why` is shown unless the two agree."""
    agrees = None if agrees is None else bool(agrees)
    numbers = ours.value, ours.low, ours.high
    return Finding(
        quantity, paper, ours.text(form), ours.kind, agrees, "" if agrees else why, *numbers
    )


def claim(
    quantity: str, paper: str, ours: str, kind: str, agrees: Any, why: str = UNKNOWN
) -> Finding:
    """A statement that no single number settles."""
    return Finding(quantity, paper, ours, kind, bool(agrees), "" if agrees else why)


def rounds_to(value: float, printed: str) -> bool:
    """Whether `value` is `printed`, to as many significant digits as that has."""
    digits = len(Decimal(printed).as_tuple().digits)
    return float(f"{value:.{digits}g}") == float(printed)


def fits_rate(rate: float, runs: int, ours: Estimate | float) -> bool:
    """Whether a published `rate` over `runs` could come from the same chance as ours."""
    from scipy.stats import fisher_exact

    theirs = Estimate.from_successes(round(rate * runs), runs)
    if not isinstance(ours, Estimate):
        return Comparison.of_probability("", ours, theirs).agrees(LEVEL)
    counts = [[round(p * e.count) for p in (e.mean, 1 - e.mean)] for e in (theirs, ours)]
    return bool(fisher_exact(counts).pvalue > LEVEL)


@dataclass(frozen=True)
class Exhibit:
    """One table, figure or claim: how we made it, its data, and how it compares."""

    title: str
    method: str
    rows: Sequence[Row]
    findings: Sequence[Finding]
    draw: "Callable[[Figure], None]"
    size: tuple[float, float] = (8, 4)
