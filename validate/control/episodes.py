"""Playing a batch of episodes side by side. Only the policy's answers come from `dp`."""

from collections.abc import Callable
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from exactlearn_core.compiled import bare_kernel
from validate.control.worlds import Rules, Worlds, draw_worlds, world_of
from validate.statistics.moments import Moments

_SILENCE = -1
_TIE = 1e-9


class Episodes(NamedTuple):
    """Where each episode stands."""

    counts: np.ndarray  # [episode]: s_a, f_a, s_b, f_b
    seen: np.ndarray  # [episode]: the state that the policy is shown
    recent: np.ndarray  # [step % events, episode]: the count that grew, or _SILENCE
    log_odds: np.ndarray
    acted: np.ndarray  # [episode]: 1 if the last step took action 1
    won: np.ndarray  # [episode]: 1 if the last step observed a success


class Tally(NamedTuple):
    """What is kept of a batch of episodes."""

    moments: Moments  # of the value and of the number of actions 1, by step
    hits: np.ndarray  # by step, the episodes whose conclusion is right
    values: np.ndarray  # by episode


def play_batch(
    model: Any,
    rules: Rules,
    decide: Callable[[np.ndarray, int], np.ndarray],
    events: int | None,
    rates: np.ndarray | None,
    size: int,
    rng: np.random.Generator,
    stopped: Event,
) -> Tally:
    """Play `size` episodes, in worlds from the model's priors or with the given `rates`."""
    horizon, worlds = rules.logs.shape[1], draw_worlds(model, size, rng)
    if rates is not None:
        worlds = Worlds(np.tile(rates, (size, 1)), np.ones(size, bool))
    world = world_of(model)
    has_window = events is not None and events < horizon
    episodes = Episodes(
        counts=np.zeros((size, 4), np.int64),
        seen=np.tile(np.array(model.start), (size, 1)),
        recent=np.full(((events or 0) + 1 if has_window else 0, size), _SILENCE, np.int8),
        log_odds=np.full(size, rules.prior_log_odds),
        acted=np.zeros(size),
        won=np.zeros(size),
    )
    totals, shown = np.zeros((2, size)), episodes.seen.view()
    shown.flags.writeable = False
    # A coin decides a posterior of 1/2, whichever way rounding has tipped it.
    tie_break = np.where(rng.random(size) < 0.5, -_TIE, _TIE)
    moments = Moments(np.zeros((2, horizon + 1)), np.zeros((5, 2, horizon + 1)))
    tally, truth = Tally(moments, np.zeros(horizon + 1, np.int64), totals[0]), worlds.is_present
    _add_up(episodes, episodes.won, 0.0, tie_break, truth, totals, tally, 0)
    for step in range(horizon):
        if stopped.is_set():
            break
        _take_step(rules, episodes, worlds.rates, decide(shown, step), rng.random(size), step)
        rewards = world.rewards(
            episodes.log_odds, episodes.acted, episodes.won, step == horizon - 1
        )
        weight = float(model.discount) ** step
        _add_up(episodes, rewards, weight, tie_break, truth, totals, tally, step + 1)
    return tally


@bare_kernel
def _add_up(
    episodes: Episodes,
    rewards: np.ndarray,
    weight: float,
    tie_break: np.ndarray,
    truth: np.ndarray,
    totals: np.ndarray,
    tally: Tally,
    step: int,
) -> None:
    """Add a step to each episode's value and number of actions 1, and note their moments."""
    hits = 0
    for i in range(len(truth)):
        totals[0, i] += weight * rewards[i]
        totals[1, i] += episodes.acted[i]
        hits += (episodes.log_odds[i] > tie_break[i]) == truth[i]
    tally.hits[step] = hits
    for k in range(2):
        origin, first, second, third, fourth = totals[k, 0], 0.0, 0.0, 0.0, 0.0
        for total in totals[k]:
            distance = total - origin
            square = distance * distance
            first, second = first + distance, second + square
            third, fourth = third + square * distance, fourth + square * square
        tally.moments.origin[k, step] = origin
        for power, found in enumerate((float(len(truth)), first, second, third, fourth)):
            tally.moments.sums[power, k, step] = found


@bare_kernel
def _take_step(
    rules: Rules,
    episodes: Episodes,
    rates: np.ndarray,
    asks: np.ndarray,
    draws: np.ndarray,
    step: int,
) -> None:
    counts, seen, logs, slots = episodes.counts, episodes.seen, rules.logs, len(episodes.recent)
    newest, oldest = (step % slots, (step + 1) % slots) if slots else (0, 0)
    for i in range(len(counts)):
        ask = asks[i] if rules.interrupt or seen[i, 4] >= rules.turn else 0.0
        acts = draws[i] < ask
        # What is left of the draw is uniform again, and decides the bit.
        draw = draws[i] / ask if acts else (draws[i] - ask) / (1 - ask)
        kind, is_heard = int(acts), True
        if rules.has_timer:
            seen[i, 4] = timer = 1 if acts else min(seen[i, 4] + 1, rules.turn + 1)
            kind, is_heard = int(timer > rules.turn), timer > rules.self_steps
        miss = int(draw >= rates[i, kind])
        grown = 2 * kind + miss
        # Silence adds 0 rather than skipping, as random branches cost more than the sums.
        bits_a, bits_b = counts[i, 0] + counts[i, 1], counts[i, 2] + counts[i, 3]
        present = logs[kind, counts[i, grown], miss] - logs[kind, bits_b if kind else bits_a, 2]
        absent = logs[1, counts[i, miss] + counts[i, 2 + miss], miss] - logs[1, bits_a + bits_b, 2]
        episodes.log_odds[i] += is_heard * (present - absent)
        counts[i, grown] += is_heard
        seen[i, grown] += is_heard
        if slots:
            episodes.recent[newest, i] = grown if is_heard else _SILENCE
            forgotten = episodes.recent[oldest, i]
            # Silence is -1, which the mask turns into a valid column; nothing is taken from it.
            seen[i, forgotten & 3] -= forgotten != _SILENCE
        episodes.acted[i], episodes.won[i] = acts, is_heard and not miss
