"""Turning a user's arguments into ints, Fractions and bools, with an error that names a bad one.

Exact arithmetic takes and gives Fractions. Long calculations convert them to FLINT's rationals,
which are ten times as fast, and back.
"""

import numbers
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from exactlearn_core.errors import InputError

# Fraction("1e999999999") would fill the memory with digits.
_HUGE_EXPONENT = re.compile(r"e[-+]?0*[1-9][\d_]{4,}", re.IGNORECASE)


def whole_number(name: str, value: object, minimum: int, maximum: int | None = None) -> int:
    """Return `value` as an int. Floats, strings and booleans are refused."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(f"{name} must be an integer, not {value!r}")
    number = int(value)
    if number < minimum:
        raise InputError(f"{name} must be at least {minimum:,}, not {number:,}")
    if maximum is not None and number > maximum:
        raise InputError(f"{name} must be at most {maximum:,}, not {number:,}")
    return number


def is_row(value: object) -> bool:
    """Whether `value` is a list, a tuple or a one-dimensional array."""
    is_sequence = isinstance(value, Sequence) and not isinstance(value, str | bytes)
    return is_sequence or getattr(value, "ndim", None) == 1


def rational(name: str, value: object) -> Fraction:
    """Return `value` as a Fraction. A float means the decimal that it prints as.

    >>> rational("p", 0.1), rational("p", "1/3")
    (Fraction(1, 10), Fraction(1, 3))
    """
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, str | numbers.Real | Decimal) and not _HUGE_EXPONENT.search(str(value)):
        try:
            return Fraction(str(value))
        except (ValueError, ZeroDivisionError):
            pass
    raise InputError(f"{name} must be a finite number, not {value!r}")


def number_between(name: str, value: object, least: str, most: str) -> Fraction:
    """`rational`, within limits that are written as the error should show them."""
    number = rational(name, value)
    if not Fraction(least) <= number <= Fraction(most):
        raise InputError(f"{name} must be from {least} to {most}, not {value}")
    return number


def true_or_false(name: str, value: object) -> bool:
    """Return `value` as a bool. Text is refused, since "no" would count as true."""
    import numpy as np  # here, because `exactlearn --help` imports this module

    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def to_flint(number: Fraction | int) -> Any:
    from flint import fmpq

    return fmpq(*number.as_integer_ratio())


def from_flint(number: Any) -> Fraction:
    return Fraction(int(number.p), int(number.q))
