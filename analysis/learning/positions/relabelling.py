"""Putting positions into a standard labelling, so that equivalent ones can be lumped together.

Renaming signals, or equally likely states, changes nothing about learning. Call a state's row or a
signal's column a *line*. Each line gets a *colour*, a hash of its cells and of the colours of the
lines that cross it, and the lines are sorted by colour. This is colour refinement, as in tests of
graph isomorphism.

The result is always a true relabelling, so lumping by it is always right. On rare, highly regular
positions it leaves apart two that could have been lumped, which only costs time.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.learning.positions.coding import Positions
from exactlearn_core.compiled import inlined, kernel

Hashes = NDArray[np.uint64]
Order = NDArray[np.int64]

# 2^64 divided by the golden ratio, the usual multiplier for hashing.
_ODD = np.uint64(0x9E3779B97F4A7C15)
# A colour starts with its state's rank, so that sorting never swaps unequally likely states.
_RANK_BITS = np.uint64(17)
_HASH_BITS = np.uint64(64 - 17)


@inlined
def mix(value: Any) -> np.uint64:
    """Scramble an integer into a 64-bit hash."""
    mixed = (np.uint64(value) + _ODD) * _ODD
    return (mixed ^ mixed >> np.uint64(29)) * _ODD


@inlined
def same_row(positions: Positions, i: int, signals: int, t: int, u: int) -> bool:
    same = True
    for s in range(signals):
        same &= positions[i, t * signals + s] == positions[i, u * signals + s]
    return same


@inlined
def same_column(positions: Positions, i: int, states: int, signals: int, s: int, u: int) -> bool:
    same = True
    for t in range(states):
        same &= positions[i, t * signals + s] == positions[i, t * signals + u]
    return same


@inlined
def _sort(colours: Hashes, first: int, end: int, order: Order) -> int:
    """Write the lines from `first` to `end` into `order` by colour, and count the ties.

    A line's place is the number of lines before it. For so few lines, counting is quick because it
    has no branches for the processor to mispredict.
    """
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
def _unsettled(positions: Positions, i: int, states: int, colours: Hashes, order: Order) -> int:
    """A line that has the same colour as a different line, or -1 if the order is settled."""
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
def relabel(positions: Positions, ranks: Hashes) -> Hashes:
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
            # If refining told no more lines apart, give one of them a colour of its own.
            if ties == ties_before:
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
