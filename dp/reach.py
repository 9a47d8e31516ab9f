"""Which counts and timers can be reached.

Every split of n bits into successes and failures can occur, and a move on count b can be repeated
at will. What is left to follow is n_a, the timer, and the *clock*: the steps not spent on count b.
"""

from collections.abc import Iterable, Iterator

from dp.model import COUNT_A, COUNT_B, Moves

# By timer, and by whether n_b > 0: the least and the greatest n_a. All between are reached too.
Spans = dict[tuple[int, bool], tuple[int, int]]


def spans_by_clock(moves: Moves, timers: Iterable[int]) -> Iterator[Spans]:
    """Yield what is reached from `timers` at clock 0, 1, 2, ..."""
    spans: Spans = {(timer, False): (0, 0) for timer in timers}
    on_b = [[move for move in row if move and move.channel == COUNT_B] for row in moves]
    others = [[move for move in row if move and move.channel != COUNT_B] for row in moves]
    while True:
        for (timer, _), span in list(spans.items()):
            for move in on_b[timer]:
                _widen(spans, (move.timer, True), *span)
        yield spans
        before, spans = spans, {}
        for (timer, has_b), (least, most) in before.items():
            for move in others[timer]:
                added = move.channel == COUNT_A
                _widen(spans, (move.timer, has_b), least + added, most + added)


def _widen(spans: Spans, key: tuple[int, bool], least: int, most: int) -> None:
    old = spans.get(key)
    spans[key] = (min(least, old[0]), max(most, old[1])) if old else (least, most)
