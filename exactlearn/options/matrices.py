"""Weight matrices on the command line: typed inline, or in a file."""

import os
import re
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import compress, zip_longest
from typing import Any, NamedTuple

from analysis.algebra.entries import Exact
from analysis.games.weights import Matrix, read_weight, read_weights
from exactlearn_core.cells import Row, TableFile
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import rational

_CORNER = re.compile(r"|(state|signal|sender|receiver)s?\b\D*", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"\d*,\d+([eE][-+]?\d+)?")
_COMMA_OF_EITHER_KIND = re.compile(r"[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.' \xa0\u202f])\d{3}(\1\d{3})*(?!\1)([.,]\d+)?")


class _Table(NamedTuple):
    entries: list[list[Exact]]
    row_labels: Sequence[str] = ()
    column_labels: Sequence[str] = ()


def read_matrices(sender: str, receiver: str, symbolic: bool) -> tuple[Matrix, Matrix]:
    """Both players' weights, each typed as ``1,0;0,1`` or ``[[1,0],[0,1]]``, or in a file.

    In a file, words are titles and labels, unless it is `symbolic`. Where the receiver has the
    sender's labels in another order, it is put in the sender's.
    """
    sent, heard = _read(sender, symbolic), _read(receiver, symbolic)
    rows = _in_order(heard.entries, heard.row_labels, sent.column_labels)
    rows = [_in_order(row, heard.column_labels, sent.row_labels) for row in rows]
    return read_weights("sender", sent.entries), read_weights("receiver", rows)


def _in_order(items: list[Any], labels: Sequence[str], wanted: Sequence[str]) -> list[Any]:
    if len(set(labels)) == len(items) and sorted(labels) == sorted(wanted):
        return [items[labels.index(label)] for label in wanted]
    return items


def _read(source: str, symbolic: bool) -> _Table:
    # Unlike Path.exists, this is false and no error for inline text too long to be a name.
    is_file = os.path.exists(os.path.expanduser(source))  # noqa: PTH110, PTH111
    if is_file or not re.search(r"[,;\[\n]", source):
        return _from_file(source, symbolic)
    rows = (row.strip("[] \t\r\n") for row in re.split(r";|\]\s*,?\s*\[|\n", source))
    return _Table([row.split(",") if "," in row else _between_spaces(row) for row in rows if row])


def _between_spaces(text: str) -> list[str]:
    return text.split() if all(map(_is_number, text.split())) else [text]


def _from_file(path: str, symbolic: bool) -> _Table:
    rows = _without_empty_columns(
        _without_notes([_as_cells(row) for row in TableFile(path).rows()])
    )
    rows, *labels = (rows, (), ()) if symbolic else _split_off_labels(rows)
    if not rows or not rows[0][1]:
        hint = "" if symbolic else "; if it holds formulas, add --symbolic"
        raise InputError(f"{path} holds no matrix of numbers{hint}")
    commas = [cell for _, cells in rows for cell in cells if _DECIMAL_COMMA.fullmatch(cell)]
    unclear = set(commas) if all(map(_COMMA_OF_EITHER_KIND.fullmatch, commas)) else set()
    first_line, first = rows[0]
    for line, cells in rows:
        if len(cells) != len(first):
            raise InputError(
                f"{path}: line {line} has {len(cells)} entries "
                f"and line {first_line} has {len(first)}"
            )
        for j, cell in enumerate(cells, 1):
            where = f"{path}, line {line}, entry {j}"
            if cell in unclear:
                whole, decimal = cell.replace(",", ""), cell.replace(",", ".")
                raise InputError(f"{where}: write {cell} as {whole} or {decimal}")
            if not (symbolic or _is_number(cell)):
                hint = "; for formulas, add --symbolic" if cell else ""
                raise InputError(f"{where} must be a number, not {cell!r}{hint}")
            read_weight(where, _value(cell))
    return _Table([list(map(_value, cells)) for _, cells in rows], *labels)


def _value(cell: str) -> Exact:
    """A cell as spreadsheets write numbers, in a form that `read_weight` takes."""
    grouped = _GROUPED.fullmatch(cell)
    if grouped and (grouped[2] or grouped[3] or grouped[1] not in ".,"):
        cell = cell.replace(grouped[1], "")
    text = cell.replace(",", ".").removesuffix("%")
    try:
        number = rational("", text)
    except InputError:
        return cell
    if cell.endswith("%"):
        return number / 100
    # More digits than anyone types: a program printed a float, which may stand for 1/3.
    is_float = re.search(r"\.\d{16}", text) and sys.float_info.min < number < sys.float_info.max
    return float(number) if is_float else text


def _is_number(cell: str) -> bool:
    try:
        rational("", _value(cell))
    except InputError:
        return False
    return True


def _as_cells(row: Row) -> Row:
    line, cells = row
    while not cells[-1]:
        cells.pop()
    return line, cells if cells[1:] else _between_spaces(cells[0])


def _without_notes(rows: list[Row]) -> list[Row]:
    """Without lines of words, above and below, that are not as wide as the table."""
    widths = Counter(len(cells) for _, cells in rows if any(map(_is_number, cells)))
    widths = widths or Counter(len(cells) for _, cells in rows)
    width = max(widths, key=lambda n: (widths[n], n), default=0)
    table = [
        i
        for i, (_, cells) in enumerate(rows)
        if len(cells) == width or _is_number(next(filter(None, cells)))
    ]
    return rows[table[0] : table[-1] + 1] if table else []


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    used = list(map(any, zip_longest(*(cells for _, cells in rows))))
    return [(line, list(compress(cells, used))) for line, cells in rows]


def _split_off_labels(rows: list[Row]) -> tuple[list[Row], Sequence[str], Sequence[str]]:
    """The numbers, the rows' labels and the header. Columns of words are labels or remarks."""
    header: list[str] = []
    while rows and _is_header(rows[0][1]):
        header, rows = rows[0][1], rows[1:]
    columns = list(zip_longest(*(cells for _, cells in rows), fillvalue=""))
    kept = [any(map(_is_number, column)) for column in columns]
    if rows and header and _CORNER.fullmatch(header[0]):
        kept[0] = False
    labels = columns[kept.index(False)] if False in kept else ()
    numbers = [(line, list(compress(cells, kept))) for line, cells in rows]
    return numbers, labels, list(compress(header, kept))


def _is_header(cells: list[str]) -> bool:
    """Words, or a corner and then the columns' numbers."""
    numberings = ([str(first + j) for j in range(len(cells) - 1)] for first in (0, 1))
    is_numbered = bool(_CORNER.fullmatch(cells[0])) and cells[1:] in numberings
    return is_numbered or not any(map(_is_number, cells))
