"""Plays a batch of episodes in step. Only the policy's answers come from `dp`.

The timer, the window, the posterior and the rewards are worked out here afresh, so that agreement
with `dp.evaluate` means something.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

import dp
from exactlearn_core.compiled import bare_kernel, kernel
from validate.control.worlds import Worlds

_SILENCE = -1
_TIE = 1e-9


class Rules(NamedTuple):
    has_timer: bool
    self_steps: int
    turn: int
    interrupt: bool
    logs: np.ndarray  # [agent, background][n][successes, failures, both]: log(prior + n)


class Batch(NamedTuple):
    counts: np.ndarray  # [episode]: s_a, f_a, s_b, f_b
    seen: np.ndarray  # [episode]: the state that the policy is shown
    recent: np.ndarray  # [step % events, episode]: the count that grew, or _SILENCE
    log_odds: np.ndarray
    acted: np.ndarray  # [episode]: 1 if the last step took action 1
    won: np.ndarray  # [episode]: 1 if the last step observed a success


class Totals(NamedTuple):
    """Each episode's results so far."""

    value: np.ndarray
    ones: np.ndarray  # how often it took action 1
    says_present: np.ndarray


def rules_of(model: Any, horizon: int) -> Rules:
    if isinstance(model, dp.Bandit):
        return Rules(False, 0, 0, True, np.zeros((2, horizon, 3)))
    priors = [[a, b, a + b] for a, b in (model.agent_prior, model.background_prior)]
    logs = np.log(np.array(priors, float)[:, None] + np.arange(horizon)[:, None])
    turn = model.self_steps + model.agent_steps
    return Rules(True, model.self_steps, turn, model.interrupt, logs)


def play(
    model: Any,
    rules: Rules,
    decide: Callable[[np.ndarray, int], np.ndarray],
    events: int | None,
    worlds: Worlds,
    rng: np.random.Generator,
) -> Iterator[Totals]:
    """Yield the totals after 0, 1, 2, ... steps. Their arrays are reused."""
    size, horizon = len(worlds.rates), rules.logs.shape[1]
    has_window = events is not None and events < horizon
    batch = Batch(
        counts=np.zeros((size, 4), np.int64),
        seen=np.tile(np.array(model.start), (size, 1)),
        recent=np.full(((events or 0) + 1 if has_window else 0, size), _SILENCE, np.int8),
        log_odds=np.full(size, _prior_log_odds(model)),
        acted=np.zeros(size),
        won=np.zeros(size),
    )
    (value, ones), shown = np.zeros((2, size)), batch.seen.view()
    shown.flags.writeable = False
    tie_break = np.where(rng.random(size) < 0.5, -_TIE, _TIE)
    yield Totals(value, ones, batch.log_odds > tie_break)
    for step in range(horizon):
        _take_step(rules, batch, worlds.rates, decide(shown, step), rng.random(size), step)
        value += float(model.discount) ** step * _rewards(model, batch, step == horizon - 1)
        ones += batch.acted
        yield Totals(value, ones, batch.log_odds > tie_break)


def value_bounds(model: Any, horizon: int) -> np.ndarray:
    """The least and the greatest value that an episode can have after 0, 1, 2, ... steps."""
    rewards = np.zeros((horizon + 1, 2))
    if isinstance(model, dp.Bandit):
        rewards[1:] = 0, 1
    else:
        rewarded = slice(1 if model.objective == "entropy" else horizon, None)
        rewards[rewarded] = (0.5, 1) if model.objective == "accuracy" else (-math.log(2), 0)
        rewards[1:, 0] -= float(model.vocalization_cost)
    rewards[1:] *= float(model.discount) ** np.arange(horizon)[:, None]
    return rewards.cumsum(axis=0).T


def _prior_log_odds(model: Any) -> float:
    p = getattr(model, "p_present", 0.5)
    return math.log(p / (1 - p)) if 0 < p < 1 else 1e300 * (2 * p - 1)


def _rewards(model: Any, batch: Batch, last: bool) -> Any:
    if isinstance(model, dp.Bandit):
        return batch.won
    cost = float(model.vocalization_cost) * batch.acted if model.vocalization_cost else 0.0
    if not last and model.objective != "entropy":
        return -cost
    if model.objective == "accuracy":
        return 1 / (1 + np.exp(-np.abs(batch.log_odds))) - cost
    return _minus_entropy(batch.log_odds) - cost


@kernel
def _minus_entropy(log_odds: np.ndarray) -> np.ndarray:
    found = np.empty(len(log_odds))
    for i in range(len(log_odds)):
        certainty = abs(log_odds[i])
        found[i] = math.exp(-certainty) if certainty < 700 else 0.0
    for i, doubt in enumerate(found):  # two loops, so that the calls overlap
        found[i] = -abs(log_odds[i]) * doubt / (1 + doubt) - math.log(1 + doubt)
    return found


@bare_kernel
def _take_step(
    rules: Rules, batch: Batch, rates: np.ndarray, asks: np.ndarray, draws: np.ndarray, step: int
) -> None:
    counts, seen, logs, slots = batch.counts, batch.seen, rules.logs, len(batch.recent)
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
        batch.log_odds[i] += is_heard * (present - absent)
        counts[i, grown] += is_heard
        seen[i, grown] += is_heard
        if slots:
            batch.recent[newest, i] = grown if is_heard else _SILENCE
            forgotten = batch.recent[oldest, i]
            seen[i, forgotten & 3] -= forgotten != _SILENCE
        batch.acted[i], batch.won[i] = acts, is_heard and not miss
