"""Grouping a log's rows into runs, and putting each run in the order of its rounds."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.errors import InputError
from exactlearn_core.tables.cells import natural
from exactlearn_core.tables.headings import heading_key
from exactlearn_core.tables.table import Column, DataTable, Indices, Mask
from exactlearn_core.wording import counted
from validate.reading import names
from validate.reading.log import Log, column_option, starts_of

_LARGEST_COUNT = 2**53
# Rounds of different runs mostly differ. Fewer disagreements than this share are slips.
_SHARE_OF_SLIPS = 0.1


def rounds_of(lengths: NDArray[np.int64]) -> NDArray[np.int32]:
    """Each entry's place in its run, for runs of these lengths."""
    starts = np.cumsum(lengths) - lengths
    return (np.arange(lengths.sum()) - np.repeat(starts, lengths)).astype(np.int32)


def places_in(codes: Indices) -> NDArray[np.int32]:
    """Each entry's place in its stretch of equal codes."""
    return rounds_of(np.diff(starts_of(codes), append=len(codes)))


def ranks(column: Column) -> Indices:
    """Each row's label as its place among the sorted labels."""
    order = sorted(range(len(column.labels)), key=lambda i: natural(column.labels[i]))
    return np.argsort(order)[column.codes]


def paired(first: Indices, second: Indices) -> Indices:
    """Codes from 0 for the distinct pairs of two codes, in their order."""
    keys = first.astype(np.int64) * (int(second.max()) + 1) + second
    if keys.max() > 4 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    return np.take(np.cumsum(np.bincount(keys) > 0) - 1, keys)


def groups(table: DataTable, headings: Sequence[str]) -> Indices:
    """Codes from 0 for the rows that agree in these columns."""
    codes: Indices = np.zeros(len(table), np.int32)
    for i, heading in enumerate(headings):
        codes = paired(codes, ranks(table.labels(heading))) if i else ranks(table.labels(heading))
    return codes


def run_columns(log: Log) -> list[str]:
    """The columns that may name a run, the likeliest first."""
    if "run" in log.given or log.headings["run"]:
        return log.headings["run"]
    others = log.others()
    learners = names.named(others, names.RUN, names.PAIR, names.PERSON, names.SEED)
    return list(
        dict.fromkeys([*log.own_column("run"), *learners, *names.named(others, names.STRETCH)])
    )


class _Rounds(NamedTuple):
    """The rows sorted into rounds, under some choice of the columns that name a run."""

    order: Indices
    starts: Indices  # of the rounds, in `order`
    clashes: Indices  # the rounds whose rows cannot be one round


def order_rows(log: Log, *, row_per_player: bool) -> Indices:
    """Find the runs, sort the rows, and return the first row of each round.

    With `row_per_player`, a round may have several rows, which must agree where they are filled.
    """
    counts = _counts(log)
    if "run" not in log.given:
        log.headings["run"] = _usual_run(log, counts, row_per_player)
    for heading in log.headings["run"]:
        column = log.table.labels(heading)
        # NA may be someone's initials, but then it has more than a row or two.
        rare = {label for label, times in column.counts().items() if times <= 2 < len(log) / 10}
        for row in np.flatnonzero(log.is_blank(heading) & column.among(rare | {""}))[:1].tolist():
            found = f"missing ({label!r})" if (label := log.table.label(heading, row)) else "empty"
            raise log.table.error(row, f"{heading} is {found}, so the row belongs to no run")
    log.runs = groups(log.table, log.headings["run"])
    rounds = _sorted(log, log.runs, counts, row_per_player)
    if len(rounds.clashes):
        raise _repeated_round(log, rounds, counts, row_per_player)
    log.reorder(rounds.order)
    return rounds.starts


def _counts(log: Log) -> Indices | None:
    """Numbers from 0 that order the rows within a run, if there is a counter."""
    if not (counter := log.headings[log.counter]):
        return None
    table, numbers = log.table, log.table.numbers(counter[-1], whole=True)
    if (is_odd := (numbers != np.floor(numbers)) | (abs(numbers) > _LARGEST_COUNT)).any():
        label = table.label(counter[-1], row := int(is_odd.argmax()))
        cause = f"must be a whole number, not {label!r}" if label else "is empty"
        raise table.error(row, f"{log.counter} {cause}")
    counts: Indices = (numbers - numbers.min()).astype(np.int64)
    if counts.max() > len(counts):
        counts = np.unique(counts, return_inverse=True)[1]
    for heading in reversed(counter[:-1]):
        # Numbered blocks go by their numbers, and named ones as they first come in the file.
        column = table.labels(heading)
        is_numbered = all(label[-1:].isdigit() for label in column.labels)
        counts = paired(ranks(column) if is_numbered else column.codes, counts)
    return counts


