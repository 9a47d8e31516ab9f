"""The states and signals of a game log: which labels are real, and in which order they stand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.games.labels import is_numbering
from exactlearn_core.errors import InputError
from exactlearn_core.tables.cells import may_be_missing, natural, without_slips
from exactlearn_core.tables.table import Mask
from exactlearn_core.wording import counted, listed
from validate.reading.log import Log

_UNSEEN = "<unseen>"
_COLUMNS = {"state": ("state", "action"), "signal": ("signal",)}
_RARE = 2  # rows
_COMMON = 20  # rows; only beside labels this common is a rare one suspect
_LEAST_SHARE_OF_A_SIGNAL = 0.2  # of the other signals' mean use


class Expected(NamedTuple):
    """What the caller knows of the states, or of the signals."""

    number: int | None = None
    names: Sequence[str] | None = None  # the labels of the starting weights
    is_ordered: bool = False  # whether it matters which starting weights each label gets


def find_missing_words(log: Log, states: Expected, signals: Expected) -> None:
    """Take NA, None and the like for missing values, unless they are used as other labels are."""
    words = {name: set(filter(may_be_missing, log.column(name).labels)) for name in log.required}
    if not any(words.values()):
        return
    state, signal, action = map(log.column, ("state", "signal", "action"))
    # A missed round often has such a word in several cells. A real label also occurs without.
    was_sent = np.flatnonzero(~signal.among(words["signal"] - {""}))
    real_states = set(state.take(was_sent).labels) & set(action.take(was_sent).labels)
    was_met = np.flatnonzero(~action.among(words["action"] - real_states - {""}))
    uses = signal.take(was_met).counts()
    usual = [times for label, times in uses.items() if label not in words["signal"]]
    least = _LEAST_SHARE_OF_A_SIGNAL * sum(usual) / max(len(usual), 1)
    real_signals = {label for label, times in uses.items() if times >= least}
    if not np.any(~signal.among({""}) & ~action.among(words["action"] | {""})):
        real_signals -= words["action"] - real_states  # each player's choice is on its own row
    for noun, real, expected in ("state", real_states, states), ("signal", real_signals, signals):
        seen = _seen(log, noun) - {""}
        if expected.number == len(seen):
            real |= seen
        for name in _COLUMNS[noun]:
            log.missing[name] = words[name] - real - set(expected.names or ()) | {""}


def ordered_labels(log: Log, noun: str, expected: Expected) -> list[str]:
    """The labels of the starting weights, or else the log's, sorted and filled up."""
    name, count = log.table.name, expected.number
    seen = _seen(log, noun)
    labels = sorted(seen, key=natural)
    if expected.names and (seen <= set(expected.names) or not is_numbering(expected.names)):
        for label in sorted(seen - set(expected.names))[:1]:
            cause = f"the starting weights have no {noun} {label!r}, only {listed(expected.names)}"
            raise log.table.error(_first_row(log, noun, label), cause)
        return list(expected.names)
    if count is None or len(labels) > count:
        _ask_about_near_twins(log, noun, labels)
        _ask_about_strays(log, noun, labels)
    if count is None or len(labels) == count:
        return labels
    if len(labels) > count:
        raise InputError(f"{name} has {len(labels):,} {noun}s {listed(labels)}, not {count:,}")
    numberings = ([str(i) for i in range(first, first + count)] for first in (0, 1))
    fitting = [numbers for numbers in numberings if seen <= set(numbers)]
    if len(fitting) == 1:
        return fitting[0]
    if expected.is_ordered:
        raise InputError(
            f"{name} shows only {len(labels):,} of {count:,} {noun}s, so they cannot be matched to "
            "the starting weights; label their rows and columns"
        )
    return labels + [_UNSEEN] * (count - len(labels))


def _ask_about_near_twins(log: Log, noun: str, labels: list[str]) -> None:
    """Labels such as Red and red may be one thing or two, and the verdict depends on which."""
    spellings: dict[str, str] = {}
    for label in labels:
        twin = spellings.setdefault(without_slips(label), label)
        if twin != label:
            raise log.table.error(
                max(_first_row(log, noun, each) for each in (twin, label)),
                f"{twin!r} and {label!r} both occur; spell them alike or, if they differ, "
                f"confirm the number of {noun}s with --{noun}s {len(labels)}",
            )


def _ask_about_strays(log: Log, noun: str, labels: list[str]) -> None:
    """A typo taken for a label adds an option that the players never had, and they would fail."""
    counts = [log.column(name).counts() for name in _COLUMNS[noun]]
    times = {label: max(count.get(label, 0) for count in counts) for label in labels}
    common = [n for n in times.values() if n > _RARE]
    if not common or np.median(common) < _COMMON:
        return
    for label in labels:
        if label not in counts[0]:
            cause = f"action {label!r} never occurs as a state"
        elif times[label] <= _RARE:
            cause = (
                f"{noun} {label!r} occurs in only {counted(times[label], 'round')} of {len(log):,}"
            )
        else:
            continue
        raise log.table.error(
            _first_row(log, noun, label),
            f"{cause}; correct it or, if it is real, confirm it with --{noun}s {len(labels)}",
        )


def _seen(log: Log, noun: str) -> set[str]:
    return {label for name in _COLUMNS[noun] for label in log.column(name).labels}


def _first_row(log: Log, noun: str, label: str) -> int:
    holds: Mask = np.logical_or.reduce([log.column(name).among({label}) for name in _COLUMNS[noun]])
    rows = np.flatnonzero(holds)
    return int(rows[log.table.positions[rows].argmin()])
