"""Simulating a policy in worlds drawn from a model."""

from collections.abc import Callable
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any

import numpy as np

import dp
from dp.evaluation import check_rates
from dp.model import check_model
from dp.protocol import PolicyLike, as_policy, ask, policy_for
from exactlearn_core.errors import TooLargeError
from exactlearn_core.limits import require_memory
from exactlearn_core.numbers import whole_number
from exactlearn_core.progress import progress
from exactlearn_core.seeds import root_seed, stream_seeds
from exactlearn_core.threads import in_order
from exactlearn_core.workers import count_workers
from validate.control import simulated
from validate.control.worlds import Worlds, draw_worlds
from validate.estimates import Estimate

if TYPE_CHECKING:
    from validate.control.episodes import Rules

MAX_HORIZON = 10**6
MAX_STEPS = 10**12
_BATCH = 16384  # episodes with one random stream


def simulate_policy(
    model: dp.Model,
    policy: PolicyLike,
    horizon: int,
    *,
    episodes: int = 10_000,
    rates: Any = None,
    rng: Any = None,
    n_jobs: int | None = None,
) -> Any:
    """Draw hidden worlds and play a policy in them: the simulated twin of `dp.evaluate`.

    Args:
        model: The world and the rewards.
        policy: Any policy. Your own code is called from one thread, unless you give `n_jobs`.
        horizon: Steps in each episode. Thousands are fine.
        episodes: How many worlds are drawn.
        rates: True rates (r_a, r_b) to use instead, as in `dp.evaluate_at`.
        rng: A seed or a Generator. A seed gives the same result for any `n_jobs`.
        n_jobs: The number of threads.

    Returns:
        A `SimulatedPolicy`; a `SimulatedDetection` at fixed rates; or a `SimulatedBandit`.

    >>> result = simulate_policy(dp.Contingency(), dp.Periodic(7), 50, episodes=10**5, rng=1)
    >>> low, high = result.accuracy.interval
    >>> low < 0.77141884949 < high
    True
    """
    check_model(model)
    horizon, episodes = whole_number("horizon", horizon, 1), whole_number("episodes", episodes, 1)
    policy, root = policy_for(model, policy, horizon), root_seed(rng)
    rates = None if rates is None else np.array(check_rates(rates), float)
    if horizon > MAX_HORIZON or horizon * episodes > MAX_STEPS:
        raise TooLargeError(
            f"{episodes:,} episodes of {horizon:,} steps are too many; the limits are "
            f"{MAX_HORIZON:,} steps in each and {MAX_STEPS:.0e} in all"
        )
    require_memory(f"{episodes:,} episodes", 32 * episodes, "simulate fewer at a time")
    from validate.control.episodes import rules_of

    decider = policy.controller if isinstance(policy, dp.Window) else policy
    workers = count_workers(n_jobs) if n_jobs is not None or _is_thread_safe(decider) else 1
    is_function = isinstance(as_policy(decider), dp.FunctionPolicy)
    decide = partial(_ask_once_each if is_function else ask, model, policy)
    stopped, sizes = Event(), [min(_BATCH, episodes - n) for n in range(0, episodes, _BATCH)]
    play = partial(_play_batch, model, rules_of(model, horizon), decide, policy.events, rates)

    def run(index: int) -> tuple[np.ndarray, np.ndarray]:
        generator = np.random.default_rng(stream_seeds(root, index, index + 1)[0])
        return play(sizes[index], generator, stopped)

    sums, values = np.zeros((5, horizon + 1)), []
    with (
        progress("Simulating", episodes) as report,
        in_order(run, range(len(sizes)), min(workers, len(sizes)), cancel=stopped.set) as batches,
    ):
        for batch_sums, batch_values in batches:
            sums += batch_sums
            values.append(batch_values)
            report(len(values) * _BATCH)
    value = Estimate.from_sums(episodes, sums[0], sums[1])
    ones = Estimate.from_sums(episodes, sums[2], sums[3], bounds=(0, horizon))
    hits = Estimate.from_successes(sums[4], episodes)
    return simulated.assemble(model, rates is not None, value, ones, hits, np.concatenate(values))


def _is_thread_safe(policy: object) -> bool:
    """A user's policy may keep a buffer or a generator, which threads would mix up."""
    from validate.control.td_table import LearnedPolicy

    return type(policy) in (dp.Controller, dp.Lookahead, dp.Periodic, dp.Random, LearnedPolicy)


def _play_batch(
    model: dp.Model,
    rules: "Rules",
    decide: Callable[[np.ndarray, int], np.ndarray],
    events: int | None,
    rates: np.ndarray | None,
    size: int,
    rng: np.random.Generator,
    stopped: Event,
) -> tuple[np.ndarray, np.ndarray]:
    """The sums by step of `size` episodes, and their values."""
    from validate.control.episodes import play

    worlds = draw_worlds(model, size, rng)
    if rates is not None:
        worlds = Worlds(np.tile(rates, (size, 1)), np.ones(size, bool))
    sums = np.zeros((5, rules.logs.shape[1] + 1))
    for step, (value, ones, says) in enumerate(play(model, rules, decide, events, worlds, rng)):
        hits = np.count_nonzero(says == worlds.is_present)
        sums[:, step] = value.sum(), np.square(value).sum(), ones.sum(), np.square(ones).sum(), hits
        if stopped.is_set():
            break
    return sums, value


def _ask_once_each(model: dp.Model, policy: dp.Policy, states: np.ndarray, step: int) -> np.ndarray:
    distinct, inverse = np.unique(states, axis=0, return_inverse=True)
    return np.asarray(ask(model, policy, distinct, step)[inverse.ravel()])
