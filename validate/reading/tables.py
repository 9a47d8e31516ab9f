"""Reading the named columns of a log, from a file as people save it or from a DataFrame."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.errors import InputError
from validate.reading.formats import Batch, from_file, from_frame, from_records
from validate.reading.headers import Wanted

_GROUPED = re.compile(r"[1-9]\d{0,2}([, ']\d{3})+")
_SCIENTIFIC = re.compile(r"-?\d(\.\d+)?[eE]\+0\d")  # as savetxt and Excel write whole numbers
_WHOLE = re.compile(r"(-?\d+)\.0+")


class Column(NamedTuple):
    """Row i holds `labels[codes[i]]`. Labels are distinct, and an empty cell has the label ""."""

    labels: list[str]
    codes: NDArray[np.int32]


@dataclass(frozen=True)
class Table:
    """The columns that `read_table` found, under the names that it was asked for."""

    name: str
    unit: str  # what `lines` counts: "line", or "record" or "row" where there are no lines
    lines: NDArray[np.int64]
    text: dict[str, Column]
    numbers: dict[str, NDArray[np.float64]]  # NaN where a cell is empty

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, column: str) -> bool:
        return column in self.text or column in self.numbers

    def place(self, row: int) -> str:
        """Where the user finds `row`, such as "line 12"."""
        return f"{self.unit} {self.lines[row]}"

    def error(self, row: int, cause: str) -> InputError:
        """An error to raise, which names the file and the line of `row`."""
        return InputError(f"{self.name}, {self.place(row)}: {cause}")

    def label(self, column: str, row: int) -> str:
        labels, codes = self.text[column]
        return labels[int(codes[row])]

    def require_filled(self, column: str, reason: str = "") -> None:
        """Refuse the first empty cell of `column`."""
        if column in self.numbers:
            empty = np.isnan(self.numbers[column])
        else:
            labels, codes = self.text[column]
            empty = codes == (labels.index("") if "" in labels else -1)
        if empty.any():
            raise self.error(int(empty.argmax()), f"{column} is empty{reason}")

    def translate(
        self, column: str, meanings: Mapping[str, int], needed: NDArray[np.bool_] | None = None
    ) -> NDArray[np.int64]:
        """The meaning of each row's label, in any case. Give the keys in lower case.

        Another label is refused, or becomes -1 in a row that is not `needed`.
        """
        labels, codes = self.text[column]
        values = np.array(
            [meanings.get(label.casefold().rstrip("."), -1) for label in labels], np.int64
        )[codes]
        unknown = values < 0 if needed is None else (values < 0) & needed
        if unknown.any():
            row = int(unknown.argmax())
            found = repr(label) if (label := self.label(column, row)) else "empty"
            raise self.error(row, f"{column} is {found}; it must be one of {', '.join(meanings)}")
        return values


def read_table(
    source: Any,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    columns: Mapping[str, str] | None = None,
    numeric: Sequence[str] = (),
) -> Table:
    """Read the columns `required`, and those of `optional` that exist. There is at least one row.

    Args:
        source: A path to a text table, a workbook or JSON Lines; a pandas or Polars DataFrame;
            a dict of columns; or a list of dicts.
        required: The header is the first row with these names, in any case and spacing.
        optional: Further names.
        columns: The user's own names, such as ``{"state": "target"}``.
        numeric: The names to read as numbers, where 1,000 is a thousand. The others are labels,
            equal if they differ only in spacing or Unicode form. 1.0 is the label 1.

    >>> table = read_table({"Target": ["red", "NA"]}, ["state"], columns={"state": "target"})
    >>> table.label("state", 1), table.place(1)
    ('NA', 'row 1')
    """
    wanted = Wanted(required, optional, {} if columns is None else columns)
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        unit, (found, batches) = from_file(source, wanted)
    elif isinstance(source, Mapping) or hasattr(source, "columns"):
        name, unit = "the table", "row"
        found, batches = from_frame(source, wanted, name)
    elif isinstance(source, Sequence):
        name, unit = "the table", "row"
        found, batches = from_records(enumerate(source), wanted, name, unit)
    else:
        raise InputError(f"a log must be a path or a DataFrame, not a {type(source).__name__}")
    return _collect(name, unit, found, batches, numeric)


def _collect(
    name: str, unit: str, found: list[str], batches: Iterator[Batch], numeric: Sequence[str]
) -> Table:
    lines = []
    parts: dict[str, list[Any]] = {column: [] for column in found}
    seen: dict[str, dict[Any, int]] = {column: defaultdict(count().__next__) for column in found}
    for numbers, cells in batches:
        lines.append(np.asarray(numbers, np.int64))
        for column, values in zip(found, cells, strict=True):
            try:
                parts[column].append(
                    _numbers(values) if column in numeric else _codes(values, seen[column])
                )
            except (TypeError, ValueError, OverflowError):
                kind, read = ("number", _number) if column in numeric else ("label", hash)
                row = next(i for i, value in enumerate(values) if _fails(read, value))
                cause = f"{column} must be a {kind}, not {str(values[row])[:40]!r}"
                raise InputError(f"{name}, {unit} {numbers[row]}: {cause}") from None
    if not lines:
        raise InputError(f"{name} has a header and no rows")
    whole = {column: np.concatenate(parts.pop(column)) for column in found}
    text = {c: _labelled(seen[c], whole.pop(c)) for c in found if c not in numeric}
    return Table(name, unit, np.concatenate(lines), text, whole)


def _codes(values: Any, seen: dict[Any, int]) -> NDArray[np.int32]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        distinct, places = np.unique(values, return_inverse=True)
        return _codes(distinct.tolist(), seen)[places]
    return np.fromiter(map(seen.__getitem__, values), np.int32, len(values))


def _labelled(values: Iterable[Any], codes: NDArray[np.int32]) -> Column:
    merged: dict[str, int] = defaultdict(count().__next__)
    new_codes = _codes(list(map(_label, values)), merged)
    return Column(list(merged), new_codes[codes])


def _label(value: Any) -> str:
    text = " ".join(unicodedata.normalize("NFKC", str(value)).split())
    if not isinstance(value, str) and text in ("None", "nan", "<NA>", "NaT"):
        return ""
    if _SCIENTIFIC.fullmatch(text) and float(text).is_integer():
        return str(int(float(text)))
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def _numbers(values: Any) -> NDArray[np.float64]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return values.astype(np.float64)
    try:
        return np.fromiter(map(float, values), np.float64, len(values))
    except (TypeError, ValueError):
        return np.fromiter(map(_number, values), np.float64, len(values))


def _number(value: Any) -> float:
    text = _label(value) or "nan"
    return float(re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text)


def _fails(read: Callable[[Any], object], value: Any) -> bool:
    try:
        read(value)
    except (TypeError, ValueError):
        return True
    return False
