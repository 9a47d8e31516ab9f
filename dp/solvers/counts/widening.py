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

# Below this horizon bounds never pay. Above the next they always do, and the work that they would
# replace takes too long even to count.
SHORTEST, _LONGEST_COUNTED = 60, 700
# Bounds may fail to meet, so all tries together may take only this share of that work.
_SHARE = 0.55
_SETUP_WORK = 1.5e7  # of a try and its pilot, in numbers backed up
_LONGEST_PILOT = 90


def attempts(job: Job, least_sheets: int = 1) -> Iterator[Job]:
    """`job` with more and more sheets. The last one needs no bounds."""
    if job.keeps_policy and (job.horizon < SHORTEST or _fits_in_full(job.model, job.horizon)):
        yield job
        return
    whole = replace(job, sheets=ALL_SHEETS)
    if job.horizon >= SHORTEST:
        budget, setup = math.inf, 0 if job.exact else _SETUP_WORK
        if is_counted := job.horizon <= _LONGEST_COUNTED:
            budget = _SHARE * (job if job.keeps_policy else whole).phases.total_work
        for bounded in _widths(job, least_sheets) if budget > setup else ():
            budget -= setup + bounded.phases.total_work if is_counted else 0
            if budget < 0:
                break
            yield bounded
    yield whole


def _widths(job: Job, least_sheets: int = 1) -> Iterator[Job]:
    """`job` with bounds, doubling the sheets for as long as there are more."""
    most_forfeited = TimerChain.of(job.model.useful_moves).most_forfeited
    sheets = most_forfeited + 1  # the fewest with which any one response may be cut short
    # Most models gain nothing by interrupting, so between turns the first try does without.
    lower = 1 if not job.keeps_policy and job.timer == len(job.model.moves) - 1 else None
    while sheets < most_forfeited * job.horizon:
        if sheets >= least_sheets:
            yield replace(job, sheets=sheets, lower_sheets=lower)
        sheets, lower = 2 * sheets, None


def first_attempt(job: Job) -> Job:
    return next(attempts(job))


def widen(
    job: Job, workers: int, is_enough: Callable[[Results], bool], name: str = "horizon"
) -> Results:
    """The results of the first attempt that is enough. `name` is what a refusal calls the steps."""
    (first := first_attempt(job)).require_room(workers, name, as_run=first_attempt)
    if first.phases.bounds == 1:
        return first.run(workers)
    least_sheets = _sheets_of_pilot(job, is_enough)
    if not next(attempts(job, least_sheets)).has_room(workers):
        least_sheets = 1
    gap, earlier = math.inf, 0
    for attempt in attempts(job, least_sheets):
        if not attempt.has_room(workers):
            break
        results = attempt.run(workers)
        if attempt.phases.bounds == 1 or is_enough(results):
            return replace(results, visited_earlier=earlier)
        low, high = results.bounds(in_units=True)
        gap = float((high - low) / max(abs(low), abs(high), 1e-300))
        earlier += attempt.phases.states
        del results  # the next attempt needs its memory
    raise TooLargeError(
        f"the bounds at {name} {job.horizon:,} still differ by {gap:.1e}, relative, and closer "
        f"ones would not fit; use a shorter {name}, or dp.value_bounds with a tolerance above that"
    )


def _sheets_of_pilot(job: Job, is_enough: Callable[[Results], bool]) -> int:
    """The sheets that a far shorter job needs, which saves trying too few on the long one."""
    steps = max(min(job.horizon * 2 // 5, _LONGEST_PILOT), 1)
    pilots = _widths(replace(job, horizon=steps, depth=steps))
    return next((pilot.sheets or 1 for pilot in pilots if is_enough(pilot.run())), 1)


def agree(low: Any, high: Any, tolerance: Fraction) -> bool:
    return bool(low == high or high - low <= tolerance * min(abs(low), abs(high)))


def usual_tolerance(job: Job) -> Fraction:
    return Fraction(0) if job.exact else TOLERANCE


def _fits_in_full(model: Model, horizon: int) -> bool:
    if model.useful_moves == model.moves:  # it has one sheet, and no move to leave out
        return True
    is_countable = horizon <= _LONGEST_COUNTED
    return is_countable and count_states(model, horizon) <= MOST_STATES_IN_FULL
