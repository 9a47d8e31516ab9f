"""Solving with as few sheets as certify the answer.

A solve with few sheets gives a lower and an upper bound (see `sheets`). While they differ, it is
repeated with more, and at last with all, which gives the optimal value itself.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from dp.models.model import Model
from dp.models.reachable import count_states
from dp.solvers.counts.job import ALL_SHEETS, Job, Results
from dp.solvers.counts.timers import TimerChain
from exactlearn_core.errors import TooLargeError

TOLERANCE = Fraction(1, 10**12)
# A controller with up to this many reachable states keeps a decision for every one.
MOST_STATES_IN_FULL = 2 * 10**9

_GROWTH = 3  # more sheets cost little beside the terms, so few long strides beat many short ones
# Bounds may fail to meet, so they are tried only while they take these shares of the work that they
# would replace: the first try alone, and all tries together.
_FIRST_SHARE, _WHOLE_SHARE = 0.6, 0.9
# Below this horizon bounds never pay. Above the next they always do, and the work that they would
# replace takes too long even to count.
SHORTEST, _LONGEST_COUNTED = 60, 700


def attempts(job: Job) -> Iterator[Job]:
    """`job` with more and more sheets. The last one needs no bounds."""
    model = job.model
    if job.keeps_policy and (job.horizon < SHORTEST or _fits_in_full(model, job.horizon)):
        yield job
        return
    whole = replace(job, sheets=ALL_SHEETS)
    most_forfeited = TimerChain.of(model.useful_moves).most_forfeited
    sheets = most_forfeited + 1  # the fewest with which any one response may be cut short
    if most_forfeited and job.horizon >= SHORTEST:
        is_counted = job.horizon <= _LONGEST_COUNTED
        budget = (job if job.keeps_policy else whole).phases.total_work if is_counted else math.inf
        # Most models gain nothing by interrupting, so between turns the first try does without.
        is_value = not job.keeps_policy and job.timer == len(model.moves) - 1
        share, spent, lower = _FIRST_SHARE, 0.0, 1 if is_value else None
        while sheets < most_forfeited * job.horizon:
            bounded = replace(job, sheets=sheets, lower_sheets=lower)
            spent += bounded.phases.total_work if is_counted else 0
            if spent > share * budget:
                break
            yield bounded
            sheets, share, lower = sheets * _GROWTH, _WHOLE_SHARE, None
    yield whole


def first_attempt(job: Job) -> Job:
    return next(attempts(job))


def widen(
    job: Job, workers: int, is_enough: Callable[[Results], bool], name: str = "horizon"
) -> Results:
    """The results of the first attempt that is enough. `name` is what a refusal calls the steps."""
    gap, visited = None, 0
    for attempt in attempts(job):
        if gap is None:
            attempt.require_room(workers, name, as_run=first_attempt)
        elif not attempt.has_room(workers):
            raise TooLargeError(
                f"the bounds at {name} {job.horizon:,} still differ by {gap:.1e}, relative, and "
                f"closer ones would not fit; use a shorter {name}, or dp.value_bounds with a "
                "tolerance above that"
            )
        results, visited = attempt.run(workers), visited + attempt.phases.states
        if attempt.phases.bounds == 1 or is_enough(results):
            return replace(results, visited=visited)
        low, high = results.bounds(in_units=True)
        gap = float((high - low) / max(abs(low), abs(high), 1e-300))
        del results  # the next attempt needs its memory
    raise AssertionError("the last attempt has no bounds")


def agree(low: Any, high: Any, tolerance: Fraction) -> bool:
    return bool(low == high or high - low <= tolerance * min(abs(low), abs(high)))


def usual_tolerance(job: Job) -> Fraction:
    return Fraction(0) if job.exact else TOLERANCE


def _fits_in_full(model: Model, horizon: int) -> bool:
    if model.useful_moves == model.moves:  # it has one sheet, and no move to leave out
        return True
    is_countable = horizon <= _LONGEST_COUNTED
    return is_countable and count_states(model, horizon) <= MOST_STATES_IN_FULL
