"""Reading a matrix, with the labels of its rows and columns, from a file or typed text."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress, zip_longest
from typing import Any, TypeAlias

from exactlearn_core.errors import InputError
from exactlearn_core.numbers import rational
from exactlearn_core.tables.cells import (
    advice_on_mark,
    as_label,
    plain_number,
    unclear_numbers,
)
from exactlearn_core.tables.formats import open_sheets, split_off_sheet
from exactlearn_core.tables.labelled import LabelledMatrix, without_totals
from exactlearn_core.tables.sheets import Frame, Grid, Sheet, as_text, filled_rows
from exactlearn_core.tables.text import typed_rows
from exactlearn_core.wording import listed

_NumberedRow: TypeAlias = tuple[int, list[str]]  # its line, and its cells

_CORNER = re.compile(r"|(state|signal|sender|receiver)s?\b\D*|index|unnamed: 0", re.IGNORECASE)


def read_matrix(
    source: str, name: str, symbolic: bool, check: Callable[[str, Any], object]
) -> LabelledMatrix:
    """A matrix typed as ``1,0;0,1`` or ``[[1,0],[0,1]]``, or in FILE or FILE:SHEET.

    Args:
        source: The text or the path.
        name: Of several sheets with a matrix, the one with this word in its name is read.
        symbolic: Whether words in a file are formulas. Otherwise they are titles and labels.
        check: Is given the place and the value of each entry of a file, to refuse it.
    """
    if not split_off_sheet(source) and re.search(r"[,;\[\n]", source):
        rows = typed_rows(source)
        return LabelledMatrix([r.split(",") if "," in r else _between_spaces(r) for r in rows])
    sheets = [sheet for sheet in open_sheets(source) if not sheet.hidden]
    found = [(sheet, *_find_matrix(sheet, symbolic)) for sheet in sheets]
    found = [each for each in found if each[1] and each[1][0][1]]
    if not found:
        hint = "" if symbolic else "; if it holds formulas, add --symbolic"
        raise InputError(f"{source} holds no matrix of numbers{hint}")
    named = [each for each in found if name in each[0].name.casefold()]
    # A sheet of settings or notes has one column of values.
    found = named or [each for each in found if len(each[1][0][1]) > 1] or found
    if len(found) > 1:
        names = [sheet.name for sheet, *_ in found]
        raise InputError(
            f"{source} has several sheets with a matrix {listed(names)}; name the {name}'s, as in "
            f"{source}:{names[0]}"
        )
    sheet, numbers, row_labels, column_labels = found[0]
    _require_entries(sheet, numbers, symbolic, check)
    matrix = LabelledMatrix(
        [list(map(_value, cells)) for _, cells in numbers],
        list(map(as_label, row_labels)),
        list(map(as_label, column_labels)),
        not (row_labels or column_labels) and _counts_from(0, numbers[0][1]),
    )
    return without_totals(matrix, str(sheet))


def _find_matrix(
    sheet: Sheet, symbolic: bool
) -> tuple[list[_NumberedRow], Sequence[str], Sequence[str]]:
    """The rows of entries, their labels and the labels of the columns."""
    rows = _grid_rows(sheet) if isinstance(sheet, Grid) else _frame_rows(sheet)
    rows = [(line, _without_empty_end(cells)) for line, cells in rows]
    rows = _without_empty_columns(_without_notes(_with_corner(rows)))
    return (rows, (), ()) if symbolic else _split_off_labels(rows)


def _grid_rows(grid: Grid) -> list[_NumberedRow]:
    """The rows under the delimiter that gives most rows of numbers."""
    readings, faults = [], []
    for delimiter in grid.delimiters:
        try:
            rows = list(filled_rows(grid.rows(delimiter)))
        except InputError as fault:
            faults.append(fault)
            continue
        split = [cells for _, cells in rows if any(cells[1:])]
        numeric = sum(all(map(_is_number, filter(None, cells[1:4]))) for cells in split)
        # Spaces also occur inside formulas and labels, so they count only between numbers.
        readings.append((numeric, len(split) if delimiter != " " else -1, rows))
    best = max(readings, key=lambda reading: (reading[0], reading[1] > 0), default=(0, 0, []))
    if faults and not best[0]:
        raise faults[0]
    return best[2] if best[0] else max(readings, key=lambda reading: reading[1])[2]


def _frame_rows(frame: Sheet) -> list[_NumberedRow]:
    assert isinstance(frame, Frame)
    if frame.may_be_transposed:
        raise InputError(
            f"in {frame}, the outer keys may name the rows or, as pandas writes them, the columns; "
            "save it as CSV or with to_json(orient='split')"
        )
    rows = [(0, [heading if not heading.isdigit() else f"V{heading}" for heading in frame.header])]
    for lines, columns in frame.batches:
        cells = zip(
            *(columns.get(heading, [""] * len(lines)) for heading in frame.header), strict=True
        )
        rows += [(line, list(map(as_text, row))) for line, row in zip(lines, cells, strict=True)]
    return rows


def _require_entries(
    sheet: Sheet, rows: list[_NumberedRow], symbolic: bool, check: Callable[[str, Any], object]
) -> None:
    unclear = unclear_numbers(cell for _, cells in rows for cell in cells)
    first_line, first = rows[0]
    for line, cells in rows:
        if len(cells) != len(first):
            raise InputError(
                f"{sheet}: {sheet.unit} {line} has {len(cells)} entries "
                f"and {sheet.unit} {first_line} has {len(first)}"
            )
        for j, cell in enumerate(cells, 1):
            where = f"{sheet}, {sheet.unit} {line}, entry {j}"
            if cell in unclear:
                raise InputError(f"{where}: {advice_on_mark(cell)}")
            if not (symbolic or _is_number(cell)):
                hint = "; for formulas, add --symbolic" if cell else ""
                raise InputError(f"{where} must be a number, not {cell!r}{hint}")
            check(where, _value(cell))


def _value(cell: str) -> Any:
    """A cell as spreadsheets write numbers, in a form that `rational` takes."""
    text = plain_number(cell.removesuffix("%").rstrip())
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
        rational("", plain_number(cell.removesuffix("%").rstrip()))
    except InputError:
        return False
    return True


def _is_word(cell: str) -> bool:
    return not (_is_number(cell) or _CORNER.fullmatch(cell))


def _between_spaces(text: str) -> list[str]:
    return text.split() if all(map(_is_number, text.split())) else [text]


def _without_empty_end(cells: list[str]) -> list[str]:
    return cells[: max(i for i, cell in enumerate(cells) if cell or not i) + 1]


def _with_corner(rows: list[_NumberedRow]) -> list[_NumberedRow]:
    """R and printed DataFrames leave out the heading above the rows' labels."""
    if len(rows) < 3 or {len(cells) - 1 for _, cells in rows[1:]} != {len(rows[0][1])}:
        return rows
    (line, header), labels = rows[0], [cells[0] for _, cells in rows[1:]]
    are_labels = (
        not any(map(_is_number, labels)) or _counts_from(0, labels) or _counts_from(1, labels)
    )
    is_header = len(header) > 1 and header[0] and _is_header(["", *header])
    return [(line, ["", *header]), *rows[1:]] if are_labels and is_header else rows


