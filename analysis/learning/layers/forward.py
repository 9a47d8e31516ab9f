"""The law of the weights, layer by layer.

Layer k holds the positions that k moves can reach, lumped under relabelling. Each has a row of
mass: its probability after k, k + 1, ... rounds. Below discount 1 every round is a move, so the
row has one entry. At discount 1 a failure changes nothing, so only successes are moves, and each
position is found and expanded once however many rounds it can last.
"""

from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from analysis.game import SignalingGame
from analysis.learning.coding import Cells, encode
from analysis.learning.moves import (
    Moves,
    Numbers,
    carry,
    for_numbers,
    list_moves,
    play,
    wait_out_failures,
)
from analysis.learning.register import Register
from analysis.learning.relabelling import Hashes, relabel
from analysis.learning.sizes import WAY_ON, Layer
from analysis.learning.tallies import FloatTally, FormulaTally, FractionTally, Tally
from analysis.rule import RothErev
from exactlearn_core.limits import require_memory
from exactlearn_core.progress import progress
from exactlearn_core.threads import in_order

_CELLS_AT_ONCE = 2**18


def layered_curves(
    game: SignalingGame, rule: RothErev, plan: list[Layer], exact: bool, workers: int
) -> Numbers:
    """`Tally.curves` for all rounds. `plan` has a layer for round 0 and one for each round."""
    rounds = len(plan) - 1
    coding = encode(game, rule, rounds)
    if game.is_symbolic or rule.is_symbolic:
        tally: Tally = FormulaTally(coding, game.threshold, rounds, rule.discount)
    else:
        tally = (FractionTally if exact else FloatTally)(coding, game.threshold, rounds)
    current = _Positions(tally, 0, rounds + 1 if rule.discount == 1 else 1, 1)
    start = coding.start.copy()
    current.register(start, relabel(start, coding.ranks))
    current.mass[0, 0] = tally.number(Fraction(1))
    # Unless it cuts a weight to 0, a failure leaves the probabilities as they were.
    cuts = not coding.updated[0, 1:].all()
    done = 0.0
    with progress("Learning", sum(layer.seconds for layer in plan)) as show:
        for k, layer in enumerate(plan):
            waits = rule.discount == 1 or (k == rounds - 1 and not cuts)
            # In floats it is cheaper to measure the last layer twice over than to lump it.
            streams = k == rounds - 1 and not exact
            visit = partial(_visit, tally, current, rounds - k, waits, streams)
            count = current.known.count
            bound = min(count * layer.moves, plan[min(k + 1, rounds)].positions)
            following = _Positions(tally, k + 1, rounds - k if waits else 1, bound)
            step = max(_CELLS_AT_ONCE // (layer.moves * start.size), 1)
            parts = [slice(first, min(first + step, count)) for first in range(0, count, step)]
            with in_order(visit, parts, 1 if exact else min(workers, len(parts) or 1)) as visited:
                for part in visited:
                    for n, measured in enumerate(part.measured, k):
                        tally.add(n, measured)
                    if part.onward:
                        following.receive(part.onward)
                    show(done := done + layer.seconds / len(parts))
            current = following
    return tally.curves()


class _Onward(NamedTuple):
    mass: Numbers
    chances: Numbers
    moves: Moves
    successors: Cells
    hashes: Hashes


class _Visited(NamedTuple):
    measured: list[Any]  # for this layer and, if that is not kept, for the next
    onward: _Onward | None


class _Positions:
    """Layer k's positions and their mass. `bound` is about the most that there can be."""

    def __init__(self, tally: Tally, k: int, lasts: int, bound: float) -> None:
        self.known = Register(tally.coding.start.size)
        self.mass: Numbers = np.zeros((0, lasts), tally.dtype)
        self._signals, self._k, self._bound = tally.coding.signals, k, int(bound)

    def register(self, positions: Cells, hashes: Hashes) -> Any:
        if (needed := self.known.count + len(positions)) > len(self.mass):
            # All at once, since pages cost nothing until they are touched, and copying does.
            capacity = max(self._bound + 2 * len(positions), needed * 5 // 4)
            require_memory(
                f"round {self._k:,} of exact learning",
                capacity * (positions[0].nbytes + self.mass.itemsize * self.mass.shape[1]),
                f"ask for at most {self._k - 1:,} rounds, or {WAY_ON}",
            )
            self.known.positions = _extended(self.known.positions, capacity)
            self.mass = _extended(self.mass, capacity)
        return self.known.numbers(positions, hashes)

    def receive(self, onward: _Onward) -> None:
        targets = self.register(onward.successors, onward.hashes)
        for_numbers(carry, self.mass)(
            onward.mass, onward.chances, self._signals, onward.moves, targets, self.mass
        )


def _extended(rows: Numbers, capacity: int) -> Numbers:
    larger = np.zeros((capacity, rows.shape[1]), rows.dtype)
    larger[: len(rows)] = rows
    return larger


def _visit(
    tally: Tally, layer: _Positions, rounds_left: int, waits: bool, streams: bool, part: slice
) -> _Visited:
    """Measure some of a layer's positions, and find what follows them."""
    coding = tally.coding
    signals, positions, mass = coding.signals, layer.known.positions[part], layer.mass[part]
    chances, rates = tally.chances(positions)
    if waits:
        if mass.shape[1] <= rounds_left:
            mass = np.hstack([mass, np.zeros_like(mass)])
        for_numbers(wait_out_failures, mass)(mass, rates)
    measured = [tally.measure(positions, rates, mass)]
    if rounds_left == 0:
        return _Visited(measured, None)
    moves = list_moves(positions, coding.ranks, not waits)
    successors = play(positions, signals, moves, coding.updated)
    if not streams:
        hashes = relabel(successors, coding.ranks)
        return _Visited(measured, _Onward(mass, chances, moves, successors, hashes))
    last_mass = np.zeros((len(moves), 1))
    carry(mass, chances, signals, moves, np.arange(len(moves)), last_mass)
    measured.append(tally.measure(successors, tally.chances(successors)[1], last_mass))
    return _Visited(measured, None)
