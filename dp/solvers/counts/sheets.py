"""The phases of a solve that forfeits few bits, and so bounds the optimal value in T^4 work.

To interrupt a response with r bits still to come *forfeits* them. A *sheet* is all states that have
forfeited the same number j. The lower bound keeps to the first few sheets. The upper bound may
leave them for a *relaxed* world, where the bits that a vocalization buys keep until they are
wanted. docs/theory/bounds.md proves that the optimal value lies between the two.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dp.solvers.counts.phases import TIMER_COLUMNS, Phases
from dp.solvers.counts.terms import width

# Writing a cell's terms takes as long as backing up this many of its states.
_TERMS_WORK = 24


class _Listing(NamedTuple):
    """The pairs (n_a, clock) that one bound visits, each with its row of the timer table."""

    n_a: np.ndarray
    clock: np.ndarray
    timers: np.ndarray  # [column, pair]


@dataclass(frozen=True)
class Sheets(Phases):
    """The phases that are reached from `timer`, for a chain that leaves out useless moves.

    Attributes:
        count: The number of sheets that both bounds solve as they are. With None, all are solved,
            and the one result is the optimal value.
        lower_count: A smaller number for the lower bound alone, or None.
        keeps_policy: Whether all decisions are kept, so that it pays to skip those with no choice.
    """

    count: int | None
    lower_count: int | None
    keeps_policy: bool

    @property
    def bounds(self) -> int:
        return 1 if self.count is None else 2

    @property
    def first_kept(self) -> int:
        return self.chain.first_restart if self.keeps_policy and self.count else 0

    @property
    def decisions(self) -> float:
        if not self.first_kept:
            return super().decisions
        n_a, clock, (_, _, start, stop, _, _) = self._listings[0]
        rows = np.maximum(stop - np.maximum(start, self.first_kept), 0)
        lengths = np.bincount(clock, rows * width(n_a), self.horizon + 1)
        return float(self._by_level(lengths) @ self.nodes)

    @cached_property
    def _listings(self) -> list[_Listing]:
        return [self._list(relaxes) for relaxes in (False, True)[: self.bounds]]

    def _list(self, relaxes: bool) -> _Listing:
        """List by the number of vocalizations, which with n_a gives the clock."""
        assert self.timer is not None
        chain, last = self.chain, self.chain.timers - 1
        silence, response = chain.silent_timers + 1, last - chain.silent_timers
        most_at_once, owed = chain.most_forfeited, min(last - self.timer, response)
        lead = max(chain.silent_timers - self.timer, 0)  # steps of silence left at the root
        count = (not relaxes and self.lower_count) or self.count or response * (self.horizon + 1)

        vocalizations = np.arange(self.horizon // silence + 2)
        bought = owed + response * vocalizations
        forfeits = np.where(
            vocalizations > 0, min(owed, most_at_once) + most_at_once * (vocalizations - 1), 0
        )
        forfeits = np.minimum(forfeits, count - 1 + relaxes * most_at_once)
        least = np.maximum(bought - forfeits - response, 0)
        most = np.minimum(
            bought, self.horizon + chain.silent_timers - lead - silence * vocalizations
        )
        sizes = np.maximum(most + 1 - least, 0)
        vocalizations, bought, forfeits = (
            each.repeat(sizes) for each in (vocalizations, bought, forfeits)
        )
        n_a = np.arange(sizes.sum()) + (least + sizes - sizes.cumsum()).repeat(sizes)
        clock = n_a + silence * vocalizations + lead

        # Each bit that was bought and not heard is either forfeited or still to come, so a later
        # timer has forfeited more. A restart forfeits them all.
        unheard = bought - n_a
        start = last - np.minimum(unheard, response)
        stop = last + 1 - np.maximum(unheard - forfeits, 0)
        real_stop = np.minimum(np.maximum(last - unheard + count, start), stop)
        first_restart = np.where(relaxes | (unheard < count), chain.first_restart, chain.timers)
        none = np.zeros_like(start)
        found = [np.array([n_a, clock, none, none, start, stop, real_stop, first_restart])]
        after_silence = found[0][:2, start == chain.silent_timers]
        for timer in range(chain.silent_timers):
            row = [timer, timer + 1, 0, 0, 0, chain.first_restart]
            pairs = after_silence - [[0], [chain.silent_timers - timer]]
            found.append(np.vstack([pairs, np.outer(row, np.ones(pairs.shape[1], int))]))
        listed = np.hstack(found)
        listed = listed[:, (listed[1] >= 0) & (listed[1] <= self.horizon)]
        return _Listing(listed[0], listed[1], listed[2:])

    def timer_table(self) -> np.ndarray:
        size = self.horizon + 2
        table = np.zeros((self.bounds, size, size, TIMER_COLUMNS), np.uint8)
        for plane, (n_a, clock, timers) in zip(table, self._listings, strict=True):
            plane[n_a, clock] = timers.T
        return table

    def _lengths(self, row_length: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        found = []
        for n_a, clock, (silent_start, silent_stop, start, stop, _, _) in self._listings:
            rows = silent_stop - silent_start + stop - start
            found.append(np.bincount(clock, rows * row_length(n_a), self.horizon + 1))
        return np.array(found)

    @cached_property
    def slab_lengths(self) -> np.ndarray:
        found = np.zeros(self.horizon + 1)
        for n_a, clock, timers in self._listings:
            found += np.bincount(clock, self.slab_rows(timers) * width(n_a), self.horizon + 1)
        return found

    @cached_property
    def _clock_spans(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By n_a, the first and the last clock, and the length of a row."""
        n_a, clock, _ = self._listings[-1]
        first, last = np.full(n_a.max() + 1, self.horizon), np.zeros(n_a.max() + 1, int)
        np.minimum.at(first, n_a, clock)
        np.maximum.at(last, n_a, clock)
        return first, last, width(np.arange(len(first)))

    @cached_property
    def terms_work(self) -> np.ndarray:
        first, _, row = self._clock_spans  # a row's terms are written once, for all its clocks
        return _TERMS_WORK * np.bincount(first, row, self.horizon + 1)

    @property
    def plane_size(self) -> float:
        first, last, row = self._clock_spans
        return float(((last - first + 2) * row).max() * self.chain.timers)
