"""Working out where in memory the recursion reads and writes one row of cells."""

from typing import Any, NamedTuple

import numpy as np

from dp.solvers.counts.lookup import row_length
from dp.solvers.counts.plan import Plan
from exactlearn_core.compiled import inlined


class Workspace(NamedTuple):
    """The memory that one thread has to itself."""

    rows: np.ndarray  # the terms of one row of cells
    scratch: int  # where its planes of scratch start in memory
    root: int = 0  # the number, among the terms' roots, of the one that it solves from


class CellRow(NamedTuple):
    """One row of count cells under one bound, and where its states' rows end in memory.

    Earlier clocks lie at higher addresses. In scratch a clock has a row for every timer, and in a
    slab for those that hear bits on b.
    """

    bound: int
    n_a: int
    n_b: int
    s_b: int
    row: int  # the length of a row
    row_a: int  # the same at n_a + 1
    scratch: int
    scratch_a: int  # at n_a + 1
    slab: int  # until it is overwritten, it holds the worth after a failure on b
    slab_success: int


@inlined
def locate(
    plan: Plan,
    memory: np.ndarray,
    workspace: Workspace,
    bound: int,
    counts: tuple[int, int, int],
    first_clock: int,
) -> CellRow:
    n_a, n_b, s_b = counts
    last_clock, row = plan.horizon - n_b, row_length(n_a)
    planes = workspace.scratch + 3 * bound * plan.scratch_size
    slab = slab_success = plan.slab_end[bound, s_b, n_a]
    if plan.mirrored and 2 * s_b == n_b:
        # A success here leaves the solved half. Its worths are those of a failure, reversed.
        slab_success, before = planes + 3 * plan.scratch_size, plan.slab_before[bound, n_a]
        for i in range(np.intp(before[first_clock]) + 1, np.intp(before[last_clock]) + 1):
            mirror, source = memory[slab_success - i * row :], memory[slab - i * row :]
            for s in range(n_a + 1):
                mirror[s] = source[np.uintp(n_a - s)]
    elif n_b < plan.horizon:
        slab_success = plan.slab_end[bound, s_b + 1, n_a]
    scratch = planes + _scratch_origin(plan, n_a, last_clock)
    scratch_a = planes + _scratch_origin(plan, n_a + 1, last_clock)
    row_a = row_length(n_a + 1)
    return CellRow(bound, n_a, n_b, s_b, row, row_a, scratch, scratch_a, slab, slab_success)


@inlined
def slab_offset(plan: Plan, cells: CellRow, clock: int) -> Any:
    """How far before a slab's end the first row of this clock lies."""
    place = np.uintp(cells.bound), np.uintp(cells.n_a), np.uintp(clock + 1)
    return np.intp(plan.slab_before[place]) * cells.row


@inlined
def _scratch_origin(plan: Plan, n_a: int, last_clock: int) -> Any:
    clocks = min(plan.clocks[n_a, 1], last_clock + 1)
    return n_a % 2 * plan.scratch_size + clocks * plan.chain.timers * row_length(n_a)
