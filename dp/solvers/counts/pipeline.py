"""Shares a solve between threads.

Level n_b needs level n_b + 1 at the same and the next s_b only. So each thread takes a band of
levels and works up through s_b, a little behind the thread that has the band before it.
Every number is computed by the same operations whatever the tiles, so results do not vary.
"""

import math
import threading
from collections.abc import Callable, Sequence

from dp.solvers.counts.phases import Phases
from exactlearn_core.interrupts import interrupt_held
from exactlearn_core.parallel import in_order
from exactlearn_core.progress import progress

Tile = tuple[int, int, int, int]  # top level, number of levels, start and stop of s_b at the top

# Numbers in a tile: enough to hide a call's overhead, and far less than a second's work.
TILE_WORK = 4e6
# Numbers that repay the start of a thread.
THREAD_WORK = 8e6


def useful_workers(phases: Phases, workers: int) -> int:
    return max(min(workers, int(phases.total_work / THREAD_WORK)), 1)


class Pipeline:
    def __init__(self, phases: Phases, workers: int, slowdown: float) -> None:
        self._nodes, self._work = phases.nodes.tolist(), phases.work.tolist()
        self._workers, self._tile_work = workers, TILE_WORK / slowdown
        self._total, self._done = phases.total_work, 0.0
        self._next_level = phases.horizon
        self._solved = [0] * (phases.horizon + 1) + [math.inf]  # s_b solved, at bands' last levels
        self._changed = threading.Condition()
        self._stopped = False

    def run(self, solvers: Sequence[Callable[[Tile], None]], description: str) -> None:
        """Solve every tile. This thread works too, and so is the one to notice Ctrl-C."""
        own, *others = solvers
        with interrupt_held() as deliver_interrupt, progress(description, self._total) as show:

            def report(done: float) -> None:
                deliver_interrupt()
                show(done)

            with in_order(
                lambda solve: self._work_on(solve, lambda done: None),
                others,
                max(len(others), 1),
                waiting=(lambda: report(self._done)) if others else None,
                cancel=self._stop,
            ) as helpers:
                self._work_on(own, report)
                list(helpers)  # waits for them, and raises their errors

    def _work_on(self, solve: Callable[[Tile], None], report: Callable[[float], object]) -> None:
        try:
            while band := self._claim_band():
                self._solve_band(solve, report, *band)
        except BaseException:
            self._stop()
            raise

    def _claim_band(self) -> tuple[int, int, int] | None:
        with self._changed:
            top = self._next_level
            if top < 0 or self._stopped:
                return None
            area = self._tile_work / max(self._work[top], 1)
            room = self._nodes[top] / (3 * self._workers) if self._workers > 1 else math.inf
            levels = max(int(min(math.sqrt(area), room, top + 1, 16)), 1)
            self._next_level -= levels
            return top, levels, max(int(min(area / levels, room)), 1)

    def _solve_band(
        self,
        solve: Callable[[Tile], None],
        report: Callable[[float], object],
        top: int,
        levels: int,
        step: int,
    ) -> None:
        bottom, end = top - levels + 1, self._nodes[top] + levels - 1
        for start in range(0, end, step):
            stop = min(start + step, end)
            with self._changed:
                while self._solved[top + 1] <= stop and not self._stopped:
                    self._changed.wait()
                if self._stopped:
                    return
            solve((top, levels, start, stop))
            with self._changed:
                self._solved[bottom] = stop - levels + 1 if stop < end else math.inf
                self._done += (stop - start) * levels * self._work[top]
                self._changed.notify_all()
            report(self._done)

    def _stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