def _sorted(log: Log, runs: Indices, counts: Indices | None, row_per_player: bool) -> _Rounds:
    if counts is None:
        return _Rounds(np.argsort(runs, kind="stable"), np.arange(len(runs)), np.arange(0))
    keys = runs.astype(np.int64) * (int(counts.max()) + 1) + counts
    order = np.argsort(keys, kind="stable")
    starts = starts_of(keys[order])
    if len(starts) == len(order):
        return _Rounds(order, starts, np.arange(0))
    clashing: Mask = np.diff(starts, append=len(order)) > 1
    if row_per_player:
        clashing[:] = False
        for name in log.required:
            labels, codes = column = log.column(name)
            # A number such as -1 may yet be a label, so it is not made to agree with every other.
            words = {word for word in log.missing[name] if not word[-1:].isdigit()}
            codes, is_missing = codes[order], column.among(words)[order]
            highest = np.maximum.reduceat(np.where(is_missing, -1, codes), starts)
            clashing |= highest > np.minimum.reduceat(
                np.where(is_missing, len(labels), codes), starts
            )
    return _Rounds(order, starts, np.flatnonzero(clashing))


def _usual_run(log: Log, counts: Indices | None, row_per_player: bool) -> list[str]:
    table, own = log.table, log.own_column("run")
    # A column with another value in every row counts or names the rounds.
    usable = own + [
        heading
        for heading in run_columns(log)
        if heading not in own
        and len(table.labels(heading).labels) < len(log)
        and log.is_blank(heading).mean() < 0.5
    ]
    stretches = names.named(usable, names.STRETCH)
    learners = [heading for heading in usable if heading not in stretches]
    chosen = [*learners[:1], *stretches, *learners[1:]]
    if counts is not None:
        # Only as many columns as it takes to keep different rounds apart. One more might be the
        # player, and would count each round twice.
        players = names.named(log.others(), names.SENDER, names.PLAYER)
        chosen, spare = chosen[:1], chosen[1:] + players * row_per_player
        while spare and _mixes_runs(_sorted(log, groups(table, chosen), counts, row_per_player)):
            chosen.append(spare.pop(0))
    size = groups(table, chosen).max() if len(chosen) > 1 or not own else None
    for heading in reversed(chosen):
        rest = [other for other in chosen if other != heading]
        if not rest and own:
            break
        runs = groups(table, rest)
        # A column is not needed if it splits nothing, or if the counter goes on across its values.
        goes_on = rest and counts is not None and not _sorted(log, runs, counts, False).clashes.size
        if runs.max() == size or goes_on:
            chosen, size = rest, runs.max()
    changes = {heading: len(starts_of(table.labels(heading).codes)) for heading in chosen}
    chosen.sort(key=changes.__getitem__)
    if (
        len(chosen) > 1
        and chosen[-1] in stretches
        and chosen[0] not in names.named(chosen, ["file"])
    ):
        raise InputError(f"in {table.name}, {ask_about_parts(log, chosen[:-1], chosen[-1])}")
    return chosen


def _mixes_runs(rounds: _Rounds) -> bool:
    repeated = np.count_nonzero(np.diff(rounds.starts, append=len(rounds.order)) > 1)
    return bool(len(rounds.clashes) > _SHARE_OF_SLIPS * repeated)


def ask_about_parts(log: Log, run: list[str], heading: str, starts_again: bool = True) -> str:
    """The question whether the values of a column are different learners, and its answers."""
    counter = log.headings[log.counter]
    same = column_option("run", run)
    if counter and starts_again:
        same = column_option(log.counter, [heading, *counter])
    if not counter:
        same += f"; if it counts the {log.counter}s, give {column_option(log.counter, [heading])}"
    return (
        f"the column {heading!r} seems to split the rows. If each part starts afresh, give "
        f"{column_option('run', [*run, heading])}; if the parts go on from each other, give "
        f"{same}; or keep one part with --where COLUMN=VALUE"
    )


