"""Reading a log of signaling games into runs of rounds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.errors import InputError
from exactlearn_core.tables.headings import heading_key
from exactlearn_core.tables.table import Mask
from exactlearn_core.wording import counted, listed
from validate.reading import doubts, players, rows, runs
from validate.reading.labels import Expected, find_missing_words, ordered_labels
from validate.reading.log import Columns, Log
from validate.reading.rewards import require_rewards

_PLAY = "state", "signal", "action"
_UNKNOWN = (
    ", so the weights after it are unknown. If missing rounds had no feedback, give --skip-missing"
)
_ROWS_TO_EXPECT_A_MATCH = 10
_ROWS_TO_EXPECT_EVERY_STATE = 20
_ODDS_WORTH_ASKING = 200


@dataclass(frozen=True)
class GameLog:
    """Runs one after another, with each round once. States and actions index `state_labels`."""

    rounds: NDArray[np.int32]  # from 0 in each run
    states: NDArray[np.int32]
    signals: NDArray[np.int32]
    actions: NDArray[np.int32]
    state_labels: list[str]
    signal_labels: list[str]
    place: Callable[[int], str]  # where the user finds an entry
    description: str  # with all that was assumed
    other_readings: tuple[doubts.OtherReading, ...] = ()

    def read_as(self, reading: doubts.OtherReading) -> "GameLog":
        order = np.argsort(reading.runs, kind="stable")[np.count_nonzero(reading.runs < 0) :]
        plays = {name: getattr(self, name)[order] for name in ("states", "signals", "actions")}
        return replace(self, rounds=runs.places_in(reading.runs[order]), **plays)


def read_game_log(
    source: Any,
    states: Expected,
    signals: Expected,
    *,
    columns: Columns | None = None,
    where: Mapping[str, Any] | None = None,
    first_round: int | None = None,
    skip_missing: bool = False,
) -> GameLog:
    """Read a log in any of the layouts that `validate.check_log` takes."""
    log = Log(source, _PLAY, "round", ("sender", "reward"), columns)
    log.headings.setdefault("reward", log.own_column("reward"))
    rows.fill_run_labels(log)
    is_counter_shared = bool(where) and runs.numbers_all_rows(log)
    rows.select_rows(log, where)
    find_missing_words(log, states, signals)
    rows.drop_totals_and_notes(log)
    players.join_rows_of_rounds(log, runs.order_rows(log, row_per_player=True))
    _drop_rows_before_play(log, first_round)
    counts_each_run = runs.require_every_round(
        log, first_round, is_counter_shared, skip_missing, _UNKNOWN
    )
    players.find_sender(log)
    if not counts_each_run:
        doubts.ask_about_runs(log)
    if not log.headings["sender"] and "sender" not in log.given:
        doubts.ask_about_turns(log)
    rows.drop_unplayed_ends(log, _is_unplayed(log))
    _require_complete_rounds(log, skip_missing)
    players.drop_copied_runs(log)
    size = f"{counted(len(log), 'round')} in {counted(len(log.run_starts()), 'run')}"
    players.split_by_sender(log)
    players.ask_about_people(log)
    read = _coded(log, states, signals, size + ("" if log.headings["run"] else " (no run column)"))
    return replace(read, other_readings=tuple(doubts.other_readings(log, first_round is None)))


def _is_unplayed(log: Log) -> Mask:
    """Nobody chose anything. The state may have been drawn in advance."""
    return log.is_missing("signal") & log.is_missing("action")


def _drop_rows_before_play(log: Log, first_round: int | None) -> None:
    counter = log.headings["round"]
    if first_round is None:
        rows.drop_rows_before_play(log, _is_unplayed(log) | _holds_defaults(log))
    elif not counter:
        raise InputError("--first-round needs a counter; name it with --column round=NAME")
    else:
        is_early = log.table.numbers(counter[-1], whole=True) < first_round
        log.leave_out(is_early, "row", f"before round {first_round}")


def _holds_defaults(log: Log) -> Mask:
    """The rows numbered 0, if they hold what a program's variables were before it first played."""
    nowhere = np.zeros(len(log), bool)
    if len(counter := log.headings["round"]) != 1:
        return nowhere
    is_zero: Mask = log.table.numbers(counter[0], whole=True) == 0
    zeros = np.flatnonzero(is_zero)
    sent, taken = (log.column(name).take(zeros).labels for name in ("signal", "action"))
    if len(sent) != 1 or len(taken) != 1 or is_zero.all():
        return nowhere
    if len(zeros) > 1 and any(log.is_missing(name)[zeros].all() for name in _PLAY):
        return is_zero
    later = np.flatnonzero(~is_zero)
    states = {
        label for name in ("state", "action") for label in log.column(name).take(later).labels
    }
    is_no_state = taken[0] not in states and len(later) >= _ROWS_TO_EXPECT_EVERY_STATE
    if is_no_state and sent[0] not in log.column("signal").take(later).labels:
        return is_zero
    if not sent == taken == ["0"]:
        return nowhere
    if heading_key(counter[0]) == "[step]":  # NetLogo starts its variables at 0
        return is_zero
    options = len(states) * len(log.column("signal").labels)
    if len(zeros) > 1 and options ** min(len(zeros), 64) >= _ODDS_WORTH_ASKING:
        raise log.table.error(
            int(zeros[0]),
            "round 0 has signal 0 and action 0 in every run. If these rows are from before play, "
            "give --first-round 1; if they were played, give --first-round 0",
        )
    return nowhere


