"""A published number or claim beside ours: whether they agree, and how both are drawn."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from exactlearn.output.text import Record
from validate import Comparison, Estimate
from validate.statistics.moments import CONFIDENCE

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The level of each test. Table 1's 55 entries then raise a false alarm in about 1 run in 20.
LEVEL = 0.001
UNKNOWN = "The reason is not known."
AGREEMENTS = {True: "agrees", False: "differs", None: "not compared"}
# The style in which every figure marks the published numbers.
PAPER: dict[str, Any] = {"color": "black", "marker": "x", "ls": "", "label": "paper", "zorder": 5}


class OurNumber(NamedTuple):
    """Our number. A simulated one has the ends of its 95% interval; inf is "not reached"."""

    value: float
    kind: Literal["exact", "simulated", "timed"] = "exact"
    low: float | None = None
    high: float | None = None

    @classmethod
    def mean(cls, estimate: Estimate) -> "OurNumber":
        return cls(estimate.mean, "simulated", *estimate.interval)

    @classmethod
    def median(cls, sample: Any) -> "OurNumber":
        """The median with its exact interval. Unlike a mean, it allows for unfinished runs."""
        from scipy.stats import quantile_test

        sample = np.asarray(sample, float)
        ends = quantile_test(sample).confidence_interval(CONFIDENCE)
        low, high = np.where(np.isnan(ends), (0, math.inf), ends).tolist()  # too small a sample
        return cls(float(np.quantile(sample, 0.5, method="lower")), "simulated", low, high)

    def columns(self, name: str) -> Record:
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

    def is_below(self, other: "OurNumber") -> bool:
        """Whether the intervals are apart, with this one the lower."""
        return self.high is not None and other.low is not None and self.high < other.low


@dataclass(frozen=True)
class Finding:
    """One line of the report: a quantity as the paper gives it and as we find it.

    `agrees` is None where there is nothing to compare. A difference always has a `note`.
    """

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
    def agreement(self) -> str:
        return AGREEMENTS[self.agrees]


def finding(
    quantity: str, paper: str, ours: OurNumber, form: str, agrees: Any, why: str = UNKNOWN
) -> Finding:
    """A finding about a number, written in the format `form`. `why` explains a difference."""
    agrees = None if agrees is None else bool(agrees)
    numbers = ours.value, ours.low, ours.high
    return Finding(
        quantity, paper, ours.text(form), ours.kind, agrees, "" if agrees else why, *numbers
    )


def claim(
    quantity: str, paper: str, ours: str, kind: str, agrees: Any, why: str = UNKNOWN
) -> Finding:
    """A finding about a statement that no single number settles."""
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
    rows: Sequence[Record]
    findings: Sequence[Finding]
    draw: "Callable[[Figure], None]"
    size: tuple[float, float] = (8, 4)


def draw_points(
    ax: "Axes", places: Any, points: Sequence[OurNumber], label: str, **style: Any
) -> None:
    """Points with their intervals. What was not reached is left out."""
    numbers = np.array([(point.value, point.low, point.high) for point in points], float)
    value, low, high = np.ma.masked_invalid(numbers).T
    (line,) = ax.plot(places, value, label=label, marker="o", markersize=4, **style)
    ax.vlines(places, low, high, color=line.get_color(), lw=1)
