"""The learning curve at discount 0 in exact fractions.

All probabilities of a round are integers over one common denominator, which grows with each round.
That saves reducing a fraction at every transition.
"""

import math
from fractions import Fraction

import numpy as np

from analysis.games.game import SignalingGame
from analysis.learning.chain.transitions import CONVENTION, chain_rows
from analysis.rules.roth_erev import RothErev
from exactlearn_core.progress import progress


def exact_chain_curves(game: SignalingGame, rule: RothErev, shown: list[int]) -> np.ndarray:
    """The success rate's mean and variance and the chance of failure, after each of `shown`."""
    rows = list(chain_rows(game, rule))
    scale = math.lcm(*(row.scale for row in rows))
    transitions = sorted(
        (target, source, parts * (scale // row.scale))
        for source, row in enumerate(rows)
        for target, parts in row.targets.items()
        if target != CONVENTION
    )
    targets, sources, parts = np.array(transitions, object).reshape(-1, 3).T
    reached, firsts = np.unique(targets.astype(np.intp), return_index=True)
    sources = sources.astype(np.intp)
    losses = np.array([scale - row.success * (scale // row.scale) for row in rows], object)
    fails = losses > (1 - game.threshold) * scale
    mass, denominator = np.eye(1, len(rows), dtype=object)[0], 1
    columns, done = [], 0
    # The integers lengthen with each round, so the work grows as the square of the rounds.
    with progress("Learning", shown[-1] ** 2) as show:
        for rounds in shown:
            for n in range(done, rounds):
                arriving = np.add.reduceat(mass[sources] * parts, firsts)
                mass, denominator = np.zeros(len(rows), object), denominator * scale
                mass[reached] = arriving
                show(n**2)
            loss, square = sum(mass * losses), sum(mass * losses**2)
            variance = Fraction(square * denominator - loss**2, (denominator * scale) ** 2)
            failure = Fraction(sum(mass[fails]), denominator)
            columns.append((1 - Fraction(loss, denominator * scale), variance, failure))
            done = rounds
    return np.array(columns, object).T
