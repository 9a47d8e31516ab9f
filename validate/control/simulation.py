"""Simulating a policy in worlds drawn from a model."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import dp
from dp.evaluation import check_rates
from dp.model import check_model
from dp.protocol import PolicyLike, ask, policy_for
from exactlearn_core.errors import TooLargeError
from exactlearn_core.limits import require_memory
from exactlearn_core.numbers import whole_number
from exactlearn_core.progress import progress
from exactlearn_core.workers import count_workers
from validate.control import simulated
from validate.control.worlds import Worlds, draw_worlds
from validate.estimates import Estimate, read_rng, stream_seeds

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
        policy: Any policy. A plain function is called from one thread only.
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
    policy, root = policy_for(model, policy, horizon), read_rng(rng)
    rates = None if rates is None else np.array(check_rates(rates), float)
    if horizon > MAX_HORIZON or horizon * episodes > MAX_STEPS:
        raise TooLargeError(
            f"{episodes:,} episodes of {horizon:,} steps are too many; the limits are "
            f"{MAX_HORIZON:,} steps in each and {MAX_STEPS:.0e} in all"
        )
    require_memory(f"{episodes:,} episodes", 32 * episodes, "simulate fewer at a time")
    workers = 1 if isinstance(policy, dp.FunctionPolicy) else count_workers(n_jobs)

    sums, values = np.zeros((5, horizon + 1)), []
    with progress("Simulating", episodes) as report:
        for batch_sums, batch_values in _batches(
            model, policy, horizon, episodes, rates, root, workers
        ):
            sums += batch_sums
            values.append(batch_values)
            report(len(values) * _BATCH)
    value = Estimate.from_sums(episodes, sums[0], sums[1])
    ones = Estimate.from_sums(episodes, sums[2], sums[3], bounds=(0, horizon))
    hits = Estimate.from_successes(sums[4], episodes)
    return simulated.assemble(model, rates is not None, value, ones, hits, np.concatenate(values))


def _batches(
    model: dp.Model,
    policy: dp.Policy,
    horizon: int,
    episodes: int,
    rates: np.ndarray | None,
    root: np.random.SeedSequence,
    workers: int,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """In order, each batch's sums by step, and its episodes' values."""
    import threading

    from joblib import Parallel, delayed

    from validate.control.episodes import play, rules_of

    rules, stopped = rules_of(model, horizon), threading.Event()
    decide = partial(
        _ask_once_each if isinstance(policy, dp.FunctionPolicy) else ask, model, policy
    )

    def run(index: int) -> tuple[np.ndarray, np.ndarray]:
        size = min(_BATCH, episodes - index * _BATCH)
        rng = np.random.default_rng(stream_seeds(root, index, index + 1)[0])
        worlds = draw_worlds(model, size, rng)
        if rates is not None:
            worlds = Worlds(np.tile(rates, (size, 1)), np.ones(size, bool))
        sums = np.zeros((5, horizon + 1))
        for step, (value, ones, says) in enumerate(
            play(model, rules, decide, policy.events, worlds, rng)
        ):
            hits = np.count_nonzero(says == worlds.is_present)
            sums[:, step] = (
                value.sum(),
                np.square(value).sum(),
                ones.sum(),
                np.square(ones).sum(),
                hits,
            )
            if stopped.is_set():
                break
        return sums, value

    batches = -(-episodes // _BATCH)
    pool = Parallel(min(workers, batches), backend="threading", return_as="generator")
    try:
        yield from pool(map(delayed(run), range(batches)))
    finally:
        stopped.set()


def _ask_once_each(model: dp.Model, policy: dp.Policy, states: np.ndarray, step: int) -> np.ndarray:
    distinct, inverse = np.unique(states, axis=0, return_inverse=True)
    return np.asarray(ask(model, policy, distinct, step)[inverse.ravel()])
