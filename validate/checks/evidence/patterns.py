"""Testing whether a player follows simple patterns more or less often than the rule says.

A *pattern*, such as "repeat the last choice", names one option before each choice. The choice is
counted under a *context*, such as "after a miss". Both depend on the past alone, so the rule's
probability of the named option is the chance of a match. No pattern uses the order of the options,
which a log's labels do not show.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.compiled import inlined, kernel
from validate.checks.evidence.e_values import (
    COUNT_FIELDS,
    EValue,
    describe_count,
    log_evidence,
    mixture,
    tally,
)
from validate.replay.history import Player, PlayerHistory
from validate.replay.roth_erev import Stretch

_CONTEXTS = 16  # the most that a pattern has
# The bands of probability that are the contexts of the calibration test.
_EDGES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 0.99, 0.999, 0.9999, 0.999999)


def _probability(context: int) -> str:
    edges = (0, *_EDGES, 1)
    return f"when its probability was {edges[context]:g} to {edges[context + 1]:g}"


def _sized(template: str) -> Callable[[int], str]:
    """Words for a context that is a `_size_class`. Its range takes the place of "#"."""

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
    """How a report describes a pattern: what the player `did`, and `when` for each context."""

    test: str
    did: str
    when: Callable[[int], str]
    pooled: bool = True  # whether the contexts are also counted together


_BY_USES, _BY_ROUND = _sized("after # uses of that {situation}"), _sized("after # rounds of a run")
_FAVOURITE = "chose the likeliest {option}"
# `_count` refers to the patterns by their places in this list, which have the names below it.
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
_CALIBRATION, _EXPERIENCE, _LEAST_LIKELY, _IDLENESS, _STREAK, _REPETITION = range(6)
_RETURN, _ROTATION, _SPILLOVER, _IMITATION, _RUN_BEFORE, _FORESIGHT = range(6, len(_PATTERNS))
# The first patterns name the likeliest or the least likely option, with all that tie with it.
_BY_RANK = 5
# The columns of `memory`, which has a row for each situation: when it was last used and the time
# before, its uses, its misses in a row, and when the partner last chose it.
_LAST, _BEFORE, _USES, _MISSES, _MIRRORED = range(5)


class Patterns:
    """Counts how often one player followed each pattern, as the replay goes along.

    `counts` is by pattern and context. `pairings` counts the choices by situation and option.
    """

    def __init__(self, player: Player) -> None:
        self.player = player
        situations, options = player.history.start.shape
        self.counts = np.zeros((len(_PATTERNS), _CONTEXTS, COUNT_FIELDS))
        self.pairings = np.zeros((situations, options, COUNT_FIELDS))
        self._memory = np.full((situations, 5), -1)
        self._successors = np.full(options, -1)  # the option last switched to from each option

    def add(self, stretch: Stretch) -> None:
        history, second = self.player.history, self.player.name == "receiver"
        _count(history, stretch, second, self._memory, self._successors, self.counts, self.pairings)

    def e_values(self, margin: float) -> Iterator[EValue]:
        """An e-value for each pattern. `margin` is the sum of the tested choices' margins."""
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
            yield self._e_value(test, evidence, did.format(**nouns), count)
        for test, pairings in (
            ("position", self.pairings.sum(axis=0)[None]),
            ("pairing", self.pairings),
        ):
            each = log_evidence(pairings, margin)
            situation, option = divmod(int(each.argmax()), pairings.shape[1])
            did = f"chose {player.option} {player.option_labels[option]!r}"
            if test == "pairing":
                did += f" for {player.situation} {player.situation_labels[situation]!r}"
            yield self._e_value(test, mixture(each), did, pairings[situation, option])

    def _e_value(self, test: str, evidence: float, did: str, count: NDArray[np.float64]) -> EValue:
        name = self.player.name
        return EValue(test, name, evidence, f"the {name} {did} {describe_count(count)}")


@inlined
def _size_class(number: int) -> int:
    """The class of a number: 0, 1, 2 to 3, 4 to 7, and so on, by its count of binary digits."""
    size = 0
    for bit in range(_CONTEXTS - 1):
        size += number >= 1 << bit
    return size


