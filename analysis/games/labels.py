"""Matching a receiver's rows and columns to a sender's by their labels."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from analysis.algebra.entries import as_items
from exactlearn_core.errors import InputError
from exactlearn_core.tables.cells import as_label, natural, without_slips
from exactlearn_core.tables.labelled import LabelledMatrix, without_totals
from exactlearn_core.wording import listed

_NUMBERED = re.compile(r"(\D*)(\d{1,9})(\D*)")
# What pandas, R and Polars call the rows or columns of a table that has no labels.
_AUTOMATIC = re.compile(r"(V|X|column_|\[,?)?\d+(,?\])?")
_LEAST_LIKENESS = 0.8


class Aligned(NamedTuple):
    """Both players' entries in one order of states and signals, with their labels if any."""

    sender: Any
    receiver: Any
    states: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()


def aligned(sender: Any, receiver: Any) -> Aligned:
    """Put the receiver in the sender's order. Either may be None, or have no labels.

    Labels that are the numbers from 0 or 1 are positions. Where the two players' labels have
    nothing in common, positions count, and labels that almost match are refused.
    """
    if not (_has_labels(sender) or _has_labels(receiver)):
        return Aligned(sender, receiver)
    sent, heard = _labelled(sender, "sender"), _labelled(receiver, "receiver")
    _refuse_transposed(sent, heard)
    states, actions = _orders(sent.row_labels, heard.column_labels, "states", "actions")
    signals, met = _orders(sent.column_labels, heard.row_labels, "signals", "signals")
    return Aligned(
        _in_order(sent.entries, states, signals),
        _in_order(heard.entries, met, actions),
        _names((sent.row_labels, states), (heard.column_labels, actions)),
        _names((sent.column_labels, signals), (heard.row_labels, met)),
    )


def aligned_stacks(senders: Any, receivers: Any) -> tuple[Any, Any]:
    """`aligned` for lists of matrices too. All are put in the order of the first with labels."""
    is_list = [
        isinstance(s, list | tuple) and any(map(_has_labels, s)) for s in (senders, receivers)
    ]
    if not any(is_list):
        return aligned(senders, receivers)[:2]
    sent, heard = (
        s if many else [s] for s, many in zip((senders, receivers), is_list, strict=True)
    )
    model = next(filter(_has_labels, sent), None)
    if model is None:
        model = _transposed(next(filter(_has_labels, heard)), "receiver")
    heard = [aligned(model, receiver).receiver for receiver in heard]
    # A sender is matched as the receiver that it would be if it were transposed.
    sent = [
        np.transpose(aligned(model, _transposed(each, "sender")).receiver)
        if _has_labels(each)
        else each
        for each in sent
    ]
    return sent if is_list[0] else sent[0], heard if is_list[1] else heard[0]


def read_names(name: str, given: Any, size: int | None) -> tuple[str, ...]:
    """The labels that a user gives for `size` states or signals of the starting weights."""
    names = tuple(map(as_label, as_items(name, given)))
    if size is None:
        raise InputError(f"{name} label the starting weights, so they need a sender or a receiver")
    if len(set(names)) != size or len(names) != size:
        raise InputError(f"{name} must be {size} different labels, not {listed(names)}")
    return names


def is_numbering(labels: Sequence[str]) -> bool:
    """Whether the labels only count from 0 or 1, in any order, as V1, V2, V3 do."""
    parts = [match for label in labels if (match := _NUMBERED.fullmatch(label))]
    if len(parts) < len(labels) or len({(match[1], match[3]) for match in parts}) != 1:
        return False
    numbers = sorted(int(match[2]) for match in parts)
    return numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _has_labels(weights: Any) -> bool:
    return isinstance(weights, LabelledMatrix) or hasattr(weights, "columns")


def _labelled(weights: Any, name: str) -> LabelledMatrix:
    if isinstance(weights, LabelledMatrix):
        return weights
    if not _has_labels(weights):
        return LabelledMatrix(weights)
    rows, columns = (
        list(map(as_label, getattr(weights, axis, ()))) for axis in ("index", "columns")
    )
    return without_totals(LabelledMatrix(np.asarray(weights), rows, columns), name)


def _transposed(weights: Any, name: str) -> LabelledMatrix:
    matrix = _labelled(weights, name)
    return LabelledMatrix(np.transpose(matrix.entries), matrix.column_labels, matrix.row_labels)


def _are_automatic(labels: Sequence[str]) -> bool:
    return is_numbering(labels) and all(map(_AUTOMATIC.fullmatch, labels))


def _refuse_transposed(sent: LabelledMatrix, heard: LabelledMatrix) -> None:
    states, signals = set(sent.row_labels), set(sent.column_labels)
    is_alike = (states, signals) == (set(heard.row_labels), set(heard.column_labels))
    is_automatic = _are_automatic(sent.row_labels) and _are_automatic(sent.column_labels)
    if is_alike and states and signals and states != signals and not is_automatic:
        raise InputError(
            f"the receiver's rows {listed(heard.row_labels)} are the sender's states, but it must "
            "have a row per signal and a column per action; transpose it"
        )


def _orders(
    ours: Sequence[str], theirs: Sequence[str], our_noun: str, their_noun: str
) -> tuple[list[int], list[int]]:
    """The order of the sender's labels, and that of the receiver's which matches it."""
    import difflib

    first, second = (
        _sorted_places(labels) if _are_automatic(labels) else list(range(len(labels)))
        for labels in (ours, theirs)
    )
    if len(ours) != len(theirs) or list(ours) == list(theirs):
        return first, second  # another length is refused later, with the shape that is expected
    if set(ours) == set(theirs) and len(set(ours)) == len(ours):
        places = {label: i for i, label in enumerate(theirs)}
        return first, [places[ours[i]] for i in first]
    if is_numbering(ours) and is_numbering(theirs):
        partners = dict(zip(_sorted_places(ours), _sorted_places(theirs), strict=True))
        return first, [partners[i] for i in first]
    spellings = list(map(without_slips, theirs))
    if any(
        difflib.get_close_matches(without_slips(label), spellings, 1, _LEAST_LIKENESS)
        for label in ours
    ):
        only_ours, only_theirs = (
            listed([label for label in one if label not in other] or one)
            for one, other in ((ours, theirs), (theirs, ours))
        )
        raise InputError(
            f"the sender's {our_noun} {only_ours} and the receiver's {their_noun} {only_theirs} "
            "almost match; give both the same labels, each once"
        )
    return first, second


def _sorted_places(labels: Sequence[str]) -> list[int]:
    return sorted(range(len(labels)), key=lambda i: natural(labels[i]))


def _in_order(entries: Any, rows: list[int], columns: list[int]) -> Any:
    if rows != sorted(rows):
        entries = [entries[i] for i in rows]
    if columns != sorted(columns):
        entries = [[row[j] for j in columns] for row in entries]
    return entries


def _names(*sides: tuple[Sequence[str], list[int]]) -> tuple[str, ...]:
    """The first labels that say more than positions do."""
    for labels, order in sides:
        if len(set(labels)) == len(labels) > 0 and not _are_automatic(labels):
            return tuple(labels[i] for i in order)
    return ()
