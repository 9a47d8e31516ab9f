"""Carrying the law of the weights forward, to get the exact learning curve at any discount.

*Layer* k holds the positions that k transitions can reach, lumped under relabelling. Each has a row
of *mass*: its probability after k, k + 1, ... rounds. Below discount 1 every round is a transition,
so the row has one entry. At discount 1 a failure changes nothing, so only successes count as
transitions. Each position is then expanded once, however many rounds a run stays in it.
"""

from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from analysis.games.game import SignalingGame
from analysis.learning.layers.accumulators import (
    Accumulator,
    FloatAccumulator,
    FormulaAccumulator,
    FractionAccumulator,
)
from analysis.learning.layers.costs import LayerPlan
from analysis.learning.limits import ALTERNATIVES
from analysis.learning.positions.coding import Positions, encode
from analysis.learning.positions.index import PositionIndex
from analysis.learning.positions.one_round import (
    Numbers,
    Transitions,
    carry,
    kernel_for,
    list_transitions,
    play,
    wait_out_failures,
)
from analysis.learning.positions.relabelling import Hashes, relabel
from analysis.rules.roth_erev import RothErev
from exactlearn_core.limits import require_memory
from exactlearn_core.parallel import in_order
from exactlearn_core.progress import progress

_CELLS_AT_ONCE = 2**18  # in the successors that one thread makes at a time


def layered_curves(
    game: SignalingGame, rule: RothErev, plan: list[LayerPlan], exact: bool, workers: int
) -> Numbers:
    """The three curves of `Accumulator.curves`. `plan` has a layer for each round from 0."""
    rounds = len(plan) - 1
    coding = encode(game, rule, rounds)
    if game.is_symbolic or rule.is_symbolic:
        accumulator: Accumulator = FormulaAccumulator(coding, game.threshold, rounds, rule.discount)
    else:
        kind = FractionAccumulator if exact else FloatAccumulator
        accumulator = kind(coding, game.threshold, rounds)
    current = _Layer(accumulator, 0, rounds + 1 if rule.discount == 1 else 1, 1)
    start = coding.start.copy()
    current.add(start, relabel(start, coding.ranks))
    current.mass[0, 0] = accumulator.number(Fraction(1))
    # Unless it cuts a weight to 0, a failure leaves the probabilities as they were. So in the last
    # round, failures need no positions of their own at any discount.
    cuts = not coding.updated[0, 1:].all()
    done = 0.0
    with progress("Learning", sum(layer.operations for layer in plan)) as show:
        for k, layer in enumerate(plan):
            skips_failures = rule.discount == 1 or (k == rounds - 1 and not cuts)
            # In floats, measuring the last layer's duplicates costs less than finding them.
            measures_next = k == rounds - 1 and not exact
            visit = partial(_visit, accumulator, current, rounds - k, skips_failures, measures_next)
            count = current.known.count
            bound = min(count * layer.transitions, plan[min(k + 1, rounds)].positions)
            following = _Layer(accumulator, k + 1, rounds - k if skips_failures else 1, bound)
            step = max(_CELLS_AT_ONCE // (layer.transitions * start.size), 1)
            parts = [slice(first, min(first + step, count)) for first in range(0, count, step)]
            with in_order(visit, parts, 1 if exact else min(workers, len(parts) or 1)) as visited:
                for part in visited:
                    for n, measured in enumerate(part.measured, k):
                        accumulator.add(n, measured)
                    if part.successors:
                        following.receive(part.successors)
                    show(done := done + layer.operations / len(parts))
            current = following
    return accumulator.curves()


class _Successors(NamedTuple):
    """The transitions out of part of a layer, and the relabelled positions that they reach."""

    mass: Numbers
    chances: Numbers
    transitions: Transitions
    positions: Positions
    hashes: Hashes


class _Visited(NamedTuple):
    measured: list[Any]  # for this layer and, if that is not kept, for the next
    successors: _Successors | None


class _Layer:
    """Layer k's positions and their mass. `bound` is about the most that there can be."""

    def __init__(self, accumulator: Accumulator, k: int, duration: int, bound: float) -> None:
        self.known = PositionIndex(accumulator.coding.start.size)
        self.mass: Numbers = np.zeros((0, duration), accumulator.dtype)
        self._signals, self._k, self._bound = accumulator.coding.signals, k, int(bound)

    def add(self, positions: Positions, hashes: Hashes) -> Any:
        """The number of each position, making room for those that are new."""
        if (needed := self.known.count + len(positions)) > len(self.mass):
            # Reserve the whole bound at once. Memory that is never touched costs nothing, while
            # growing in steps would copy the layer each time.
            capacity = max(self._bound + 2 * len(positions), needed * 5 // 4)
            require_memory(
                f"round {self._k:,} of exact learning",
                capacity * (positions[0].nbytes + self.mass.itemsize * self.mass.shape[1]),
                f"ask for at most {self._k - 1:,} rounds, or {ALTERNATIVES}",
            )
            self.known.positions = _extended(self.known.positions, capacity)
            self.mass = _extended(self.mass, capacity)
        return self.known.numbers(positions, hashes)

    def receive(self, successors: _Successors) -> None:
        """Add the positions that part of the previous layer leads to, and their probability."""
        targets = self.add(successors.positions, successors.hashes)
        kernel_for(carry, self.mass)(
            successors.mass,
            successors.chances,
            self._signals,
            successors.transitions,
            targets,
            self.mass,
        )


def _extended(rows: Numbers, capacity: int) -> Numbers:
    larger = np.zeros((capacity, rows.shape[1]), rows.dtype)
    larger[: len(rows)] = rows
    return larger


def _visit(
    accumulator: Accumulator,
    layer: _Layer,
    rounds_left: int,
    skips_failures: bool,
    measures_next: bool,
    part: slice,
) -> _Visited:
    """Measure part of a layer, and find the positions that follow it. It may run in any thread.

    With `skips_failures`, a failed round leaves a run where it is. With `measures_next`, the
    successors are measured here and not returned.
    """
    coding = accumulator.coding
    signals, positions, mass = coding.signals, layer.known.positions[part], layer.mass[part]
    chances, rates = accumulator.chances(positions)
    if skips_failures:
        if mass.shape[1] <= rounds_left:
            mass = np.hstack([mass, np.zeros_like(mass)])
        kernel_for(wait_out_failures, mass)(mass, rates)
    measured = [accumulator.measure(positions, rates, mass)]
    if rounds_left == 0:
        return _Visited(measured, None)
    transitions = list_transitions(positions, coding.ranks, not skips_failures)
    successors = play(positions, signals, transitions, coding.updated)
    if not measures_next:
        hashes = relabel(successors, coding.ranks)
        return _Visited(measured, _Successors(mass, chances, transitions, successors, hashes))
    last_mass = np.zeros((len(transitions), 1))
    carry(mass, chances, signals, transitions, np.arange(len(transitions)), last_mass)
    measured.append(accumulator.measure(successors, accumulator.chances(successors)[1], last_mass))
    return _Visited(measured, None)
