"""Reading a table file, as people save it, into rows of text."""

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TypeAlias

from exactlearn_core.errors import InputError
from exactlearn_core.files import StrPath, reading
from exactlearn_core.limits import require_memory

# The number of the line or spreadsheet row on which a row starts, from 1, and its cells.
Row: TypeAlias = tuple[int, list[str]]

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_DELIMITERS = ",;\t|"
_SAMPLE_LINES = 50
_MEMORY_A_BYTE = 10
# Colours, spreadsheet errors and the heading of a counter column start with # and are data.
_COMMENT = re.compile(
    r"\s*#(?![0-9a-fA-F]{6}\s*([,;|\t]|$)|N/A|(DIV/0|NULL|NUM|REF|VALUE)!|NAME\?|[,;|\t]+\w)",
    flags=re.ASCII,
)


class TableFile:
    """A text table or a workbook, read once, so that it may be a pipe. Its content tells which.

    With `spaced`, spaces part the cells of a text that has no other delimiter.
    """

    def __init__(self, path: StrPath, *, spaced: bool = False) -> None:
        with reading(path) as file:
            size = _MEMORY_A_BYTE * os.fstat(file.fileno()).st_size
            require_memory(f"reading {path}", size, "split it into smaller files")
            content = file.read()
        self.name, self._spaced = os.fspath(path), spaced
        self._workbook = content if content.startswith(_WORKBOOK_SIGNATURES) else None
        self.text = "" if self._workbook else _decoded(content, path)

    def rows(self, *, commented_header: bool = False) -> Iterator[Row]:
        """Yield the rows of the text or of the workbook's first sheet with a table, lazily.

        Cells are stripped, and empty rows and ``#`` comments are left out. No row is taken for a
        header, so titles come as rows of their own, and rows may differ in length. With
        `commented_header`, the last ``#`` line at the top of a text is a row, as `numpy.savetxt`
        writes its header.
        """
        if self._workbook:
            return _workbook_rows(self._workbook, self.name)
        text = re.sub(r"\A((?:#.*\n)*)#", r"\1", self.text) if commented_header else self.text
        return _text_rows(text, self.delimiter, self.name)

    @cached_property
    def delimiter(self) -> str:
        from clevercsv import Detector

        lines = io.StringIO(self.text[: 2**20], newline=None)
        data = (line for line in lines if line.strip() and not _COMMENT.match(line))
        sample = list(islice(data, _SAMPLE_LINES))
        below_titles = "".join(sample[len(sample) // 3 :])
        if self._spaced and " " in below_titles and set(_DELIMITERS).isdisjoint(below_titles):
            return " "
        dialect = Detector().detect(below_titles, delimiters=list(_DELIMITERS))
        return str(dialect.delimiter) if dialect and dialect.delimiter else ","


def _decoded(content: bytes, path: StrPath) -> str:
    from charset_normalizer import from_bytes

    # The threshold is out of reach, because a table of codes looks like noise and is still text.
    decoded = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(f"{path} is neither a text table nor a workbook; save it as CSV in UTF-8")
    return text


def _text_rows(text: str, delimiter: str, path: StrPath) -> Iterator[Row]:
    start = 0  # the line on which the row being read began; 0 between rows

    def lines() -> Iterator[str]:
        nonlocal start
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            if start:
                yield line
            elif "#" not in line or not _COMMENT.match(line):
                start = number
                yield line.strip(" \n") + "\n" if delimiter == " " else line
        if start:
            raise csv.Error("a quotation mark is never closed")

    padded = re.search(r'[ \xa0"]', text) is not None
    try:
        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            if padded:
                cells = list(map(str.strip, cells))
            if any(cells):
                yield start, cells
            start = 0
    except csv.Error as error:
        raise InputError(f"{path}, line {start}: {error}") from error


def _workbook_rows(content: bytes, path: StrPath) -> Iterator[Row]:
    from python_calamine import CalamineError, SheetVisibleEnum, load_workbook

    try:
        book = load_workbook(io.BytesIO(content))
        names = (s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
        sheet = None
        for found in (book.get_sheet_by_name(name, load_merged_cells=False) for name in names):
            if min(found.height, found.width) > 1:  # a sheet of notes has one column
                sheet = found
                break
            sheet = sheet or (found if found.height else None)
    except CalamineError as error:
        raise InputError(f"cannot read the workbook {path}: {error}") from error
    if sheet is None:
        return
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, values in enumerate(rows, 1):
        cells = list(map(_as_text, values))
        if any(cells) and not _COMMENT.match("\t".join(cells)):
            yield number, cells


def _as_text(value: object) -> str:
    # A workbook stores 3 as 3.0, which must equal the label "3".
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()
