"""What the chain at discount 0 will cost, and the most rounds that fit."""

import math
from fractions import Fraction
from typing import NamedTuple

from analysis.game import SignalingGame
from analysis.learning.counting import chain_size
from analysis.learning.sizes import MOST_SECONDS
from analysis.rule import RothErev
from analysis.weights import probabilities
from exactlearn_core.limits import budget_for, largest_fitting, memory_budget

MOST_TO_ELIMINATE = 20_000

_MOST_POSITIONS = 1_500_000
_MOST_POSITIONS_IN_PYTHON = 110_000  # with fractions or starting matrices
_RAREST_STATE = Fraction(1, 10**30)
_MOST_BITS = 200_000  # reducing a longer fraction takes Python over a tenth of a second
_MOVES_EACH = 10


class ChainCost(NamedTuple):
    positions: float
    seconds: float  # to list them
    most_rounds: float  # infinite if any number fits, and -1 if none does


NO_CHAIN = ChainCost(math.inf, math.inf, -1)


def chain_cost(game: SignalingGame, rule: RothErev, exact: bool = False) -> ChainCost:
    limit = _MOST_POSITIONS_IN_PYTHON if exact or rule.has_matrices else _MOST_POSITIONS
    size = chain_size(game, rule, limit)
    if size > limit or (min(game.prior) < _RAREST_STATE and not exact):
        return NO_CHAIN
    seconds = size * (4e-4 if rule.has_matrices else 3e-5)
    if exact:
        return ChainCost(size, seconds, _most_exact_rounds(game, rule, size))
    memory = 10_000 * size + 2 * size**2 if size <= MOST_TO_ELIMINATE else 800 * size
    if memory > budget_for(memory):
        return NO_CHAIN
    ends = size <= MOST_TO_ELIMINATE or steps_to_settle(game) <= affordable_steps(size)
    return ChainCost(size, seconds, math.inf if ends else affordable_steps(size))


def steps_to_settle(game: SignalingGame) -> float:
    """About how long the chain takes to forget its start; fitted to measured chains."""
    return 600 + 45 / float(min(game.prior))


def affordable_steps(size: float) -> int:
    return int(MOST_SECONDS / (2e-9 * _MOVES_EACH * size))


def bits_a_round(game: SignalingGame, rule: RothErev) -> int:
    """The length of the common denominator of the chain's probabilities."""
    players = (
        {x.denominator for row in probabilities(weights) for x in row} | {len(weights[0])}
        for weights in rule.initial_weights(game)
    )
    prior = math.lcm(*(p.denominator for p in game.prior))
    return int(prior * math.prod(math.lcm(*bottoms) for bottoms in players)).bit_length()


def _most_exact_rounds(game: SignalingGame, rule: RothErev, size: float) -> int:
    bits, moves, budget = bits_a_round(game, rule), _MOVES_EACH * size, memory_budget()

    def too_large(rounds: int) -> bool:
        seconds = moves * rounds * (1.5e-7 + 3e-11 * rounds * bits * (1 + bits / 30))
        memory = moves * (200 + rounds * bits / 6)
        return rounds * bits > _MOST_BITS or seconds > MOST_SECONDS or memory > budget

    return largest_fitting(too_large, 0, _MOST_BITS)
