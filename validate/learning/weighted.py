"""Runs of any rule, at a cost per round that does not grow with the game once signals have meaning.

A state's signals are scanned from the heaviest down. The receiver's action is never drawn: all
wrong ones have the same effect, so only success is. The success rate is not followed round by
round either. Each success uses up some of the `slack` between the last computed rate and the
threshold, and the rate is computed again when none is left.
"""

from typing import Any

import numpy as np

from exactlearn_core.compiled import inlined, kernel
from validate.learning.draws import Stream, next_word, split_word
from validate.learning.rows import (
    ROW,
    is_at_rest,
    is_convention,
    loss_of,
    restart,
    rewrite,
    true_scale,
)
from validate.learning.setting import PAYOFF, Batch, Setting

_U = np.uint64


@inlined
def _promote(weights: Any, ranking: Any, t: Any, rank: Any) -> None:
    s = ranking[t, rank]
    while rank and weights[0, t, ranking[t, rank - _U(1)]] < weights[0, t, s]:
        ranking[t, rank] = ranking[t, rank - _U(1)]
        rank -= _U(1)
    ranking[t, rank] = s


@inlined
def _play(
    weights: Any,
    ranking: Any,
    rows: Any,
    slices: Any,
    shift: Any,
    growth: float,
    stream: Stream,
    left: int,
    slack: float,
) -> tuple[Stream, int, float, int, Any, bool]:
    """Play until no rounds or no slack are `left`, or a round needs its rows rewritten.

    Return also that round's state (else -1), the rank of its signal, and whether it was won.
    """
    states, last = _U(ranking.shape[0]), _U(ranking.shape[1] - 1)
    watching = slack < np.inf
    while left:
        left -= 1
        stream, word = next_word(stream)
        t, uniform = split_word(word, slices, shift)
        sender = rows[t]
        x, rank, s = uniform * sender.total, _U(0), _U(ranking[t, 0])
        while x >= weights[0, t, s] and rank < last:
            x -= weights[0, t, s]
            rank += _U(1)
            s = _U(ranking[t, rank])
        receiver = rows[states + s]
        sent, heard = weights[0, t, s], weights[1, t, s]
        winning = sent * (heard / receiver.total)
        if x >= winning:
            if sender.unit > sender.limit or receiver.unit > receiver.limit:
                return stream, left, slack, np.int64(t), rank, False
            sender.unit *= growth
            receiver.unit *= growth
            continue
        if sender.unit >= sender.limit or receiver.unit >= receiver.limit:
            return stream, left, slack, np.int64(t), rank, True
        gain, heard_gain = sender.unit * growth, receiver.unit * growth
        before = sender.total
        sent, total = sent + gain, before + gain
        heard, heard_total = heard + heard_gain, receiver.total + heard_gain
        weights[0, t, s], sender.total, sender.unit = sent, total, gain
        weights[1, t, s], receiver.total, receiver.unit = heard, heard_total, heard_gain
        if rank:
            _promote(weights, ranking, t, rank)
        if watching:  # of the success rate's terms, only this round's has grown
            slack -= sender.prior * (sent / total * (heard / heard_total) - winning / before)
            if slack <= 0:
                break
    return stream, left, slack, -1, _U(0), False


@kernel
def play_weighted(setting: Setting, batch: Batch) -> None:
    """Fill in `batch`."""
    discount, cutoff, stops = setting.discount, setting.cutoff, setting.stops
    _, states, signals = setting.weights.shape
    # Copies, so that threads do not contend for their reference counts.
    slices, weights, ranking = setting.slices.copy(), setting.weights.copy(), setting.ranking.copy()
    rows, sums = np.empty(states + signals, ROW), np.empty((3, signals))
    growth = 1 / max(discount, 1e-300)  # finite, since the unit of a row of zeros stays 0
    likeliest = setting.prior.max()
    for run in range(len(batch.seeds)):
        for t in range(states):
            for s in range(signals):
                weights[0, t, s] = setting.weights[0, t, s]
                weights[1, t, s] = setting.weights[1, t, s]
                ranking[t, s] = setting.ranking[t, s]
            rows[t].prior = setting.prior[t]
            restart(weights[0, t], rows[t], discount, cutoff)
        for s in range(signals):
            restart(weights[1, :, s], rows[states + s], discount, cutoff)
        seed = batch.seeds[run]
        stream = seed[0], seed[1], seed[2], seed[3]
        played, stop, slack, resting = 0, 0, 0.0, False
        agreed = is_convention(weights)
        batch.to_threshold[run], batch.to_convention[run] = np.inf, 0 if agreed else np.inf
        while True:
            if slack <= 0 or played == stops[stop]:
                loss = loss_of(weights, rows, sums)
                if slack < np.inf and loss <= setting.most_loss:
                    batch.to_threshold[run], slack = played, np.inf
                elif slack < np.inf:
                    slack = loss - setting.most_loss - 1e-12  # the rest is for rounding
                if played == stops[stop]:
                    batch.losses[run, stop] = loss
                    stop += 1
            if stop == len(stops) or batch.cancelled[0]:
                break
            wanted = stops[stop] - played
            left, t, rank, won = 0, -1, _U(0), False
            if not resting:
                wanted = min(wanted, setting.stride)
                stream, left, slack, t, rank, won = _play(
                    weights, ranking, rows, slices, setting.shift, growth, stream, wanted, slack
                )
            played += wanted - left
            batch.played[0] += wanted - left
            if t >= 0:
                s = ranking[t, rank]
                moved = rewrite(weights[0, t], rows[t], s, won, discount, cutoff)
                moved += rewrite(weights[1, :, s], rows[states + s], t, won, discount, cutoff)
                _promote(weights, ranking, t, rank)
                slack -= likeliest * moved
                if moved and not agreed and is_convention(weights):
                    batch.to_convention[run], agreed = played, True
                resting = agreed and is_at_rest(weights, ranking, rows, discount)
        for t in range(states):
            for s in range(signals):
                sent = weights[0, t, s] * true_scale(rows[t], 1.0, cutoff)
                heard = weights[1, t, s] * true_scale(rows[states + s], 1.0, cutoff)
                batch.senders[run, t, s], batch.receivers[run, s, t] = sent / PAYOFF, heard / PAYOFF
        if batch.cancelled[0]:
            return
