"""Simulating a policy in worlds drawn from a model."""

from functools import partial
from threading import Event
from typing import Any

import numpy as np

import dp
from dp.evaluation.scoring import check_rates
from dp.models.model import check_model
from dp.policies.protocol import PolicyLike, ask, for_own_run, is_built_in, policy_for
from exactlearn_core.errors import TooLargeError
from exactlearn_core.limits import require_memory
from exactlearn_core.numbers import whole_number
from exactlearn_core.parallel import count_workers, in_order
from exactlearn_core.progress import progress
from exactlearn_core.seeds import root_seed, stream_seeds
from validate.control.results import assemble
from validate.statistics.estimates import Estimate
from validate.statistics.moments import Moments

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
        policy: Any policy, even one that samples its action. It is asked at every step of every
            episode; wrap a slow function that does not sample in `functools.cache`. Your own code
            is called from one thread, unless you give `n_jobs`.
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

    from validate.control.episodes import Tally, play_batch
    from validate.control.worlds import value_bounds, world_of

    # A user's policy may keep a buffer or a generator, which threads would mix up.
    workers = count_workers(n_jobs) if n_jobs is not None or is_built_in(policy) else 1
    decide = partial(ask, model, for_own_run(policy))
    stopped, sizes = Event(), [min(_BATCH, episodes - n) for n in range(0, episodes, _BATCH)]
    play = partial(play_batch, model, world_of(model).rules(horizon), decide, policy.events, rates)

    def run(index: int) -> Tally:
        generator = np.random.default_rng(stream_seeds(root, index, index + 1)[0])
        return play(sizes[index], generator, stopped)

    values: list[np.ndarray] = []
    with (
        progress("Simulating", episodes) as report,
        in_order(run, range(len(sizes)), min(workers, len(sizes)), cancel=stopped.set) as batches,
    ):
        moments, hits, first = next(batches)
        values.append(first)
        for batch in batches:
            moments, hits = moments.joined(batch.moments), hits + batch.hits
            values.append(batch.values)
            report(len(values) * _BATCH)
    value, ones = (Moments(moments.origin[i], moments.sums[:, i]) for i in range(2))
    least, most = value_bounds(model, horizon)
    # A policy that neither listens nor draws acts equally often in every episode.
    is_certain = type(policy) is dp.Periodic or (
        type(policy) is dp.Random and policy.probability in (0, 1)
    )
    counts = (ones.origin, ones.origin) if is_certain else (0, np.arange(horizon + 1))
    return assemble(
        model,
        rates is not None,
        Estimate.of(*value.mean((least, most), settles_at=[most]), episodes),
        Estimate.of(*ones.mean(counts, settles_at=counts), episodes),
        Estimate.from_successes(hits, episodes),
        np.concatenate(values),
    )
