"""Who played: a row for each player, a copy of the run for each, and players who swap roles."""

from collections import defaultdict

import numpy as np

from exactlearn_core.errors import InputError
from exactlearn_core.tables.table import Column, Indices
from exactlearn_core.wording import counted
from validate.reading import names
from validate.reading.log import Log, column_option, starts_of
from validate.reading.runs import paired, places_in, ranks

# Fewer rounds than this could agree by chance.
_FEWEST_COPIED_ROUNDS = 12


def join_rows_of_rounds(log: Log, starts: Indices) -> None:
    """Leave one row for each round, with what any of the round's rows holds.

    `starts` are the rounds' first rows. The row that is left is always the same player's, so that
    a column with its role shows when the roles swap.
    """
    if len(starts) == len(log) and _rows_come_in_pairs(log):
        starts, log.headings[log.counter] = starts[::2], []  # any counter numbered the rows
    if len(starts) == len(log):
        return
    table, sizes = log.table, np.diff(starts, append=len(log))
    rounds, kept = np.arange(len(starts)).repeat(sizes), starts
    people = names.named(log.others(), names.PERSON, names.PLAYER)
    for heading in people:
        person = ranks(table.labels(heading))
        if paired(rounds, person).max() + 1 == len(log):
            _require_fixed_pairs(log, heading, person, int(sizes.max()))
            kept = np.lexsort((person, rounds))[starts]
            break
    else:
        _ask_about_roles(log, starts)
    joined = {}
    for name in log.required:
        filled = np.maximum.reduceat(
            np.where(log.is_missing(name), -1, np.arange(len(log))), starts
        )
        joined[table.found[name]] = log.column(name).take(np.where(filled < 0, starts, filled))
    log.notes.append(f"joined {counted(len(log), 'row')} that repeat or share a round")
    log.reorder(kept)
    for heading, column in joined.items():
        log.table = log.table.with_labels(heading, column)


def _rows_come_in_pairs(log: Log) -> bool:
    if len(log) % 2 or len(log) < 2 * _FEWEST_COPIED_ROUNDS:
        return False
    in_pairs = np.array_equal(log.runs[::2], log.runs[1::2])
    for name in log.required:
        codes, is_missing = log.column(name).codes, log.is_missing(name)
        agree = (codes[::2] == codes[1::2]) | is_missing[::2] | is_missing[1::2]
        in_pairs = in_pairs and bool(agree.all())
    # A settled pair that meets each state several times in a row also repeats itself.
    return in_pairs and len(starts_of(log.column("state").codes)) > len(log) // 8


def _require_fixed_pairs(log: Log, heading: str, person: Indices, players: int) -> None:
    _, first_rows = np.unique(paired(log.runs, person), return_index=True)
    first_rows = np.sort(first_rows[~log.is_blank(heading)[first_rows]])
    for row in first_rows[places_in(log.runs[first_rows]) >= players][:1].tolist():
        raise log.table.error(
            row,
            f"{heading} {log.table.label(heading, row)!r} joins run {log.run_label(row)!r} after "
            "its start. A run is one fixed pair, so players who are matched anew cannot be checked",
        )


def _ask_about_roles(log: Log, starts: Indices) -> None:
    for heading in names.named(log.others(), names.ROLE) if "sender" not in log.given else ():
        if _varies_in_a_run(log.runs[starts], log.table.labels(heading).take(starts)):
            raise InputError(
                f"in {log.table.name}, no column is known to name the player of each row, so it is "
                f"unclear whether they swap roles. If each player's row has a fixed place in its "
                f"round, give {column_option('sender', [heading])}; if the roles are fixed, give "
                "--column sender="
            )


def _varies_in_a_run(runs: Indices, column: Column) -> bool:
    is_filled = ~column.among({""})
    return bool(np.any(np.diff(column.codes[is_filled])[np.diff(runs[is_filled]) == 0]))


def drop_copied_runs(log: Log) -> None:
    """Where runs are named by person or by file, each of the two partners may hold the same run."""
    if not names.named(log.headings["run"], names.PERSON, names.PLAYER, ["file", "sheet"]):
        return
    plays = np.column_stack([log.column(name).codes for name in log.required])
    starts = log.run_starts()
    alike = defaultdict(list)
    for run, rounds in zip(log.runs[starts].tolist(), np.split(plays, starts[1:]), strict=True):
        alike[rounds.tobytes()].append(run)
    # Short runs may be alike by chance, so copies count only if nearly every run has one.
    copies = [run for runs in alike.values() for run in runs[(len(runs) + 1) // 2 :]]
    is_copy = np.isin(log.runs, copies)
    in_twos = sum(len(runs) == 2 for runs in alike.values())
    if 5 * in_twos >= 2 * len(starts) and is_copy.sum() >= _FEWEST_COPIED_ROUNDS:
        log.leave_out(is_copy, "row", "of runs that repeat another run, as a partner's rows do")


def find_sender(log: Log) -> None:
    """Find the column that says who sent, if the players swap roles."""
    if "sender" not in log.given:
        candidates = names.named(log.others(), names.SENDER, names.ROLE)
        varying = [h for h in candidates if _varies_in_a_run(log.runs, log.table.labels(h))]
        log.headings["sender"] = varying[:1]


def split_by_sender(log: Log) -> None:
    """Make a run of the rounds in which one player sent.

    Each player has weights for sending and weights for receiving. The rounds in which A sends use
    A's first and B's second, and no other round changes those.
    """
    if not log.headings["sender"]:
        return
    (heading,), table = log.headings["sender"], log.table
    for row in np.flatnonzero(log.column("sender").among({""}))[:1].tolist():
        raise table.error(row, "sender is empty, so it is unknown whose weights changed")
    halves = paired(log.runs, ranks(log.column("sender")))
    first_rows = np.sort(np.unique(halves, return_index=True)[1])
    for row in first_rows[places_in(log.runs[first_rows]) >= 2][:1].tolist():
        raise table.error(
            row,
            f"{heading} {table.label(heading, row)!r} is a third sender, but a run is one fixed "
            "pair. Name the columns that tell pairs apart with --column run=NAME or, if "
            f"{heading!r} does not say who sent, give --column sender=",
        )
    if len(first_rows) > len(log.run_starts()):
        halved = counted(len(first_rows), "run")
        log.notes.append(
            f"the players swap roles, so it was tested as {halved}, one for each sender"
        )
    log.runs = halves
    log.reorder(np.argsort(halves, kind="stable"))


def ask_about_people(log: Log) -> None:
    """Ask about a column that names people and changes within a run."""
    if "run" in log.given or "sender" in log.given:
        return
    run = log.headings["run"]
    kinds = names.RUN, names.PAIR, names.PERSON, names.PLAYER, names.RECEIVER
    for heading in names.named(log.others(), *kinds):
        column = log.table.labels(heading)
        if _varies_in_a_run(log.runs, column) and log.is_blank(heading).mean() < 0.5:
            row = int(np.flatnonzero((np.diff(column.codes) != 0) & (np.diff(log.runs) == 0))[0])
            raise log.table.error(
                row + 1,
                f"{heading!r} changes within a run, but a run is one fixed pair. If it tells runs "
                f"apart, give {column_option('run', [*run, heading])}; if it says who sent, give "
                f"{column_option('sender', [heading])}; if neither, give "
                + column_option("run", run),
            )
