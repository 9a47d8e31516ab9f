"""Asking whether another kind of learning explains some choices as well as a known fault does.

A slow learner of almost any kind looks like a Roth-Erev learner with other parameters, and the
counts of patterns may not notice. So we compare likelihoods, which is the most powerful test.
"""

import math
from collections.abc import Sequence
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from exactlearn_core.compiled import kernel
from validate.fitting.likelihood import Floats, Likelihood
from validate.replay.history import PlayerHistory

# It is added to every chance, so that a few impossible choices do not outweigh all the others.
LEAST_CHANCE = 1e-9

_FIRST_ROUNDS = 2000
_FAR_BEHIND = 30.0  # a gap in log-likelihood that more rounds would not close
_FITTED_NUMBERS = 2.0  # the log-likelihood that fitting two numbers may gain by chance
# Very slow learning cannot be told from none. So "never learning" is compared only with rules
# whose rate is at least this many times their least.
_FASTER = 5


class ChoicesUnderFault(NamedTuple):
    """One player's choices, with the chance of each under the fault."""

    likelihood: Likelihood
    chances: Floats
    learns: bool


class _Kind(IntEnum):
    BUSH_MOSTELLER = auto()
    Q_LEARNING = auto()
    REINFORCE = auto()


class _OtherRule(NamedTuple):
    name: str
    kind: _Kind
    limits: list[tuple[float, float]]  # of its rate, and of its temperature if it has one


_RULES = (
    _OtherRule("Bush-Mosteller learning", _Kind.BUSH_MOSTELLER, [(0.01, 1)]),
    _OtherRule("Q-learning", _Kind.Q_LEARNING, [(0.01, 1), (0.002, 2)]),
    _OtherRule("REINFORCE", _Kind.REINFORCE, [(0.02, 20)]),
)


def rule_not_ruled_out(players: Sequence[ChoicesUnderFault], level: float) -> str | None:
    """Words for the likeliest other rule, unless the data reject them all at `level`."""
    lead, name = min((sum(_lead(rule, each) for each in players), rule.name) for rule in _RULES)
    if lead > _FITTED_NUMBERS - math.log(level):
        return None
    better = lead < math.log(level) - _FITTED_NUMBERS * len(players)
    return f"{name} fits {'better' if better else 'too'}"


def _lead(rule: _OtherRule, player: ChoicesUnderFault) -> float:
    """The log-likelihood of the fault, less that of `rule` at its best parameters.

    It starts with the first rounds, and takes more only while the two are close.
    """
    likelihood, chances, learns = player
    bounds = np.log(rule.limits)
    bounds[0, 0] += 0 if learns else math.log(_FASTER)
    point, rounds = bounds.mean(axis=1), _FIRST_ROUNDS
    while True:
        history, counted = likelihood.history.first(rounds), likelihood.counted[:rounds]
        best = minimize(
            _loss, point, (history, counted, rule.kind), bounds=bounds, options={"ftol": 1e-6}
        )
        lead = float(np.log(chances[:rounds][counted] + LEAST_CHANCE).sum() + best.fun)
        if abs(lead) > _FAR_BEHIND or rounds >= len(chances):
            return lead
        point, rounds = best.x, 4 * rounds


def _loss(point: Floats, history: PlayerHistory, counted: NDArray[np.bool_], kind: _Kind) -> float:
    rate, temperature = math.exp(point[0]), math.exp(point[1]) if len(point) > 1 else 1.0
    return -_log_likelihood(history, counted, kind.value, rate, temperature)


@kernel
def _log_likelihood(
    history: PlayerHistory, counted: NDArray[np.bool_], kind: int, rate: float, temperature: float
) -> float:
    """The log-likelihood of the `counted` choices under one of the other rules.

    A row holds probabilities for Bush-Mosteller, and for the others the inputs of a softmax.
    """
    start, rounds, situations, choices, payoffs, _, _ = history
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
