"""Optimal decisions and values in any state, by solving from there."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from dp.engine.job import Job
from dp.model import Model
from exactlearn_core.workers import count_workers

# What it costs to set up a solve, as a number of backups.
_SETUP_WORK = 1e6
_MAX_SHARED_BYTES = 2**28
_MAX_SHARED_HORIZON = 400


class Answer(NamedTuple):
    probability: float  # of action 1
    values: tuple[Any, Any]


@lru_cache(maxsize=2**16)
def answer(model: Model, state: Any, steps_left: int, exact: bool = False) -> Answer:
    """Solve from one state."""
    job, workers = Job.from_state(model, state, steps_left, exact=exact), count_workers(None)
    job.require_room(workers, "steps_left")
    solution = job.run(workers)
    return Answer(solution.probability(state, steps_left), solution.root_values())


def probabilities(
    model: Model, states: np.ndarray, steps_left: int, exact: bool = False
) -> np.ndarray:
    """The optimal probability of action 1 for each row. States that lie close share a solve."""
    if len(states) <= 1:
        rows = map(tuple, states.tolist())
        return np.array([answer(model, row, steps_left, exact).probability for row in rows])
    counts = states[:, :4]
    root = counts.min(axis=0)
    spread = int((counts - root).sum(axis=1).max())
    if spread + steps_left <= _MAX_SHARED_HORIZON:
        shared = Job(
            model, tuple(root.tolist()), None, spread + steps_left, steps_left, exact=exact
        )
        alone = Job.from_state(model, states[0].tolist(), steps_left).phases.total_work
        work_alone = len(states) * (alone + (0 if exact else _SETUP_WORK))
        workers = count_workers(None)
        is_small = shared.bytes_needed(workers) <= _MAX_SHARED_BYTES
        if is_small and shared.phases.total_work <= work_alone:
            shared.require_room(workers, "steps_left")
            return shared.run(workers).probabilities(states, steps_left)
    distinct, inverse = np.unique(states, axis=0, return_inverse=True)
    order = distinct[:, np.ptp(distinct, axis=0).argmax()].argsort()
    found = np.empty(len(distinct))
    for half in np.array_split(order, 2):
        found[half] = probabilities(model, distinct[half], steps_left, exact)
    return found[inverse.ravel()]
