"""Tables whose columns have names already: DataFrames, dicts, records, JSON and Parquet."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, repeat
from typing import Any

from exactlearn_core.errors import InputError
from exactlearn_core.limits import require_memory
from exactlearn_core.numbers import is_row
from exactlearn_core.tables.headings import distinct_headings
from exactlearn_core.tables.sheets import (
    ColumnBatch,
    Frame,
    Grid,
    Sheet,
    as_text,
    in_batches,
    row_batches,
)

JSON_START = re.compile(r'(\s*(#|//).*\n)*\s*(?P<start>(\[\s*)?\{\s*"|\[\s*\[\s*")')
_BATCHES_SEARCHED_FOR_KEYS = 4
_ROWS_AT_ONCE = 2**16
_MEMORY_A_CELL = 40


def from_columns(columns: Any, file: str, name: str = "") -> Frame:
    """A dict of columns, or a pandas or Polars DataFrame. A named index counts as a column."""
    if isinstance(columns, Mapping):
        header, cells = list(columns), list(columns.values())
    elif hasattr(columns, "iloc"):
        levels = [n for n in columns.index.names if n is not None and n not in columns.columns]
        header = [*levels, *columns.columns]
        cells = [*map(columns.index.get_level_values, levels), *(c for _, c in columns.items())]
    else:
        header, cells = list(columns.columns), [columns[heading] for heading in columns.columns]
    # Single values beside the columns are settings, such as a seed.
    named = {
        heading: column.to_numpy() if hasattr(column, "to_numpy") else column
        for heading, column in zip(distinct_headings(header), cells, strict=True)
        if _is_column(column)
    }

    def batches() -> Iterator[ColumnBatch]:
        if len(lengths := set(map(len, named.values()))) > 1:
            raise InputError(f"the columns of {file} differ in length: {sorted(lengths)}")
        rows = range(lengths.pop())
        for start in rows[::_ROWS_AT_ONCE]:
            part = slice(start, start + _ROWS_AT_ONCE)
            yield rows[part], {heading: column[part] for heading, column in named.items()}

    if header and not named:
        raise InputError(f"each column of {file} must be a list or a one-dimensional array")
    return Frame(file=file, name=name, unit="row", header=list(named), batches=batches())


def _is_column(value: Any) -> bool:
    return is_row(value) or hasattr(value, "to_numpy")


def from_records(records: Iterable[tuple[int, Any]], file: str, unit: str, name: str = "") -> Frame:
    """Numbered dicts, one for each row."""

    def columns(batch: list[tuple[int, Any]]) -> ColumnBatch:
        lines, found = zip(*batch, strict=True)
        for line, record in batch if set(map(type, found)) != {dict} else ():
            if not isinstance(record, dict):
                cause = f"expected named values, not {record!r:.40}"
                raise InputError(f"{file}, {unit} {line}: {cause}")
        keys = found[0].keys()
        if set().union(*found) != keys:
            keys = dict.fromkeys(chain.from_iterable(found)).keys()
        return lines, {str(key): tuple(map(dict.get, found, repeat(key))) for key in keys}

    batches = map(columns, in_batches(records))
    first = list(islice(batches, _BATCHES_SEARCHED_FOR_KEYS))
    header = list(dict.fromkeys(key for _, batch in first for key in batch))
    return Frame(file=file, name=name, unit=unit, header=header, batches=chain(first, batches))


def from_parquet(content: bytes, file: str) -> Frame:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise InputError(
            f"{file} is a Parquet file; to read it, pip install 'exactlearn[parquet]'"
        ) from None
    try:
        opened = parquet.ParquetFile(pyarrow.BufferReader(content))
        size = _MEMORY_A_CELL * opened.metadata.num_rows * opened.metadata.num_columns
        require_memory(f"unpacking {file}", size, "split it into smaller files")
        table = opened.read(use_threads=False)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"cannot read the Parquet file {file}: {error}") from error
    # Categories are spelt out first, so that their missing values reach NumPy as such.
    is_category = pyarrow.types.is_dictionary
    cells = (c.cast(c.type.value_type) if is_category(c.type) else c for c in table.columns)
    return from_columns(dict(zip(table.column_names, cells, strict=True)), file)


def from_json(text: str, start: int, file: str) -> Iterator[Sheet]:
    """One JSON document, which begins at `start`, or one on each line."""
    try:
        document, end = json.JSONDecoder().raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise InputError(f"{file}, line {error.lineno}: not valid JSON ({error.msg})") from error
    except RecursionError:
        raise InputError(f"{file} is nested too deeply to be a table") from None
    if not re.compile(r"\S").search(text, end) and (sheets := list(_tables_in(document, file, ""))):
        yield from sheets
    else:
        lines = enumerate(io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8"), 1)
        records = chain.from_iterable(_parsed(batch, file) for batch in in_batches(lines))
        yield from_records(records, file, "line")


def _parsed(batch: list[tuple[int, str]], file: str) -> list[tuple[int, Any]]:
    """Many lines are parsed as one array, which is several times faster, unless that fails."""
    lines, texts = zip(*batch, strict=True)
    try:
        return list(zip(lines, json.loads(f"[{','.join(texts)}]"), strict=True))
    except ValueError:
        records = []
    for line, text in batch:
        if text.strip() and not text.lstrip().startswith(("#", "//")):
            try:
                records.append((line, json.loads(text)))
            except json.JSONDecodeError as error:
                raise InputError(f"{file}, line {line}: not valid JSON ({error.msg})") from error
    return records


def _tables_in(value: Any, file: str, name: str) -> Iterator[Sheet]:
    """The layouts of pandas' `to_json`. Tables within a document are sheets, named by key."""
    match value:
        case [dict(), *_]:
            yield from_records(enumerate(value, 1), file, "record", name)
        case [list(), *_] if all(isinstance(row, list) for row in value):
            rows = [list(map(as_text, row)) for row in value]
            yield Grid(
                file=file, name=name, unit="row", rows=lambda _: row_batches(enumerate(rows, 1))
            )
        case {"columns": list(header), "data": list(data)} if all(map(is_row, data)):
            index: Any = value.get("index") or range(len(data))
            body = [[label, *row] for label, row in zip(index, data, strict=False)]
            yield from _tables_in([["", *header], *body], file, name)
        case {"schema": _, "data": data}:
            yield from _tables_in(data, file, name)
        case dict() if value and all(map(_is_flat_dict, value.values())):
            if all(key.isdigit() for key in value):  # a record under each row's number
                frame = from_records(enumerate(value.values(), 1), file, "record", name)
            else:
                labels = list(dict.fromkeys(chain.from_iterable(value.values())))
                columns = {key: list(map(cells.get, labels)) for key, cells in value.items()}
                frame = from_columns(columns, file, name)
            frame.may_be_transposed = True
            yield frame
        case dict():
            if sum(map(_is_flat_list, value.values())) > 1:
                yield from_columns(value, file, name)
                return
            for key, inner in value.items():
                yield from _tables_in(inner, file, f"{name}.{key}" if name else key)


def _is_flat_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and not isinstance(value[0], list | dict)


def _is_flat_dict(value: Any) -> bool:
    return isinstance(value, dict) and _is_flat_list(list(islice(value.values(), 1)))
