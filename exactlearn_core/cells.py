"""Reading a table file, as people save it, into rows of text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from exactlearn_core.errors import InputError
from exactlearn_core.files import StrPath

# The number of the line or spreadsheet row on which a row starts, from 1, and its cells.
Row: TypeAlias = tuple[int, list[str]]

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_SAMPLE_LINES = 50
# Colours, spreadsheet errors and the heading of a counter column start with # and are data.
_COMMENT = re.compile(
    r"\s*#(?![0-9a-fA-F]{6}\s*([,;|\t]|$)|N/A|(DIV/0|NULL|NUM|REF|VALUE)!|NAME\?|[,;|\t]+\w)",
    flags=re.ASCII,
)


def read_cells(path: StrPath, *, commented_header: bool = False) -> Iterator[Row]:
    """Yield the rows of a text table or of a workbook's first sheet with a table, lazily.

    The content decides the format, not the name. Cells are stripped, and empty rows and ``#``
    comments are left out. No row is taken for a header, so titles come as rows of their own,
    and rows may differ in length. With `commented_header`, the last ``#`` line at the top of a
    text is a row, as `numpy.savetxt` writes its header.
    """
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    if content.startswith(_WORKBOOK_SIGNATURES):
        return _workbook_rows(content, path)
    return _text_rows(content, path, commented_header)


def _text_rows(content: bytes, path: StrPath, commented_header: bool) -> Iterator[Row]:
    from charset_normalizer import from_bytes

    # The threshold is out of reach, because a table of codes looks like noise and is still text.
    decoded = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(f"{path} is neither a text table nor a workbook; save it as CSV in UTF-8")
    if commented_header:
        text = re.sub(r"\A((?:#.*\n)*)#", r"\1", text)
    start = 0  # the line on which the row being read began; 0 between rows

    def lines() -> Iterator[str]:
        nonlocal start
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            if start:
                yield line
            elif "#" not in line or not _COMMENT.match(line):
                start = number
                yield line
        if start:
            raise csv.Error("a quotation mark is never closed")

    padded = re.search(r'[ \xa0"]', text) is not None
    try:
        for cells in csv.reader(lines(), delimiter=_delimiter(text), skipinitialspace=True):
            if padded:
                cells = list(map(str.strip, cells))
            if any(cells):
                yield start, cells
            start = 0
    except csv.Error as error:
        raise InputError(f"{path}, line {start}: {error}") from error


def _delimiter(text: str) -> str:
    from clevercsv import Detector

    lines = io.StringIO(text[: 2**20], newline=None)
    data = (line for line in lines if line.strip() and not _COMMENT.match(line))
    sample = list(islice(data, _SAMPLE_LINES))
    below_titles = "".join(sample[len(sample) // 3 :])
    dialect = Detector().detect(below_titles, delimiters=list(",;\t|"))
    return str(dialect.delimiter) if dialect and dialect.delimiter else ","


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
