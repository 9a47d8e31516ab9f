"""Reading recordings of what an infant or a robot did and heard."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import dp
from dp.models.contingency import check_contingency
from dp.models.model import SILENT
from exactlearn_core.tables.cells import may_be_missing
from exactlearn_core.tables.table import Indices, Mask
from validate.reading import doubts, rows, runs
from validate.reading.log import Columns, Log

_BITS = {"0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1}
_ACTIONS = {"listen": 0, "vocalize": 1, "vocalise": 1, **_BITS}


class Recording(NamedTuple):
    """One run: its label if the table has a run column, and an entry for each step."""

    run: str | None
    actions: np.ndarray
    heard: np.ndarray


class Recordings(list[Recording]):
    """A list of runs. Its `notes` say which columns were taken and which rows were left out."""

    notes: Sequence[str] = ()


def read_recordings(
    source: Any,
    model: dp.Contingency | None = None,
    *,
    columns: Columns | None = None,
    where: Mapping[str, Any] | None = None,
) -> Recordings:
    """Read a table with the columns `action` and `heard`, for `dp.replay`.

    Rows are grouped by a column such as `run` or `subject` and sorted by one such as `step` or
    `trial`, where these exist. The list's `notes` say how the table was read.

    Args:
        source: A path to a file, FILE:SHEET or a folder, a list of paths, or a DataFrame.
        model: Says in which steps nothing can be heard. There `heard` may hold anything.
        columns: The table's own names, such as ``{"heard": "sound", "run": ["infant", "visit"]}``.
        where: Keeps only the rows with these values, such as ``{"condition": "robot"}``.

    >>> (recording,) = read_recordings({"action": ["vocalize", "listen"], "heard": ["x", 1]})
    >>> recording.actions, recording.heard
    (array([1, 0]), array([-1,  1]))
    """
    check_contingency(model := dp.Contingency() if model is None else model)
    if isinstance(columns, Mapping):  # round is another name for step
        columns = {"step" if name == "round" else name: own for name, own in columns.items()}
    log = Log(source, ("action", "heard"), "step", (), columns)
    rows.fill_run_labels(log)
    is_counter_shared = bool(where) and runs.numbers_all_rows(log)
    rows.select_rows(log, where)
    for name in log.required:
        log.missing[name] = set(filter(may_be_missing, log.column(name).labels))
    rows.drop_totals_and_notes(log)
    runs.order_rows(log, row_per_player=False)
    rows.drop_rows_before_play(log, _is_unplayed(log))
    unknown = ", so the counts after it are unknown"
    if not runs.require_every_round(log, None, is_counter_shared, False, unknown):
        doubts.ask_about_runs(log)
    rows.drop_unplayed_ends(log, _is_unplayed(log))
    actions = _translated(log, "action", _ACTIONS, np.ones(len(log), bool))
    is_audible = _audible(log, model, actions)
    heard = np.where(is_audible, _translated(log, "heard", _BITS, is_audible), -1)
    starts = log.run_starts()
    parts = (np.split(column, starts[1:]) for column in (actions, heard))
    recordings = Recordings(map(Recording, map(log.run_label, starts.tolist()), *parts))
    recordings.notes = log.description()
    return recordings


def _is_unplayed(log: Log) -> Mask:
    return log.is_missing("action") & log.is_missing("heard")


def _translated(log: Log, name: str, meanings: Mapping[str, int], is_needed: Mask) -> Indices:
    """The meaning of each row's label. Another label is refused, or is -1 if not needed."""
    labels, codes = log.column(name)
    values = np.array([meanings.get(label.casefold().rstrip("."), -1) for label in labels])[codes]
    for row in np.flatnonzero((values < 0) & is_needed)[:1].tolist():
        found = repr(label) if (label := log.label(name, row)) else "empty"
        raise log.table.error(row, f"{name} is {found}; it must be one of {', '.join(meanings)}")
    return values


def _audible(log: Log, model: dp.Contingency, actions: Indices) -> Mask:
    is_audible: list[bool] = []
    moves, timer = model.moves, 0
    for step, action in zip(runs.places_in(log.runs).tolist(), actions.tolist(), strict=True):
        move = moves[timer if step else model.start.z - 1][action]
        if move is None:
            cause = "it vocalizes before the agent period is over, so interrupts it"
            raise log.table.error(len(is_audible), cause)
        is_audible.append(move.channel != SILENT)
        timer = move.timer
    return np.array(is_audible)
