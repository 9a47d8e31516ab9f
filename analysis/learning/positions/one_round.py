"""One round of play from given positions: what can happen, how likely it is, and what follows.

A *transition* is one thing that can happen, stored as (position, state, signal, payoff, copies).
All wrong actions have the same effect, so it names no action. `copies` counts the transitions that
it stands for, which differ only by swapping identical states or signals.

The same source serves floats, compiled, and exact numbers, as plain Python.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.learning.positions.coding import HALF, LOW, Positions
from analysis.learning.positions.relabelling import same_column, same_row
from exactlearn_core.compiled import inlined, kernel

Transitions = NDArray[np.int32]
Numbers = NDArray[Any]  # floats, or exact numbers as objects


def kernel_for(compiled: Any, numbers: Numbers) -> Callable[..., Any]:
    """The compiled kernel if `numbers` are floats, or its Python source if they are exact."""
    function: Callable[..., Any] = compiled.py_func if numbers.dtype == object else compiled
    return function


@kernel
def list_transitions(
    positions: Positions, ranks: NDArray[np.uint64], with_failures: bool
) -> Transitions:
    """Every transition of positive probability; only the successes unless `with_failures`."""
    states = ranks.size
    signals = positions.shape[1] // states
    transitions = np.empty((2 * positions.size, 5), np.int32)
    row_copies, column_copies = np.empty(states, np.int32), np.empty(signals, np.int32)
    actions = np.empty(signals, np.int32)  # how many have a positive weight
    count = 0
    for i in range(len(positions)):
        for t in range(states):
            # Identical states are counted as copies of the first of them, and signals likewise.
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
                # A cell is above LOW exactly if the receiver's weight in it is not 0.
                actions[s] += positions[i, t * signals + s] > LOW
        for t in range(states):
            # A row of zeros chooses uniformly, so any signal may be sent.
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
                    transitions[count, 0], transitions[count, 1], transitions[count, 2] = i, t, s
                    transitions[count, 3], transitions[count, 4] = payoff, copies
                    count += 1
    return transitions[:count]


@kernel
def play(
    positions: Positions, signals: int, transitions: Transitions, updated: NDArray[np.uint32]
) -> Positions:
    """The position after each transition."""
    size = positions.shape[1]
    states = size // signals
    after = np.empty((len(transitions), size), np.uint32)
    for m in range(len(transitions)):
        i, state, signal, payoff = (
            transitions[m, 0],
            transitions[m, 1],
            transitions[m, 2],
            transitions[m, 3],
        )
        for c in range(size):
            after[m, c] = positions[i, c]
        for s in range(signals):
            cell = after[m, state * signals + s]
            code = updated[payoff if s == signal else 0, cell & LOW]
            after[m, state * signals + s] = cell >> HALF << HALF | code
        for t in range(states):
            cell = after[m, t * signals + signal]
            code = updated[payoff if t == state else 0, cell >> HALF]
            after[m, t * signals + signal] = cell & LOW | code << HALF
    return after


@inlined
def _total(positions: Positions, i: int, cells: range, shift: int, weights: Numbers) -> Any:
    """The sum of one row's weights. `shift` picks the sender's half of a cell or the receiver's."""
    # Code 0 is the weight 0, in whatever kind of number is in use.
    total = weights[0]
    for c in cells:
        total = total + weights[positions[i, c] >> shift & LOW]
    return total


@kernel
def _fill_chances(
    positions: Positions, prior: Numbers, weights: Numbers, chances: Numbers, rates: Numbers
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
    """Turn the chance of arriving in each round into the chance of being there, in place.

    This is for when a failure changes nothing, so that a run stays until its next success.
    """
    # Each round needs the result of the one before. Working on eight positions side by side gives
    # the processor independent sums to do meanwhile.
    for first in range(0, len(mass), 8):
        for n in range(1, mass.shape[1]):
            for i in range(first, min(first + 8, len(mass))):
                mass[i, n] += mass[i, n - 1] * (1 - rates[i])


@kernel
def carry(
    mass: Numbers,
    chances: Numbers,
    signals: int,
    transitions: Transitions,
    targets: NDArray[np.int64],
    next_mass: Numbers,
) -> None:
    """Add each transition's share of its position's mass to the mass of its target."""
    for m in range(len(transitions)):
        i, target = transitions[m, 0], targets[m]
        chance = chances[
            i, transitions[m, 1] * signals + transitions[m, 2], transitions[m, 3]
        ] * int(transitions[m, 4])
        for n in range(next_mass.shape[1]):
            next_mass[target, n] += chance * mass[i, n]


def chances_and_rates(
    positions: Positions, prior: Numbers, weights: Numbers
) -> tuple[Numbers, Numbers]:
    """Each position's probabilities by cell and payoff, and its success rate.

    `weights` holds the weight of each code. The results are the same kind of number as it is.
    """
    chances: Numbers = np.empty((*positions.shape, 2), weights.dtype)
    rates: Numbers = np.empty(len(positions), weights.dtype)
    kernel_for(_fill_chances, rates)(positions, prior, weights, chances, rates)
    return chances, rates
