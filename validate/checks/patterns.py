"""Counting how often a player's choices follow simple patterns, beside how often they should.

A pattern names one option before each choice, and files the choice under a context. Both depend
on the past alone, so the rule's probability of that option is the chance of a match. No pattern
uses the order of the options, which a log's labels do not show.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.compiled import inlined, kernel
from validate.checks.counts import FIELDS, Finding, log_evidence, mixture, tally
from validate.checks.plays import Moves, Player
from validate.checks.replay import Stretch
from validate.checks.wording import describe_count

_CONTEXTS = 16
_EDGES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 0.99, 0.999, 0.9999, 0.999999)


def _probability(context: int) -> str:
    edges = (0, *_EDGES, 1)
    return f"when its probability was {edges[context]:g} to {edges[context + 1]:g}"


def _sized(template: str) -> Callable[[int], str]:
    def words(context: int) -> str:
        low, high = 2**context // 2, 2**context - 1
        span = f"{low:,} or more" if context == _CONTEXTS - 1 else f"{low:,} to {high:,}"
        return template.replace("#", str(low) if low == high else span)

    return words


def _outcome(context: int) -> str:
    return "after a success" if context else "after a miss"


def _two_outcomes(context: int) -> str:
    after_one = ("a first miss", "a first success")
    after_two = ("two misses", "a miss and a success", "a success and a miss", "two successes")
    return f"after {(*after_one, *after_two)[context]}"


class _Pattern(NamedTuple):
    test: str
    did: str
    when: Callable[[int], str]
    pooled: bool = True  # whether the contexts are also counted together


_BY_USES, _BY_ROUND = _sized("after # uses of that {situation}"), _sized("after # rounds of a run")
_FAVOURITE = "chose the likeliest {option}"
# In the order of the numbers in `_count`.
_PATTERNS = (
    _Pattern("calibration", _FAVOURITE, _probability),
    _Pattern("experience", _FAVOURITE, _BY_USES, False),
    _Pattern("least likely", "chose the least likely {option}", _BY_USES),
    _Pattern("idleness", _FAVOURITE, _sized("after # rounds without that {situation}"), False),
    _Pattern("misses", _FAVOURITE, _sized("after # misses in a row with that {situation}"), False),
    _Pattern("repetition", "repeated its last {option} for a {situation}", _two_outcomes),
    _Pattern("return", "went back to its last {option} but one for a {situation}", _two_outcomes),
    _Pattern("rotation", "made the same change of {option} as the time before", _outcome),
    _Pattern("spillover", "kept the last round's {option} for another {situation}", _outcome),
    _Pattern("imitation", "mirrored its partner's last use of a {situation}", _outcome),
    _Pattern("independence", "chose as in the same round of the run before", _BY_ROUND),
    _Pattern("foresight", "chose the right {option}", _BY_ROUND),
)
_FORESIGHT = len(_PATTERNS) - 1
_BY_RANK = 5  # the first patterns name an option by its rank, and so all that tie with it
# What is remembered of each situation: when it was last used and the time before, its uses, its
# misses in a row, and when the partner last chose it.
_LAST, _BEFORE, _USES, _MISSES, _MIRRORED = range(5)


class Patterns:
    """The counts of one player, added stretch by stretch."""

    def __init__(self, player: Player) -> None:
        self.player = player
        situations, options = player.moves.start.shape
        self.counts = np.zeros((len(_PATTERNS), _CONTEXTS, FIELDS))
        self.cells = np.zeros((situations, options, FIELDS))
        self._memory = np.full((situations, 5), -1)
        self._successors = np.full(options, -1)

    def add(self, stretch: Stretch) -> None:
        moves, second = self.player.moves, self.player.name == "receiver"
        _count(moves, stretch, second, self._memory, self._successors, self.counts, self.cells)

    def findings(self, margin: float) -> Iterator[Finding]:
        """One for each pattern. `margin` is the sum of the tested choices' margins."""
        player = self.player
        nouns = {"situation": player.situation, "option": player.option}
        # The sender moves first, so no option is the right one for it.
        patterns = _PATTERNS if player.name == "receiver" else _PATTERNS[:_FORESIGHT]
        totals = self.counts.sum(axis=1)
        apart, together = log_evidence(self.counts, margin), log_evidence(totals, margin)
        for i, (test, did, when, pooled) in enumerate(patterns):
            context = int(np.where(self.counts[i, :, 0], apart[i], -np.inf).argmax())
            count, mixed = totals[i], mixture(apart[i])
            if not pooled or mixed > together[i]:
                did, count = f"{did}, {when(context)},", self.counts[i, context]
            evidence = mixture([mixed, together[i]]) if pooled else mixed
            yield self._finding(test, evidence, did.format(**nouns), count)
        for test, cells in ("position", self.cells.sum(axis=0)[None]), ("pairing", self.cells):
            each = log_evidence(cells, margin)
            situation, option = divmod(int(each.argmax()), cells.shape[1])
            did = f"chose {player.option} {player.option_labels[option]!r}"
            if test == "pairing":
                did += f" for {player.situation} {player.situation_labels[situation]!r}"
            yield self._finding(test, mixture(each), did, cells[situation, option])

    def _finding(self, test: str, evidence: float, did: str, count: NDArray[np.float64]) -> Finding:
        name = self.player.name
        return Finding(test, name, evidence, f"the {name} {did} {describe_count(count)}")


