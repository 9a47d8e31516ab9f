"""Keeping the players' weights, without touching a whole row each time that it is discounted.

Discounting a row does not change its proportions. So its entries stay as they are, and the
`unit` that a payoff adds to them grows instead. Only when the unit reaches the row's `limit`,
because it is large or an entry is about to fall below the cutoff, is the whole row rewritten.

A row of zeros is stored as ones, which choose the same way, with a unit and a limit of 0.
`rows` lists the sender's rows and then the receiver's.
"""

from typing import Any

import numpy as np

from exactlearn_core.compiled import inlined
from validate.learning.roth_erev.setting import PAYOFF

_FIELDS = (
    [(name, np.float64) for name in ("total", "unit", "limit", "prior")]
    # For a state's heaviest signal: its place among the flat weights, and its receiver's row.
    + [("top", np.uint32), ("listener", np.uint32)]
    + [("balls", np.uint64)]  # in a state's urn
)
ROW = np.dtype((np.record, _FIELDS))

_U = np.uint64
_LARGEST_UNIT = 1e100 * PAYOFF
# In real arithmetic, a row that has died away keeps its proportions at this total, and a positive
# entry stays positive. Neither can change a probability by more than 1e-50.
_LEAST_TOTAL, LEAST_ENTRY = 1e-280 * PAYOFF, 1e-300


@inlined
def restart(entries: Any, row: Any, discount: float, cutoff: float) -> None:
    """Describe a row whose entries have just been written in full."""
    total, least = 0.0, PAYOFF
    for weight in entries:
        total += weight
        least = min(least, weight if weight else least)
    if total:
        largest = min(_LARGEST_UNIT, PAYOFF * (least / cutoff)) if cutoff else _LARGEST_UNIT
        row.total, row.unit, row.limit = total, PAYOFF, largest * discount
    else:
        for i in range(len(entries)):
            entries[i] = 1.0
        row.total, row.unit, row.limit = len(entries), 0.0, 0.0


@inlined
def true_scale(row: Any, discount: float, cutoff: float) -> float:
    """The factor that discounts a row's entries and brings its unit back to PAYOFF."""
    if not row.unit:
        return 0.0
    scale: float = discount * (PAYOFF / row.unit)
    return max(scale, _LEAST_TOTAL / row.total) if discount and not cutoff else scale


@inlined
def rewrite(entries: Any, row: Any, choice: Any, won: bool, discount: float, cutoff: float) -> Any:
    """Apply the rule to a whole row. Return a bound on the probability that moved."""
    scale = true_scale(row, discount, cutoff)
    dropped = 0.0
    for i in range(len(entries)):
        weight = entries[i] * scale
        if weight < cutoff:
            dropped, weight = dropped + entries[i], 0.0
        elif entries[i] and scale and not cutoff:
            weight = max(weight, LEAST_ENTRY)
        entries[i] = weight
    moved = dropped / row.total if scale else 1.0
    entries[choice] += PAYOFF * won
    restart(entries, row, discount, cutoff)
    return moved + PAYOFF / row.total if won else moved


@inlined
def promote(sent: Any, ranking: Any, rows: Any, t: Any, rank: Any) -> None:
    """Move a signal that has gained weight up its state's ranking."""
    states, first, s = _U(ranking.shape[0]), _U(t) * _U(ranking.shape[1]), ranking[t, rank]
    while rank and sent[first + ranking[t, rank - _U(1)]] < sent[first + s]:
        ranking[t, rank] = ranking[t, rank - _U(1)]
        rank -= _U(1)
    ranking[t, rank] = s
    rows[t].top, rows[t].listener = first + ranking[t, 0], states + ranking[t, 0]


@inlined
def loss_of(weights: Any, rows: Any, sums: Any) -> float:
    """1 minus the success rate: over signals, the pairs of a state and another action.

    Nothing is subtracted, so a small loss keeps its digits.
    """
    _, states, signals = weights.shape
    for s in range(signals):
        sums[0, s] = sums[1, s] = sums[2, s] = 0.0
    for t in range(states):
        scale = rows[t].prior / rows[t].total
        for s in range(signals):
            sent, heard = weights[0, t, s] * scale, weights[1, t, s]
            sums[2, s] += sent * sums[1, s] + heard * sums[0, s]
            sums[0, s] += sent
            sums[1, s] += heard
    loss = 0.0
    for s in range(signals):
        loss += sums[2, s] / sums[1, s]
    return loss


@inlined
def is_convention(weights: Any, negligible: float) -> bool:
    """Whether no round can fail, if weights up to `negligible` are never chosen.

    A loss of 0 would not tell: it may have underflowed.
    """
    _, states, signals = weights.shape
    for t in range(states):
        for s in range(signals):
            if weights[0, t, s] > negligible:
                for action in range(states):
                    if weights[1, action, s] > negligible and action != t:
                        return False
    return True


@inlined
def is_at_rest(weights: Any, ranking: Any, rows: Any, discount: float) -> bool:
    """Whether a convention has one signal a state, and its weights are at 1 / (1 - discount)."""
    states = len(ranking)
    for t in range(states):
        if weights[0, t, ranking[t, 1]] > LEAST_ENTRY:
            return False
        for row in (rows[t], rows[states + ranking[t, 0]]):
            if not row.unit or abs(row.total / row.unit * (1 - discount) - 1) > 1e-12:
                return False
    return True
