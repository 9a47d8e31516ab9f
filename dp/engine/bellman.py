"""The Bellman recursion. Compiled, it runs on floats; as plain Python, on exact rationals.

Memory holds the *worth* of arriving in each state: its reward plus its discounted value.

    worth = reward + discount x max(Q_advance, Q_restart)
    Q     = weight_failure x worth_failure + weight_success x (worth_success + payoff)

An action that observes nothing has one outcome, whose worth is its Q, less any price.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from dp.engine.lanes import Lanes, exceeds, load, load_term, maximum, minimum, store
from dp.engine.lookup import first_place, row_length, timer_ranges
from dp.engine.plan import Plan, Shelf
from dp.engine.rows import (
    FAILURE_A,
    FAILURE_B,
    LANES,
    LAST_REWARD,
    PRICE,
    REWARD,
    SUCCESS_A,
    SUCCESS_B,
    UNIT,
    Terms,
)
from exactlearn_core.compiled import bare_kernel, inlined


class Outputs(NamedTuple):
    """What a solve keeps."""

    policy: np.ndarray  # [restart is better, advance is better; as many as are kept][block]
    policy_shelf: Shelf
    values: np.ndarray  # [Q_advance, Q_restart][block x 8]
    values_shelf: Shelf
    values_left: int  # values are kept for the states with this many steps left
    tolerance: Any  # actions whose values are relatively closer than this are tied
    forbidden: Any  # a Q below all others


class Desk(NamedTuple):
    """What belongs to one worker."""

    rows: np.ndarray  # the terms of one row of cells
    scratch: int  # where its three scratch planes start in memory


class _Cells(NamedTuple):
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


def solve_tile(
    plan: Plan,
    terms: Terms,
    memory: np.ndarray,
    outputs: Outputs,
    desk: Desk,
    tile: tuple[int, int, int, int],
) -> None:
    """Solve a few levels of n_b for a range of s_b, which shifts down by one with each level."""
    top, levels, start, stop = tile
    for level in range(levels):
        n_b = top - level
        nodes = n_b // 2 + 1 if plan.mirrored else n_b + 1
        for s_b in range(max(start - level, 0), min(stop - level, nodes)):
            for n_a in range(plan.horizon - n_b, -1, -1):
                _solve_cells(plan, terms, memory, outputs, desk, n_a, n_b, s_b)


compiled_solve_tile = bare_kernel(solve_tile)


@inlined
def _solve_cells(
    plan: Plan,
    terms: Terms,
    memory: np.ndarray,
    outputs: Outputs,
    desk: Desk,
    n_a: int,
    n_b: int,
    s_b: int,
) -> None:
    """Solve one row of count cells at all its clocks, from the last step back."""
    last_clock = plan.horizon - n_b
    first = max(plan.clocks[n_a, 0], last_clock - plan.depth)
    stop = min(plan.clocks[n_a, 1], last_clock + 1)
    if first >= stop:
        return
    rows, cells = desk.rows, _locate(plan, memory, desk, n_a, n_b, s_b, first)
    _write_terms(terms, rows, n_a, n_b, s_b)
    decides = len(outputs.policy) > 0
    for clock in range(stop - 1, first - 1, -1):
        # Constant flags compile to a loop for each case, with no tests inside.
        if clock == last_clock:
            _finish(plan, memory, rows, cells, clock)
        elif clock == last_clock - outputs.values_left:
            _back_up(plan, terms, memory, outputs, rows, cells, clock, (decides, True))
        elif decides:
            _back_up(plan, terms, memory, outputs, rows, cells, clock, (True, False))
        else:
            _back_up(plan, terms, memory, outputs, rows, cells, clock, (False, False))


@inlined
def _finish(plan: Plan, memory: np.ndarray, rows: np.ndarray, cells: _Cells, clock: int) -> None:
    """With no steps left, a state's worth is its reward."""
    timers, row = plan.chain.timers, cells.row
    has_slab = plan.timers[cells.n_a, clock, 3] == timers
    for s in range(0, row, LANES):
        reward = load_term(rows, LAST_REWARD, s)
        for timer in range(timers):
            store(memory, cells.scratch + (timer - clock * timers) * row + s, reward)
        if has_slab:
            store(memory, cells.slab - clock * row + s, reward)


