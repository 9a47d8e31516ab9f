"""Counts, lists and intervals as messages and reports write them."""

import math
from collections.abc import Sequence

_SHOWN = 6


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(labels: Sequence[str]) -> str:
    """The first few labels, in brackets."""
    shown = [label if label.isprintable() else repr(label) for label in labels[:_SHOWN]]
    return f"({', '.join(shown + ['...'] * (len(labels) > _SHOWN))})"


def with_interval(value: float, interval: tuple[float, float]) -> str:
    """Write a value and its interval, with enough digits to tell the ends apart.

    >>> with_interval(0.900123, (0.89951, 0.90072))
    '0.9001 (0.8995 to 0.9007)'
    """
    low, high = interval
    ratio = abs(value) / (high - low) if high > low else 0
    digits = min(math.ceil(math.log10(max(ratio, 100))) + 1, 12)
    return f"{value:.{digits}g} ({low:.{digits}g} to {high:.{digits}g})"
