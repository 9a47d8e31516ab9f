"""Sharing runs among threads, in batches that do not depend on the number of threads."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from exactlearn_core.parallel import in_order
from exactlearn_core.progress import progress
from exactlearn_core.seeds import stream_seeds
from validate.learning.roth_erev.setting import RunBatch, Setting
from validate.statistics.moments import Moments

_WORK_A_BATCH = 2 * 10**6  # in rounds
_LOSSES_A_BATCH = 2**16
_BATCHES_AHEAD = 16  # for each thread, since runs that come to rest are much shorter than others


class Runs(NamedTuple):
    """What is kept of every run."""

    rates: np.ndarray
    senders: np.ndarray
    receivers: np.ndarray
    to_threshold: np.ndarray
    to_convention: np.ndarray


def play_runs(
    play: Callable[[Setting, RunBatch], None],
    setting: Setting,
    count: int,
    root: np.random.SeedSequence,
    workers: int,
) -> tuple[Runs, Moments, np.ndarray]:
    """The runs, the moments of their losses, and the number that fail at each stop."""
    _, states, signals = setting.weights.shape
    stops, rounds = len(setting.stops), int(setting.stops[-1])
    shapes = (), (states, signals), (signals, states), (), ()
    runs = Runs(*(np.empty((count, *shape)) for shape in shapes))
    work = rounds + (stops + 4) * (4 + states * signals // 8)
    size = max(min(_WORK_A_BATCH // work, _LOSSES_A_BATCH // stops), 1)
    cancelled = np.zeros(1, np.bool_)

    def play_batch(start: int, stop: int, played: np.ndarray) -> np.ndarray:
        losses = np.empty((stop - start, stops))
        kept = (array[start:stop] for array in runs[1:])
        play(setting, RunBatch(stream_seeds(root, start, stop), played, cancelled, losses, *kept))
        return losses

    def tally(start: int) -> tuple[Moments, np.ndarray]:
        under_way[start] = played = np.zeros(16, np.int64)[:1]  # a cache line of its own
        losses = play_batch(start, stop := min(start + size, count), played)
        if cancelled[0]:
            raise InterruptedError
        runs.rates[start:stop] = (1 - losses[:, -1]).clip(0)
        return Moments.of(losses), (losses > setting.most_loss).sum(axis=0)

    def show_progress() -> None:
        show(done * rounds + sum(int(played[0]) for played in under_way.copy().values()))

    play_batch(0, 0, np.zeros(1, np.int64))  # compiles here, where Ctrl-C can stop it
    under_way: dict[int, np.ndarray] = {}  # by a batch's first run, the rounds that it has played
    moments: Any = None
    failures, done = np.zeros(stops, np.int64), 0
    with (
        progress("Simulating", count * rounds) as show,
        in_order(
            tally,
            range(0, count, size),
            workers,
            ahead=_BATCHES_AHEAD,
            waiting=show_progress,
            cancel=lambda: cancelled.fill(True),
        ) as tallies,
    ):
        for more, failed in tallies:
            failures += failed
            moments = moments.joined(more) if done else more
            del under_way[done]
            show((done := done + size) * rounds)
    return runs, moments, failures
