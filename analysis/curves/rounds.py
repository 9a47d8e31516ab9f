"""Choosing the rounds at which a curve is reported, since a long one cannot hold them all."""

from operator import length_hint
from typing import Any

import numpy as np

from analysis.algebra.entries import as_items
from exactlearn_core.errors import InputError, TooLargeError
from exactlearn_core.numbers import whole_number

MOST_ROUNDS = 10**30
_MOST_POINTS = 2_000_000
_EVERY_ROUND_UP_TO = 1000
_POINTS_PER_DECADE = 20


def curve_rounds(rounds: int, at: Any, every_up_to: int = _EVERY_ROUND_UP_TO) -> list[int]:
    """The rounds of a curve, in order and ending with `rounds`.

    They are those in `at` if it is given. Otherwise they are all rounds up to `every_up_to`, and
    then 20 for each power of ten.
    """
    if at is not None:
        if length_hint(at) > _MOST_POINTS:
            raise TooLargeError(
                f"at has {length_hint(at):,} rounds, and a curve holds up to {_MOST_POINTS:,}; "
                "take fewer, or leave it out for 20 in each power of ten"
            )
        chosen = {whole_number("each of at", n, 0) for n in as_items("at", at)}
        if max(chosen, default=0) > rounds:
            raise InputError(f"at goes up to {max(chosen):,}, but rounds is {rounds:,}")
    else:
        steps = [round(100 * 10 ** (j / _POINTS_PER_DECADE)) for j in range(_POINTS_PER_DECADE)]
        later = (step * 10**power // 100 for power in range(len(str(rounds))) for step in steps)
        chosen = {*range(min(rounds, every_up_to)), *(n for n in later if n < rounds)}
    return sorted({*chosen, rounds})


def round_array(rounds: list[int]) -> np.ndarray:
    """The rounds as an array, of Python integers if they are too large for int64."""
    return np.array(rounds, np.int64 if rounds[-1] < 2**63 else object)
