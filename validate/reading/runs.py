"""Putting a log's rows in order, by run and by a counter."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.errors import InputError
from validate.reading.tables import Table


def natural(label: str) -> tuple[list[Any], str]:
    """A sort key that puts 2 before 10."""
    if re.fullmatch(r"-\d{1,18}", label):
        return ["", int(label)], label
    parts = re.split(r"(\d{1,18})", label.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], label


def rounds_of(lengths: NDArray[np.int64]) -> NDArray[np.int32]:
    """Each entry's place in its run, for runs of these lengths."""
    starts = np.cumsum(lengths) - lengths
    return (np.arange(lengths.sum()) - np.repeat(starts, lengths)).astype(np.int32)


def order_runs(table: Table, counter: str, at_stake: str) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """The rows by the columns `run` and `counter`, if it has them, and each one's place in its run.

    A gap is refused, since the `at_stake` after it are unknown.
    """
    unknown = f", so the {at_stake} after it are unknown"
    for column in ("run", counter):
        if column in table:
            table.require_filled(column, unknown)
    runs: NDArray[Any] = np.zeros(len(table), np.int32)
    if "run" in table:
        labels, codes = table.text["run"]
        runs = np.argsort(sorted(range(len(labels)), key=lambda i: natural(labels[i])))[codes]
    lengths = np.bincount(runs)
    places = rounds_of(lengths)
    if counter not in table:
        return np.argsort(runs, kind="stable"), places
    numbers = table.numbers[counter]
    if (odd := (numbers != np.floor(numbers)) | (numbers < 0) | np.isinf(numbers)).any():
        row = int(odd.argmax())
        raise table.error(
            row, f"{counter} must be a whole number from 0 or 1, not {numbers[row]:g}"
        )
    first = int(min(numbers.min(), 1))
    # Where none is missing, each row's place is known without sorting.
    due = (lengths.cumsum() - lengths)[runs] + np.minimum(numbers - first, lengths[runs] - 1)
    order = np.full(len(table), -1)
    order[due.astype(np.intp)] = np.arange(len(table))
    if order.min() >= 0 and np.array_equal(numbers[order], places + first):
        return order, places
    order = np.lexsort((numbers, runs))
    # One counter may also number the rows of all the runs. A run of one row is then a typo.
    if lengths.min() == 1 or not np.array_equal(np.sort(numbers), first + np.arange(len(numbers))):
        entry = int(np.argmax(numbers[order] != places + first))
        raise _broken_run(table, counter, order, entry, int(places[entry]) + first, unknown)
    return order, places


def _broken_run(
    table: Table, counter: str, order: NDArray[np.intp], entry: int, due: int, unknown: str
) -> InputError:
    row = int(order[entry])
    number = int(table.numbers[counter][row])
    run = f" of run {table.label('run', row)!r}" if "run" in table else ""
    if number > due:
        return table.error(
            row, f"{counter} {due}{run} is missing before {counter} {number}{unknown}"
        )
    twice = f"{counter} {number}{run} is also on {table.place(int(order[entry - 1]))}"
    return table.error(
        row, f"{twice}; name the column that tells runs apart with --column run=NAME"
    )
