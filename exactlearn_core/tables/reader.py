"""Reading one table from files, folders, workbooks or data in memory."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from exactlearn_core.errors import InputError
from exactlearn_core.files import as_path
from exactlearn_core.limits import require_memory
from exactlearn_core.tables.cells import natural
from exactlearn_core.tables.formats import open_sheets
from exactlearn_core.tables.frames import from_columns, from_records
from exactlearn_core.tables.header import lacking, with_header
from exactlearn_core.tables.headings import find_heading, heading_key, no_such_columns
from exactlearn_core.tables.sheets import Frame, Grid, Sheet
from exactlearn_core.tables.table import CellStore, Column, DataTable
from exactlearn_core.wording import counted, listed

_SUFFIXES = ".csv .tsv .txt .dat .log .json .jsonl .ndjson .gz .parquet .xlsx .xlsm .xlsb .xls .ods"
_MEMORY_A_ROW = 100


def read_table(
    source: Any, required: Sequence[str], *, columns: Mapping[str, str] | None = None
) -> DataTable:
    """Read a table that has the `required` columns, with all its others and at least one row.

    Several files or sheets are joined, and the columns `file` and `sheet` are added to tell them
    apart. In the same way, `part` counts the headers of files that were joined end to end.

    Args:
        source: A path to a file, FILE:SHEET or a folder, or a list of paths; a pandas or Polars
            DataFrame; a dict of columns; or a list of dicts.
        required: The header is the first row with these names, in any case and spacing.
        columns: The user's own names for them, such as ``{"state": "target"}``.

    >>> table = read_table({"Target": ["red", "NA"]}, ["state"], columns={"state": "target"})
    >>> table.label(table.found["state"], 1), table.place(1)
    ('NA', 'row 1')
    """
    wanted = {name: (columns or {}).get(name, name) for name in required}
    if len(set(map(heading_key, wanted.values()))) < len(wanted):
        pairs = ", ".join(f"{name}={own}" for name, own in wanted.items())
        raise InputError(f"one column cannot serve twice: {pairs}")
    joined = _Joined(wanted)
    paths = [source] if _is_path(source) else source
    if isinstance(paths, list | tuple) and paths and all(map(_is_path, paths)):
        for path in paths:
            joined.add_source(os.fspath(path), _sheets_at(path, joined.skipped))
        name = os.fspath(paths[0]) + (" and the other files" if paths[1:] else "")
        return joined.table(name)
    name = "the table"
    if isinstance(source, Mapping) or hasattr(source, "columns"):
        joined.add_source(name, iter([from_columns(source, name)]))
    elif isinstance(source, Sequence):
        joined.add_source(name, iter([from_records(enumerate(source), name, "row")]))
    else:
        raise InputError(f"a log must be a path or a DataFrame, not a {type(source).__name__}")
    return joined.table(name)


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _sheets_at(path: Any, skipped: list[str]) -> Iterator[Sheet]:
    if not os.path.isdir(folder := as_path(path)):  # noqa: PTH112
        yield from open_sheets(path)
        return
    for file in sorted(folder.rglob("*"), key=lambda file: natural(file.as_posix())):
        inner = file.relative_to(folder)
        # These are the hidden files of operating systems, and Excel's lock files.
        if file.is_file() and not any(part.startswith((".", "~$")) for part in inner.parts):
            if file.suffix.lower() in _SUFFIXES.split() and (sheets := open_sheets(file)):
                yield from sheets
            else:
                skipped.append(str(inner))


class _Joined:
    """The sheets read so far, with the columns of later ones under the headings of the first."""

    def __init__(self, required: dict[str, str]) -> None:
        self.required = required
        self.skipped: list[str] = []
        self.found: dict[str, str] = {}
        self.headings: dict[str, str] = {}  # by their keys
        self.cells, self.size, self.comments = CellStore(), 0, 0
        self.lines: list[Any] = []
        self.origins: list[tuple[int, str, str]] = []
        self.parts: list[tuple[int, Frame]] = []  # the row on which each starts

    def add_source(self, name: str, sheets: Iterator[Sheet]) -> None:
        """Add the sheets that have the required columns. Each source must have some."""
        others, header, hint = [], None, ""
        for sheet in sheets:
            frame = with_header(sheet, self.required)
            if lacking(self.required, frame.header):
                others.append(frame)
            elif sheet.hidden or not self._add(frame):
                header = header or []
                if sheet.hidden:
                    hint = "; name a hidden sheet as FILE:SHEET"
                elif isinstance(sheet, Grid) and sheet.comments:
                    hint = ", since lines that start with # are comments"
                self.skipped.append(_short_name(sheet) + ", which is hidden" * sheet.hidden)
            else:
                header = frame.header
                if isinstance(sheet, Grid):
                    self.comments += len(sheet.comments)
        if header == []:
            raise InputError(f"{name} has a header and no rows{hint}")
        others = [frame for frame in others if frame.header]
        if header is None and not others:
            raise InputError(f"{name} is empty")
        for frame in sorted(others, key=lambda frame: len(lacking(self.required, frame.header))):
            # Notes and settings are left out, but not data with a slip in one heading.
            if header is None or _differ_in_one(frame.header, header):
                missing = lacking(self.required, frame.header)
                raise no_such_columns(missing, frame.header, str(frame))
        self.skipped += map(_short_name, others)

    def _add(self, frame: Frame) -> bool:
        """Add the rows of a sheet, and say whether it has any."""
        own = {}
        for name, wanted in self.required.items():
            heading = find_heading(name, wanted, frame.header, str(frame))
            own[heading] = self.found.setdefault(name, heading)
        start, is_new = self.size, True
        for lines, columns in frame.batches:
            if len(lines) == 0:
                is_new = True
                continue
            if is_new:
                self.parts.append((self.size, frame))
            for heading in [heading for heading in columns if heading not in own]:
                own[heading] = self.headings.get(heading_key(heading), heading)
                if list(own.values()).count(own[heading]) > 1:  # two columns of one sheet
                    own[heading] = heading
            self.cells.add(len(lines), {own[heading]: cells for heading, cells in columns.items()})
            is_range = isinstance(lines, range)
            self.lines.append(np.arange(lines[0], lines[-1] + 1) if is_range else np.array(lines))
            self.size, is_new = self.size + len(lines), False
        if self.size == start:
            return False
        for heading in dict.fromkeys(own.get(h, h) for h in [*frame.header, *own]):
            if self.headings.setdefault(heading_key(heading), heading) != heading:
                self.headings[heading + "\0"] = heading
        self.origins.append((start, str(frame), frame.unit))
        require_memory(f"reading {frame}", _MEMORY_A_ROW * self.size, "read fewer rows at once")
        return True

    def table(self, name: str) -> DataTable:
        starts, frames = zip(*self.parts, strict=True)
        files = list(dict.fromkeys(frame.file for frame in frames))
        notes = []
        if len(self.origins) > 1:
            noun = "file" if len(files) == len(self.origins) else "sheet"
            notes.append(f"joined {counted(len(self.origins), noun)}")
        if self.skipped:
            notes.append(f"left out what holds no such table {listed(self.skipped)}")
        if self.comments:
            notes.append(f"left out {counted(self.comments, 'line')} starting with #")
        are_distinct = len({Path(file).name for file in files}) == len(files)
        added = {
            "file": [Path(frame.file).name if are_distinct else frame.file for frame in frames],
            "sheet": [frame.name for frame in frames],
            "part": [str(i + 1) for i in range(len(frames)) if len(frames) > len(self.origins)],
        }
        headings, labels = list(self.headings.values()), {}
        for heading, values in added.items():
            if len(distinct := list(dict.fromkeys(values))) > 1:
                places = {value: i for i, value in enumerate(distinct)}
                codes = np.array([places[value] for value in values], np.int32)
                while heading_key(heading) in self.headings:
                    heading += " name"
                headings.append(heading)
                labels[heading] = Column(distinct, codes.repeat(np.diff([*starts, self.size])))
        lines, rows = np.concatenate(self.lines), np.arange(self.size)
        return DataTable(
            name, headings, self.found, notes, self.cells, lines, self.origins, rows, True, labels
        )


def _short_name(sheet: Sheet) -> str:
    return f"sheet {sheet.name}" if sheet.name else Path(sheet.file).name


def _differ_in_one(header: list[str], model: list[str]) -> bool:
    shared = set(map(heading_key, header)) & set(map(heading_key, model))
    return len(header) >= len(model) and len(shared) >= len(model) - 1
