"""Estimating how often the mean field ends in each kind of equilibrium, from random starts."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.dynamics.paths import MOST_MEMORY_SPANS, integrate_paths, require_followable
from analysis.games.game import SignalingGame
from analysis.nash.kinds import Kind
from analysis.nash.nearest import nearest_equilibrium
from analysis.rules.roth_erev import RothErev, require_numbers
from exactlearn_core.results import Result
from exactlearn_core.seeds import generator_from

_TOLERANCE = 1e-7
_ROUNDS_WITHOUT_FORGETTING = 10**24
_MEMORY_SPANS = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Basins(Result):
    """An estimate from random starts of the mean field, not from runs of the rule.

    These are not the basins of the replicator dynamics over pure strategies, which many papers
    report. That system has other coordinates and other random starts, and gives other shares.

    Attributes:
        shares: By `Kind`, the share of starts that ended within 0.01 of such an equilibrium.
        stderr: The standard error of each share.
        unsettled: The share that ended near no equilibrium.
    """

    game: SignalingGame
    rule: RothErev
    starts: int
    rounds: int
    shares: dict[Kind, float]
    stderr: dict[Kind, float]
    unsettled: float


def rounds_to_rest(game: SignalingGame, rule: RothErev) -> int:
    """Enough rounds for nearly every path to come to rest.

    Without forgetting, a path nears its end only as a power of time, so that takes very long. With
    forgetting it does so exponentially, at a pace set by the rarest state.
    """
    require_numbers(game, rule, "a path of the mean field")
    if rule.discount == 1:
        return _ROUNDS_WITHOUT_FORGETTING
    spans = min(_MEMORY_SPANS / min(game.prior), MOST_MEMORY_SPANS)
    return min(int(spans / (1 - rule.discount)), _ROUNDS_WITHOUT_FORGETTING)


def sample_basins(
    game: SignalingGame, rule: RothErev, starts: int, rounds: int, rng: Any
) -> Basins:
    require_followable(game, rule, rounds, starts)
    generator = generator_from(rng)
    sender, receiver = (
        generator.dirichlet(np.ones(w.shape[1]), (starts, len(w))) * w.sum(axis=1, keepdims=True)
        for w in rule.float_weights(game)
    )
    ends = integrate_paths(game, rule, (sender, receiver), [rounds], _TOLERANCE)
    nearest = (
        nearest_equilibrium(game, *end) for end in zip(ends.sender, ends.receiver, strict=True)
    )
    counts = Counter(family and family.kind for family in nearest)
    shares = {kind: counts[kind] / starts for kind in Kind}
    stderr = {kind: math.sqrt(share * (1 - share) / starts) for kind, share in shares.items()}
    return Basins(game, rule, starts, rounds, shares, stderr, counts[None] / starts)
