"""Splitting delimited text, and matrices in brackets, into rows of cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice

from exactlearn_core.errors import InputError
from exactlearn_core.tables.sheets import BATCH, Grid, RowBatch

# Colours, spreadsheet errors and the heading of a counter column start with # and are data.
COMMENT = re.compile(
    r"\s*#(?![0-9a-fA-F]{6}\s*([,;|\t]|$)|N/A|(DIV/0|NULL|NUM|REF|VALUE)!|NAME\?|[,;|\t]+\w)",
    flags=re.ASCII,
)
_DELIMITERS = "\t;|, "
_QUOTED_AS_IN_R = re.compile(r'".*"\r?\n"\d+"')
_END = "\0"  # a line added to the text; a quotation that is never closed swallows it


def text_grid(text: str, file: str) -> Grid:
    content, has_hash = text.encode(), "#" in text  # as bytes, it is read without a larger copy
    comments: dict[int, str] = {}

    def rows(delimiter: str) -> Iterator[RowBatch]:
        lines: Iterable[str] = io.TextIOWrapper(io.BytesIO(content), "utf-8")
        if has_hash:
            lines = _without_comments(lines, comments)
        if delimiter == " ":
            lines = (line.strip(" \n") + "\n" for line in lines)
        return _split(lines, delimiter, file)

    return Grid(
        file=file,
        rows=rows,
        delimiters="".join(mark for mark in _DELIMITERS if mark in text or mark == ","),
        has_row_names=_QUOTED_AS_IN_R.match(text) is not None,
        comments=comments,
    )


def _without_comments(lines: Iterable[str], comments: dict[int, str]) -> Iterator[str]:
    in_quotes = False
    for number, line in enumerate(lines, 1):
        if "#" in line and not in_quotes and COMMENT.match(line):
            comments[number], line = line, "\n"
        elif '"' in line:
            in_quotes ^= line.count('"') % 2 == 1
        yield line


def _split(lines: Iterable[str], delimiter: str, file: str) -> Iterator[RowBatch]:
    """The rows above a fault are yielded before it is raised, since the header may be there."""
    reader = csv.reader(chain(lines, [_END]), delimiter=delimiter, skipinitialspace=True)
    fault, has_ended = "", False
    while not (fault or has_ended):
        first = reader.line_num + 1
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, BATCH))
        except csv.Error as error:
            fault = f"{error}; a quotation mark may never be closed"
        starts: Sequence[int] = range(first, reader.line_num + 2)
        if len(starts) != len(rows) + 1:  # some cells hold line breaks
            starts = list(accumulate((1 + "".join(row).count("\n") for row in rows), initial=first))
        if has_ended := bool(rows and rows[-1] and rows[-1][-1].endswith(_END)):
            fault = "" if rows.pop() == [_END] else "a quotation mark is never closed"
        if rows:
            yield starts[: len(rows)], rows
    if fault:
        raise InputError(f"{file}, line {starts[len(rows)]}: {fault}")


def typed_rows(text: str) -> list[str]:
    """The rows of ``1,0;0,1``, or of nested brackets as Python and NumPy print them."""
    rows = re.findall(r"\[([^][]*)\]", text) if text.count("[") > 1 else re.split(r"[;\n]", text)
    return [row for each in rows if (row := " ".join(each.strip("[] \t\r\n").split()))]
