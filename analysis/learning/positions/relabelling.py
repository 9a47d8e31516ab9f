"""Giving positions that differ only in their labels the same labels.

Rows and columns are sorted by a hash of their cells, refined by their neighbours' hashes where
they tie. The result is always a true relabelling, so lumping by it is always right. On rare,
highly regular positions it leaves apart two that could have been lumped, which only costs time.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.learning.coding import Cells
from exactlearn_core.compiled import inlined, kernel

Hashes = NDArray[np.uint64]
Order = NDArray[np.int64]

_ODD = np.uint64(0x9E3779B97F4A7C15)
_RANK_BITS = np.uint64(17)
_HASH_BITS = np.uint64(64 - 17)


@inlined
def mix(value: Any) -> np.uint64:
    mixed = (np.uint64(value) + _ODD) * _ODD
    return (mixed ^ mixed >> np.uint64(29)) * _ODD


@inlined
def same_row(positions: Cells, i: int, signals: int, t: int, u: int) -> bool:
    same = True
    for s in range(signals):
        same &= positions[i, t * signals + s] == positions[i, u * signals + s]
    return same


@inlined
def same_column(positions: Cells, i: int, states: int, signals: int, s: int, u: int) -> bool:
    same = True
    for t in range(states):
        same &= positions[i, t * signals + s] == positions[i, t * signals + u]
    return same


@inlined
def _sort(colours: Hashes, first: int, end: int, order: Order) -> int:
    """Sort the lines from `first` to `end` by colour, and count the pairs that tie."""
    ties = 0
    for a in range(first, end):  # counting has no branches to mispredict
        place = first
        for b in range(first, a):
            place += colours[b] <= colours[a]
            ties += colours[b] == colours[a]
        for b in range(a + 1, end):
            place += colours[b] < colours[a]
        order[place] = a
    return ties


@inlined
def _unsettled(positions: Cells, i: int, states: int, colours: Hashes, order: Order) -> int:
    """A line that ties with one that it differs from, or -1."""
    signals = order.size - states
    for place in range(1, order.size):
        a, b = order[place - 1], order[place]
        if place == states or colours[a] != colours[b]:
            continue
        if place < states:
            if not same_row(positions, i, signals, a, b):
                return int(a)
        elif not same_column(positions, i, states, signals, a - states, b - states):
            return int(a)
    return -1


@kernel
def relabel(positions: Cells, ranks: Hashes) -> Hashes:
    """Relabel each position in place, and return a hash of each result."""
    states, size = ranks.size, positions.shape[1]
    signals = size // states
    lines = states + signals  # the rows, and then the columns
    colours, refined = np.empty(lines, np.uint64), np.empty(lines, np.uint64)
    order, cells = np.empty(lines, np.int64), np.empty(size, np.uint32)
    hashes = np.empty(len(positions), np.uint64)
    for i in range(len(positions)):
        for a in range(lines):
            colours[a] = ranks[a] if a < states else 0
        ties_before = -1
        for _ in range(3 * lines):
            for a in range(lines):
                refined[a] = mix(colours[a])
            for t in range(states):
                for s in range(signals):
                    seen = mix(
                        positions[i, t * signals + s] + colours[t] * _ODD + colours[states + s]
                    )
                    refined[t] += seen
                    refined[states + s] += seen
            for a in range(lines):
                rank = ranks[a] if a < states else np.uint64(0)
                colours[a] = rank << _HASH_BITS | refined[a] >> _RANK_BITS
            ties = _sort(colours, 0, states, order) + _sort(colours, states, lines, order)
            line = _unsettled(positions, i, states, colours, order) if ties else -1
            if line < 0:
                break
            if ties == ties_before:  # refining tells no more apart, so single one out
                colours[line] += np.uint64(1)
            ties_before = ties
        for c in range(size):
            cells[c] = positions[i, c]
        digest = np.uint64(0)
        for t in range(states):
            for s in range(signals):
                cell = cells[order[t] * signals + order[states + s] - states]
                positions[i, t * signals + s] = cell
                digest = (digest + cell) * _ODD
        hashes[i] = mix(digest ^ digest >> np.uint64(32))
    return hashes
