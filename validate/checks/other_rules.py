"""Whether another kind of learning accounts for some choices as well as a given fault does.

A slow learner of almost any kind looks like a Roth-Erev learner with other numbers, and no count
of patterns need notice. The likelihood ratio of the two is the most powerful test between them.
"""

import math
from collections.abc import Sequence
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from exactlearn_core.compiled import kernel
from validate.checks.likelihood import Floats, Likelihood
from validate.checks.plays import Moves

LEAST_CHANCE = 1e-9  # so that a few impossible choices do not outweigh all the others

_FIRST_ROUNDS = 2000
_FAR_BEHIND = 30.0  # in log-likelihood: a rule that trails by this much needs no more rounds
_FITTED_NUMBERS = 2.0  # the log-likelihood that fitting two numbers may gain by chance
# Slow enough learning can never be told from none, so "never learning" faces only faster rules.
_FASTER = 5


class Explained(NamedTuple):
    """One player's choices, with the chance of each under the fault."""

    likelihood: Likelihood
    chances: Floats
    learns: bool


class _Kind(IntEnum):
    BUSH_MOSTELLER = auto()
    Q_LEARNING = auto()
    REINFORCE = auto()


class _Rule(NamedTuple):
    name: str
    kind: _Kind
    limits: list[tuple[float, float]]  # of its rate, and of its temperature if it has one


_RULES = (
    _Rule("Bush-Mosteller learning", _Kind.BUSH_MOSTELLER, [(0.01, 1)]),
    _Rule("Q-learning", _Kind.Q_LEARNING, [(0.01, 1), (0.002, 2)]),
    _Rule("REINFORCE", _Kind.REINFORCE, [(0.02, 20)]),
)


def rule_not_ruled_out(players: Sequence[Explained], level: float) -> str | None:
    """Words for the likeliest other rule, unless the data reject them all at `level`."""
    lead, name = min((sum(_lead(rule, each) for each in players), rule.name) for rule in _RULES)
    if lead > _FITTED_NUMBERS - math.log(level):
        return None
    better = lead < math.log(level) - _FITTED_NUMBERS * len(players)
    return f"{name} fits {'better' if better else 'too'}"


def _lead(rule: _Rule, player: Explained) -> float:
    """The log-likelihood of the fault, less that of `rule` at its best."""
    likelihood, chances, learns = player
    bounds = np.log(rule.limits)
    bounds[0, 0] += 0 if learns else math.log(_FASTER)
    point, rounds = bounds.mean(axis=1), _FIRST_ROUNDS
    while True:
        moves, counted = likelihood.moves.first(rounds), likelihood.counted[:rounds]
        best = minimize(
            _loss, point, (moves, counted, rule.kind), bounds=bounds, options={"ftol": 1e-6}
        )
        lead = float(np.log(chances[:rounds][counted] + LEAST_CHANCE).sum() + best.fun)
        if abs(lead) > _FAR_BEHIND or rounds >= len(chances):
            return lead
        point, rounds = best.x, 4 * rounds


def _loss(point: Floats, moves: Moves, counted: NDArray[np.bool_], kind: _Kind) -> float:
    rate, temperature = math.exp(point[0]), math.exp(point[1]) if len(point) > 1 else 1.0
    return -_log_likelihood(moves, counted, kind.value, rate, temperature)


@kernel
def _log_likelihood(
    moves: Moves, counted: NDArray[np.bool_], kind: int, rate: float, temperature: float
) -> float:
    """A row holds probabilities for Bush-Mosteller, and for the others the inputs of a softmax."""
    start, rounds, situations, choices, payoffs, _, _ = moves
    options = start.shape[1]
    rows, last_use = np.empty_like(start), np.full(len(start), -1)
    odds, value = np.empty(options), 0.0
    for t in range(len(choices)):
        row, choice, won = situations[t], choices[t], payoffs[t]
        largest, total = -math.inf, 0.0
        for j in range(options):
            if last_use[row] < t - rounds[t]:
                rows[row, j] = 1 / options if kind == _Kind.BUSH_MOSTELLER else 0.0
            largest = max(largest, rows[row, j])
        last_use[row] = t
        for j in range(options):
            if kind == _Kind.BUSH_MOSTELLER:
                odds[j] = rows[row, j]
            else:
                odds[j] = math.exp((rows[row, j] - largest) / temperature)
            total += odds[j]
        if counted[t]:
            value += math.log(odds[choice] / total + LEAST_CHANCE)
        if kind == _Kind.Q_LEARNING:
            rows[row, choice] += rate * (won - rows[row, choice])
        elif won:  # both other rules step from the probabilities towards the choice
            for j in range(options):
                rows[row, j] += rate * ((j == choice) - odds[j] / total)
    return value
