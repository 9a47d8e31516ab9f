"""Listing and counting the states that can be reached from the start.

Every split of n bits into successes and failures can occur, and a move on count b can be repeated
at will. So it is enough to follow n_a, the timer, and the *clock*: the steps not spent on count b.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from dp.models.model import COUNT_A, COUNT_B, Model, Moves, check_model
from exactlearn_core.errors import TooLargeError
from exactlearn_core.limits import require_memory_at
from exactlearn_core.numbers import whole_number

# Steps x timers that are followed, in about a second.
MAX_FOLLOWED = 500_000
_BYTES_PER_STATE = 80

# By timer, and by whether n_b > 0: the least and the greatest n_a. All between are reached too.
Spans = dict[tuple[int, bool], tuple[int, int]]


def count_states(model: Model, horizon: int) -> int:
    """The number of reachable states, summed over steps 0 to `horizon`, without listing them.

    >>> from dp import Contingency
    >>> count_states(Contingency(), 12)
    10479
    """
    return sum(count_states_by_step(model, horizon))


def count_states_by_step(model: Model, horizon: int) -> list[int]:
    """The number of reachable states at each of the steps 0 to `horizon`."""
    counts = []
    # Cells of a that earlier clocks leave to be split on b, and their splits: one more each step.
    with_b = splits = 0
    for spans in _spans(model, "horizon", whole_number("horizon", horizon, 1)):
        cells = [0, 0]
        for (_, has_b), (least, most) in spans.items():
            cells[has_b] += _triangle(most + 1) - _triangle(least)
        splits += with_b
        counts.append(cells[False] + splits)
        with_b, splits = with_b + cells[True], splits + cells[True]
    return counts


def states(model: Model, step: int) -> np.ndarray:
    """The states that can be reached in `step` steps, as rows (s_a, f_a, s_b, f_b, z).

    Rows are ordered by z, then by the numbers of bits n_b and n_a, then by s_a and s_b.

    >>> from dp import Contingency
    >>> states(Contingency(), step=1).tolist()
    [[0, 0, 0, 0, 1], [0, 0, 0, 1, 5], [0, 0, 1, 0, 5]]
    """
    step = whole_number("step", step, 0)
    require_room_for_states(model, step, _BYTES_PER_STATE)
    return list_states(model, step)


def list_states(model: Model, step: int) -> np.ndarray:
    """`states`, for a caller that has checked the room."""
    blocks = [
        (timer, n_a, n_b)
        for timer, n_b, least, most in sorted(_blocks(model, step))
        for n_a in range(least, most + 1)
    ]
    found = np.empty((sum((n_a + 1) * (n_b + 1) for _, n_a, n_b in blocks), 5), np.int64)
    numbers, end = np.arange(step + 1), 0
    for timer, n_a, n_b in blocks:
        block = found[end : (end := end + (n_a + 1) * (n_b + 1))].reshape(n_a + 1, n_b + 1, 5)
        block[..., 0], block[..., 1] = numbers[: n_a + 1, None], numbers[n_a::-1, None]
        block[..., 2], block[..., 3], block[..., 4] = (
            numbers[: n_b + 1],
            numbers[n_b::-1],
            timer + 1,
        )
    return np.ascontiguousarray(found[:, : len(model.start)])


def require_room_for_states(model: Model, step: int, bytes_each: int) -> None:
    """Refuse a step whose states take too much memory, naming the step that would fit."""
    check_model(model)
    size = partial(bytes_of_states, model, bytes_each=bytes_each)
    require_memory_at("listing the states", "step", step, size)


def bytes_of_states(model: Model, step: int, bytes_each: int) -> float:
    is_countable = (step + 1) * len(model.moves) <= MAX_FOLLOWED
    return count_states_by_step(model, step + 1)[step] * bytes_each if is_countable else np.inf


def _spans(model: Model, name: str, steps: int) -> Iterator[Spans]:
    check_model(model)
    if steps > (most := MAX_FOLLOWED // len(model.moves)):
        raise TooLargeError(f"{name} {steps:,} is too large to count; {name} {most} would fit")
    start = model.timers_of(np.array([model.start])).tolist()
    return islice(spans_by_clock(model.moves, start), steps + 1)


def _blocks(model: Model, step: int) -> Iterator[tuple[int, int, int, int]]:
    """The timer, n_b, and least and greatest n_a of the states of one step."""
    for clock, spans in enumerate(_spans(model, "step", step)):
        for (timer, has_b), (least, most) in spans.items():
            if has_b == (clock < step):
                yield timer, step - clock, least, most


def _triangle(n: int) -> int:
    return n * (n + 1) // 2


def spans_by_clock(moves: Moves, timers: Iterable[int], after_b: bool = False) -> Iterator[Spans]:
    """Yield what is reached from `timers` at clock 0, 1, 2, ...

    Starting `after_b` makes every n_b > 0, which halves the work where that does not matter.
    """
    spans: Spans = {(timer, after_b): (0, 0) for timer in timers}
    on_b = [[m.timer for m in row if m and m.channel == COUNT_B] for row in moves]
    others = [
        [(m.timer, m.channel == COUNT_A) for m in row if m and m.channel != COUNT_B]
        for row in moves
    ]
    while True:
        for (timer, _), span in list(spans.items()):
            for target in on_b[timer]:
                spans[target, True] = _hull(span, spans.get((target, True), span))
        yield spans
        before, spans = spans, {}
        for (timer, has_b), (least, most) in before.items():
            for target, added in others[timer]:
                key, span = (target, has_b), (least + added, most + added)
                spans[key] = _hull(span, spans[key]) if key in spans else span


def _hull(one: tuple[int, int], other: tuple[int, int]) -> tuple[int, int]:
    return (one if one[0] < other[0] else other)[0], (one if one[1] > other[1] else other)[1]
