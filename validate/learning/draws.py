"""One random word a round gives the state, and a uniform number for both players' choices.

The state comes from Walker's alias table: the words are cut into equal buckets, and each bucket
into two slices that belong to a state each. The word's place within its slice is the uniform
number. So every outcome of a round has its probability to within about 1e-16.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from exactlearn_core.compiled import inlined

SLICE = np.dtype([("start", np.int64), ("state", np.uint64), ("scale", np.float64)])

Stream = tuple[Any, Any, Any, Any]

_WORDS = 2**63
_U = np.uint64  # Numba checks signed indices for wrapping around, and mixes signs as floats


def alias_table(prior: Sequence[Fraction]) -> tuple[np.ndarray, np.uint64]:
    """The slices, and the shift that turns a word into the number of its bucket."""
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
def next_word(stream: Stream) -> tuple[Stream, Any]:
    """A step of SFC64, as in `numpy.random.SFC64`, on a state that stays in registers."""
    a, b, c, counter = stream
    word = a + b + counter
    rotated = c << _U(24) | c >> _U(40)
    return (b ^ b >> _U(11), c + (c << _U(3)), rotated + word, counter + _U(1)), word


@inlined
def split_word(word: Any, slices: Any, shift: Any) -> tuple[Any, float]:
    """A state, and an independent number in [0, 1)."""
    place = np.int64(word >> _U(1))
    first = (_U(place) >> shift) * _U(2)
    found = slices[first + _U(place >= slices[first + _U(1)].start)]
    return found.state, (place - found.start) * found.scale
