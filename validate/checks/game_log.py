"""Reading a log of signaling games into runs of rounds."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.errors import InputError
from validate.checks.plays import Indices, Plays
from validate.checks.wording import counted
from validate.reading.runs import natural, order_runs
from validate.reading.tables import Table, read_table

_UNKNOWN = ", so the weights after it are unknown"
_WON, _LOST = (
    ["1", "true", "yes", "correct", "success"],
    ["0", "false", "no", "incorrect", "failure"],
)
_REWARDS = dict.fromkeys(_LOST, 0) | dict.fromkeys(_WON, 1)
_SLIPS = re.compile(r"^0+(?=\d+$)|(?<=\w)\.$")  # leading zeros and a full stop
_UNSEEN = "<unseen>"
_LABELS_SHOWN = 6
_ROWS_TO_EXPECT_A_MATCH = 10


def read_game_log(
    source: Any,
    columns: Mapping[str, str] | None,
    states: int | None,
    signals: int | None,
    ordered: bool,
) -> tuple[Plays, str]:
    """The plays, and a description of them with all that was assumed.

    If `ordered`, it matters which row of the starting weights each label stands for.
    """
    required = ("state", "signal", "action")
    table = read_table(
        source, required, ("run", "round", "reward"), columns=columns, numeric=["round"]
    )
    for column in required:
        table.require_filled(column, _UNKNOWN)
    seen_states, seen_actions = (set(_seen(table, column)) for column in ("state", "action"))
    if seen_states.isdisjoint(seen_actions) and len(table) >= _ROWS_TO_EXPECT_A_MATCH:
        raise InputError(
            f"in {table.name}, no action {_listed(sorted(seen_actions))} has the label of a state "
            f"{_listed(sorted(seen_states))}; label each action as the state for which it is right"
        )
    state_labels = _labels(table, ("state", "action"), states, ordered)
    signal_labels = _labels(table, ("signal",), signals, ordered)
    if len(state_labels) < 2:
        raise InputError(f"{table.name} has only one state; give their number with --states")
    state, action = (_indices(table, column, state_labels) for column in ("state", "action"))
    signal = _indices(table, "signal", signal_labels)
    if "reward" in table:
        _require_rewards(table, state == action)
    order, rounds = order_runs(table, "round", "weights")
    plays = Plays(
        rounds,
        state[order],
        signal[order],
        action[order],
        state_labels,
        signal_labels,
        place=lambda entry: table.place(int(order[entry])),
    )
    runs = counted(int(np.sum(rounds == 0)), "run") + ("" if "run" in table else " (no run column)")
    data = (
        f"{counted(len(table), 'round')} in {runs}; assumed "
        f"{counted(len(state_labels), 'state')} {_listed(state_labels)} and "
        f"{counted(len(signal_labels), 'signal')} {_listed(signal_labels)}"
    )
    if only_actions := sorted(seen_actions - seen_states):
        data += f"; some actions {_listed(only_actions)} never occur as states"
    return plays, data


def _seen(table: Table, column: str) -> list[str]:
    return table.text[column].labels


def _listed(labels: list[str]) -> str:
    shown = [label if label.isprintable() else repr(label) for label in labels[:_LABELS_SHOWN]]
    return f"({', '.join(shown + ['...'] * (len(labels) > _LABELS_SHOWN))})"


def _labels(table: Table, columns: tuple[str, ...], count: int | None, ordered: bool) -> list[str]:
    """Sorted, with numbers by their size, and filled up to `count`."""
    noun = columns[0]
    labels = sorted({label for column in columns for label in _seen(table, column)}, key=natural)
    if count is None:
        _refuse_near_twins(table, columns, labels)
        return labels
    if len(labels) > count:
        raise InputError(
            f"{table.name} has {len(labels):,} {noun}s {_listed(labels)}, not {count:,}"
        )
    if len(labels) == count:
        return labels
    numberings = ([str(i) for i in range(first, first + count)] for first in (0, 1))
    fitting = [numbers for numbers in numberings if set(labels) <= set(numbers)]
    if len(fitting) == 1:
        return fitting[0]
    if ordered:
        raise InputError(
            f"{table.name} shows only {len(labels):,} of {count:,} {noun}s, so they cannot be "
            "matched to the starting weights"
        )
    return labels + [_UNSEEN] * (count - len(labels))


def _refuse_near_twins(table: Table, columns: tuple[str, ...], labels: list[str]) -> None:
    """Labels such as Red and red may be one thing or two, and the verdict depends on which."""
    spellings: dict[str, str] = {}
    for label in labels:
        twin = spellings.setdefault(_SLIPS.sub("", label.casefold()), label)
        if twin != label:
            row = max(_first_row(table, columns, each) for each in (twin, label))
            raise table.error(
                row,
                f"{twin!r} and {label!r} both occur; spell them alike or, if they differ, "
                f"confirm the number of {columns[0]}s with --{columns[0]}s",
            )


def _first_row(table: Table, columns: tuple[str, ...], label: str) -> int:
    found = (table.text[column] for column in columns if label in _seen(table, column))
    return min(int(np.argmax(codes == labels.index(label))) for labels, codes in found)


def _indices(table: Table, column: str, labels: list[str]) -> Indices:
    places = {label: i for i, label in enumerate(labels)}
    own, codes = table.text[column]
    return np.array([places[label] for label in own], np.int32)[codes]


def _require_rewards(table: Table, won: NDArray[np.bool_]) -> None:
    labels, codes = table.text["reward"]
    filled = np.array([label != "" for label in labels])[codes]
    wrong = filled & (table.translate("reward", _REWARDS, filled) != won)
    if wrong.any():
        row = int(wrong.argmax())
        reward, state, action = (table.label(name, row) for name in ("reward", "state", "action"))
        cause = f"reward {reward} contradicts state {state!r} and action {action!r}"
        raise table.error(row, cause + _UNKNOWN)
