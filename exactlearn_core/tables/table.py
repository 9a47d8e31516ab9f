"""A table that has been read: its columns as labels or numbers, and where each row came from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.errors import InputError
from exactlearn_core.tables.cells import advice_on_mark, as_label, plain_number, unclear_numbers

Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]


class Column(NamedTuple):
    """Row i holds `labels[codes[i]]`. Labels are distinct and all occur; an empty cell has ""."""

    labels: list[str]
    codes: Indices

    def take(self, rows: Indices) -> "Column":
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.labels)) > 0
        if used.all():
            return Column(self.labels, codes)
        labels = [self.labels[i] for i in np.flatnonzero(used).tolist()]
        return Column(labels, (np.cumsum(used, dtype=np.int32) - 1)[codes])

    def among(self, labels: set[str]) -> Mask:
        """Which rows hold one of `labels`."""
        if labels.isdisjoint(self.labels):
            return np.zeros(len(self.codes), bool)
        return np.array([label in labels for label in self.labels])[self.codes]

    def counts(self) -> dict[str, int]:
        return dict(zip(self.labels, np.bincount(self.codes).tolist(), strict=True))


class CellStore:
    """All that was read. Text is kept joined, which costs little until a column is used."""

    def __init__(self) -> None:
        self._batches: list[tuple[int, dict[str, Any]]] = []

    def add(self, rows: int, columns: dict[str, Any]) -> None:
        self._batches.append((rows, {name: _joined(cells) for name, cells in columns.items()}))

    def column(self, heading: str, rows: int) -> Iterator[Any]:
        """The batches of a column that hold its first `rows` rows."""
        for size, columns in self._batches:
            if rows <= 0:
                return
            cells = columns.get(heading, ("",) * size)
            yield cells.split("\0") if isinstance(cells, str) else cells
            rows -= size


def _joined(cells: Any) -> Any:
    if isinstance(cells[0], str) and not isinstance(cells, np.ndarray):
        with suppress(TypeError):
            if (text := "\0".join(cells)).count("\0") == len(cells) - 1:
                return text
    return cells


@dataclass(frozen=True)
class DataTable:
    """Some or all of the rows that `read_table` found, with their columns by heading."""

    name: str
    headings: list[str]
    found: dict[str, str]  # the heading of each required column
    notes: list[str]  # what was joined or left out
    _cells: CellStore
    _lines: Indices
    _origins: list[tuple[int, str, str]]  # for each sheet: its first row, its name and its unit
    _rows: Indices
    _is_whole: bool = True  # whether it has all the rows in their order
    _labels: dict[str, Column] = field(default_factory=dict)
    _numbers: dict[str, NDArray[np.float64]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def positions(self) -> Indices:
        """Where each row stands among all that were read."""
        return self._rows

    def take(self, rows: Indices) -> "DataTable":
        """The table of these rows, in this order."""
        return replace(
            self,
            _rows=self._rows[rows],
            _is_whole=False,
            _labels={heading: column.take(rows) for heading, column in self._labels.items()},
            _numbers={heading: numbers[rows] for heading, numbers in self._numbers.items()},
        )

    def with_labels(self, heading: str, column: Column) -> "DataTable":
        return replace(self, _labels=self._labels | {heading: column})

    def without_cells(self) -> "DataTable":
        """A table that only knows where its rows came from, and so takes little memory."""
        return replace(self, headings=[], _cells=CellStore(), _labels={}, _numbers={})

    def place(self, row: int) -> str:
        """Where the user finds `row`, such as "line 12"."""
        read = self._rows[row]
        _, sheet, unit = next(origin for origin in reversed(self._origins) if origin[0] <= read)
        return f"{unit} {self._lines[read]}" + (f" of {sheet}" if len(self._origins) > 1 else "")

    def error(self, row: int, cause: str) -> InputError:
        """An error to raise, which names the file and the line of `row`."""
        file = f"{self._origins[0][1]}, " if len(self._origins) == 1 else ""
        return InputError(f"{file}{self.place(row)}: {cause}")

    def label(self, heading: str, row: int) -> str:
        labels, codes = self.labels(heading)
        return labels[int(codes[row])]

    def labels(self, heading: str) -> Column:
        """The column as labels, in the sense of `as_label`."""
        if heading not in self._labels:
            seen: dict[Any, int] = defaultdict(count().__next__)
            codes = np.concatenate([_codes(cells, seen) for cells in self._batches(heading)])
            merged: dict[str, int] = defaultdict(count().__next__)
            new_codes = _codes(list(map(as_label, seen)), merged)
            column = Column(list(merged), codes if len(merged) == len(seen) else new_codes[codes])
            self._labels[heading] = column if self._is_whole else column.take(self._rows)
        return self._labels[heading]

    def numbers(self, heading: str, *, whole: bool = False) -> NDArray[np.float64]:
        """The column as floats, with NaN where a cell holds no number.

        1,234 is refused if no other cell shows what a comma means, unless the numbers are `whole`.
        """
        if heading not in self._numbers:
            written: set[str] = set()
            parts = [_numbers(cells, whole, written) for cells in self._batches(heading)]
            if unclear := unclear_numbers(written):
                for row in np.flatnonzero(self.labels(heading).among(unclear))[:1].tolist():
                    raise self.error(row, advice_on_mark(self.label(heading, row)))
            self._numbers[heading] = np.concatenate(parts)[self._rows]
        return self._numbers[heading]

    def _batches(self, heading: str) -> Iterator[Any]:
        return self._cells.column(heading, int(self._rows.max(initial=0)) + 1)


def _is_numeric(cells: Any) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf"


def _codes(cells: Sequence[Any], seen: dict[Any, int]) -> Indices:
    if _is_numeric(cells):
        distinct, places = _distinct(np.asarray(cells))
        return _codes(distinct.tolist(), seen)[places]
    try:
        return np.fromiter(map(seen.__getitem__, cells), np.int32, len(cells))
    except TypeError:  # a cell holds a list
        return _codes(list(map(as_label, cells)), seen)


def _distinct(values: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """The sorted values and each one's place among them. Small counts need no sorting."""
    if values.dtype.kind == "i" and 0 <= values.min() <= values.max() < len(values):
        occurs = np.bincount(values) > 0
        return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[values]
    return np.unique(values, return_inverse=True)


def _numbers(cells: Sequence[Any], whole: bool, written: set[str]) -> NDArray[np.float64]:
    def number(cell: Any) -> float:
        text = as_label(cell)
        if not whole:
            written.add(text)
        elif unclear_numbers([text]):
            text = text.replace(",", "")
        try:
            return float(plain_number(text))
        except ValueError:
            return np.nan

    if _is_numeric(cells):
        return np.asarray(cells, np.float64)
    try:
        return np.fromiter(map(float, cells), np.float64, len(cells))
    except (TypeError, ValueError, OverflowError):
        seen: dict[Any, int] = defaultdict(count().__next__)
        codes = _codes(cells, seen)
        return np.array(list(map(number, seen)))[codes]
