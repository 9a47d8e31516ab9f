"""Storing positions as small integers, so that compiled code can compare them exactly.

Only a few different weights can occur in a few rounds. Each gets a number, its *code*, and code 0
is the weight 0. Two positions are then equal exactly if their codes are, with no rounding.

A position is stored as a flat array with a *cell* of 32 bits for each (state, signal). The cell's
low half is the code of the sender's weight for that signal in that state. Its high half is the code
of the receiver's weight for that state's action after that signal.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.algebra.entries import Exact
from analysis.games.game import SignalingGame
from analysis.rules.roth_erev import RothErev

# A row for each position and a column for each cell.
Positions: TypeAlias = NDArray[np.uint32]

HALF = 16
MOST_CODES = 2**HALF
LOW = MOST_CODES - 1


@dataclass(frozen=True)
class Coding:
    """A game and a rule in codes. States are reordered so that equally likely ones are adjacent."""

    prior: tuple[Exact, ...]
    ranks: NDArray[np.uint64]  # per state, rising; equal for states that may be swapped
    weights: tuple[Exact, ...]  # by code
    updated: NDArray[
        np.uint32
    ]  # by payoff and code: the weight's code after a round that used its row
    start: Positions
    signals: int


def encode(game: SignalingGame, rule: RothErev, rounds: int) -> Coding:
    """Number every weight that `rule.update` can make in `rounds` rounds."""
    rank_of = {p: rank for rank, p in enumerate(dict.fromkeys(game.prior))}
    order = sorted(range(game.states), key=lambda t: rank_of[game.prior[t]])
    codes: dict[Exact, int] = {}

    def code(weight: Exact) -> int:
        if not isinstance(weight, Fraction):
            weight = weight.expand()
            weight = Fraction(int(weight.p), int(weight.q)) if weight.is_Rational else weight
        return codes.setdefault(weight, len(codes))

    code(Fraction(0))
    sender, receiver = rule.initial_weights(game)
    start = [
        code(sender[t][s]) | code(receiver[s][t]) << HALF
        for t in order
        for s in range(game.signals)
    ]
    updated: list[tuple[int, ...]] = []
    for _ in range(rounds):
        if not (new := list(codes)[len(updated) :]):
            break
        # In a row of two equal weights, the first is not chosen and the second is paid 1. So one
        # update gives the weight's successor for both payoffs.
        updated += [tuple(map(code, rule.update([w, w], choice=1, payoff=1))) for w in new]
    assert len(codes) <= MOST_CODES, "the size limits allow no more"
    prior = tuple(game.prior[t] for t in order)
    return Coding(
        prior=prior,
        ranks=np.array([rank_of[p] for p in prior], np.uint64),
        weights=tuple(codes),
        updated=np.array(updated, np.uint32).reshape(-1, 2).T.copy(),
        start=np.array([start], np.uint32),
        signals=game.signals,
    )
