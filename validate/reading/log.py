"""A log on its way from a table to runs of rounds, with a note of each thing that was assumed."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from exactlearn_core.errors import InputError
from exactlearn_core.tables.cells import may_be_missing
from exactlearn_core.tables.headings import find_heading, heading_key, matching
from exactlearn_core.tables.reader import read_table
from exactlearn_core.tables.table import Column, Indices, Mask
from exactlearn_core.wording import counted
from validate.reading import names

# For each of our names, the user's heading; several for a run or a counter; None for no column.
Columns: TypeAlias = Mapping[str, str | Sequence[str] | None]

_ROWS_SAMPLED = 2**12


class Log:
    """A table, and what is known so far of its columns and runs.

    Attributes:
        headings: The columns that serve under each of our names: none, one or several.
        given: The names whose columns the user chose.
        missing: For each required name, the labels that stand for a missing value.
        runs: The number of each row's run. Once the rows are in order, it never falls.
    """

    def __init__(
        self,
        source: Any,
        required: Sequence[str],
        counter: str,
        optional: Sequence[str],
        columns: Columns | None,
    ) -> None:
        self.required, self.counter = required, counter
        columns = _checked(
            {} if columns is None else columns, required, ["run", counter, *optional]
        )
        own = {name: str(columns[name]) for name in required if name in columns}
        self.table = read_table(source, required, columns=own)
        self.notes = list(self.table.notes)
        self.given = set(columns)
        self.headings = {name: [heading] for name, heading in self.table.found.items()}
        for name in [name for name in columns if name not in required]:
            self.headings[name] = self._given_headings(name, columns[name])
        self.headings.setdefault("run", [])
        self.headings.setdefault(counter, self._usual_counter())
        self.missing = {name: {""} for name in required}
        self.runs: Indices = np.zeros(len(self.table), np.int32)

    def __len__(self) -> int:
        return len(self.table)

    def _given_headings(self, name: str, own: str | Sequence[str] | None) -> list[str]:
        table = self.table
        if isinstance(own, str):
            own = [own] if matching(own, table.headings) else re.split(r"\s*[+,]\s*", own)
        found = [find_heading(name, each, table.headings, table.name) for each in own or () if each]
        if twice := [heading for heading in found if heading not in self.others()]:
            raise InputError(f"one column cannot serve twice: {twice[0]!r}")
        if len(found) > 1 and name not in ("run", self.counter):
            raise InputError(f"{name} must be one column, not {len(found)}")
        return found

    def _usual_counter(self) -> list[str]:
        if own := self.own_column(self.counter):
            return own
        sample = self.table.take(np.arange(min(len(self), _ROWS_SAMPLED)))
        for heading in names.named(self.others(), names.COUNTER):
            numbers = sample.numbers(heading, whole=True)
            if np.mean(numbers == np.floor(numbers)) > 0.5 and self._varies(heading):
                return [heading]
        # In reinforcement learning, an episode of this game is often a single round.
        learners = names.named(self.others(), names.RUN, names.PAIR, names.PERSON, names.SEED)
        for heading in names.named(self.others(), ["episode"]):
            keys = np.column_stack([sample.labels(each).codes for each in [*learners, heading]])
            is_numbered = not np.isnan(sample.numbers(heading, whole=True)).any()
            if is_numbered and len(np.unique(keys, axis=0)) == len(sample):
                return [heading]
        return []

    def _varies(self, heading: str) -> bool:
        numbers = self.table.numbers(heading, whole=True)
        return bool(np.nanmin(numbers) < np.nanmax(numbers))

    def own_column(self, name: str) -> list[str]:
        """The column that has our own name, if there is one."""
        others = self.others()
        return [find_heading(name, name, others, self.table.name)] if matching(name, others) else []

    def others(self) -> list[str]:
        """The headings that serve under none of our names."""
        taken = {heading for headings in self.headings.values() for heading in headings}
        return [heading for heading in self.table.headings if heading not in taken]

    def column(self, name: str) -> Column:
        return self.table.labels(self.headings[name][0])

    def label(self, name: str, row: int) -> str:
        return self.table.label(self.headings[name][0], row)

    def is_missing(self, name: str) -> Mask:
        return self.column(name).among(self.missing[name])

    def is_blank(self, heading: str) -> Mask:
        """Which rows are empty, or hold a word such as NA, in a column of names."""
        column = self.table.labels(heading)
        words = (label for label in column.labels if not label.lstrip("-").isdigit())
        return column.among(set(filter(may_be_missing, words)))

    def run_label(self, row: int) -> str | None:
        labels = [self.table.label(heading, row) for heading in self.headings["run"]]
        return "/".join(labels) if labels else None

    def run_starts(self) -> Indices:
        """The first row of each run, once the rows are in order."""
        return starts_of(self.runs)

    def reorder(self, rows: Indices) -> None:
        if len(rows) != len(self) or not np.array_equal(rows, np.arange(len(rows))):
            self.table, self.runs = self.table.take(rows), self.runs[rows]

    def leave_out(self, rows: Mask, noun: str, which: str) -> None:
        """Drop rows, and note how many and why."""
        if rows.all():
            raise InputError(f"{self.table.name} has no rows but those {which}")
        if rows.any():
            self.notes.append(f"left out {counted(int(rows.sum()), noun)} {which}")
            self.reorder(np.flatnonzero(~rows))

    def description(self) -> list[str]:
        """The columns that were taken without being named, and the notes."""
        guessed = [
            f"{name} from {' and '.join(map(repr, headings))}"
            for name, headings in self.headings.items()
            if name not in self.given and list(map(heading_key, headings)) not in ([], [name])
        ]
        return [f"read {', '.join(guessed)}"] * bool(guessed) + self.notes


def _checked(columns: Columns, required: Sequence[str], optional: Sequence[str]) -> Columns:
    known = [*required, *optional]
    if not isinstance(columns, Mapping):
        raise InputError(f"columns must be a dict such as {{{known[0]!r}: 'mine'}}")
    for name, own in columns.items():
        if name not in known:
            raise InputError(f"{name!r} is no column to map; those are {', '.join(known)}")
        if name in required and (own in ("", None) or isinstance(own, list | tuple)):
            raise InputError(f"{name} must be one column, not {own!r}")
    is_several = (list, tuple, type(None))
    return {name: own if isinstance(own, is_several) else str(own) for name, own in columns.items()}


def starts_of(codes: Indices) -> Indices:
    """The first entry of each stretch of equal codes."""
    return np.flatnonzero(np.concatenate([[True], codes[1:] != codes[:-1]]))


def column_option(name: str, headings: Iterable[str]) -> str:
    """The option that maps `name`, ready to be pasted into a shell."""
    return "--column " + shlex.quote(f"{name}={'+'.join(' '.join(h.split()) for h in headings)}")
