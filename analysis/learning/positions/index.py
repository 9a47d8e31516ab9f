"""Giving each distinct position a number, so that all ways to reach it add to one probability.

It is a hash table with linear probing, compiled because a layer has millions of positions.
"""

import numpy as np
from numpy.typing import NDArray

from analysis.learning.positions.coding import Positions
from analysis.learning.positions.relabelling import Hashes
from exactlearn_core.compiled import kernel

# A slot holds the high half of a position's hash and its number plus 1, or 0 if it is free.
_HALF = np.uint64(32)
_LOW = np.uint64(2**32 - 1)


class PositionIndex:
    """Numbers positions in the order in which they are first seen.

    Positions with equal hashes are compared in full, so a collision never merges two.
    """

    def __init__(self, size: int) -> None:
        self.count = 0
        self.positions: Positions = np.empty((0, size), np.uint32)  # the first `count` are in use
        self._slots = np.zeros(16, np.uint64)

    def numbers(self, positions: Positions, hashes: Hashes) -> NDArray[np.int64]:
        """The number of each position. There must be room for all of them to be new."""
        most = self.count + len(positions)
        assert most <= len(self.positions)
        if 3 * most > 2 * self._slots.size:
            slots = np.zeros(1 << (2 * most).bit_length(), np.uint64)
            _move_slots(self._slots, slots)
            self._slots = slots
        numbers = np.empty(len(positions), np.int64)
        self.count = _look_up(positions, hashes, self._slots, self.positions, self.count, numbers)
        return numbers


@kernel
def _look_up(
    positions: Positions,
    hashes: Hashes,
    slots: Hashes,
    known: Positions,
    count: int,
    numbers: NDArray[np.int64],
) -> int:
    """Fill in `numbers`, append new positions to `known`, and return the new count."""
    mask = slots.size - 1
    for m in range(len(positions)):
        # The table is far larger than the processor's cache. Reading the next 64 slots and their
        # positions now lets those fetches overlap. The values are stored only so that the compiler
        # keeps the reads; each is overwritten below.
        if m % 64 == 0:
            ahead = range(m, min(m + 64, len(positions)))
            for k in ahead:
                numbers[k] = slots[np.int64(hashes[k] >> _HALF) & mask] & _LOW
            for k in ahead:
                numbers[k] = known[max(numbers[k] - 1, 0), 0]
        tag = hashes[m] >> _HALF
        place = np.int64(tag) & mask
        while slots[place] != 0:
            if slots[place] >> _HALF == tag:
                same, number = True, np.int64(slots[place] & _LOW) - 1
                for c in range(known.shape[1]):
                    same &= known[number, c] == positions[m, c]
                if same:
                    break
            place = (place + 1) & mask
        if slots[place] == 0:
            for c in range(known.shape[1]):
                known[count, c] = positions[m, c]
            count += 1
            slots[place] = tag << _HALF | np.uint64(count)
        numbers[m] = np.int64(slots[place] & _LOW) - 1
    return count


@kernel
def _move_slots(old: Hashes, new: Hashes) -> None:
    """Copy the entries of a table into a larger one."""
    mask = new.size - 1
    for slot in old:
        if slot != 0:
            place = np.int64(slot >> _HALF) & mask
            while new[place] != 0:
                place = (place + 1) & mask
            new[place] = slot