@inlined
def _size_class(number: int) -> int:
    """0, 1, 2 to 3, 4 to 7, and so on."""
    size = 0
    for bit in range(_CONTEXTS - 1):
        size += number >= 1 << bit
    return size


@kernel
def _count(
    moves: Moves,
    stretch: Stretch,
    moves_second: bool,
    memory: NDArray[np.int64],
    successors: NDArray[np.int64],
    counts: NDArray[np.float64],
    cells: NDArray[np.float64],
) -> None:
    _, rounds, situations, choices, payoffs, partner_situations, partner_choices = moves
    first, probabilities, tested = stretch.first, stretch.probabilities, stretch.tested
    options = probabilities.shape[1]
    named, contexts = np.empty(len(counts), np.int64), np.zeros(len(counts), np.int64)
    for i in range(len(tested)):
        t = first + i
        row, choice, began = situations[t], choices[t], t - rounds[t]
        if memory[row, _LAST] < began:
            memory[row, _USES] = memory[row, _MISSES] = 0
        last, before, mirrored = memory[row, _LAST], memory[row, _BEFORE], memory[row, _MIRRORED]
        if tested[i]:
            likeliest = rarest = 0
            for j in range(options):
                p = probabilities[i, j]
                likeliest = j if p > probabilities[i, likeliest] else likeliest
                rarest = j if p < probabilities[i, rarest] else rarest
                tally(cells, row, j, j == choice, p)
            tops = bottoms = band = 0
            for j in range(options):
                tops += probabilities[i, j] == probabilities[i, likeliest]
                bottoms += probabilities[i, j] == probabilities[i, rarest]
            for edge in _EDGES:
                band += tops * probabilities[i, likeliest] > edge
            uses, age = _size_class(memory[row, _USES]), _size_class(rounds[t])
            named[:] = -1
            named[0], contexts[0] = likeliest, band
            named[1], contexts[1] = likeliest, uses
            named[2], contexts[2] = rarest, uses
            if last >= began:
                outcomes = payoffs[last] + (2 + 2 * payoffs[before] if before >= began else 0)
                named[3], contexts[3] = likeliest, _size_class(t - last - 1)
                named[4], contexts[4] = likeliest, _size_class(memory[row, _MISSES])
                named[5], contexts[5] = choices[last], outcomes
                if before >= began and choices[before] != choices[last]:
                    named[6], contexts[6] = choices[before], outcomes
                named[7], contexts[7] = successors[choices[last]], payoffs[last]
            if t > began and situations[t - 1] != row:
                named[8], contexts[8] = choices[t - 1], payoffs[t - 1]
            if mirrored >= began:
                named[9], contexts[9] = partner_situations[mirrored], payoffs[mirrored]
            if began > 0 and rounds[t] <= rounds[began - 1]:
                named[10], contexts[10] = choices[t - rounds[began - 1] - 1], age
            if moves_second:
                named[_FORESIGHT], contexts[_FORESIGHT] = partner_situations[t], age
            for k in range(_BY_RANK if tops == options else 0, len(named)):
                if named[k] >= 0:
                    p, matched = probabilities[i, named[k]], named[k] == choice
                    if k < _BY_RANK:
                        matched = p == probabilities[i, choice]
                        p = min(p * (tops if named[k] == likeliest else bottoms), 1.0)
                    tally(counts, k, contexts[k], matched, p)
        if last >= began and choice != choices[last]:
            successors[choices[last]] = choice
        memory[row, _LAST], memory[row, _BEFORE] = t, last
        memory[row, _USES] += 1
        memory[row, _MISSES] = 0 if payoffs[t] else memory[row, _MISSES] + 1
        memory[partner_choices[t], _MIRRORED] = t
