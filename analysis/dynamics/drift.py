"""The *drift* of the Roth-Erev rule: the expected change of each weight in one round.

It is written once, for floats and for formulas. Both players' arrays have an axis for the state and
then one for the signal, so the receiver's are transposed. A last axis holds independent pairs of
players.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

SENDER_ROWS, RECEIVER_ROWS = 1, 0  # the axes that a row runs along


class LogRows(NamedTuple):
    """The logarithms of one player's probabilities, and of its rows' total weights.

    A weight that dies away would underflow, but its logarithm does not.
    """

    probabilities: Any
    totals: Any


class Growth(NamedTuple):
    """A weight changes in a round, on average, by (gain - loss) times itself."""

    gain: Any
    loss: Any


def growth(
    prior: Any, discount: Any, sender: LogRows, receiver: LogRows, exp: Callable[[Any], Any]
) -> tuple[Growth, Growth]:
    """The growth of the sender's weights and of the receiver's."""
    prior = prior[:, None, None]
    heard = (prior * exp(sender.probabilities)).sum(axis=RECEIVER_ROWS, keepdims=True)
    return (
        Growth(prior * exp(receiver.probabilities - sender.totals), prior * (1 - discount)),
        Growth(prior * exp(sender.probabilities - receiver.totals), heard * (1 - discount)),
    )


def log_rows(log_weights: np.ndarray, axis: int) -> LogRows:
    """Split log-weights into probabilities and totals, for rows that run along `axis`."""
    # SciPy's logsumexp takes several times as long as the whole drift.
    largest = log_weights.max(axis=axis, keepdims=True)
    scaled = log_weights - largest
    excess = np.log(np.exp(scaled).sum(axis=axis, keepdims=True))
    return LogRows(scaled - excess, largest + excess)
