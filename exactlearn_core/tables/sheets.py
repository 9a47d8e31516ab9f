"""The two shapes in which a file holds a table: rows of cells, or named columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeAlias, TypeVar

# Rows are turned into columns a few at a time, so that the garbage collector never sees many.
BATCH = 256

# Both start with the numbers of the lines on which the user finds the rows.
RowBatch: TypeAlias = tuple[Sequence[int], Sequence[list[str]]]
ColumnBatch: TypeAlias = tuple[Sequence[int], dict[str, Any]]

Item = TypeVar("Item")


@dataclass(kw_only=True)
class Sheet:
    """A text file, one sheet of a workbook, one table in a JSON document, or a DataFrame."""

    file: str
    name: str = ""  # within the file, where that can hold several
    unit: str = "line"  # what the numbers of its rows count
    hidden: bool = False

    def __str__(self) -> str:
        return f"{self.file}:{self.name}" if self.name else self.file


@dataclass(kw_only=True)
class Grid(Sheet):
    """Rows of text, among which the header has yet to be found. They may differ in length."""

    rows: Callable[[str], Iterator[RowBatch]]  # for a delimiter
    delimiters: str = ","  # those that it may have
    has_row_names: bool = False  # in a first column without a heading, as R writes them
    comments: dict[int, str] = field(default_factory=dict)  # by line, filled in by `rows`


@dataclass(kw_only=True)
class Frame(Sheet):
    """Named columns. A batch may lack some of them, or have others."""

    header: list[str]
    batches: Iterable[ColumnBatch]
    may_be_transposed: bool = False  # as a dict of dicts may


def in_batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, BATCH)), [])


def row_batches(numbered: Iterable[tuple[int, list[str]]]) -> Iterator[RowBatch]:
    for batch in in_batches(numbered):
        lines, rows = zip(*batch, strict=True)
        yield lines, rows


def filled_rows(batches: Iterable[RowBatch]) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with its line and with its cells stripped."""
    for lines, rows in batches:
        for line, row in zip(lines, rows, strict=True):
            if any(cells := list(map(str.strip, row))):
                yield line, cells


def as_text(value: object) -> str:
    # A workbook stores 3 as 3.0, which must equal the label "3".
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value)
