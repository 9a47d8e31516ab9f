"""Kernels for one round: what can happen in a position, how likely it is, and what follows.

A move is a row (position, state, signal, payoff, copies). All wrong actions have the same effect,
so a move names no action. `copies` counts the moves that it stands for, which differ only by
swapping identical rows or columns.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.learning.coding import HALF, LOW, Cells
from analysis.learning.relabelling import same_column, same_row
from exactlearn_core.compiled import inlined, kernel

Moves = NDArray[np.int32]
Numbers = NDArray[Any]  # floats, or exact numbers as objects


def for_numbers(compiled: Any, numbers: Numbers) -> Callable[..., Any]:
    """The kernel itself for floats; its uncompiled source for exact numbers."""
    function: Callable[..., Any] = compiled.py_func if numbers.dtype == object else compiled
    return function


@kernel
def list_moves(positions: Cells, ranks: NDArray[np.uint64], with_failures: bool) -> Moves:
    """Every move that has a positive probability."""
    states = ranks.size
    signals = positions.shape[1] // states
    moves = np.empty((2 * positions.size, 5), np.int32)
    row_copies, column_copies = np.empty(states, np.int32), np.empty(signals, np.int32)
    actions = np.empty(signals, np.int32)  # how many have a positive weight
    count = 0
    for i in range(len(positions)):
        for t in range(states):
            twin = 0
            while twin < t and not (
                ranks[twin] == ranks[t] and same_row(positions, i, signals, twin, t)
            ):
                twin += 1
            row_copies[t] = 0
            row_copies[twin] += 1
        for s in range(signals):
            twin = 0
            while twin < s and not same_column(positions, i, states, signals, twin, s):
                twin += 1
            column_copies[s] = 0
            column_copies[twin] += 1
            actions[s] = 0
            for t in range(states):
                actions[s] += positions[i, t * signals + s] > LOW
        for t in range(states):
            sends_any = True
            for s in range(signals):
                sends_any &= positions[i, t * signals + s] & LOW == 0
            for s in range(signals):
                cell, copies = positions[i, t * signals + s], row_copies[t] * column_copies[s]
                if copies == 0 or not (sends_any or cell & LOW != 0):
                    continue
                can_win = cell > LOW or actions[s] == 0
                can_lose = with_failures and not (cell > LOW and actions[s] == 1)
                for payoff in range(0 if can_lose else 1, 2 if can_win else 1):
                    moves[count, 0], moves[count, 1], moves[count, 2] = i, t, s
                    moves[count, 3], moves[count, 4] = payoff, copies
                    count += 1
    return moves[:count]


@kernel
def play(positions: Cells, signals: int, moves: Moves, updated: Cells) -> Cells:
    """The position after each move."""
    size = positions.shape[1]
    states = size // signals
    after = np.empty((len(moves), size), np.uint32)
    for m in range(len(moves)):
        i, state, signal, payoff = moves[m, 0], moves[m, 1], moves[m, 2], moves[m, 3]
        for c in range(size):
            after[m, c] = positions[i, c]
        for s in range(signals):
            cell = after[m, state * signals + s]
            code = updated[payoff if s == signal else 0, cell & LOW]
            after[m, state * signals + s] = cell & ~LOW | code
        for t in range(states):
            cell = after[m, t * signals + signal]
            code = updated[payoff if t == state else 0, cell >> HALF]
            after[m, t * signals + signal] = cell & LOW | code << HALF
    return after


@inlined
def _total(positions: Cells, i: int, cells: range, shift: int, weights: Numbers) -> Any:
    total = weights[0]
    for c in cells:
        total = total + weights[positions[i, c] >> shift & LOW]
    return total


@kernel
def fill_chances(
    positions: Cells, prior: Numbers, weights: Numbers, chances: Numbers, rates: Numbers
) -> None:
    """Fill in each position's success rate, and its chances by cell and payoff."""
    states, size = prior.size, positions.shape[1]
    signals = size // states
    for i in range(len(positions)):
        for t in range(states):
            row = range(t * signals, (t + 1) * signals)
            total = _total(positions, i, row, 0, weights)
            share = prior[t] / signals if total == 0 else prior[t] / total
            for c in row:
                chances[i, c, 0] = share if total == 0 else share * weights[positions[i, c] & LOW]
        rate = weights[0]
        for s in range(signals):
            column = range(s, size, signals)
            total = _total(positions, i, column, HALF, weights)
            for c in column:
                sent = chances[i, c, 0]
                won = (
                    sent / states
                    if total == 0
                    else sent * (weights[positions[i, c] >> HALF] / total)
                )
                chances[i, c, 0], chances[i, c, 1] = sent - won, won
                rate = rate + won
        rates[i] = rate


@kernel
def wait_out_failures(mass: Numbers, rates: Numbers) -> None:
    """Turn the chance of arriving at each round into the chance of being there."""
    # Eight positions abreast, since each round needs the one before it.
    for first in range(0, len(mass), 8):
        for n in range(1, mass.shape[1]):
            for i in range(first, min(first + 8, len(mass))):
                mass[i, n] += mass[i, n - 1] * (1 - rates[i])


@kernel
def carry(
    mass: Numbers,
    chances: Numbers,
    signals: int,
    moves: Moves,
    targets: NDArray[np.int64],
    next_mass: Numbers,
) -> None:
    """Add each move's share of its position's mass to the mass of its target."""
    for m in range(len(moves)):
        i, target = moves[m, 0], targets[m]
        chance = chances[i, moves[m, 1] * signals + moves[m, 2], moves[m, 3]] * int(moves[m, 4])
        for n in range(next_mass.shape[1]):
            next_mass[target, n] += chance * mass[i, n]
