"""Asking about a column that seems to split or order the rows otherwise than they were read.

Two runs read as one look like a learner that suddenly forgot everything. So where the headings
leave room for doubt, the other columns are searched for the marks that runs leave.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from exactlearn_core.errors import InputError
from exactlearn_core.tables.table import Column, Indices
from validate.reading import names
from validate.reading.log import Log, column_option, starts_of
from validate.reading.runs import ask_about_parts, groups, paired, places_in

_ROWS_SAMPLED = 2**12
# A pattern in fewer rows than these could be chance.
_SHORTEST_PART = 3
_FEWEST_TURNS = 12
_FEWEST_COUNTS = 8


def ask_about_runs(log: Log) -> None:
    """For a log in which no counter that starts again with each run vouches for the runs."""
    run, counter, table = log.headings["run"], log.headings[log.counter], log.table
    if "run" in log.given:
        return
    if counter and run and names.named(run, names.STRETCH) == run:
        question = ask_about_parts(log, run[:-1], run[-1], starts_again=False)
        raise InputError(f"in {table.name}, {question}")
    is_free = not counter and log.counter not in log.given
    if is_free and run and len(log) > _SHORTEST_PART and len(log.run_starts()) == len(log):
        raise _run_may_count(log, None)
    if run and not counter:
        _ask_about_stray_rows(log)
    phases = names.named(log.others(), names.PHASE) if counter else []
    for heading in _informative(log, constants_too=True, labels_only=True):
        column = table.labels(heading)
        if not np.any(np.diff(column.codes)[np.diff(log.runs) == 0]) or _follows_play(log, column):
            continue
        if is_free and _holds_whole_cycles(log, column):
            raise _run_may_count(log, heading)
        in_turn = is_free and _takes_turns(log, column, None)
        if (heading not in phases and _has_parts(log.runs, column)) or (
            in_turn and not _starts_again(log, heading)
        ):
            question = ask_about_parts(log, run, heading, starts_again=False)
            raise InputError(f"in {table.name}, {question}")
    for heading in _informative(log, constants_too=False):
        is_counter = _starts_again(log, heading) or (is_free and _is_shuffled_count(log, heading))
        if is_counter and not _follows_play(log, table.labels(heading)):
            raise InputError(
                f"in {table.name}, the column {heading!r} seems to be a count that starts again or "
                f"is out of order. If it counts the {log.counter}s, give "
                f"{column_option(log.counter, [heading])}, and --column run=NAME for the column "
                f"that tells runs apart; if it names them, give "
                f"{column_option('run', [*run, heading])}; if the rows are right as they are, give "
                f"{column_option('run', run)}"
            )


def _ask_about_stray_rows(log: Log) -> None:
    """A typo in a run's label takes a round out of that run, and no counter is there to show it."""
    order = np.argsort(log.table.positions)
    runs, lengths = log.runs[order], np.bincount(log.runs)
    is_stray = (lengths[runs[1:-1]] == 1) & (runs[:-2] == runs[2:])
    for row in order[1:-1][is_stray][:1].tolist():
        raise log.table.error(
            row,
            f"run {log.run_label(row)!r} has only this row, in the middle of another run; correct "
            f"it or, if it is real, give {column_option('run', log.headings['run'])}",
        )


def ask_about_turns(log: Log) -> None:
    """For a game log in which no column is known to say who sent."""
    for heading in _informative(log, constants_too=False, labels_only=True):
        column = log.table.labels(heading)
        if _takes_turns(log, column, 2) and not _follows_play(log, column):
            raise InputError(
                f"in {log.table.name}, the column {heading!r} alternates from round to round. If "
                f"the players swap roles with it, give {column_option('sender', [heading])}; if "
                "they do not, give --column sender="
            )


class OtherReading(NamedTuple):
    """Another way to cut a game log into runs, which only the choices themselves can speak for."""

    question: str
    runs: Indices  # by row; -1 leaves the row out


def other_readings(log: Log, may_start_late: bool) -> Iterator[OtherReading]:
    """The readings to try before a failure is blamed on the players."""
    run, counter, sender = (log.headings[name] for name in ("run", log.counter, "sender"))
    if not sender and "sender" not in log.given:
        for heading in _informative(log, constants_too=False, labels_only=True):
            column = log.table.labels(heading)
            halves = paired(log.runs, column.codes)
            values_by_run = np.bincount(log.runs[np.unique(halves, return_index=True)[1]])
            if values_by_run.max() == 2 and not _follows_play(log, column):
                yield OtherReading(
                    f"if the column {heading!r} says who sent. If it does, give "
                    f"{column_option('sender', [heading])}; if not, give --column sender=",
                    halves,
                )
    stretches = names.named(run, names.STRETCH)
    if stretches and not {"run", log.counter} & log.given:
        learners = [heading for heading in run if heading not in stretches]
        joined = column_option("run", learners)
        joined += f" {column_option(log.counter, [*stretches, *counter])}" * bool(counter)
        yield OtherReading(
            f"if the same players go on from one {stretches[-1]!r} to the next. If they do, give "
            f"{joined}; if not, give {column_option('run', run)}",
            groups(log.table, [*learners, *sender]),
        )
    if may_start_late and len(counter) == 1:
        zeros = np.flatnonzero(log.table.numbers(counter[0], whole=True) == 0)
        if all(log.column(name).take(zeros).labels == ["0"] for name in ("signal", "action")):
            runs = log.runs.copy()
            runs[zeros] = -1
            yield OtherReading(
                "if round 0 is from before play. If it is, give --first-round 1; if not, give "
                "--first-round 0",
                runs,
            )


