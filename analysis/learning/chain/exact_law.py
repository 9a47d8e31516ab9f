"""The chain at discount 0 in whole numbers, whose common denominator grows with each round."""

import math
from fractions import Fraction

import numpy as np

from analysis.game import SignalingGame
from analysis.learning.chain import CONVENTION, chain_rows
from analysis.rule import RothErev
from exactlearn_core.progress import progress


def exact_chain_curves(game: SignalingGame, rule: RothErev, shown: list[int]) -> np.ndarray:
    """The success rate's mean and variance and the chance of failure, after each of `shown`."""
    rows = list(chain_rows(game, rule))
    scale = math.lcm(*(row.scale for row in rows))
    moves = sorted(
        (target, source, parts * (scale // row.scale))
        for source, row in enumerate(rows)
        for target, parts in row.targets.items()
        if target != CONVENTION
    )
    targets, sources, parts = np.array(moves, object).reshape(-1, 3).T
    reached, firsts = np.unique(targets.astype(np.intp), return_index=True)
    sources = sources.astype(np.intp)
    losses = np.array([scale - row.success * (scale // row.scale) for row in rows], object)
    fails = losses > (1 - game.threshold) * scale
    mass, whole = np.eye(1, len(rows), dtype=object)[0], 1
    columns, done = [], 0
    with progress("Learning", shown[-1] ** 2) as show:
        for rounds in shown:
            for n in range(done, rounds):
                arriving = np.add.reduceat(mass[sources] * parts, firsts)
                mass, whole = np.zeros(len(rows), object), whole * scale
                mass[reached] = arriving
                show(n**2)
            loss, square = sum(mass * losses), sum(mass * losses**2)
            variance = Fraction(square * whole - loss**2, (whole * scale) ** 2)
            failure = Fraction(sum(mass[fails]), whole)
            columns.append((1 - Fraction(loss, whole * scale), variance, failure))
            done = rounds
    return np.array(columns, object).T
