"""Optimal decisions and values in states that no table holds, by solving from there.

The state at which a solve starts is its *root*. Many states may share one solve, whose root has
their least counts, or have a solve each; this module takes whichever is less work.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from dp.models.model import Model
from dp.solvers.counts.job import EXACT_SLOWDOWN, MAX_HORIZON, Job, Results
from dp.solvers.counts.widening import SHORTEST, agree, usual_tolerance, widen
from exactlearn_core.parallel import count_workers

# What it costs to set up a solve, as a number of backups.
_SETUP_WORK = 1e6
_MAX_SHARED_BYTES = 2**28
_MAX_SPREAD = 400
_MAX_STEPS_IN_A_BATCH = 30


@lru_cache(maxsize=2**16)
def decision(model: Model, state: Any, steps_left: int, exact: bool = False) -> float:
    """The optimal probability of action 1 in one state."""
    job = Job.from_state(model, state, steps_left, keeps_policy=False, exact=exact)
    if steps_left < SHORTEST:
        return _run(job).probability(state, steps_left)
    results = widen(job, count_workers(None), Results.settles_root, "steps_left")
    return results.probability(state, steps_left)


@lru_cache(maxsize=2**16)
def action_values(model: Model, state: Any, steps_left: int, exact: bool) -> tuple[Any, Any]:
    """Both actions' values in one state."""
    job = Job.from_state(model, state, steps_left, keeps_policy=False, exact=exact)
    if steps_left < SHORTEST:
        return _run(job).root_values()

    def is_certified(results: Results) -> bool:
        lows, highs = (results.root_values(bound, in_units=True) for bound in (0, 1))
        return all(agree(*pair, usual_tolerance(job)) for pair in zip(lows, highs, strict=True))

    zero, one = widen(job, count_workers(None), is_certified, "steps_left").root_values()
    assert job.timer is not None
    if model.moves[job.timer][1] and not model.useful_moves[job.timer][1]:
        # That move is useless and was left out, but it leads to where it does from any timer.
        one = action_values(model, (*state[:4], len(model.moves)), steps_left, exact)[1]
    return zero, one


def cover(model: Model, bits: int, steps_left: int, exact: bool) -> Results:
    """Solve for every state that has at most so many bits, reachable or not."""
    return _run(Job(model, (0, 0, 0, 0), None, bits + steps_left, steps_left, exact=exact))


def probabilities(
    model: Model, states: np.ndarray, steps_left: int, exact: bool = False
) -> np.ndarray:
    """The optimal probability of action 1 for each row. States that lie close share a solve."""
    each = math.inf if exact else _work_from_each(model, steps_left) * len(states)
    if each < _SETUP_WORK:
        return _from_each(model, states, steps_left)
    if len(states) <= 1:
        rows = map(tuple, states.tolist())
        return np.array([decision(model, row, steps_left, exact) for row in rows])
    shared, work = _shared_job(model, states, steps_left, exact)
    if each < work:
        return _from_each(model, states, steps_left)
    if work > 2 * _SETUP_WORK:
        widest = states[:, np.ptp(states[:, :4], axis=0).argmax()]
        halves = np.array_split(widest.argsort(), 2)
        # Halving pays where the states lie along a path or far apart, not where they fill a region.
        in_halves = sum(_shared_job(model, states[half], steps_left, exact)[1] for half in halves)
        is_better = in_halves < 0.7 * work or work > len(states) * _SETUP_WORK * steps_left
        if widest.min() < widest.max() and (is_better or math.isinf(work)):
            found = np.empty(len(states))
            for half in halves:
                found[half] = probabilities(model, states[half], steps_left, exact)
            return found
    return _run(shared).probabilities(states, steps_left)


@lru_cache(maxsize=2**8)
def _job_from_any_counts(model: Model, timer: int, steps_left: int) -> Job:
    return Job(model, None, timer, steps_left, steps_left, keeps_policy=False)


def _work_from_each(model: Model, steps_left: int) -> float:
    """For one state of `_from_each`; infinite if the solve is large enough to run on its own."""
    if steps_left > _MAX_STEPS_IN_A_BATCH:
        return math.inf
    return _job_from_any_counts(model, len(model.moves) - 1, steps_left).work_a_root


def _from_each(model: Model, states: np.ndarray, steps_left: int) -> np.ndarray:
    """A solve for each row. Rows with the same timer share its plan and one call of the kernel."""
    found, timers = np.empty(len(states)), model.timers_of(states)
    for timer in set(timers.tolist()):
        job, has_timer = _job_from_any_counts(model, timer, steps_left), timers == timer
        found[has_timer] = job.decide_at(states[has_timer, :4])
    return found


def _shared_job(
    model: Model, states: np.ndarray, steps_left: int, exact: bool
) -> tuple[Job, float]:
    """One solve that covers all `states`, and its work; infinite if it is out of the question."""
    root = tuple(int(column.min()) for column in states[:, :4].T)
    spread = int((states[:, :4] @ np.ones(4, int)).max()) - sum(root)
    job = Job(model, root, None, spread + steps_left, steps_left, exact=exact)
    if spread > _MAX_SPREAD or job.horizon > MAX_HORIZON or job.bytes_needed(1) > _MAX_SHARED_BYTES:
        return job, math.inf
    return job, job.phases.total_work * (EXACT_SLOWDOWN if exact else 1)


def _run(job: Job) -> Results:
    workers = count_workers(None)
    job.require_room(workers, "steps_left")
    return job.run(workers)
