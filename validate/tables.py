"""Reading the named columns of a log, from a file as people save it or from a DataFrame."""

import io
import json
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.cells import Row, read_cells
from exactlearn_core.errors import InputError
from exactlearn_core.files import StrPath
from exactlearn_core.limits import require_memory

# Rows are turned into columns a few at a time, so that the garbage collector never sees many.
_BATCH = 256
_MOST_ROWS_ABOVE_HEADER = 1000
_MEMORY_A_BYTE = 10
_JSON = re.compile(r'(\s*(#|//).*\n)*\s*(?P<array>\[\s*)?\{\s*"')
_GROUPED = re.compile(r"[1-9]\d{0,2}([, ']\d{3})+")
_SCIENTIFIC = re.compile(r"-?\d(\.\d+)?[eE]\+0\d")  # as savetxt and Excel write whole numbers
_WHOLE = re.compile(r"(-?\d+)\.0+")

# The line numbers of some rows, and their cells by column.
_Batch = tuple[Sequence[int], list[Sequence[Any]]]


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
    wanted = _Wanted(required, optional, {} if columns is None else columns)
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        unit, (found, batches) = _open(source, wanted)
    elif isinstance(source, Mapping) or hasattr(source, "columns"):
        name, unit = "the table", "row"
        found, batches = _from_frame(source, wanted, name)
    elif isinstance(source, Sequence):
        name, unit = "the table", "row"
        found, batches = _from_records(enumerate(source), wanted, name, unit)
    else:
        raise InputError(f"a log must be a path or a DataFrame, not a {type(source).__name__}")
    return _collect(name, unit, found, batches, numeric)


class _Wanted:
    """The names to look for in a header."""

    def __init__(
        self, required: Sequence[str], optional: Sequence[str], columns: Mapping[str, str]
    ) -> None:
        known = [*required, *optional]
        if not isinstance(columns, Mapping):
            raise InputError(f"columns must be a dict such as {{{known[0]!r}: 'mine'}}")
        if unknown := [name for name in columns if name not in known]:
            raise InputError(f"{unknown[0]!r} is no column to map; those are {', '.join(known)}")
        self.needed = {name: name for name in required} | dict(columns)
        taken = set(map(_key, self.needed.values()))
        if len(taken) < len(self.needed):
            pairs = ", ".join(f"{name}={own}" for name, own in self.needed.items())
            raise InputError(f"one column cannot serve twice: {pairs}")
        self.all = {name: name for name in optional if _key(name) not in taken} | self.needed

    def missing(self, header: Iterable[object]) -> list[str]:
        keys = set(map(_key, header))
        return [name for name, own in self.needed.items() if _key(own) not in keys]

    def positions(self, header: Sequence[object], source: str) -> dict[str, int]:
        if missing := self.missing(header):
            names = " or ".join(repr(self.needed[name]) for name in missing)
            found = ", ".join(repr(cell)[:40] for cell in header[:50] if cell != "") or "none"
            raise InputError(
                f"{source} has no column {names}; the columns found are {found}. Map yours with "
                f"--column {missing[0]}=NAME, or columns={{{missing[0]!r}: NAME}} in Python"
            )
        places = {}
        for name, own in self.all.items():
            matches = [i for i, cell in enumerate(header) if _key(cell) == _key(own)]
            if len(matches) > 1:
                raise InputError(f"{source} has {len(matches)} columns named {own!r}; rename one")
            if matches:
                places[name] = matches[0]
        return places


def _key(name: object) -> str:
    return re.sub(r"[\s_\ufeff\u200b]+", "", str(name)).casefold()


def _open(path: StrPath, wanted: _Wanted) -> tuple[str, tuple[list[str], Iterator[_Batch]]]:
    name, file = os.fspath(path), Path(path).expanduser()
    try:
        # A pipe can be read only once, so it is taken for a text table.
        with file.open("rb") if file.is_file() else io.BytesIO() as stream:
            start, size = stream.read(2**16), stream.seek(0, os.SEEK_END)
        require_memory(f"reading {name}", _MEMORY_A_BYTE * size, "split it into smaller files")
        encoding = json.detect_encoding(start)
        if not (match := _JSON.match(start.decode(encoding, errors="ignore"))):
            return "line", _from_cells(path, wanted, name)
        if match["array"]:
            records = enumerate(_parse(file.read_text(encoding), name, 1), 1)
            return "record", _from_records(records, wanted, name, "record")
        lines = enumerate(io.StringIO(file.read_text(encoding)), 1)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {name}: {cause}") from error
    return "line", _from_records(chain.from_iterable(_parsed(lines, name)), wanted, name, "line")