def _without_notes(rows: list[_NumberedRow]) -> list[_NumberedRow]:
    """Without lines of words, above and below, that are not as wide as the table."""
    widths = Counter(len(cells) for _, cells in rows if any(map(_is_number, cells)))
    widths = widths or Counter(len(cells) for _, cells in rows)
    width = max(widths, key=lambda n: (widths[n], n), default=0)
    table = [
        i
        for i, (_, cells) in enumerate(rows)
        if len(cells) == width
        or _is_number(next(filter(None, cells), ""))
        or sum(map(_is_number, cells)) > max(1, width // 2)
    ]
    return rows[table[0] : table[-1] + 1] if table else []


def _without_empty_columns(rows: list[_NumberedRow]) -> list[_NumberedRow]:
    used = list(map(any, zip_longest(*(cells for _, cells in rows))))
    return [(line, list(compress(cells, used))) for line, cells in rows]


def _split_off_labels(
    rows: list[_NumberedRow],
) -> tuple[list[_NumberedRow], Sequence[str], Sequence[str]]:
    """The numbers, the rows' labels and the header. Columns of words are labels or remarks."""
    header: list[str] = []
    while rows and _is_header(rows[0][1]) and not any(map(_is_number, header)):
        header, rows = max(rows[0][1], header, key=_labels_in), rows[1:]
    # Above a column of words, a corner shows that a row of any numbers is a header too.
    firsts = [cells[0] for _, cells in rows]
    if (
        not header
        and firsts[1:]
        and _CORNER.fullmatch(firsts[0])
        and all(map(_is_word, firsts[1:]))
    ):
        header, rows = rows[0][1], rows[1:]
    columns = list(zip_longest(*(cells for _, cells in rows), fillvalue=""))
    kept = [any(map(_is_number, column)) for column in columns]
    if rows and header and _CORNER.fullmatch(header[0]):
        kept[0] = False
    others = [column for column, is_kept in zip(columns, kept, strict=True) if not is_kept]
    # Of row numbers and words side by side, the words are the labels.
    labels = min(others, key=lambda column: (not all(column), _is_number(column[0])), default=())
    numbers = [(line, list(compress(cells, kept))) for line, cells in rows]
    return numbers, labels if all(labels) else (), list(compress(header, kept))


def _labels_in(cells: list[str]) -> int:
    """How many different labels a header row has. Units and notes in brackets are none."""
    return len({cell for cell in cells[1:] if cell and not cell.startswith("(")})


def _is_header(cells: list[str]) -> bool:
    """Words, or a corner and then the columns' numbers in any order, perhaps with a total."""
    numbers = sorted(filter(_is_number, cells[1:]), key=lambda cell: (len(cell), cell))
    is_numbered = _counts_from(0, numbers) or _counts_from(1, numbers)
    return not any(map(_is_number, cells)) or (is_numbered and bool(_CORNER.fullmatch(cells[0])))


def _counts_from(first: int, cells: list[str]) -> bool:
    return cells == [str(first + j) for j in range(len(cells))]