def _require_complete_rounds(log: Log, skip_missing: bool) -> None:
    is_missing = np.array([log.is_missing(name) for name in _PLAY])
    is_incomplete = np.asarray(is_missing.any(axis=0))
    if skip_missing:
        log.leave_out(is_incomplete, "incomplete round", "as having had no feedback")
    elif is_incomplete.any():
        row = int(is_incomplete.argmax())
        name = _PLAY[int(is_missing[:, row].argmax())]
        if not (label := log.label(name, row)):
            raise log.table.error(row, f"{name} is empty{_UNKNOWN}")
        option = "--signals" if name == "signal" else "--states"
        cause = f"{name} is missing ({label!r}){_UNKNOWN}"
        raise log.table.error(row, f"{cause}; if {label!r} is a label, count it in {option}")


def _coded(log: Log, states: Expected, signals: Expected, size: str) -> GameLog:
    seen_states, seen_actions = (set(log.column(name).labels) for name in ("state", "action"))
    if seen_states.isdisjoint(seen_actions) and len(log) >= _ROWS_TO_EXPECT_A_MATCH:
        raise InputError(
            f"in {log.table.name}, no action {listed(sorted(seen_actions))} has the label of a "
            f"state {listed(sorted(seen_states))}; label each action as the state for which it is "
            "right"
        )
    state_labels = ordered_labels(log, "state", states)
    signal_labels = ordered_labels(log, "signal", signals)
    if len(state_labels) < 2:
        raise InputError(f"{log.table.name} has only one state; give their number with --states")
    state, action = (_indices(log, name, state_labels) for name in ("state", "action"))
    if log.headings["reward"]:
        require_rewards(log, state == action)
    notes = [
        size,
        f"assumed {counted(len(state_labels), 'state')} {listed(state_labels)} and "
        f"{counted(len(signal_labels), 'signal')} {listed(signal_labels)}",
    ]
    if only_actions := sorted(seen_actions - seen_states):
        notes.append(f"some actions {listed(only_actions)} never occur as states")
    return GameLog(
        runs.places_in(log.runs),
        state,
        _indices(log, "signal", signal_labels),
        action,
        state_labels,
        signal_labels,
        log.table.without_cells().place,
        "; ".join(notes + log.description()),
    )


def _indices(log: Log, name: str, labels: list[str]) -> NDArray[np.int32]:
    places = {label: i for i, label in enumerate(labels)}
    own, codes = log.column(name)
    return np.array([places[label] for label in own], np.int32)[codes]