@inlined
def _back_up(
    plan: Plan,
    terms: Terms,
    memory: np.ndarray,
    outputs: Outputs,
    rows: np.ndarray,
    cells: _Cells,
    clock: int,
    keeps: tuple[bool, bool],
) -> None:
    """One step of the recursion, for every timer that occurs at this clock."""
    chain, discount, row, row_a = plan.chain, terms.discount, cells.row, cells.row_a
    last = chain.timers - 1
    now = cells.scratch - clock * chain.timers * row
    after_silence = now - chain.timers * row
    after_a = cells.scratch_a - (clock + 1) * chain.timers * row_a
    slab, after_b_success = cells.slab - clock * row, cells.slab_success - clock * row
    first_restart = now + chain.first_restart * row
    silent_start, silent_stop, start, stop = timer_ranges(plan, cells.n_a, clock)
    # Results lie in the order of the rows in scratch, so one offset relates the two.
    shelved = _shelf_offsets(plan, outputs, cells, clock, now + silent_start * row)

    # Timers that advance in silence.
    for timer in range(silent_start, silent_stop):
        for s in range(0, row, LANES):
            own = now + timer * row + s
            advance = load(memory, after_silence + (timer + 1) * row + s)
            restart = load(memory, after_silence + s) - load_term(rows, PRICE, s)
            rival = restart if own >= first_restart else minimum(restart, outputs.forbidden)
            store(memory, own, load_term(rows, REWARD, s) + discount * maximum(advance, rival))
            _keep(outputs, keeps, shelved, own, advance, rival, terms, rows, cells, s)

    unvisited = silent_start + start - silent_stop
    shelved = _shelf_offsets(plan, outputs, cells, clock, now + unvisited * row)
    for s in range(0, row, LANES):
        reward = load_term(rows, REWARD, s)
        on_a = load_term(rows, FAILURE_A, s), load_term(rows, SUCCESS_A, s)
        if chain.restart_observes:
            restart = _expect(memory, on_a, after_a + s, after_a + s + 1, terms.payoff)
        else:
            restart = load(memory, after_silence + s) - load_term(rows, PRICE, s)

        # Timers that advance by a bit on a. LLVM would unroll a for loop, at a loss.
        own, failure = now + start * row + s, after_a + (start + 1) * row_a + s
        while own < now + min(stop, last) * row:
            advance = _expect(memory, on_a, failure, failure + 1, terms.payoff)
            rival = restart if own >= first_restart else minimum(restart, outputs.forbidden)
            store(memory, own, reward + discount * maximum(advance, rival))
            _keep(outputs, keeps, shelved, own, advance, rival, terms, rows, cells, s)
            own, failure = own + row, failure + row_a

        # The last timer advances by a bit on b.
        if stop > last:
            on_b = load_term(rows, FAILURE_B, s), load_term(rows, SUCCESS_B, s)
            advance = _expect(memory, on_b, slab + s, after_b_success + s, terms.payoff)
            worth = reward + discount * maximum(advance, restart)
            store(memory, own, worth)
            store(memory, slab + s, worth)
            _keep(outputs, keeps, shelved, own, advance, restart, terms, rows, cells, s)


@inlined
def _expect(
    memory: np.ndarray, weights: tuple[Lanes, Lanes], failure: int, success: int, payoff: Any
) -> Lanes:
    if_failure, if_success = load(memory, failure), load(memory, success)
    if payoff is not None:
        if_success = if_success + payoff
    return weights[0] * if_failure + weights[1] * if_success


@inlined
def _keep(
    outputs: Outputs,
    keeps: tuple[bool, bool],
    shelved: tuple[int, int],
    own: int,
    advance: Lanes,
    restart: Lanes,
    terms: Terms,
    rows: np.ndarray,
    cells: _Cells,
    s: int,
) -> None:
    """Shelve the decisions and the values of eight states, as far as `keeps` asks for them."""
    if keeps[0]:
        block = np.uintp(shelved[0] + own) // np.uintp(LANES)  # unsigned divides and indexes faster
        unpadded = 255 >> max(s + LANES - 1 - cells.n_a, 0)
        # Where the tolerance matters the two are equal to 12 digits, so either gives the scale.
        margin = outputs.tolerance * abs(restart)
        outputs.policy[0, block] = exceeds(restart - margin, advance) & unpadded
        if len(outputs.policy) > 1:
            outputs.policy[1, block] = exceeds(advance, restart + margin) & unpadded
    if keeps[1]:
        unit = load_term(rows, UNIT, s)
        store(outputs.values, (0, shelved[1] + own), advance / terms.lift * unit)
        store(outputs.values, (1, shelved[1] + own), restart / terms.lift * unit)


@inlined
def _shelf_offsets(
    plan: Plan, outputs: Outputs, cells: _Cells, clock: int, first_row: int
) -> tuple[int, int]:
    n_a, n_b, s_b = cells.n_a, cells.n_b, cells.s_b
    return (
        first_place(plan, outputs.policy_shelf, n_a, n_b, s_b, clock) - first_row,
        first_place(plan, outputs.values_shelf, n_a, n_b, s_b, clock) - first_row,
    )


@inlined
def _locate(
    plan: Plan, memory: np.ndarray, desk: Desk, n_a: int, n_b: int, s_b: int, first_clock: int
) -> _Cells:
    last_clock, row = plan.horizon - n_b, row_length(n_a)
    slab_clock = plan.clocks[n_a, 2]
    origin = (slab_clock - 1) * row
    slab = slab_success = plan.slab_end[s_b, n_a] + origin
    if plan.mirrored and 2 * s_b == n_b:
        # A success here leaves the solved half. Its worths are those of a failure, reversed.
        slab_success = desk.scratch + 3 * plan.scratch_size + origin
        for clock in range(max(first_clock, slab_clock), min(last_clock, plan.clocks[n_a, 3])):
            for s in range(n_a + 1):
                memory[slab_success - clock * row + s] = memory[slab - clock * row + n_a - s]
    elif n_b < plan.horizon:
        slab_success = plan.slab_end[s_b + 1, n_a] + origin
    scratch = desk.scratch + _scratch_origin(plan, n_a, last_clock)
    scratch_a = desk.scratch + _scratch_origin(plan, n_a + 1, last_clock)
    return _Cells(n_a, n_b, s_b, row, row_length(n_a + 1), scratch, scratch_a, slab, slab_success)


@inlined
def _scratch_origin(plan: Plan, n_a: int, last_clock: int) -> Any:
    clocks = min(plan.clocks[n_a, 1], last_clock + 1)
    return n_a % 2 * plan.scratch_size + clocks * plan.chain.timers * row_length(n_a)


def _write_terms(terms: Terms, rows: np.ndarray, n_a: int, n_b: int, s_b: int) -> None:
    terms.write(rows, n_a, n_b, s_b)


# In a kernel, the class of the NamedTuple chooses the method, at compile time.
overload(_write_terms, strict=False, jit_options={"error_model": "numpy"})(
    lambda terms, rows, n_a, n_b, s_b: terms.instance_class.write
)
