"""The record of some runs of a signaling game, and each player's side of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis import RothErev, SignalingGame
from analysis.rules.roth_erev import require_rule
from exactlearn_core.errors import InputError, TooLargeError

Indices = NDArray[np.int32]

MOST_CELLS = 10**6
_WEIGHT_RANGE = Fraction(10**100)


class Moves(NamedTuple):
    """What a kernel needs of one player: its starting weights, and an entry per round."""

    start: NDArray[np.float64]
    rounds: Indices  # from 0 in each run
    situations: Indices
    choices: Indices
    payoffs: NDArray[np.bool_]
    partner_situations: Indices
    partner_choices: Indices

    def first(self, count: int) -> "Moves":
        return Moves(self.start, *(column[:count] for column in self[1:]))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Player:
    name: str
    situation: str  # the word for one
    situation_labels: Sequence[object]
    option: str
    option_labels: Sequence[object]
    moves: Moves


@dataclass(frozen=True)
class Plays:
    """Runs one after another, each in the order of its rounds."""

    rounds: Indices  # from 0 in each run
    states: Indices
    signals: Indices
    actions: Indices
    state_labels: Sequence[object]
    signal_labels: Sequence[object]
    place: Callable[[int], str]  # where the user finds an entry

    def players(self, rule: RothErev) -> list[Player]:
        """Those who have a choice, with the starting weights of `rule`."""
        states, signals = self.state_labels, self.signal_labels
        require_checkable_size(len(states), len(signals))
        first, second = rule.float_weights(SignalingGame(len(states), signals=len(signals)))
        won = self.states == self.actions
        sent = Moves(first, self.rounds, self.states, self.signals, won, self.signals, self.actions)
        met = Moves(second, self.rounds, self.signals, self.actions, won, self.states, self.signals)
        sender = Player("sender", "state", states, "signal", signals, sent)
        receiver = Player("receiver", "signal", signals, "action", states, met)
        return [sender, receiver] if len(signals) > 1 else [receiver]


def require_checkable(rule: RothErev) -> None:
    require_rule(rule)
    rule.require_numeric("a check")
    if any(w and not 1 / _WEIGHT_RANGE <= w <= _WEIGHT_RANGE for w in rule.first_weights):
        raise InputError("a check needs starting weights that are 0 or from 1e-100 to 1e100")


def require_checkable_size(states: int, signals: int) -> None:
    if states * signals > MOST_CELLS:
        raise TooLargeError(
            f"a check takes games with states x signals up to {MOST_CELLS:,}, "
            f"not {states:,} x {signals:,}"
        )
