"""Working out where in memory the recursion reads and writes one row of cells."""

from typing import Any, NamedTuple

import numpy as np

from dp.solvers.counts.lookup import row_length
from dp.solvers.counts.plan import Plan
from exactlearn_core.compiled import inlined


class Workspace(NamedTuple):
    """The memory that one thread has to itself."""

    rows: np.ndarray  # the terms of one row of cells
    scratch: int  # where its three scratch planes start in memory
    root: int = 0  # the number, among the terms' roots, of the one that it solves from


class CellRow(NamedTuple):
    """One row of count cells, and where the rows of clock 0 would lie in memory.

    Each clock lies one set of rows before the last: all timers' in scratch, one in a slab.
    """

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
    n_a: int,
    n_b: int,
    s_b: int,
    first_clock: int,
) -> CellRow:
    last_clock, row = plan.horizon - n_b, row_length(n_a)
    slab_clock = plan.clocks[n_a, 2]
    origin = (slab_clock - 1) * row
    slab = slab_success = plan.slab_end[s_b, n_a] + origin
    if plan.mirrored and 2 * s_b == n_b:
        # A success here leaves the solved half. Its worths are those of a failure, reversed.
        slab_success = workspace.scratch + 3 * plan.scratch_size + origin
        for clock in range(max(first_clock, slab_clock), min(last_clock, plan.clocks[n_a, 3])):
            mirror, source = memory[slab_success - clock * row :], memory[slab - clock * row :]
            for s in range(n_a + 1):
                mirror[s] = source[np.uintp(n_a - s)]
    elif n_b < plan.horizon:
        slab_success = plan.slab_end[s_b + 1, n_a] + origin
    scratch = workspace.scratch + _scratch_origin(plan, n_a, last_clock)
    scratch_a = workspace.scratch + _scratch_origin(plan, n_a + 1, last_clock)
    return CellRow(n_a, n_b, s_b, row, row_length(n_a + 1), scratch, scratch_a, slab, slab_success)


@inlined
def _scratch_origin(plan: Plan, n_a: int, last_clock: int) -> Any:
    clocks = min(plan.clocks[n_a, 1], last_clock + 1)
    return n_a % 2 * plan.scratch_size + clocks * plan.chain.timers * row_length(n_a)
