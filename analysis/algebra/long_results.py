"""Results that print their Fractions in full, even past Python's limit of 4,300 digits."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from exactlearn_core.numbers import to_flint
from exactlearn_core.results import Result


def in_digits(value: Any) -> Any:
    """A Fraction, or an array of them, as text. FLINT writes the digits, as it has no limit."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.array([in_digits(item) for item in value], object)
    return str(to_flint(value)) if isinstance(value, Fraction) else value


@dataclass(frozen=True, eq=False, repr=False)
class LongResult(Result):
    """A result whose Fractions may be of any length."""

    def _public_fields(self) -> dict[str, Any]:
        return {name: in_digits(value) for name, value in super()._public_fields().items()}
