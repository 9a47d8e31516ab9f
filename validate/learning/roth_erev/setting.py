"""What the simulators take, and what they fill in, as arrays and numbers that compile.

They work with the *loss*, 1 minus the success rate, because a loss near 0 keeps its digits.
"""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from analysis import RothErev, SignalingGame
from validate.learning.draws import alias_table

# Weights are stored in units of 1 / PAYOFF, so that the least float is far below any cutoff.
PAYOFF = 2.0**128

_BLOCK = 512
_BALLS_IN_ALL = 2**23


class Setting(NamedTuple):
    """One game, one rule and the rounds to report. It is the same for all runs."""

    prior: np.ndarray
    slices: np.ndarray  # with `shift`, the table from which `draw_block` draws a state
    shift: np.uint64
    weights: np.ndarray  # by player, state (or action) and signal
    ranking: np.ndarray  # each state's signals, the heaviest first
    discount: float
    cutoff: float
    counting: bool  # discount 1, and no weight so small that a product could underflow
    balls: int  # urns are used until one has more than this; 0 for never
    most_loss: float  # the greatest loss of a run that does not fail
    least_links: int  # at discount 0, no run reaches the threshold with fewer
    stops: np.ndarray  # the rounds of the curve
    block: int  # the rounds that are drawn at a time


class RunBatch(NamedTuple):
    """Some runs: their seeds, and the arrays that a kernel fills in."""

    seeds: np.ndarray
    played: np.ndarray  # one count of rounds, for the progress bar
    cancelled: np.ndarray  # one flag
    losses: np.ndarray  # by run and stop
    senders: np.ndarray
    receivers: np.ndarray
    to_threshold: np.ndarray
    to_convention: np.ndarray


def make_setting(game: SignalingGame, rule: RothErev, stops: list[int]) -> Setting:
    sender, receiver = rule.float_weights(game)
    weights = np.array([sender, receiver.T])
    counting = bool(rule.discount == 1 and weights.min() > 1e-100)
    # Losses are sums of positive terms, so their rounding errors are relative.
    tie = max(game.states + game.signals, 64) * 2.0**-52
    return Setting(
        game.float_prior,
        *alias_table(game.prior),
        weights * PAYOFF,
        np.argsort(-weights[0], kind="stable").astype(np.uint32),
        float(rule.discount),
        # A weight that is exactly at the cutoff stays, however its discounts were rounded.
        float(rule.cutoff * int(PAYOFF)) * (1 - 1e-12),
        counting,
        _most_balls(game) if counting and not rule.has_matrices else 0,
        float(1 - game.threshold) * (1 + tie),
        _least_links(game),
        np.array(stops, np.int64),
        min(stops[-1], _BLOCK),
    )


def _most_balls(game: SignalingGame) -> int:
    """Urns are quicker than scans until a state's heaviest signals stand out, as measured."""
    balls = min(2 * game.signals**2, _BALLS_IN_ALL // game.states)
    return balls if balls > game.signals and 8 <= game.signals <= 2**16 else 0


def _least_links(game: SignalingGame) -> int:
    """The fewest links with which a run at discount 0 can reach the threshold.

    A linked state always succeeds, and any other at most by a blind guess.
    """
    rate: Any = Fraction(1, game.states)
    for links, p in enumerate(sorted(game.prior, reverse=True)):
        if rate >= game.threshold:
            return links
        rate += p - p / game.states
    return game.states
