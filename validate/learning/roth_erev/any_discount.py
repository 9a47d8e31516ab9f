"""Simulating runs at any discount and from any weights.

Three shortcuts keep the cost of a round from growing with the game:

- A state's signals are scanned from the heaviest down, which soon takes one step.
- The receiver's action is never drawn. All wrong ones have the same effect, so only success is.
- The success rate is not computed in every round. The *slack* is the gap from its last computed
  value up to the threshold. Each success uses up as much slack as it could have raised the rate,
  and the rate is computed again when none is left.
"""

from typing import Any

import numpy as np

from exactlearn_core.compiled import inlined, kernel
from validate.learning.draws import DRAW, draw_block
from validate.learning.roth_erev.discount_one import count_by_rank, count_by_urn, leave_urns
from validate.learning.roth_erev.rows import (
    LEAST_ENTRY,
    ROW,
    is_at_rest,
    is_convention,
    loss_of,
    promote,
    restart,
    rewrite,
    true_scale,
)
from validate.learning.roth_erev.setting import PAYOFF, RunBatch, Setting

_U = np.uint64


@inlined
def _play(
    sent: Any,
    heard: Any,
    ranking: Any,
    rows: Any,
    draws: Any,
    start: int,
    end: int,
    growth: float,
    slack: float,
) -> tuple[Any, float, Any, bool]:
    """Play `draws[start:end]`, or until no slack is left or a round needs its rows rewritten.

    Return the next draw, the slack, the rank of that round's signal (else -1) and its outcome.
    """
    states, signals = _U(ranking.shape[0]), _U(ranking.shape[1])
    watching, forgets = slack < np.inf, growth > 1
    for i in range(_U(start), _U(end)):
        t = draws[i].state
        sender = rows[t]
        x, rank = draws[i].uniform * sender.total, _U(0)
        cell, listener = _U(sender.top), _U(sender.listener)
        while x >= sent[cell] and rank < signals - _U(1):
            x -= sent[cell]
            rank += _U(1)
            cell, listener = t * signals + ranking[t, rank], states + ranking[t, rank]
        receiver = rows[listener]
        # What is left of the draw is uniform within this signal's weight, and decides success.
        winning = sent[cell] * (heard[cell] / receiver.total)
        if x >= winning:
            if forgets:
                if sender.unit > sender.limit or receiver.unit > receiver.limit:
                    return np.int64(i) + 1, slack, np.int64(rank), False
                sender.unit *= growth
                receiver.unit *= growth
            continue
        if sender.unit >= sender.limit or receiver.unit >= receiver.limit:
            return np.int64(i) + 1, slack, np.int64(rank), True
        gain, heard_gain, before = sender.unit, receiver.unit, sender.total
        if forgets:
            sender.unit = gain = gain * growth
            receiver.unit = heard_gain = heard_gain * growth
        weight, total = sent[cell] + gain, before + gain
        heard_weight, heard_total = heard[cell] + heard_gain, receiver.total + heard_gain
        sent[cell], sender.total = weight, total
        heard[cell], receiver.total = heard_weight, heard_total
        if rank:
            promote(sent, ranking, rows, t, rank)
        if watching:  # of the success rate's terms, only this round's has grown
            term = weight / total * (heard_weight / heard_total)
            slack -= sender.prior * (term - winning / before)
            if slack <= 0:
                return np.int64(i) + 1, slack, -1, True
    return end, slack, -1, False


@kernel
def play_weighted(setting: Setting, batch: RunBatch) -> None:
    """Play every run of `batch`, and write down its losses, final weights and times."""
    discount, cutoff, stops = setting.discount, setting.cutoff, setting.stops
    _, states, signals = setting.weights.shape
    # Copies, so that threads do not contend for their reference counts.
    slices, weights, ranking = setting.slices.copy(), setting.weights.copy(), setting.ranking.copy()
    rows, sums = np.empty(states + signals, ROW), np.empty((3, signals))
    sent, heard, draws = weights[0].ravel(), weights[1].ravel(), np.empty(setting.block, DRAW)
    growth = 1 / max(discount, 1e-300)  # finite, since the unit of a row of zeros stays 0
    likeliest, initial = setting.prior.max(), setting.weights[0, 0, 0]
    urns = np.empty((states, setting.balls and setting.balls + len(draws)), np.uint16)
    for run in range(len(batch.seeds)):
        for t in range(states):
            for s in range(signals):
                weights[0, t, s] = setting.weights[0, t, s]
                weights[1, t, s] = setting.weights[1, t, s]
                ranking[t, s] = setting.ranking[t, s]
                if setting.balls:
                    urns[t, s] = s
            rows[t].prior, rows[t].balls = setting.prior[t], signals
            promote(sent, ranking, rows, _U(t), _U(0))
            restart(weights[0, t], rows[t], discount, cutoff)
        for s in range(signals):
            restart(weights[1, :, s], rows[states + s], discount, cutoff)
        stream, drawn = batch.seeds[run], len(draws)
        played, stop, slack, rewritten, early = 0, 0, 0.0, True, setting.balls > 0
        batch.to_threshold[run] = batch.to_convention[run] = np.inf
        # Each pass plays until a stop, the end of the draws, the end of the slack, or a rewrite.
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
            # Only a rewrite changes which weights are 0. Without a cutoff the losing weights stay
            # positive, but at LEAST_ENTRY they are too small for any draw to choose them.
            agreed = rewritten and slack == np.inf and is_convention(weights, LEAST_ENTRY)
            if agreed and is_convention(weights, 0.0):
                batch.to_convention[run] = min(batch.to_convention[run], played)
            if batch.cancelled[0]:
                return
            if stop == len(stops):
                break
            if agreed and is_at_rest(weights, ranking, rows, discount):
                played = stops[stop]
                continue
            if drawn == len(draws):
                draw_block(stream, states, slices, setting.shift, draws)
                drawn, early = 0, early and not leave_urns(sent, ranking, rows, setting.balls)
            start, end = drawn, min(len(draws), drawn + stops[stop] - played)
            rank, won = -1, False
            if early:
                drawn, slack = count_by_urn(
                    sent, heard, urns, initial, rows, draws, start, end, slack
                )
            elif setting.counting:
                drawn, slack = count_by_rank(sent, heard, ranking, rows, draws, start, end, slack)
            else:
                drawn, slack, rank, won = _play(
                    sent, heard, ranking, rows, draws, start, end, growth, slack
                )
            played += drawn - start
            batch.played[0] += drawn - start
            rewritten = rank >= 0
            if rewritten:
                state = draws[drawn - 1].state
                signal = ranking[state, rank]
                sender, receiver = rows[state], rows[states + signal]
                moved = rewrite(weights[0, state], sender, signal, won, discount, cutoff)
                moved += rewrite(weights[1, :, signal], receiver, state, won, discount, cutoff)
                promote(sent, ranking, rows, state, _U(rank))
                slack -= likeliest * moved
        for t in range(states):
            for s in range(signals):
                scales = true_scale(rows[t], 1.0, cutoff), true_scale(rows[states + s], 1.0, cutoff)
                batch.senders[run, t, s] = weights[0, t, s] * scales[0] / PAYOFF
                batch.receivers[run, s, t] = weights[1, t, s] * scales[1] / PAYOFF
