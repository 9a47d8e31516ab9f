"""Testing how often the first rounds succeed, against the exact success rates of `analysis`.

This test shares no code with the replay, so it would catch a fault that the replay also had.
"""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from analysis import RothErev, SignalingGame, expected_learning
from validate.checks.evidence.e_values import EValue, describe_count, log_evidence, mixture
from validate.replay.history import GameHistory

_EXACT_ROUNDS, _MOST_EXACT_PATHS, _MOST_EXACT_WEIGHTS = 3, 20_000, 1024


def against_exact_law(
    game_history: GameHistory, game: SignalingGame, rule: RothErev
) -> Iterator[EValue]:
    """Runs are independent, so the number of successes in a given round is binomial."""
    if not len(chances := _exact_success_rates(game, rule)):
        return
    early = game_history.rounds < len(chances)
    won = early & (game_history.states == game_history.actions)
    trials, events = (
        np.bincount(game_history.rounds[at], minlength=len(chances)) for at in (early, won)
    )
    expected = trials * chances
    counts = np.column_stack([trials, events, events - expected, expected * (1 - chances)])
    evidence = log_evidence(counts)
    worst = int(evidence.argmax())
    words = f"round {worst + 1} succeeded {describe_count(counts[worst])}"
    yield EValue("exact law", "both", mixture(evidence), words, weight=2)


@lru_cache(maxsize=16)
def _exact_success_rates(game: SignalingGame, rule: RothErev) -> NDArray[np.float64]:
    """The chance of success in each of the first rounds, for as many as are quick to compute."""
    weights = game.states * game.signals
    if weights > _MOST_EXACT_WEIGHTS:
        return np.empty(0)
    if len(set(game.prior)) == 1 and not rule.has_matrices and weights <= 256:
        weights = min(weights, 9)  # paths that differ only in their labels are followed once
    # A round has about 2 * weights outcomes, so this many rounds keep to the limit on paths.
    rounds = min(int(math.log(_MOST_EXACT_PATHS, 2 * weights)), _EXACT_ROUNDS)
    return expected_learning(game, rule, rounds, exact=True).curve.success_rate.astype(np.float64)
