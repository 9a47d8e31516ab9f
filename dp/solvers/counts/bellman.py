"""The Bellman recursion. Compiled, it runs on floats; as plain Python, on exact rationals.

Memory holds the *worth* of arriving in each state: its reward plus its discounted value.

    worth = reward + discount x max(Q_advance, Q_restart)
    Q     = weight_failure x worth_failure + weight_success x (worth_success + payoff)

An action that observes nothing has one outcome, whose worth is its Q, less any price. A solve for
two bounds (see `sheets`) runs the recursion twice on each row of cells, with the same terms.
"""

from typing import Any

import numpy as np
from numba.extending import overload

from dp.solvers.counts.addresses import CellRow, Workspace, locate, slab_offset
from dp.solvers.counts.lanes import Lanes, load, load_term, maximum, store
from dp.solvers.counts.lookup import probability_at, timer_ranges
from dp.solvers.counts.outputs import Outputs, record, recorder_for
from dp.solvers.counts.phases import FIRST_RESTART, REAL_STOP
from dp.solvers.counts.pipeline import Tile
from dp.solvers.counts.plan import Plan
from dp.solvers.counts.terms import (
    FAILURE_A,
    FAILURE_B,
    LANES,
    LAST_REWARD,
    PRICE,
    REWARD,
    SUCCESS_A,
    SUCCESS_B,
    Terms,
)
from dp.solvers.counts.timers import Flag
from exactlearn_core.compiled import bare_kernel, inlined


def solve_tile(
    plan: Plan,
    terms: Terms,
    memory: np.ndarray,
    outputs: Outputs,
    workspace: Workspace,
    tile: Tile,
) -> None:
    """Solve a few levels of n_b for a range of s_b, which shifts down by one with each level."""
    top, levels, start, stop = tile
    for level in range(levels):
        n_b = top - level
        nodes = n_b // 2 + 1 if plan.mirrored else n_b + 1
        for s_b in range(max(start - level, 0), min(stop - level, nodes)):
            for n_a in range(plan.horizon - n_b, -1, -1):
                _solve_row(plan, terms, memory, outputs, workspace, n_a, n_b, s_b)


compiled_solve_tile = bare_kernel(solve_tile)


@bare_kernel
def decide_at_roots(
    plan: Plan,
    terms: Terms,
    memory: np.ndarray,
    outputs: Outputs,
    workspace: Workspace,
    everything: Tile,
    place: int,
    found: np.ndarray,
) -> None:
    """Solve from each root in turn, and note the probability of action 1 at the root's `place`."""
    for root in range(len(found)):
        at_root = Workspace(workspace.rows, workspace.scratch, root)
        compiled_solve_tile(plan, terms, memory, outputs, at_root, everything)
        found[root] = probability_at(plan, outputs.policy, place)