def _parsed(lines: Iterator[tuple[int, str]], name: str) -> Iterator[Iterable[tuple[int, Any]]]:
    """Many lines are parsed as one array, which is several times faster, unless that fails."""
    while batch := list(islice(lines, _BATCH)):
        numbers, texts = zip(*batch, strict=True)
        try:
            yield list(zip(numbers, json.loads(f"[{','.join(texts)}]"), strict=True))
        except ValueError:
            stripped = zip(numbers, map(str.strip, texts), strict=True)
            filled = (
                (n, text) for n, text in stripped if text and not text.startswith(("#", "//"))
            )
            yield [(n, _parse(text, name, n)) for n, text in filled]


def _parse(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{name}, line {line}: not valid JSON ({error.msg})") from error


def _find_header(path: StrPath, wanted: _Wanted, name: str) -> tuple[list[str], Iterator[Row]]:
    """The header and the rows below it; or the row that comes nearest to being one."""
    above: list[list[str]] = []
    for commented in (False, True) if Path(path).expanduser().is_file() else (False,):
        rows = read_cells(path, commented_header=commented)
        for _, header in islice(rows, _MOST_ROWS_ABOVE_HEADER):
            if not wanted.missing(header):
                return header, rows
            above.append(header)
    if not above:
        raise InputError(f"{name} is empty")
    return min(above, key=lambda row: (len(wanted.missing(row)), -sum(map(bool, row)))), rows


def _from_cells(path: StrPath, wanted: _Wanted, name: str) -> tuple[list[str], Iterator[_Batch]]:
    header, rows = _find_header(path, wanted, name)
    places, width, names = wanted.positions(header, name), len(header), set(header) - {""}
    picks = list(map(itemgetter, places.values()))

    def regular(batch: list[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
        for line, cells in batch:
            if any(cells[width:]):
                raise InputError(
                    f"{name}, line {line}: {len(cells)} cells, but the header has {width}"
                )
            cells = (cells + [""] * width)[:width]
            if cells == header:  # files that were joined end to end
                continue
            if names <= set(cells):
                raise InputError(f"{name}, line {line}: a second header, in another order")
            yield line, cells

    def batches() -> Iterator[_Batch]:
        while batch := list(islice(rows, _BATCH)):
            lines, cells = zip(*batch, strict=True)
            if set(map(len, cells)) != {width} or not names.isdisjoint(map(picks[-1], cells)):
                if not (batch := list(regular(batch))):
                    continue
                lines, cells = zip(*batch, strict=True)
            yield lines, [list(map(pick, cells)) for pick in picks]

    return list(places), batches()


def _from_records(
    records: Iterator[tuple[int, Any]], wanted: _Wanted, name: str, unit: str
) -> tuple[list[str], Iterator[_Batch]]:
    def checked(size: int) -> list[tuple[int, Any]]:
        batch = list(islice(records, size))
        for line, record in batch:
            if not isinstance(record, dict):
                raise InputError(
                    f"{name}, {unit} {line}: expected named values, not {record!r:.40}"
                )
        return batch

    first = checked(_MOST_ROWS_ABOVE_HEADER)
    header = list(dict.fromkeys(key for _, record in first for key in record))
    keys = {column: header[i] for column, i in wanted.positions(header, name).items()}
    # Records of settings may come first, as a title does.
    while not any(keys[column] in first[0][1] for column in wanted.needed):
        del first[0]

    def batches() -> Iterator[_Batch]:
        for batch in chain([first], iter(lambda: checked(_BATCH), [])):
            lines, found = zip(*batch, strict=True)
            yield lines, [[record.get(key) for record in found] for key in keys.values()]

    return list(keys), batches()


def _from_frame(frame: Any, wanted: _Wanted, name: str) -> tuple[list[str], Iterator[_Batch]]:
    if any(_key(level) in map(_key, wanted.all.values()) for level in _index_names(frame)):
        frame = frame.reset_index()
    header = list(frame if isinstance(frame, Mapping) else frame.columns)
    places = wanted.positions(header, name)
    cells: list[Any] = [frame[header[i]] for i in places.values()]
    cells = [column.to_numpy() if hasattr(column, "to_numpy") else column for column in cells]
    if not all(
        isinstance(column, list | tuple | range) or np.ndim(column) == 1 for column in cells
    ):
        raise InputError(f"each column of {name} must be a list or a one-dimensional array")
    if len(lengths := set(map(len, cells))) > 1:
        raise InputError(f"the columns of {name} differ in length: {sorted(lengths)}")
    rows = np.arange(lengths.pop())
    parts = (slice(start, start + 2**18) for start in range(0, len(rows), 2**18))
    batches: Any = ((rows[part], [column[part] for column in cells]) for part in parts)
    return list(places), batches


def _index_names(frame: Any) -> list[object]:
    """Those that are not also columns."""
    names = getattr(getattr(frame, "index", None), "names", ())
    return [name for name in names if name is not None and name not in frame.columns]


def _collect(
    name: str, unit: str, found: list[str], batches: Iterator[_Batch], numeric: Sequence[str]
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