def _informative(log: Log, *, constants_too: bool, labels_only: bool = False) -> list[str]:
    """The other columns, but for those whose first rows show that they are measurements.

    With `labels_only`, those with ever new whole numbers are left out too.
    """
    table = log.table
    sample = table.take(np.flatnonzero(table.positions < table.positions.min() + _ROWS_SAMPLED))
    headings = []
    for heading in log.others():
        labels = sample.labels(heading).labels
        is_varied = len(labels) > max(len(sample) // 2, _ROWS_SAMPLED // 4)
        is_measured = is_varied and (labels_only or not labels[-1].isdigit())
        if not is_measured and (constants_too or len(labels) > 1):
            headings.append(heading)
    return headings


def _follows_play(log: Log, column: Column) -> bool:
    """Whether the column only repeats a required one, as the picture for each state does."""
    own = (log.column(name) for name in log.required)
    return any(paired(codes, column.codes).max() + 1 == len(labels) for labels, codes in own)


def _has_parts(runs: Indices, column: Column) -> bool:
    """Whether each value fills one unbroken stretch of its run, as the names of subjects would."""
    is_filled = ~column.among({""})
    if not is_filled[0]:
        return False
    # A name may stand on the first row of its stretch only.
    parts = paired(runs, column.codes[is_filled][np.cumsum(is_filled) - 1])
    starts = starts_of(parts)
    lengths = np.diff(starts, append=len(parts))
    is_unbroken = len(starts) == parts.max() + 1 > len(starts_of(runs))
    return bool(is_unbroken and np.mean(lengths >= _SHORTEST_PART) >= 0.9)


def _takes_turns(log: Log, column: Column, period: int | None) -> bool:
    """Whether the values come round in a fixed order, as interleaved runs or players do."""
    codes, places = column.codes, places_in(log.runs)
    period = period or len(np.unique(codes[log.runs == log.runs[0]]))
    later = np.flatnonzero(places >= period)
    if period < 2 or len(later) < max(_FEWEST_TURNS - period, period) or "" in column.labels:
        return False
    return bool(
        np.mean((codes[later] == codes[later - period]) & (codes[later] != codes[later - 1])) > 0.9
    )


def _starts_again(log: Log, heading: str) -> bool:
    """Whether the numbers rise as a count or a clock does, and fall back within a run."""
    numbers = log.table.numbers(heading, whole=True)
    if not np.isfinite(numbers).all():
        return False
    within = np.diff(log.runs) == 0
    steps, reached = np.diff(numbers)[within], numbers[1:][within]
    if not (falls := steps < 0).any():
        return False
    # A clock or a running score rises unevenly, but it seldom falls, and then all the way.
    is_seldom = len(steps) >= _FEWEST_TURNS and falls.mean() < 0.1 < np.mean(steps > 0) / 2
    if is_seldom and not log.headings[log.counter]:
        return bool(np.all(reached[falls] - numbers.min() < -steps[falls] / 2))
    if (reached[falls] != numbers.min()).any():
        return False
    usual = np.median(steps)
    return bool(
        usual > 0 and np.mean(np.isclose(steps, usual)) >= 2 / 3 and np.ptp(numbers) > usual
    )


def _is_shuffled_count(log: Log, heading: str) -> bool:
    """Whether the numbers are those of a counter, each about as often, but not in their order."""
    numbers = log.table.numbers(heading, whole=True)
    if numbers.min() not in (0, 1) or numbers.max() > len(numbers) or np.any(numbers % 1):
        return False
    times = np.bincount((numbers - numbers.min()).astype(np.int64))
    is_count = len(times) >= _FEWEST_COUNTS and np.all(np.diff(times) <= 0)
    falls = np.any(np.diff(numbers)[np.diff(log.runs) == 0] < 0)
    return bool(is_count and 2 * times[len(times) // 2] >= times[0] and falls)


def _holds_whole_cycles(log: Log, column: Column) -> bool:
    """Whether, down the file, the run column counts up again for each value of `column`."""
    if len(run := log.headings["run"]) != 1:
        return False
    order = np.argsort(log.table.positions)
    counts_up = np.mean(np.diff(log.table.numbers(run[0], whole=True)[order]) == 1) > 0.5
    return bool(counts_up) and _has_parts(np.zeros(len(log), np.int32), column.take(order))


def _run_may_count(log: Log, other: str | None) -> InputError:
    run = log.headings["run"]
    as_counter, as_run = column_option(log.counter, run), column_option("run", run)
    if other:
        as_counter += f" {column_option('run', [other])}"
    return InputError(
        f"in {log.table.name}, the column {run[-1]!r} changes with every row. If it counts the "
        f"{log.counter}s, give {as_counter}; if it names the runs, give {as_run}"
    )
