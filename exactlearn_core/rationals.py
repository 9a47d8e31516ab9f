"""FLINT's rationals, which are ten times Fraction's speed, and the way back from them."""

from fractions import Fraction
from typing import Any


def to_flint(number: Fraction | int) -> Any:
    from flint import fmpq

    return fmpq(*number.as_integer_ratio())


def from_flint(number: Any) -> Fraction:
    return Fraction(int(number.p), int(number.q))
