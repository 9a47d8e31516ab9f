"""Pricing the chain at discount 0 in work and memory, to find the most rounds that fit."""

import math
from fractions import Fraction
from typing import NamedTuple

from analysis.games.game import SignalingGame
from analysis.games.weights import probabilities
from analysis.learning.limits import MOST_OPERATIONS
from analysis.learning.positions.counting import chain_size
from analysis.rules.roth_erev import RothErev
from exactlearn_core.limits import budget_for, largest_fitting, memory_budget

# The most positions whose linear equations are solved. A larger chain can only be stepped.
MOST_TO_ELIMINATE = 20_000

_MOST_POSITIONS = 1_500_000
_MOST_POSITIONS_IN_PYTHON = 110_000  # with fractions or starting matrices
_RAREST_STATE = Fraction(1, 10**30)
_MOST_BITS = 200_000  # reducing a longer fraction takes Python over a tenth of a second
_TRANSITIONS_EACH = 10  # about as many lead out of a position

# Prices, in the operations that `analysis.learning.limits` defines.
_PER_POSITION_LISTED = 43_000
_PER_POSITION_LISTED_FROM_MATRICES = 570_000
_PER_FLOAT_TRANSITION = 2.86  # a sparse product also fetches an index and a scattered entry
_PER_EXACT_TRANSITION = 215
_PER_BIT = 0.043  # of the integer that an exact transition multiplies


class ChainCost(NamedTuple):
    positions: float
    operations: float  # to list them
    most_rounds: float  # infinite if any number fits, and -1 if none does


NO_CHAIN = ChainCost(math.inf, math.inf, -1)


def chain_cost(game: SignalingGame, rule: RothErev, exact: bool = False) -> ChainCost:
    """The chain's size and price, or `NO_CHAIN` if it is too large for any number of rounds."""
    limit = _MOST_POSITIONS_IN_PYTHON if exact or rule.has_matrices else _MOST_POSITIONS
    size = chain_size(game, rule, limit)
    if size > limit or (min(game.prior) < _RAREST_STATE and not exact):
        return NO_CHAIN
    operations = size * (
        _PER_POSITION_LISTED_FROM_MATRICES if rule.has_matrices else _PER_POSITION_LISTED
    )
    if exact:
        return ChainCost(size, operations, _most_exact_rounds(game, rule, size))
    memory = 10_000 * size + 2 * size**2 if size <= MOST_TO_ELIMINATE else 800 * size
    if memory > budget_for(memory):
        return NO_CHAIN
    ends = size <= MOST_TO_ELIMINATE or steps_to_settle(game) <= affordable_steps(size)
    return ChainCost(size, operations, math.inf if ends else affordable_steps(size))


def steps_to_settle(game: SignalingGame) -> float:
    """About how many rounds the chain takes to forget its start, as fitted to measured chains."""
    return 600 + 45 / float(min(game.prior))


def affordable_steps(size: float) -> int:
    """How many rounds of a chain with `size` positions can be stepped within the limit."""
    return int(MOST_OPERATIONS / (_PER_FLOAT_TRANSITION * _TRANSITIONS_EACH * size))


def bits_per_round(game: SignalingGame, rule: RothErev) -> int:
    """The bits in the common denominator of the chain's probabilities.

    Exact results grow by this much in each round.
    """
    players = (
        {x.denominator for row in probabilities(weights) for x in row} | {len(weights[0])}
        for weights in rule.initial_weights(game)
    )
    prior = math.lcm(*(p.denominator for p in game.prior))
    return int(prior * math.prod(math.lcm(*denominators) for denominators in players)).bit_length()


def _most_exact_rounds(game: SignalingGame, rule: RothErev, size: float) -> int:
    bits, transitions, budget = (
        bits_per_round(game, rule),
        _TRANSITIONS_EACH * size,
        memory_budget(),
    )

    def too_large(rounds: int) -> bool:
        operations = (
            transitions
            * rounds
            * (_PER_EXACT_TRANSITION + _PER_BIT * rounds * bits * (1 + bits / 30))
        )
        memory = transitions * (200 + rounds * bits / 6)
        return rounds * bits > _MOST_BITS or operations > MOST_OPERATIONS or memory > budget

    return largest_fitting(too_large, 0, _MOST_BITS)
