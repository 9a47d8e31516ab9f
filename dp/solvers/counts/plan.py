"""Laying out a solve's working rows and its results in memory, before it starts."""

from typing import NamedTuple

import numpy as np

from dp.solvers.counts.phases import SILENT_START, SILENT_STOP, START, STOP, Phases
from dp.solvers.counts.terms import LANES, width
from dp.solvers.counts.timers import Flag, TimerChain


class Plan(NamedTuple):
    """What the kernel needs besides a model's terms.

    Only the rows of timers that hear bits on b pass from one (n_b, s_b) to the next. They lie in a
    *slab* for each s_b, which is overwritten as n_b falls. Other rows last for one n_a, in a
    thread's *scratch*. Bound 0 is the optimal value or the lower bound, and bound 1 the upper one.
    Rows lie in the order in which they are computed, as processors prefetch forward best.
    """

    chain: TimerChain
    horizon: int
    depth: int
    mirrored: bool
    is_bounded: Flag  # whether there are two bounds; if not, the code for the second is left out
    first_kept: int  # earlier timers have no choice, and their results are not kept
    timers: np.ndarray  # [bound, n_a, clock]: as from `Phases.timer_table`
    phases_before: np.ndarray  # [n_a, clock]: how many kept ones of this n_a have an earlier clock
    slab_before: np.ndarray  # [bound, n_a, clock]: the same for the rows in a slab
    clocks: np.ndarray  # [n_a]: start and stop of its clocks
    slab_end: np.ndarray  # [bound, s_b, n_a], in memory
    scratch_size: int  # of one plane


class Layout(NamedTuple):
    """Where results lie: in blocks of eight s_a, ordered by n_b, s_b, n_a, clock, timer, s_a."""

    start: np.ndarray  # [n_b, n_a]: where clock 0 would start, for s_b = 0
    stride: np.ndarray  # [n_b]: blocks for each s_b
    blocks: int


def make_plan(phases: Phases) -> Plan:
    n_a, timers = np.arange(phases.horizon + 2), phases.timer_table()
    columns = np.moveaxis(timers, -1, 0)
    counts = columns[SILENT_STOP] - columns[SILENT_START] + columns[STOP] - columns[START]
    clocks = np.column_stack(_true_range(counts[-1] > 0))
    kept = counts[0]
    if phases.first_kept:
        start, stop = columns[START, 0], columns[STOP, 0]
        kept = np.maximum(stop, phases.first_kept) - np.maximum(start, phases.first_kept)

    in_slab = phases.slab_rows(columns)
    slab_before = in_slab.cumsum(axis=2, dtype=np.int32) - in_slab
    rows = slab_before[:, :, phases.horizon + 1 - phases.slab_levels].swapaxes(1, 2)
    slab_end = (rows * width(n_a))[..., ::-1].cumsum().reshape(rows.shape)[..., ::-1].copy()
    # One clock more than is written, which a restart may read where no timer can take it.
    scratch = (clocks[:, 1] - clocks[:, 0] + 1) * phases.chain.timers * width(n_a)
    return Plan(
        chain=phases.chain,
        horizon=phases.horizon,
        depth=phases.depth,
        mirrored=phases.mirrored,
        is_bounded=phases.bounds > 1 or None,
        first_kept=phases.first_kept,
        timers=timers,
        phases_before=kept.cumsum(axis=1, dtype=np.int64) - kept,
        slab_before=slab_before,
        clocks=clocks,
        slab_end=slab_end,
        scratch_size=int(scratch.max()) + LANES,
    )


def _true_range(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the start and stop of its true entries."""
    return mask.argmax(axis=1), (mask.shape[1] - mask[:, ::-1].argmax(axis=1)) * mask.any(axis=1)


def make_layout(phases: Phases, plan: Plan, least_left: int, most_left: int) -> Layout:
    """A layout for the states with these numbers of steps left."""
    n_a = np.arange(plan.horizon + 1)
    last_clock, blocks = plan.horizon - n_a[:, None], width(n_a) // LANES
    skipped = plan.phases_before[n_a, np.maximum(last_clock - most_left, 0)] * blocks
    sizes = plan.phases_before[n_a, np.maximum(last_clock - least_left + 1, 0)] * blocks - skipped
    stride = sizes.sum(axis=1)
    levels = stride * phases.nodes
    start = (levels.cumsum() - levels)[:, None] + sizes.cumsum(axis=1) - sizes - skipped
    return Layout(start, stride, int(levels.sum()))
