"""Optimal decisions and values in any state, by solving from there."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from dp.engine.job import Job, Solution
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
    solution = _run(Job.from_state(model, state, steps_left, keeps_policy=False, exact=exact))
    return Answer(solution.probability(state, steps_left), solution.root_values())


def cover(model: Model, bits: int, steps_left: int, exact: bool) -> Solution:
    """Solve for every state that has at most so many bits, reachable or not."""
    return _run(Job(model, (0, 0, 0, 0), None, bits + steps_left, steps_left, exact=exact))


def probabilities(
    model: Model, states: np.ndarray, steps_left: int, exact: bool = False
) -> np.ndarray:
    """The optimal probability of action 1 for each row. States that lie close share a solve."""
    if len(states) <= 1:
        rows = map(tuple, states.tolist())
        return np.array([answer(model, row, steps_left, exact).probability for row in rows])
    root = tuple(int(column.min()) for column in states[:, :4].T)
    spread = int((states[:, :4] @ np.ones(4, int)).max()) - sum(root)
    if spread + steps_left <= _MAX_SHARED_HORIZON:
        shared = Job(model, root, None, spread + steps_left, steps_left, exact=exact)
        alone = Job.from_state(model, states[0].tolist(), steps_left).phases.total_work
        work_alone = len(states) * (alone + (0 if exact else _SETUP_WORK))
        if shared.bytes_needed(1) <= _MAX_SHARED_BYTES and shared.phases.total_work <= work_alone:
            return _run(shared).probabilities(states, steps_left)
    distinct, inverse = np.unique(states, axis=0, return_inverse=True)
    order = distinct[:, np.ptp(distinct, axis=0).argmax()].argsort()
    found = np.empty(len(distinct))
    for half in np.array_split(order, 2):
        found[half] = probabilities(model, distinct[half], steps_left, exact)
    return found[inverse.ravel()]


def _run(job: Job) -> Solution:
    workers = count_workers(None)
    job.require_room(workers, "steps_left")
    return job.run(workers)
