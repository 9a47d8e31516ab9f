"""Telling the rounds that were played from a log's other rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from exactlearn_core.errors import InputError
from exactlearn_core.tables.cells import as_label, names_a_total, natural
from exactlearn_core.tables.headings import columns_found, find_heading, matching
from exactlearn_core.tables.table import Column, Indices, Mask
from exactlearn_core.wording import listed
from validate.reading.log import Log
from validate.reading.runs import run_columns


def fill_run_labels(log: Log) -> None:
    """People often write a run's label on its first row only, and merged cells are saved so."""
    for heading in run_columns(log):
        column = log.table.labels(heading)
        if "" not in column.labels:
            continue
        is_filled = ~column.among({""})
        heads = column.codes[is_filled]
        is_repeated = is_filled[1:] & (column.codes[1:] == column.codes[:-1])
        if is_filled[0] and 2 * len(heads) <= len(log) and not is_repeated.any():
            filled = Column(column.labels, heads).take(np.cumsum(is_filled) - 1)
            log.table = log.table.with_labels(heading, filled)
            log.notes.append(f"took each {heading!r} to hold for the empty cells below it")


def select_rows(log: Log, where: Mapping[str, Any] | None) -> None:
    """Keep the rows in which each column of `where` has its value, or one of a list of them."""
    if not isinstance(where, Mapping | None):
        raise InputError("where must be a dict such as {'condition': 'control'}")
    table, is_kept, conditions = log.table, np.ones(len(log), bool), []
    for key, wanted in (where or {}).items():
        name = str(key)
        if matching(name, table.headings):
            heading = find_heading(name, name, table.headings, table.name)
        elif len(ours := run_columns(log) if name == "run" else log.headings.get(name, [])) == 1:
            heading = ours[0]
        else:
            found = columns_found(table.headings)
            raise InputError(f"{table.name} has no column {name!r} to choose rows by; {found}")
        column, chosen = table.labels(heading), set()
        is_several = isinstance(wanted, list | tuple | set | frozenset | range | np.ndarray)
        for value in map(as_label, wanted if is_several else [wanted]):
            alike = {label for label in column.labels if label.casefold() == value.casefold()}
            if not alike:
                labels = listed(sorted(column.labels, key=natural))
                raise InputError(f"no row of {table.name} has {name} {value!r}; it has {labels}")
            chosen |= {value} if value in alike else alike
        values = " or ".join(map(repr, sorted(chosen, key=natural)))
        is_kept &= column.among(chosen)
        conditions.append(f"whose {heading!r} is not {values}")
    log.leave_out(~is_kept, "row", " or ".join(conditions))


def drop_totals_and_notes(log: Log) -> None:
    """Drop the rows that are neither complete nor placed in a run.

    If one of them was a round after all, the counter shows the gap.
    """
    is_missing = [log.is_missing(name) for name in log.required]
    is_unplaced = np.zeros(len(log), bool)
    for heading in log.headings[log.counter][-1:]:
        is_unplaced = np.isnan(log.table.numbers(heading, whole=True))
    is_incomplete = np.logical_or.reduce([is_unplaced, *is_missing])
    is_total = np.zeros(len(log), bool)
    naming = run_columns(log)
    for heading in naming:
        column = log.table.labels(heading)
        words = {label for label in column.labels if not label.isdigit() and names_a_total(label)}
        is_total |= column.among({label for label, n in column.counts().items() if n == 1} & words)
    if is_incomplete.any():
        found = [log.table.found[name] for name in log.required]
        for heading in {log.table.headings[0], *found, *naming, *log.headings[log.counter]}:
            column = log.table.labels(heading)
            words = set(filter(names_a_total, column.take(np.flatnonzero(is_incomplete)).labels))
            # A state may well be called "mean", but then it is in complete rows too.
            is_total |= column.among(
                words - set(column.take(np.flatnonzero(~is_incomplete)).labels)
            )
    is_note = is_unplaced & np.logical_or.reduce(is_missing)
    if not log.headings[log.counter] and naming:
        is_note = np.logical_and.reduce([*is_missing, log.is_blank(naming[0])])
    log.leave_out(is_total, "row", "of totals")
    log.leave_out(is_note[~is_total], "row", f"with no {log.counter} in it")


def drop_rows_before_play(log: Log, is_unplayed: Mask) -> None:
    """Simulators record the world once before the first round, as number 0."""
    if counter := log.headings[log.counter]:
        is_first = log.table.numbers(counter[-1], whole=True) <= 0
    else:
        played, starts = np.cumsum(~is_unplayed), log.run_starts()
        played_before_run: Indices = played[starts] - ~is_unplayed[starts]
        is_first = played == played_before_run.repeat(np.diff(starts, append=len(log)))
    log.leave_out(is_first & is_unplayed, "row", "from before play")


def drop_unplayed_ends(log: Log, is_unplayed: Mask) -> None:
    """Forms and experiment servers have a row for each planned round, also if a run ends early."""
    if is_unplayed.any():
        rows, starts = np.arange(len(log)), log.run_starts()
        last_played = np.maximum.reduceat(np.where(is_unplayed, -1, rows), starts)
        is_after = rows > last_played.repeat(np.diff(starts, append=len(log)))
        log.leave_out(is_after, "unplayed row", "at the end of a run")
        if empty := int(np.sum(last_played < 0)):
            log.notes[-1] += f", which leaves nothing of {empty:,} of the runs"
