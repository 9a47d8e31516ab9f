"""Weight matrices on the command line: typed inline, or in a file."""

import os
import re
from collections import Counter
from fractions import Fraction

from exactlearn_core.cells import Row, read_cells
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import rational

_CORNERS = re.compile(r"|(state|signal|sender|receiver)s?\b.*", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def read_matrix(source: str, symbolic: bool = False) -> list[list[str]]:
    """The entries of ``1,0;0,1``, ``[[1,0],[0,1]]`` or the file `source`, as text.

    In a file, words are titles and labels, unless it is `symbolic`.
    """
    # Unlike Path.exists, this is false and no error for inline text too long to be a name.
    if os.path.exists(os.path.expanduser(source)) or not re.search(r"[,;\[]", source):  # noqa: PTH110, PTH111
        return _from_file(source, symbolic)
    rows = re.split(r";|\]\s*,?\s*\[|\n", source.strip())
    return [_split(row.strip("[] \t")) for row in rows if row.strip("[] \t")]


def _split(row: str) -> list[str]:
    return row.split(",") if "," in row or not all(map(_is_number, row.split())) else row.split()


def _is_number(cell: str) -> bool:
    try:
        rational("", cell.replace(",", ".").removesuffix("%"))
    except InputError:
        return False
    return True


def _from_file(path: str, symbolic: bool) -> list[list[str]]:
    from analysis.weights import read_weight

    rows = _trimmed(list(read_cells(path)))
    rows = _without_notes(rows) if symbolic else _without_labels(_without_notes(rows))
    if not rows:
        hint = "" if symbolic else "; if it holds formulas, add --symbolic"
        raise InputError(f"{path} holds no matrix of numbers{hint}")
    commas = [cell for _, cells in rows for cell in cells if _DECIMAL_COMMA.fullmatch(cell)]
    ambiguous = all(map(_THOUSANDS.fullmatch, commas))
    first_line, first = rows[0]
    for line, cells in rows:
        if len(cells) != len(first):
            raise InputError(
                f"{path}: line {line} has {len(cells)} entries "
                f"and line {first_line} has {len(first)}"
            )
        for j, cell in enumerate(cells):
            where = f"{path}, line {line}, entry {j + 1}"
            if ambiguous and _THOUSANDS.fullmatch(cell):
                raise InputError(
                    f"{where}: write {cell} as {cell.replace(',', '')} or {cell.replace(',', '.')}"
                )
            if not (symbolic or _is_number(cell)):
                hint = "; for formulas, add --symbolic" if cell else ""
                raise InputError(f"{where} must be a number, not {cell!r}{hint}")
            cells[j] = _plain(cell)
            read_weight(where, cells[j])
    return [cells for _, cells in rows]


def _plain(cell: str) -> str:
    if not _is_number(cell):
        return cell
    cell = cell.replace(",", ".")
    return str(Fraction(cell[:-1]) / 100) if cell.endswith("%") else cell


def _trimmed(rows: list[Row]) -> list[Row]:
    """Without the empty cells around the table. Numbers between spaces are cells too."""
    for _, cells in rows:
        while not cells[-1]:
            cells.pop()
    margin = min((next(j for j, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    return [
        (line, cells[margin:] if cells[margin + 1 :] else _split(cells[margin]))
        for line, cells in rows
    ]


def _without_notes(rows: list[Row]) -> list[Row]:
    """Without lines of words, above and below, that are not as wide as the table."""
    widths = Counter(len(cells) for _, cells in rows if any(map(_is_number, cells)))
    width = max(
        widths, key=lambda n: (widths[n], n), default=max((len(c) for _, c in rows), default=0)
    )
    table = [i for i, (_, cells) in enumerate(rows) if len(cells) == width or _is_number(cells[0])]
    return rows[table[0] : table[-1] + 1] if table else []


def _without_labels(rows: list[Row]) -> list[Row]:
    """Without a header and a column of labels, where there are such."""
    has_label_column = False
    while rows and (_CORNERS.fullmatch(rows[0][1][0]) or not any(map(_is_number, rows[0][1]))):
        corner = rows[0][1][0]
        if corner and any(map(_is_number, rows[0][1])) and _CORNERS.fullmatch(rows[-1][1][0]):
            break  # rows labelled "state 0", "state 1"
        has_label_column = bool(_CORNERS.fullmatch(corner)) and not re.search(r"\d", corner)
        rows = rows[1:]
    if has_label_column or not any(_is_number(cells[0]) for _, cells in rows):
        return [(line, cells[1:]) for line, cells in rows]
    return rows
