"""Which counts and timers can be reached.

Every split of n bits into successes and failures can occur, and a move on count b can be repeated
at will. What is left to follow is n_a, the timer, and the *clock*: the steps not spent on count b.
"""

from collections.abc import Iterable, Iterator

from dp.model import COUNT_A, COUNT_B, Moves

# By timer, and by whether n_b > 0: the least and the greatest n_a. All between are reached too.
Spans = dict[tuple[int, bool], tuple[int, int]]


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