@inlined
def _solve_row(
    plan: Plan,
    terms: Terms,
    memory: np.ndarray,
    outputs: Outputs,
    workspace: Workspace,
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
    rows = workspace.rows
    _write_terms(terms, rows, workspace.root, n_a, n_b, s_b)
    for bound in range(1 if plan.is_bounded is None else 2):
        cells = locate(plan, memory, workspace, bound, (n_a, n_b, s_b), first)
        for clock in range(stop - 1, first - 1, -1):
            # Whether to keep decisions and values. As constants, they compile to a loop each.
            if clock == last_clock:
                _finish(plan, memory, rows, cells, clock)
            elif clock == last_clock - outputs.values_left:
                _back_up(
                    plan.is_bounded, plan, terms, memory, outputs, rows, cells, clock, (True, True)
                )
            elif outputs.keeps_policy:
                _back_up(
                    plan.is_bounded, plan, terms, memory, outputs, rows, cells, clock, (True, False)
                )
            else:
                _back_up(
                    plan.is_bounded,
                    plan,
                    terms,
                    memory,
                    outputs,
                    rows,
                    cells,
                    clock,
                    (False, False),
                )


@inlined
def _finish(plan: Plan, memory: np.ndarray, rows: np.ndarray, cells: CellRow, clock: int) -> None:
    """With no steps left, a state's worth is its reward."""
    timers, row = plan.chain.timers, cells.row
    slab, slab_stop = slab_offset(plan, cells, clock), slab_offset(plan, cells, clock - 1)
    for s in range(0, row, LANES):
        reward = load_term(rows, LAST_REWARD, s)
        for timer in range(timers):
            store(memory, cells.scratch + (timer - clock * timers) * row + s, reward)
        offset = slab
        while offset > slab_stop:
            store(memory, cells.slab - offset + s, reward)
            offset -= row


@inlined
def _back_up(
    is_bounded: Flag,  # as an argument, it lets Numba drop the other branches before it types them
    plan: Plan,
    terms: Terms,
    memory: np.ndarray,
    outputs: Outputs,
    rows: np.ndarray,
    cells: CellRow,
    clock: int,
    keeps: tuple[bool, bool],
) -> None:
    """One step of the recursion, for every timer that occurs at this clock."""
    chain, discount, row, row_a = plan.chain, terms.discount, cells.row, cells.row_a
    last = 0 if chain.has_turns is None else chain.timers - 1
    now = cells.scratch - clock * chain.timers * row
    after_silence = now - chain.timers * row
    after_a = cells.scratch_a - (clock + 1) * chain.timers * row_a
    silent_start, silent_stop, start, stop = timer_ranges(plan, cells.bound, cells.n_a, clock)
    real_stop: Any = stop
    first_restart: Any = now + chain.first_restart * row
    if is_bounded is not None:
        h, i, j = cells.bound, cells.n_a, clock
        real_stop = np.intp(plan.timers[h, i, j, REAL_STOP])
        first_restart = now + np.intp(plan.timers[h, i, j, FIRST_RESTART]) * row

    # Timers that advance in silence.
    recorder = recorder_for(plan, outputs, rows, cells, clock, keeps, now + silent_start * row)
    for timer in range(silent_start, silent_stop):
        for s in range(0, row, LANES):
            own = now + timer * row + s
            advance = load(memory, after_silence + (timer + 1) * row + s)
            restart = load(memory, after_silence + s) - load_term(rows, PRICE, s)
            may_restart = own >= first_restart
            best = maximum(advance, restart) if may_restart else advance
            store(memory, own, load_term(rows, REWARD, s) + discount * best)
            record(is_bounded, memory, outputs, recorder, own, s, (advance, restart), may_restart)
    if stop == start:
        return

    unvisited = silent_start + max(start, plan.first_kept) - silent_stop
    recorder = recorder_for(plan, outputs, rows, cells, clock, keeps, now + unvisited * row)
    offset = slab_offset(plan, cells, clock)
    for s in range(0, row, LANES):
        reward = load_term(rows, REWARD, s)
        on_a = load_term(rows, FAILURE_A, s), load_term(rows, SUCCESS_A, s)
        if chain.restart_observes is not None:
            restart = _expect(memory, on_a, after_a + s, after_a + s + 1, terms.payoff)
        else:
            restart = load(memory, after_silence + s) - load_term(rows, PRICE, s)

        # Timers that advance by a bit on a. LLVM would unroll a for loop, at a loss.
        own, failure = now + start * row + s, after_a + (start + 1) * row_a + s
        while last > 0 and own < now + min(real_stop, last) * row:
            advance = _expect(memory, on_a, failure, failure + 1, terms.payoff)
            may_restart = own >= first_restart
            best = maximum(advance, restart) if may_restart else advance
            store(memory, own, reward + discount * best)
            record(is_bounded, memory, outputs, recorder, own, s, (advance, restart), may_restart)
            own, failure = own + row, failure + row_a

        # Relaxed timers choose between a bit on a and a bit on b, and do not restart.
        slab, slab_success = cells.slab - offset + s, cells.slab_success - offset + s
        if is_bounded is not None:
            while own < now + min(stop, last) * row:
                on_b = load_term(rows, FAILURE_B, s), load_term(rows, SUCCESS_B, s)
                advance = _expect(memory, on_a, failure, failure + 1, terms.payoff)
                wait = _expect(memory, on_b, slab, slab_success, terms.payoff)
                worth = reward + discount * maximum(advance, wait)
                store(memory, own, worth)
                store(memory, slab, worth)
                own, failure = own + row, failure + row_a
                slab, slab_success = slab + row, slab_success + row

        # The last timer advances by a bit on b.
        if stop > last:
            on_b = load_term(rows, FAILURE_B, s), load_term(rows, SUCCESS_B, s)
            advance = _expect(memory, on_b, slab, slab_success, terms.payoff)
            worth = reward + discount * maximum(advance, restart)
            store(memory, own, worth)
            store(memory, slab, worth)
            if real_stop > last:
                record(is_bounded, memory, outputs, recorder, own, s, (advance, restart), True)


@inlined
def _expect(
    memory: np.ndarray, weights: tuple[Lanes, Lanes], failure: int, success: int, payoff: Any
) -> Lanes:
    if_failure, if_success = load(memory, failure), load(memory, success)
    if payoff is not None:
        if_success = if_success + payoff
    return weights[0] * if_failure + weights[1] * if_success


def _write_terms(terms: Terms, rows: np.ndarray, root: int, n_a: int, n_b: int, s_b: int) -> None:
    terms.write(rows, root, n_a, n_b, s_b)


# In a kernel, the class of the NamedTuple chooses the method, at compile time.
overload(_write_terms, strict=False, jit_options={"error_model": "numpy"})(
    lambda terms, rows, root, n_a, n_b, s_b: terms.instance_class.write
)
