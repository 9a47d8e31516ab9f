"""Simulating runs at discount 0 from equal weights: Win-Stay/Lose-Randomize.

A row is then blank or points to one option, so it is kept as one integer, negative if blank. A
receiver's row points to an action only while that state's row points back. Such a pair is a *link*,
and a convention is a link for every state.
"""

from typing import Any

import numpy as np

from exactlearn_core.compiled import inlined, kernel
from validate.learning.draws import DRAW, draw_block
from validate.learning.roth_erev.setting import PAYOFF, RunBatch, Setting

_UNUSED = -2  # a row as it started; a row of zeros is -1, and both choose uniformly
_U = np.uint64


@inlined
def _loss_of(prior: Any, signal_of: Any, action_of: Any, links: int) -> float:
    states, signals = len(signal_of), len(action_of)
    blind = (states * signals - (signals - links)) / (states * signals)
    loss = 0.0
    for t in range(states):
        s = signal_of[t]
        if s < 0:
            loss += prior[t] * blind
        elif action_of[s] != t:
            loss += prior[t] * ((states - (action_of[s] < 0)) / states)
    return loss


@inlined
def _play(
    signal_of: Any, action_of: Any, draws: Any, start: int, end: int, links: int, enough: int
) -> tuple[Any, int]:
    """Play `draws[start:end]`, or until there are `enough` links. Return the next draw and them.

    The processor cannot predict any outcome here, and a mispredicted branch costs more than a
    round. So choices are made with bit masks: -1 has all its bits set, and 0 has none.
    """
    signals, luck = float(len(action_of)), 1 / len(signal_of)
    for i in range(_U(start), _U(end)):
        t, uniform = draws[i].state, draws[i].uniform
        guess = np.int64(uniform * signals)
        # The rest of the draw says whether a blind receiver would guess right.
        lucky = uniform * signals - guess < luck
        known = signal_of[t]
        # The shift copies the sign into all bits, so a blank row swaps in the guess.
        s = known ^ ((known ^ guess) & (known >> 63))
        action = action_of[_U(s)]
        won = np.int64((action == np.int64(t)) | (action < 0) & lucky)
        lost = won - 1  # a failure turns both rows into -1, which is blank
        signal_of[t], action_of[_U(s)] = s | lost, np.int64(t) | lost
        links += won - (action >= 0)
        if links >= enough:
            return np.int64(i) + 1, links
    return end, links


@kernel
def play_linked(setting: Setting, batch: RunBatch) -> None:
    """Play every run of `batch`, and write down its losses, final weights and times."""
    _, states, signals = setting.weights.shape
    prior, slices, stops = setting.prior.copy(), setting.slices.copy(), setting.stops
    signal_of, action_of = np.empty(states, np.int64), np.empty(signals, np.int64)
    initial, draws = setting.weights[0, 0, 0] / PAYOFF, np.empty(setting.block, DRAW)
    for run in range(len(batch.seeds)):
        signal_of.fill(_UNUSED)
        action_of.fill(_UNUSED)
        stream, drawn = batch.seeds[run], len(draws)
        played, stop, links, enough = 0, 0, 0, setting.least_links
        batch.to_threshold[run] = batch.to_convention[run] = np.inf
        while True:
            loss = _loss_of(prior, signal_of, action_of, links)
            if loss <= setting.most_loss:
                batch.to_threshold[run], enough = min(batch.to_threshold[run], played), states
            if links == states:
                batch.to_convention[run] = min(batch.to_convention[run], played)
            if played == stops[stop]:
                batch.losses[run, stop] = loss
                stop += 1
            if batch.cancelled[0]:
                return
            if stop == len(stops):
                break
            if links == states:
                played = stops[stop]
                continue
            if drawn == len(draws):
                draw_block(stream, states, slices, setting.shift, draws)
                drawn = 0
            start, end = drawn, min(len(draws), drawn + stops[stop] - played)
            drawn, links = _play(signal_of, action_of, draws, start, end, links, enough)
            played += drawn - start
            batch.played[0] += drawn - start
        for t in range(states):
            for s in range(signals):
                sent, heard = signal_of[t], action_of[s]
                batch.senders[run, t, s] = initial if sent == _UNUSED else sent == s
                batch.receivers[run, s, t] = initial if heard == _UNUSED else heard == t
