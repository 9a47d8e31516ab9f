"""Drawing each round's state, and one uniform number for both players' choices.

A round takes one random 64-bit *word*. The range of words is cut into slices that belong to a state
each, and a word's place within its slice is the uniform number. Equally likely states get a slice
each. For others, Walker's alias method cuts equal buckets in two. Every outcome of a round has its
probability to within about 1e-16.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from exactlearn_core.compiled import inlined

# As records, entries have their fields as attributes in plain Python too.
SLICE = np.dtype((np.record, [("start", np.int64), ("state", np.uint64), ("scale", np.float64)]))
DRAW = np.dtype((np.record, [("state", np.uint64), ("uniform", np.float64)]))

_WORDS = 2**63
_U = np.uint64  # Numba checks signed indices for wrapping around, and mixes signs as floats


def alias_table(prior: Sequence[Fraction]) -> tuple[np.ndarray, np.uint64]:
    """The slices, if any are needed, and the shift that turns a word into its bucket's number."""
    if len(set(prior)) == 1:
        return np.empty(0, SLICE), _U(0)
    bits = (len(prior) - 1).bit_length()
    bucket = _WORDS >> bits
    left = [int(p * _WORDS) for p in prior] + [0] * (2**bits - len(prior))
    left[left.index(max(left))] += _WORDS - sum(left)
    small = [t for t, words in enumerate(left) if words < bucket]
    large = [t for t, words in enumerate(left) if words >= bucket]
    slices = []
    for start in range(0, _WORDS, bucket):
        first = (small or large).pop()
        own, second = left[first], first
        if own < bucket:
            second = large.pop()
            left[second] -= bucket - own
            (small if left[second] < bucket else large).append(second)
        else:  # two halves, so that no slice starts past the last word
            own //= 2
        for offset, state, words in ((0, first, own), (own, second, bucket - own)):
            slices.append((start + offset, state, (1 - 2**-51) / max(words, 1)))
    return np.array(slices, SLICE), _U(63 - bits)


@inlined
def draw_block(stream: Any, states: int, slices: Any, shift: Any, draws: Any) -> None:
    """Fill `draws` with states and independent numbers in [0, 1), and advance `stream`.

    The words are those of `numpy.random.SFC64`. Drawing ahead keeps their latency out of the
    rounds, where it would add to the cost of every mispredicted branch.
    """
    a, b, c, counter = stream[0], stream[1], stream[2], stream[3]
    for i in range(len(draws)):
        word = a + b + counter
        a, b, c = b ^ b >> _U(11), c + (c << _U(3)), (c << _U(24) | c >> _U(40)) + word
        counter += _U(1)
        place = np.int64(word >> _U(1))
        if not len(slices):
            scaled = (place >> 10) * (states * 2.0**-53)
            state = np.int64(scaled)
            draws[i].state, draws[i].uniform = state, scaled - state
            continue
        first = (_U(place) >> shift) * _U(2)
        found = slices[first + _U(place >= slices[first + _U(1)].start)]
        draws[i].state, draws[i].uniform = found.state, (place - found.start) * found.scale
    stream[0], stream[1], stream[2], stream[3] = a, b, c, counter
