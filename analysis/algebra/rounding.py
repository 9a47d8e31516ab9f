"""Recovering the fractions that a row of rounded probabilities stands for.

Ties between probabilities decide which equilibria exist, so ``[1/3, 1/6, 1/2]`` must be read as
those fractions, although Python has already rounded them to floats.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np


def is_rounded(value: object) -> bool:
    """Whether `value` is a float or a decimal, and so may stand for a number near it."""
    if isinstance(value, str):
        return "/" not in value
    return not hasattr(value, "denominator")


def undo_rounding(given: Sequence[object], decimals: Sequence[Fraction]) -> list[Fraction] | None:
    """The fractions with sum 1 that floats such as 1/3 or 1 - 0.9 stand for, if there are any.

    `decimals` are the `given` entries as they print.
    """
    total = sum(decimals, Fraction(0))
    if abs(total - 1) > Fraction(1, 100):
        return None
    if total == 1 and all(map(_is_short, given, decimals)):
        return list(decimals)
    simplest = list(map(_simplest_near, given, decimals))
    return simplest if sum(simplest) == 1 else None


def _precision(value: object) -> "np.finfo[Any]":
    return np.finfo(type(value) if isinstance(value, np.float16 | np.float32) else np.float64)


def _is_short(value: object, decimal: Fraction) -> bool:
    """Whether the decimal can have been typed as it is, and is not the result of rounding.

    Text is always typed. A float counts if it has no more digits than its type is sure to keep.
    """
    if not isinstance(value, float | np.floating):
        return True
    return Fraction(f"{float(decimal):.{_precision(value).precision}g}") == decimal


def _simplest_near(value: object, decimal: Fraction) -> Fraction:
    margin = 2 * Fraction(float(_precision(value).eps))
    if not is_rounded(value) or decimal <= margin:  # a tiny weight is not a rounded zero
        return decimal
    return _simplest_between(decimal - margin, decimal + margin)


def _simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """The fraction with the smallest denominator in [low, high], by continued fractions."""
    if math.ceil(low) <= high:
        return Fraction(math.ceil(low))
    whole = math.floor(low)
    return whole + 1 / _simplest_between(1 / (high - whole), 1 / (low - whole))
