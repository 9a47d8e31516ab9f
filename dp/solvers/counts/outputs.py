"""Writing down the recursion's decisions and values, as far as they are wanted."""

from typing import Any, NamedTuple

import numpy as np

from dp.solvers.counts.addresses import CellRow
from dp.solvers.counts.lanes import Lanes, exceeds, load, load_term, store
from dp.solvers.counts.lookup import first_place
from dp.solvers.counts.plan import Layout, Plan
from dp.solvers.counts.terms import (
    LANES,
    UNIT,
)
from dp.solvers.counts.timers import Flag
from exactlearn_core.compiled import inlined


class Outputs(NamedTuple):
    """What a solve keeps."""

    # [bit, block]. The first bit says that restarting is better. A second says that advancing is,
    # if the model splits ties; or, with two bounds, that they leave the first bit open.
    policy: np.ndarray
    policy_layout: Layout
    splits_ties: Flag
    keeps_policy: bool  # or only the decisions that go with the values
    values: np.ndarray  # [bound, (Q_advance, Q_restart, their unit), block x 8]
    values_layout: Layout
    values_left: int  # values are kept for the states with this many steps left
    tolerance: Any  # actions whose values are relatively closer than this are tied


class Recorder(NamedTuple):
    """Where one clock's decisions and values go, and whether each is wanted.

    Results lie in the same order as the rows in scratch, so adding an offset to a state's place in
    scratch gives its place among the results.
    """

    decides: bool
    policy_offset: int
    shows_values: bool
    values_offset: int
    bound: int
    parking: int  # from a state in scratch to where its lower action values wait
    plane_size: int
    n_a: int
    rows: np.ndarray


@inlined
def recorder_for(
    plan: Plan,
    outputs: Outputs,
    rows: np.ndarray,
    cells: CellRow,
    clock: int,
    keeps: tuple[bool, bool],
    first_row: int,
) -> Recorder:
    n_a, n_b, s_b = cells.n_a, cells.n_b, cells.s_b
    policy = first_place(plan, outputs.policy_layout, n_a, n_b, s_b, clock) - first_row
    values = first_place(plan, outputs.values_layout, n_a, n_b, s_b, clock) - first_row
    # Each bound has three planes of scratch, and alternates between its first two.
    parking = (6 - 3 * cells.bound - n_a % 2) * plan.scratch_size
    return Recorder(
        keeps[0], policy, keeps[1], values, cells.bound, parking, plan.scratch_size, n_a, rows
    )


@inlined
def record(
    is_bounded: Flag,
    memory: np.ndarray,
    outputs: Outputs,
    recorder: Recorder,
    own: int,
    s: int,
    q: tuple[Lanes, Lanes],
    may_restart: bool,
) -> None:
    """Write the decisions and the values of eight states, as far as they are wanted."""
    advance, restart = q
    if recorder.decides:
        # Eight decisions make one byte. Unsigned, the division compiles to a shift.
        block = np.uintp(recorder.policy_offset + own) // np.uintp(LANES)
        # A bit for each lane that holds a real state, and not padding past s_a = n_a.
        counted = 255 >> max(s + LANES - 1 - recorder.n_a, 0) if may_restart else 0
        # Where the tolerance matters the two are equal to 12 digits, so either gives the scale.
        margin = outputs.tolerance * abs(restart)
        if is_bounded is None:
            outputs.policy[0, block] = exceeds(restart - margin, advance) & counted
            if outputs.splits_ties is not None:
                outputs.policy[1, block] = exceeds(advance, restart + margin) & counted
        elif may_restart or recorder.bound == 0:
            bits = _compare_bounds(memory, recorder, own, q, margin, may_restart)
            if may_restart:
                outputs.policy[recorder.bound, block] = bits & counted
    if recorder.shows_values:
        place = recorder.values_offset + own
        store(outputs.values, (recorder.bound, 0, place), advance)
        store(outputs.values, (recorder.bound, 1, place), restart)
        store(outputs.values, (recorder.bound, 2, place), load_term(recorder.rows, UNIT, s))


@inlined
def _compare_bounds(
    memory: np.ndarray,
    recorder: Recorder,
    own: int,
    q: tuple[Lanes, Lanes],
    margin: Lanes,
    may_restart: bool,
) -> Any:
    """For the lower bound, where it restarts. For the upper one, where the two leave that open."""
    (advance, restart), first = q, own + recorder.parking
    second = first + recorder.plane_size
    if recorder.bound == 0:  # the upper bound comes next, and needs these values
        store(memory, first, advance)
        store(memory, second, restart if may_restart else advance)
        return exceeds(restart - margin, advance)
    may_be_better = exceeds(restart - margin, load(memory, first))
    is_better = exceeds(load(memory, second) - margin, advance)
    return may_be_better & (255 - is_better)
