"""Finding a state's decision or value among a solve's results.

The same functions serve one state in plain Python, and many in a kernel.
"""

from typing import Any

import numpy as np

from dp.solvers.counts.phases import SILENT_START, SILENT_STOP, START, STOP
from dp.solvers.counts.plan import Layout, Plan
from dp.solvers.counts.terms import LANES, width
from exactlearn_core.compiled import bare_kernel, inlined

# In place of a place: the state was not solved; or it has no choice, and so advances.
ABSENT, NO_CHOICE = -1, -2

row_length = inlined(width)


@inlined
def timer_ranges(plan: Plan, bound: int, n_a: int, clock: int) -> tuple[Any, Any, Any, Any]:
    """Start and stop of the timers that advance in silence, and of those that observe."""
    timers, h, i, j = plan.timers, np.uintp(bound), np.uintp(n_a), np.uintp(clock)
    stop = np.intp(timers[h, i, j, STOP])
    if plan.chain.has_turns is None:
        return 0, 0, 0, stop
    silent = np.intp(timers[h, i, j, SILENT_START]), np.intp(timers[h, i, j, SILENT_STOP])
    return silent[0], silent[1], np.intp(timers[h, i, j, START]), stop


@inlined
def first_place(plan: Plan, layout: Layout, n_a: int, n_b: int, s_b: int, clock: int) -> Any:
    """Where the result of s_a = 0 lies, for the first timer of a clock."""
    cells = layout.start[n_b, n_a] + s_b * layout.stride[n_b]
    return cells * LANES + plan.phases_before[n_a, clock] * row_length(n_a)


@inlined
def place_of(plan: Plan, layout: Layout, root: Any, state: Any, steps_left: int) -> Any:
    """Where a state's result lies, or ABSENT."""
    s_a, f_a = state[0] - root[0], state[1] - root[1]
    s_b, f_b = state[2] - root[2], state[3] - root[3]
    n_a, n_b = s_a + f_a, s_b + f_b
    clock = plan.horizon - n_b - steps_left
    if min(s_a, f_a, s_b, f_b) < 0 or clock < n_a or steps_left > plan.depth:
        return ABSENT
    if plan.mirrored and s_b > f_b:
        s_a, s_b = f_a, f_b
    timer = min(state[-1], plan.chain.timers) - 1 if plan.chain.has_turns is not None else 0
    if timer < plan.first_kept:
        return NO_CHOICE
    silent_start, silent_stop, start, stop = timer_ranges(plan, 0, n_a, clock)
    if silent_start <= timer < silent_stop:
        rank = timer - silent_start
    elif start <= timer < stop:
        rank = silent_stop - silent_start + timer - max(start, plan.first_kept)
    else:
        return ABSENT
    return first_place(plan, layout, n_a, n_b, s_b, clock) + rank * row_length(n_a) + s_a


@inlined
def probability_at(plan: Plan, policy: np.ndarray, place: int) -> float:
    """The probability of action 1; NaN if the place is ABSENT, or the bounds leave it open."""
    if place < 0:
        return np.nan if place == ABSENT else 0.0
    block, lane = place // LANES, place % LANES
    restart = float(policy[0, block] >> lane & 1)
    if len(policy) > 1:  # see `Outputs.policy`
        second = float(policy[1, block] >> lane & 1)
        if plan.is_bounded is None:
            restart = (1 + restart - second) / 2
        elif second:
            return np.nan
    return restart if plan.chain.restart_action == 1 else 1 - restart


@bare_kernel
def find_probabilities(
    plan: Plan,
    layout: Layout,
    policy: np.ndarray,
    root: Any,
    states: np.ndarray,
    steps_left: int,
    found: np.ndarray,
) -> None:
    for i in range(len(states)):
        found[i] = probability_at(plan, policy, place_of(plan, layout, root, states[i], steps_left))


@bare_kernel
def find_places(
    plan: Plan, layout: Layout, root: Any, states: np.ndarray, steps_left: int, found: np.ndarray
) -> None:
    for i in range(len(states)):
        found[i] = place_of(plan, layout, root, states[i], steps_left)
