"""Checked reading of the numbers that users pass in."""

import numbers
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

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
