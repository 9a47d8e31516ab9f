"""Finding named columns in text tables, workbooks, JSON and DataFrames, a batch at a time."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np

from exactlearn_core.cells import Row, TableFile
from exactlearn_core.errors import InputError
from exactlearn_core.files import StrPath
from validate.reading.headers import Wanted, heading_key

# Rows are turned into columns a few at a time, so that the garbage collector never sees many.
_BATCH = 256
_MOST_ROWS_ABOVE_HEADER = 1000
# R's write.table starts each row with its number, and gives that column no heading.
_QUOTED_AS_IN_R = re.compile(r'".*"\r?\n"\d+"')
_JSON = re.compile(r'(\s*(#|//).*\n)*\s*(?P<array>\[\s*)?\{\s*"')

# The line numbers of some rows, and their cells by column.
Batch = tuple[Sequence[int], list[Sequence[Any]]]


def from_file(path: StrPath, wanted: Wanted) -> tuple[str, tuple[list[str], Iterator[Batch]]]:
    file = TableFile(path, spaced=True)
    if not (match := _JSON.match(file.text[: 2**16])):
        return "line", _from_cells(file, wanted)
    if match["array"]:
        unit, records = "record", enumerate(_parse(file.text, file.name, 1), 1)
        return unit, from_records(records, wanted, file.name, unit)
    lines = enumerate(io.StringIO(file.text, newline=None), 1)
    parsed = chain.from_iterable(_parsed(lines, file.name))
    return "line", from_records(parsed, wanted, file.name, "line")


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


def _find_header(file: TableFile, wanted: Wanted) -> tuple[list[str], Iterator[Row]]:
    """The header and the rows below it; or the row that comes nearest to being one."""
    above: list[list[str]] = []
    for commented in (False, True):
        rows = file.rows(commented_header=commented)
        for _, header in islice(rows, _MOST_ROWS_ABOVE_HEADER):
            if not wanted.missing(header):
                return header, rows
            above.append(header)
    if not above:
        raise InputError(f"{file.name} is empty")
    return min(above, key=lambda row: (len(wanted.missing(row)), -sum(map(bool, row)))), rows


def _from_cells(file: TableFile, wanted: Wanted) -> tuple[list[str], Iterator[Batch]]:
    name, (header, rows) = file.name, _find_header(file, wanted)
    if _QUOTED_AS_IN_R.match(file.text) and (first := next(rows, None)):
        has_row_names = len(first[1]) == len(header) + 1 and first[1][-1]
        header, rows = ["", *header] if has_row_names else header, chain([first], rows)
    places, width, names = wanted.positions(header, name), len(header), set(header) - {""}
    picks = list(map(itemgetter, places.values()))

    def regular(batch: list[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
        for line, cells in batch:
            # Between spaces, an empty cell cannot be seen, and would shift the others.
            if any(cells[width:]) or (file.delimiter == " " and len(cells) < width):
                raise InputError(
                    f"{name}, line {line}: {len(cells)} cells, but the header has {width}"
                )
            cells = (cells + [""] * width)[:width]
            if cells == header:  # files that were joined end to end
                continue
            if names <= set(cells):
                raise InputError(f"{name}, line {line}: a second header, in another order")
            yield line, cells

    def batches() -> Iterator[Batch]:
        while batch := list(islice(rows, _BATCH)):
            lines, cells = zip(*batch, strict=True)
            if set(map(len, cells)) != {width} or not names.isdisjoint(map(picks[-1], cells)):
                if not (batch := list(regular(batch))):
                    continue
                lines, cells = zip(*batch, strict=True)
            yield lines, [list(map(pick, cells)) for pick in picks]

    return list(places), batches()


def from_records(
    records: Iterator[tuple[int, Any]], wanted: Wanted, name: str, unit: str
) -> tuple[list[str], Iterator[Batch]]:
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

    def batches() -> Iterator[Batch]:
        for batch in chain([first], iter(lambda: checked(_BATCH), [])):
            lines, found = zip(*batch, strict=True)
            yield lines, [[record.get(key) for record in found] for key in keys.values()]

    return list(keys), batches()


def from_frame(frame: Any, wanted: Wanted, name: str) -> tuple[list[str], Iterator[Batch]]:
    if any(
        heading_key(level) in map(heading_key, wanted.all.values()) for level in _index_names(frame)
    ):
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
