"""Which states a solve visits, and so how much work and memory it takes.

A *phase* is a triple (n_a, clock, timer): a state without the counts on b and without the split of
n_a into successes and failures. All of those vary freely, so the phases tell the whole.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from dp.models.reachable import spans_by_clock
from dp.solvers.counts.beta_tables import COLUMNS
from dp.solvers.counts.terms import LANES, width
from dp.solvers.counts.timers import TimerChain


@dataclass(frozen=True)
class Phases:
    """What a solve visits. A phase has a row of cells for each (n_b, s_b) that leaves it time.

    With a `timer`, these are the phases reached from it. Without, they are all phases, and only
    the last `depth` steps are solved: that answers for many unrelated states at once.
    """

    chain: TimerChain
    timer: int | None
    horizon: int
    depth: int
    mirrored: bool

    @cached_property
    def spans(self) -> tuple[np.ndarray, np.ndarray]:
        """The range of n_a by clock and timer, as its start and stop."""
        chain, clocks = self.chain, self.horizon + 1
        if self.timer is None:
            stop = np.arange(1, clocks + 1).repeat(chain.timers).reshape(clocks, -1)
            return np.zeros_like(stop), stop
        # The kernel takes unbroken ranges of timers, which an early restart would split.
        is_split = chain.first_restart == 0 and self.timer < chain.silent_timers
        roots = range(0 if is_split else self.timer, self.timer + 1)
        starts, stops = [], []
        for spans in islice(spans_by_clock(chain.moves, roots, after_b=True), clocks):
            starts.append(first := [0] * chain.timers)
            stops.append(end := [0] * chain.timers)
            for (timer, _), (least, most) in spans.items():
                first[timer], end[timer] = least, most + 1
        return np.array(starts), np.array(stops)

    @cached_property
    def nodes(self) -> np.ndarray:
        """By n_b, how many values of s_b are solved."""
        n_b = np.arange(self.horizon + 1)
        return n_b // 2 + 1 if self.mirrored else n_b + 1

    @cached_property
    def slab_levels(self) -> np.ndarray:
        """By s_b, the least n_b at which it is solved, when it has the most phases."""
        return np.arange(0, self.horizon + 1, 2 if self.mirrored else 1)

    @cached_property
    def _lengths(self) -> np.ndarray:
        """The total length of the rows, by clock and timer. Floats, as these can be huge."""
        start, stop = self.spans
        before = np.cumsum([0, *width(np.arange(self.horizon + 1))], dtype=float)
        return np.asarray(before[stop] - before[start])

    @cached_property
    def work(self) -> np.ndarray:
        """By n_b, how many numbers one s_b takes."""
        by_steps_left = self._lengths.sum(axis=1).cumsum()
        by_steps_left[self.depth + 1 :] -= by_steps_left[: -self.depth - 1].copy()
        return np.asarray(by_steps_left[::-1])

    @cached_property
    def total_work(self) -> float:
        return float(self.work @ self.nodes)

    @property
    def plan_bytes(self) -> int:
        """The memory of the tables over pairs of counts that say where things lie."""
        return 100 * self.horizon**2

    def working_bytes(self, workers: int) -> float:
        """The memory of a solve in floats, apart from its results."""
        slabs = self._lengths[:, -1].cumsum()[::-1][self.slab_levels].sum()
        side = self.horizon + 2 * LANES
        tables = (3 * COLUMNS + 6) * side**2
        scratch = 3 * self.chain.timers * side**2 / 4
        return float(8 * (slabs + tables + workers * scratch) + self.plan_bytes)
