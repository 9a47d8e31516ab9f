"""What happened in some runs of a signaling game, as a whole and as each player saw it.

A player faces a *situation* and takes one of its *options*. The sender's situations are the states
and its options the signals. The receiver's situations are the signals and its options the actions.
So the same code can test or fit either player.
"""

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

MOST_WEIGHTS = 10**6  # of one player: states x signals
_WEIGHT_RANGE = Fraction(10**100)


class PlayerHistory(NamedTuple):
    """One player's starting weights and rounds, as plain arrays that a kernel can take.

    Entry t of each array but `start` is one round, and the runs follow each other. So the run of
    entry t began at entry ``t - rounds[t]``. Kernels note when each situation was last used. If
    that was before the run began, they start its weights afresh, which saves clearing all rows at
    every run.
    """

    start: NDArray[np.float64]  # a row of weights for each situation
    rounds: Indices  # from 0 in each run
    situations: Indices
    choices: Indices
    payoffs: NDArray[np.bool_]
    partner_situations: Indices
    partner_choices: Indices

    def first(self, count: int) -> "PlayerHistory":
        """The first `count` entries alone."""
        return PlayerHistory(self.start, *(column[:count] for column in self[1:]))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Player:
    """The sender or the receiver: its history, and the words in which a report speaks of it."""

    name: str
    situation: str  # "state" or "signal"
    situation_labels: Sequence[object]
    option: str  # "signal" or "action"
    option_labels: Sequence[object]
    history: PlayerHistory


@dataclass(frozen=True)
class GameHistory:
    """An entry for each round. The runs follow each other, each in the order of its rounds."""

    rounds: Indices  # from 0 in each run
    states: Indices
    signals: Indices
    actions: Indices
    state_labels: Sequence[object]
    signal_labels: Sequence[object]
    place: Callable[[int], str]  # names an entry for a message, such as its line in a file

    def players(self, rule: RothErev) -> list[Player]:
        """Both players, starting as `rule` says. A sender with one signal has no choice to test."""
        states, signals = self.state_labels, self.signal_labels
        require_checkable_size(len(states), len(signals))
        first, second = rule.float_weights(SignalingGame(len(states), signals=len(signals)))
        won = self.states == self.actions
        sent = PlayerHistory(
            first, self.rounds, self.states, self.signals, won, self.signals, self.actions
        )
        received = PlayerHistory(
            second, self.rounds, self.signals, self.actions, won, self.states, self.signals
        )
        sender = Player("sender", "state", states, "signal", signals, sent)
        receiver = Player("receiver", "signal", signals, "action", states, received)
        return [sender, receiver] if len(signals) > 1 else [receiver]


def require_checkable(rule: RothErev) -> None:
    require_rule(rule)
    rule.require_numeric("a check")
    if any(w and not 1 / _WEIGHT_RANGE <= w <= _WEIGHT_RANGE for w in rule.first_weights):
        raise InputError("a check needs starting weights that are 0 or from 1e-100 to 1e100")


def require_checkable_size(states: int, signals: int) -> None:
    if states * signals > MOST_WEIGHTS:
        raise TooLargeError(
            f"a check takes games with states x signals up to {MOST_WEIGHTS:,}, "
            f"not {states:,} x {signals:,}"
        )
