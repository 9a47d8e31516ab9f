"""Which states a solve visits, and so how much work and memory it takes.

A *phase* is a triple (n_a, clock, timer): a state without the counts on b and without the split of
n_a into successes and failures. All of those vary freely, so the phases tell the whole.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from dp.models.reachable import spans_by_clock
from dp.solvers.counts.beta_tables import COLUMNS
from dp.solvers.counts.terms import LANES, width
from dp.solvers.counts.timers import TimerChain

# A row of the timer table says which timers occur at one (n_a, clock). It has the start and stop of
# those that advance in silence, and of those that observe. Of the latter, the ones from REAL_STOP
# on are relaxed (see `sheets`), and the ones from FIRST_RESTART on may restart.
SILENT_START, SILENT_STOP, START, STOP, REAL_STOP, FIRST_RESTART = range(TIMER_COLUMNS := 6)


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

    @property
    def bounds(self) -> int:
        """How many values each state gets: the optimal one, or a lower and an upper bound."""
        return 1

    @cached_property
    def _spans(self) -> tuple[np.ndarray, np.ndarray]:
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

    def timer_table(self) -> np.ndarray:
        """By bound, n_a and clock, the columns from SILENT_START to FIRST_RESTART."""
        size = self.horizon + 2
        n_a, table = np.arange(size)[:, None], np.zeros((size, size, TIMER_COLUMNS), np.uint8)
        for timer, (start, stop) in enumerate(zip(*(ends.T for ends in self._spans), strict=True)):
            is_visited = (start <= n_a) & (n_a < stop)
            group = SILENT_START if timer < self.chain.silent_timers else START
            first, end = table[:, :-1, group], table[:, :-1, group + 1]
            first[is_visited & (end == 0)] = timer
            end[is_visited] = timer + 1
        table[..., REAL_STOP], table[..., FIRST_RESTART] = (
            table[..., STOP],
            self.chain.first_restart,
        )
        return table[None]

    def slab_rows(self, timers: np.ndarray) -> np.ndarray:
        """For columns of the timer table, how many timers may hear a bit on b."""
        first = np.maximum(np.minimum(timers[REAL_STOP], self.chain.timers - 1), timers[START])
        return np.asarray(timers[STOP] - first)

    @cached_property
    def nodes(self) -> np.ndarray:
        """By n_b, how many values of s_b are solved."""
        n_b = np.arange(self.horizon + 1)
        return n_b // 2 + 1 if self.mirrored else n_b + 1

    @cached_property
    def slab_levels(self) -> np.ndarray:
        """By s_b, the least n_b at which it is solved, when it has the most phases."""
        return np.arange(0, self.horizon + 1, 2 if self.mirrored else 1)

    def _lengths_by_timer(self, row_length: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        start, stop = self._spans
        before = np.cumsum([0, *row_length(np.arange(self.horizon + 1))], dtype=float)
        return np.asarray(before[stop] - before[start])

    def _lengths(self, row_length: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return np.asarray(self._lengths_by_timer(row_length).sum(axis=1))[None]

    @cached_property
    def lengths(self) -> np.ndarray:
        """The total length of the rows, by bound and clock. Floats, as these can be huge."""
        return self._lengths(width)

    @cached_property
    def slab_lengths(self) -> np.ndarray:
        """The total length of the rows that may hear a bit on b, by clock."""
        return self._lengths_by_timer(width)[:, -1]

    @cached_property
    def states(self) -> int:
        """How many states get a value. One that has two bounds counts twice."""
        return int(self._by_level(self._lengths(lambda n_a: n_a + 1).sum(axis=0)) @ self.nodes)

    @cached_property
    def terms_work(self) -> np.ndarray:
        """The work of writing terms, by clock. It is too little to count here."""
        return np.zeros(self.horizon + 1)

    def _by_level(self, by_clock: np.ndarray) -> np.ndarray:
        """By n_b, the sum over the clocks that are solved."""
        by_steps_left = by_clock.cumsum()
        by_steps_left[self.depth + 1 :] -= by_steps_left[: -self.depth - 1].copy()
        return by_steps_left[::-1]

    @cached_property
    def work(self) -> np.ndarray:
        """By n_b, what one s_b takes, in numbers backed up."""
        return self._by_level(self.lengths.sum(axis=0) + self.terms_work)

    @cached_property
    def total_work(self) -> float:
        return float(self.work @ self.nodes)

    @cached_property
    def backups(self) -> np.ndarray:
        """By bound, how many numbers are backed up."""
        return np.array([self._by_level(lengths) @ self.nodes for lengths in self.lengths])

    @property
    def first_kept(self) -> int:
        """The first timer whose results are kept."""
        return 0

    @property
    def decisions(self) -> float:
        """How many decisions a whole policy has, padding included."""
        return float(self.backups[0])

    @property
    def plane_size(self) -> float:
        """About how many numbers the rows of one n_a take in scratch."""
        return self.chain.timers * (self.horizon + 2 * LANES) ** 2 / 4

    @property
    def planes(self) -> int:
        """Each bound has three planes of scratch, and two more hold the lower one's Q."""
        return 3 if self.bounds == 1 else 8

    @property
    def plan_bytes(self) -> int:
        """The memory of the tables over pairs of counts that say where things lie."""
        return 100 * self.horizon**2

    def working_bytes(self, workers: int) -> float:
        """The memory of a solve in floats, apart from its results."""
        slabs = self.slab_lengths.cumsum()[::-1][self.slab_levels].sum()
        tables = (3 * COLUMNS + 6) * (self.horizon + 2 * LANES) ** 2
        scratch = self.planes * self.plane_size
        return float(8 * (slabs + tables + workers * scratch) + self.plan_bytes)
