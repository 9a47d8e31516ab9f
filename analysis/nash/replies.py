"""Testing a pair of strategies for equilibrium, when all entries are numbers.

A *best reply* is an option that earns most against the other player's strategy. A pair is a Nash
equilibrium if only best replies are played. Otherwise a `Deviation` shows who can gain.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from analysis.algebra.cones import dot
from analysis.algebra.entries import Exact
from analysis.games.game import SignalingGame
from analysis.games.weights import Matrix
from exactlearn_core.results import Result


@dataclass(frozen=True, eq=False, repr=False)
class Deviation(Result):
    """A player raises the success rate by `gain` by always taking `choice` in `situation`.

    The sender's situations are states and its choices signals; the receiver's situations are
    signals and its choices actions.
    """

    player: Literal["sender", "receiver"]
    situation: int
    choice: int
    gain: Exact

    def __str__(self) -> str:
        if self.player == "sender":
            change = f"sending signal {self.choice} in state {self.situation}"
        else:
            change = f"taking action {self.choice} after signal {self.situation}"
        from analysis.algebra.printing import text

        return f"the {self.player} gains {text(self.gain)} by {change}"


class Choice(NamedTuple):
    """What one player does in one situation, and what each option adds to the success rate."""

    player: Literal["sender", "receiver"]
    situation: int
    probabilities: Sequence[Exact]
    payoffs: Sequence[Exact]

    @property
    def played(self) -> set[int]:
        return {option for option, probability in enumerate(self.probabilities) if probability}

    def deviation(self, option: int) -> Deviation:
        gain = self.payoffs[option] - dot(self.probabilities, self.payoffs)
        return Deviation(self.player, self.situation, option, gain)


class NashTest(NamedTuple):
    """The outcome of testing a pair.

    `is_equilibrium` is None if it depends on symbols, and `condition` then says how. An equilibrium
    has `best_replies`, a set for each `Choice`. Another pair has a `deviation`, if one was found.
    """

    is_equilibrium: bool | None
    condition: Any
    best_replies: list[set[int]] | None = None
    deviation: Deviation | None = None


def choices(game: SignalingGame, sigma: Matrix, rho: Matrix) -> list[Choice]:
    """The sender's choice in each state, then the receiver's after each signal."""
    prior = game.prior
    return [
        # `x and p * x` skips the product for the many entries that are 0.
        Choice("sender", t, sigma[t], [row[t] and p * row[t] for row in rho])
        for t, p in enumerate(prior)
    ] + [
        Choice(
            "receiver", s, rho[s], [x[s] and p * x[s] for p, x in zip(prior, sigma, strict=True)]
        )
        for s in range(game.signals)
    ]


def judge_numbers(situations: Sequence[Choice]) -> NashTest:
    """The best replies, or the deviation that gains most."""
    best_replies, deviations = [], []
    for situation in situations:
        top = max(situation.payoffs)
        best = {option for option, payoff in enumerate(situation.payoffs) if payoff == top}
        best_replies.append(best)
        if not situation.played <= best:
            deviations.append(situation.deviation(min(best)))
    if deviations:
        return NashTest(False, False, deviation=max(deviations, key=lambda found: found.gain))
    return NashTest(True, True, best_replies)
