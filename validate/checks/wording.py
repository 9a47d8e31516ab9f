"""Numbers as a report writes them."""

import math

import numpy as np
from numpy.typing import NDArray


def with_interval(value: float, interval: tuple[float, float]) -> str:
    """Write both with enough digits to tell the ends apart.

    >>> with_interval(0.900123, (0.89951, 0.90072))
    '0.9001 (0.8995 to 0.9007)'
    """
    low, high = interval
    ratio = abs(value) / (high - low) if high > low else 0
    digits = min(math.ceil(math.log10(max(ratio, 100))) + 1, 12)
    return f"{value:.{digits}g} ({low:.{digits}g} to {high:.{digits}g})"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe_count(count: NDArray[np.float64]) -> str:
    trials, events, excess, _ = count
    expected = max(events - excess, 0)
    shown = f"{expected:,.0f}" if expected >= 100 else f"{expected:.3g}"
    if min(expected, trials - expected) < 1e-6:
        shown = "next to none" if expected < 0.5 else "nearly all"
    elif trials - expected < 10 < expected:
        shown = f"all but {trials - expected:.2g}"
    return f"in {events:,.0f} of {trials:,.0f} cases; the rule expects {shown}"
