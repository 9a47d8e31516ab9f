"""Playing rounds at discount 1, where a success adds to two weights and a failure changes nothing.

Both loops play `draws[start:end]`, or until no slack is left (see `any_discount`), and return the
next draw and the slack. They are kernels of their own, which leaves each all the registers.
"""

from typing import Any

import numpy as np

from exactlearn_core.compiled import inlined, kernel
from validate.learning.roth_erev.rows import promote
from validate.learning.roth_erev.setting import PAYOFF

_U = np.uint64


@inlined
def _reward(sent: Any, heard: Any, cell: Any, sender: Any, receiver: Any, slack: float) -> float:
    """Count a success, and return the slack that is left."""
    weight, total, answer, answers = sent[cell], sender.total, heard[cell], receiver.total
    sent[cell], sender.total = weight + PAYOFF, total + PAYOFF
    heard[cell], receiver.total = answer + PAYOFF, answers + PAYOFF
    if slack < np.inf:
        term = (weight + PAYOFF) * (answer + PAYOFF) / ((total + PAYOFF) * (answers + PAYOFF))
        slack -= sender.prior * (term - weight * answer / (total * answers))
    return slack


@kernel
def count_by_rank(
    sent: Any, heard: Any, ranking: Any, rows: Any, draws: Any, start: int, end: int, slack: float
) -> tuple[Any, float]:
    """Scan each state's signals from the heaviest down."""
    states, signals = _U(ranking.shape[0]), _U(ranking.shape[1])
    for i in range(_U(start), _U(end)):
        t = draws[i].state
        sender = rows[t]
        cell, listener = _U(sender.top), _U(sender.listener)
        x, weight, rank = draws[i].uniform * sender.total, sent[cell], _U(0)
        while x >= weight:
            if rank == signals - _U(1):
                break
            x -= weight
            rank += _U(1)
            cell, listener = t * signals + ranking[t, rank], states + ranking[t, rank]
            weight = sent[cell]
        if x * rows[listener].total < weight * heard[cell]:
            slack = _reward(sent, heard, cell, sender, rows[listener], slack)
            if rank:
                promote(sent, ranking, rows, t, rank)
            if slack <= 0:
                return np.int64(i) + 1, slack
    return end, slack


@kernel
def count_by_urn(
    sent: Any,
    heard: Any,
    urns: Any,
    initial: float,
    rows: Any,
    draws: Any,
    start: int,
    end: int,
    slack: float,
) -> tuple[Any, float]:
    """Draw a ball from the state's urn, which needs no scan while no signal stands out yet.

    An urn starts with a ball of weight `initial` for each signal, and each success adds a ball.
    """
    states, signals = _U(len(urns)), _U(len(rows) - len(urns))
    base, per_initial = initial * signals, 1 / initial
    for i in range(_U(start), _U(end)):
        t = draws[i].state
        sender = rows[t]
        x = draws[i].uniform * sender.total
        place = min(x, base) * per_initial + max(x - base, 0.0) * (1 / PAYOFF)
        s = _U(urns[t, min(_U(np.int64(place)), sender.balls - _U(1))])
        cell, receiver = t * signals + s, rows[states + s]
        if (place - np.floor(place)) * receiver.total < heard[cell]:
            slack = _reward(sent, heard, cell, sender, receiver, slack)
            urns[t, sender.balls] = s
            sender.balls += _U(1)
            if slack <= 0:
                return np.int64(i) + 1, slack
    return end, slack


@inlined
def leave_urns(sent: Any, ranking: Any, rows: Any, most_balls: int) -> bool:
    """If an urn has more than `most_balls`, bring the ranking up to date and say so."""
    states, signals = ranking.shape
    fullest = _U(0)
    for t in range(states):
        fullest = max(fullest, rows[t].balls)
    if fullest <= _U(most_balls):
        return False
    for t in range(states):
        for rank in range(signals):
            promote(sent, ranking, rows, _U(t), _U(rank))
    return True
