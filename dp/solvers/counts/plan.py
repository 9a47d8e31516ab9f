"""Laying out a solve's working rows and its results in memory, before it starts."""

from typing import NamedTuple

import numpy as np

from dp.solvers.counts.phases import Phases
from dp.solvers.counts.terms import LANES, width
from dp.solvers.counts.timers import TimerChain


class Plan(NamedTuple):
    """What the kernel needs besides a model's terms.

    Only the last timer's rows pass from one (n_b, s_b) to the next. They lie in a *slab* for each
    s_b, which is overwritten as n_b falls. Other rows last for one n_a, in a worker's scratch.
    Rows lie in the order in which they are computed, as processors prefetch forward best.
    """

    chain: TimerChain
    horizon: int
    depth: int
    mirrored: bool
    timers: np.ndarray  # [n_a, clock]: start and stop of the silent timers, and of the others
    phases_before: np.ndarray  # [n_a, clock]: how many phases of this n_a have an earlier clock
    clocks: np.ndarray  # [n_a]: start and stop of its clocks, and of those with the last timer
    slab_end: np.ndarray  # [s_b, n_a], in memory
    scratch_size: int  # of one plane


class Layout(NamedTuple):
    """Where results lie: in blocks of eight s_a, ordered by n_b, s_b, n_a, clock, timer, s_a."""

    start: np.ndarray  # [n_b, n_a]: where clock 0 would start, for s_b = 0
    stride: np.ndarray  # [n_b]: blocks for each s_b
    blocks: int


def make_plan(phases: Phases) -> Plan:
    chain, size = phases.chain, phases.horizon + 2
    n_a = np.arange(size)
    timers = np.zeros((size, size, 4), np.uint8)
    for timer, (start, stop) in enumerate(zip(*(bound.T for bound in phases.spans), strict=True)):
        is_visited = (start <= n_a[:, None]) & (n_a[:, None] < stop)
        group = 0 if timer < chain.silent_timers else 2
        first, end = timers[:, :-1, group], timers[:, :-1, group + 1]
        first[is_visited & (end == 0)] = timer
        end[is_visited] = timer + 1
    counts = timers[..., 1] - timers[..., 0] + timers[..., 3] - timers[..., 2]
    clocks = np.column_stack(
        [*_true_range(counts > 0), *_true_range(timers[..., 3] == chain.timers)]
    )

    last_clocks = phases.horizon - phases.slab_levels[:, None]
    rows = np.maximum(np.minimum(last_clocks + 1, clocks[:, 3]) - clocks[:, 2], 0)
    slab_end = (rows * width(n_a))[:, ::-1].cumsum().reshape(rows.shape)[:, ::-1].copy()
    # One clock more than is written, which a restart may read where no timer can take it.
    scratch = (clocks[:, 1] - clocks[:, 0] + 1) * chain.timers * width(n_a)
    return Plan(
        chain=chain,
        horizon=phases.horizon,
        depth=phases.depth,
        mirrored=phases.mirrored,
        timers=timers,
        phases_before=counts.cumsum(axis=1, dtype=np.int64) - counts,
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