def _repeated_round(
    log: Log, rounds: _Rounds, counts: Indices | None, row_per_player: bool
) -> InputError:
    table, start = log.table, rounds.starts[rounds.clashes[0]]
    first, row = map(int, rounds.order[start : start + 2])
    run = f" of run {log.run_label(row)!r}" if log.headings["run"] else ""
    number = table.label(log.headings[log.counter][-1], row)
    twice = f"{log.counter} {number}{run} is also on {table.place(first)}"
    disagree = twice + ", and the rows of that round disagree" * row_per_player
    if row_per_player and not _mixes_runs(rounds):
        return table.error(row, disagree)
    sizes = {heading: len(table.labels(heading).labels) for heading in log.others()}
    for heading in sorted(sizes, key=sizes.__getitem__):
        runs = paired(log.runs, table.labels(heading).codes)
        is_split = runs.max() > log.runs.max() and 2 * (runs.max() + 1) <= len(log)
        if is_split and not len(_sorted(log, runs, counts, row_per_player).clashes):
            return table.error(
                row, f"{twice}; {ask_about_parts(log, log.headings['run'], heading)}"
            )
    advice = "name the columns that tell runs apart with --column run=NAME or run=NAME+NAME"
    if heading_key(counter := log.headings[log.counter][-1]) != log.counter:
        advice += (
            f"; if {counter!r} does not count the {log.counter}s, give --column {log.counter}="
        )
    return table.error(row, f"{disagree}; {advice}")


def numbers_all_rows(log: Log) -> bool:
    """Whether the counter goes on from run to run, as row numbers do."""
    if len(counter := log.headings[log.counter]) != 1:
        return False
    numbers = log.table.numbers(counter[0], whole=True)
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers) or numbers.min() > 1 or np.ptp(numbers) != len(numbers) - 1:
        return False
    return bool(np.bincount((numbers - numbers.min()).astype(np.int64)).all())


def require_every_round(
    log: Log, first: int | None, is_shared: bool, skip: bool, consequence: str
) -> bool:
    """Refuse a gap in the counter, or with `skip` note it. Return whether each run counts anew.

    Args:
        first: The number of the first round; by default 0 or 1, whichever the log has.
        is_shared: Whether the counter numbered all rows before any were left out.
        consequence: Ends the message about a gap.
    """
    if not (counter := log.headings[log.counter]):
        return False
    table, numbers = log.table, log.table.numbers(counter[-1], whole=True)
    if first is None and numbers.min() < 0:
        cause = f"{log.counter} must be a whole number from 0 or 1, not {numbers.min():g}"
        cause += "; say where play began with --first-round" * (log.counter == "round")
        raise table.error(int(numbers.argmin()), cause)
    first = int(min(numbers.min(), 1)) if first is None else first
    blocks = paired(log.runs, groups(table, counter[:-1])) if counter[:-1] else log.runs
    starts = starts_of(blocks)
    skipped: NDArray[Any] = np.diff(numbers, prepend=0) - 1
    skipped[starts] = numbers[starts] - first
    if not skipped.any():
        _require_every_block(log, counter[:-1], skip, consequence)
        return len(starts) > 1
    # One counter may also number the rows of all the runs. A run of one row is then a typo.
    is_shared = is_shared or numbers_all_rows(log)
    if is_shared and len(starts) > 1 and np.diff(starts, append=len(log)).min() > 1:
        return False
    if skip:
        if is_own := len(starts) == 1 or len(np.unique(numbers)) < len(numbers):
            missed = counted(int(skipped.sum()), f"missing {log.counter}")
            log.notes.append(f"took {missed} to have had no feedback")
        return is_own and len(starts) > 1
    row = int(np.flatnonzero(skipped)[0])
    run = f" of run {log.run_label(row)!r}" if log.headings["run"] else ""
    number, name = int(numbers[row]), log.counter
    gap = f"{name} {number - int(skipped[row])}{run} is missing before {name} {number}"
    raise table.error(row, gap + consequence)


def _require_every_block(log: Log, headings: list[str], skip: bool, consequence: str) -> None:
    for heading in headings if not skip else ():
        steps = np.diff(log.table.numbers(heading, whole=True))
        for row in np.flatnonzero((steps > 1) & (np.diff(log.runs) == 0))[:1].tolist():
            after = log.table.label(heading, row)
            raise log.table.error(row + 1, f"the {heading} after {after} is missing{consequence}")
