"""Which rounds a curve holds, and how its exact numbers are shown."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from analysis.entries import as_items
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import whole_number
from exactlearn_core.results import Result

MOST_ROUNDS = 10**30
_EVERY_ROUND_UP_TO = 1000
_POINTS_A_DECADE = 20


def curve_rounds(rounds: int, at: Any, every_up_to: int = _EVERY_ROUND_UP_TO) -> list[int]:
    """The rounds in `at` or else all early ones and then evenly spaced logarithms; and the last."""
    if at is not None:
        chosen = {whole_number("each of at", n, 0) for n in as_items("at", at)}
        if max(chosen, default=0) > rounds:
            raise InputError(f"at goes up to {max(chosen):,}, but rounds is {rounds:,}")
    else:
        steps = [round(100 * 10 ** (j / _POINTS_A_DECADE)) for j in range(_POINTS_A_DECADE)]
        later = (step * 10**power // 100 for power in range(len(str(rounds))) for step in steps)
        chosen = {*range(min(rounds, every_up_to)), *(n for n in later if n < rounds)}
    return sorted({*chosen, rounds})


def round_array(rounds: list[int]) -> np.ndarray:
    return np.array(rounds, np.int64 if rounds[-1] < 2**63 else object)


def in_digits(value: Any) -> Any:
    """Fractions as text, alone or in an array. Python's `str` refuses more than 4,300 digits."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.array([in_digits(item) for item in value], object)
    if not isinstance(value, Fraction):
        return value
    import flint

    return str(flint.fmpq(value.numerator, value.denominator))


@dataclass(frozen=True, eq=False, repr=False)
class LongResult(Result):
    """A result whose Fractions may be of any length."""

    def _public_fields(self) -> dict[str, Any]:
        return {name: in_digits(value) for name, value in super()._public_fields().items()}
