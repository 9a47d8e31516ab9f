"""Testing the first rounds of many runs against the exact law."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from analysis import RothErev, SignalingGame, expected_learning
from validate.checks.counts import Finding, log_evidence, mixture
from validate.checks.plays import Plays
from validate.checks.wording import describe_count

_EXACT_ROUNDS, _MOST_EXACT_PATHS, _MOST_EXACT_CELLS = 3, 20_000, 1024


def against_exact_law(plays: Plays, game: SignalingGame, rule: RothErev) -> Iterator[Finding]:
    """Runs are independent, so the number of successes in a given round is binomial."""
    if not len(chances := _exact_success_rates(game, rule)):
        return
    early = plays.rounds < len(chances)
    won = early & (plays.states == plays.actions)
    trials, events = (np.bincount(plays.rounds[at], minlength=len(chances)) for at in (early, won))
    expected = trials * chances
    counts = np.column_stack([trials, events, events - expected, expected * (1 - chances)])
    evidence = log_evidence(counts)
    worst = int(evidence.argmax())
    words = f"round {worst + 1} succeeded {describe_count(counts[worst])}"
    yield Finding("exact law", "both", mixture(evidence), words, weight=2)


@lru_cache(maxsize=16)
def _exact_success_rates(game: SignalingGame, rule: RothErev) -> NDArray[np.float64]:
    """For as many rounds as take a fraction of a second."""
    cells = game.states * game.signals
    if cells > _MOST_EXACT_CELLS:
        return np.empty(0)
    if len(set(game.prior)) == 1 and not rule.has_matrices and cells <= 256:
        cells = min(cells, 9)  # paths that differ only in their labels are followed once
    rounds = min(int(math.log(_MOST_EXACT_PATHS, 2 * cells)), _EXACT_ROUNDS)
    return expected_learning(game, rule, rounds, exact=True).curve.success_rate.astype(np.float64)