@kernel
def _count(
    history: PlayerHistory,
    stretch: Stretch,
    moves_second: bool,
    memory: NDArray[np.int64],
    successors: NDArray[np.int64],
    counts: NDArray[np.float64],
    pairings: NDArray[np.float64],
) -> None:
    """For each choice, find the option that each pattern names, and tally whether it was taken."""
    _, rounds, situations, choices, payoffs, partner_situations, partner_choices = history
    first, probabilities, tested = stretch.first, stretch.probabilities, stretch.tested
    options = probabilities.shape[1]
    named, contexts = np.empty(len(counts), np.int64), np.zeros(len(counts), np.int64)
    for i in range(len(tested)):
        t = first + i
        row, choice, run_start = situations[t], choices[t], t - rounds[t]
        if memory[row, _LAST] < run_start:
            memory[row, _USES] = memory[row, _MISSES] = 0
        last, before, mirrored = memory[row, _LAST], memory[row, _BEFORE], memory[row, _MIRRORED]
        if tested[i]:
            likeliest = rarest = 0
            for j in range(options):
                p = probabilities[i, j]
                likeliest = j if p > probabilities[i, likeliest] else likeliest
                rarest = j if p < probabilities[i, rarest] else rarest
                tally(pairings, row, j, j == choice, p)
            tied_likeliest = tied_rarest = band = 0
            for j in range(options):
                tied_likeliest += probabilities[i, j] == probabilities[i, likeliest]
                tied_rarest += probabilities[i, j] == probabilities[i, rarest]
            for edge in _EDGES:
                band += tied_likeliest * probabilities[i, likeliest] > edge
            uses, age = _size_class(memory[row, _USES]), _size_class(rounds[t])
            named[:] = -1  # a pattern that does not apply names nothing
            named[_CALIBRATION], contexts[_CALIBRATION] = likeliest, band
            named[_EXPERIENCE], contexts[_EXPERIENCE] = likeliest, uses
            named[_LEAST_LIKELY], contexts[_LEAST_LIKELY] = rarest, uses
            if last >= run_start:
                # The last one or two payoffs here, numbered as in `_two_outcomes`.
                outcomes = payoffs[last] + (2 + 2 * payoffs[before] if before >= run_start else 0)
                named[_IDLENESS], contexts[_IDLENESS] = likeliest, _size_class(t - last - 1)
                named[_STREAK], contexts[_STREAK] = likeliest, _size_class(memory[row, _MISSES])
                named[_REPETITION], contexts[_REPETITION] = choices[last], outcomes
                if before >= run_start and choices[before] != choices[last]:
                    named[_RETURN], contexts[_RETURN] = choices[before], outcomes
                named[_ROTATION], contexts[_ROTATION] = successors[choices[last]], payoffs[last]
            if t > run_start and situations[t - 1] != row:
                named[_SPILLOVER], contexts[_SPILLOVER] = choices[t - 1], payoffs[t - 1]
            if mirrored >= run_start:
                named[_IMITATION] = partner_situations[mirrored]
                contexts[_IMITATION] = payoffs[mirrored]
            if run_start > 0 and rounds[t] <= rounds[run_start - 1]:
                last_length = rounds[run_start - 1] + 1
                named[_RUN_BEFORE], contexts[_RUN_BEFORE] = choices[t - last_length], age
            if moves_second:
                named[_FORESIGHT], contexts[_FORESIGHT] = partner_situations[t], age
            # If all options tie, then a pattern that goes by rank says nothing.
            for k in range(_BY_RANK if tied_likeliest == options else 0, len(named)):
                if named[k] >= 0:
                    p, matched = probabilities[i, named[k]], named[k] == choice
                    if k < _BY_RANK:
                        matched = p == probabilities[i, choice]
                        p = min(p * (tied_likeliest if named[k] == likeliest else tied_rarest), 1.0)
                    tally(counts, k, contexts[k], matched, p)
        if last >= run_start and choice != choices[last]:
            successors[choices[last]] = choice
        memory[row, _LAST], memory[row, _BEFORE] = t, last
        memory[row, _USES] += 1
        memory[row, _MISSES] = 0 if payoffs[t] else memory[row, _MISSES] + 1
        memory[partner_choices[t], _MIRRORED] = t
