"""What a policy remembers besides the total counts, as an exact evaluation must follow it.

A policy's *memory* is the timer and, under a window, the recent events. Two runs with the same
counts and the same memory have the same future, so their probabilities can be added.
"""

from dataclasses import dataclass

import numpy as np

from dp.models.model import EVENTS, Model
from exactlearn_core.errors import TooLargeError

# Four counts are packed into one integer, so that an event is an addition.
_BITS = 15
_SHIFTS = _BITS * np.arange(3, -1, -1)
PACKED_EVENTS = EVENTS @ (1 << _SHIFTS)

_KINDS = len(EVENTS)
MAX_QUEUE = 27  # events that fit an integer in base 5


def unpack(packed: np.ndarray) -> np.ndarray:
    """Rows of counts from packed integers. They are stored by column, as the models read them."""
    return np.asarray(packed >> _SHIFTS[:, None] & (1 << _BITS) - 1).T


@dataclass(frozen=True)
class Memories:
    """The distinct memories of one step. Without a window, a memory is just a timer.

    A window forgets its oldest event at each step, so it must know their order. Only events that
    will be forgotten before the run ends are queued, which lets many more histories merge.
    """

    timers: np.ndarray
    windows: np.ndarray  # packed counts
    queues: np.ndarray  # events in base 5, the oldest last

    @classmethod
    def at_start(cls, model: Model, events: int | None, horizon: int) -> "Memories":
        if events is not None and min(events, horizon - 1 - events) > MAX_QUEUE:
            raise TooLargeError(
                f"a window of {events} events has too many histories to follow for {horizon} "
                f"steps; at most {MAX_QUEUE} events, or horizon {events + 1 + MAX_QUEUE}, may fit"
            )
        nothing = np.zeros(1, np.int64)
        return cls(model.timers_of(np.array([model.start])), nothing, nothing)

    def after(
        self, model: Model, is_taken: np.ndarray, events: int | None, step: int, horizon: int
    ) -> tuple["Memories", np.ndarray]:
        """The next step's memories, and which one follows each (memory, action, event), or -1."""
        _, timers, channels = np.moveaxis(model.move_table[self.timers], -1, 0)
        is_possible = is_taken[..., None] & (channels[..., None] == np.arange(_KINDS) // 2)
        memory, action, event = np.nonzero(is_possible)
        windows, queues = self.windows[memory], self.queues[memory]
        if events and step < horizon - 1:
            windows = windows + PACKED_EVENTS[event]
            if step >= events:
                queues, oldest = np.divmod(queues, _KINDS)
                windows -= PACKED_EVENTS[oldest]
            if step + events < horizon - 1:
                queues = queues + event * _KINDS ** min(step, events - 1)
        elif events:
            windows = queues = np.zeros_like(windows)
        # Sorting brings equal memories together, and each distinct one gets the next number.
        found = np.array([timers[memory, action], windows, queues])
        order = np.lexsort(found)
        is_new = np.concatenate([[True], np.diff(found[:, order]).any(axis=0)])
        following = np.full(is_possible.shape, -1, np.int32)
        following[memory[order], action[order], event[order]] = is_new.cumsum() - 1
        return Memories(*found[:, order[is_new]]), following
