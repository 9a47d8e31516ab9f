"""Reading the sheets of Excel and OpenDocument workbooks."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from exactlearn_core.errors import InputError
from exactlearn_core.limits import require_memory
from exactlearn_core.tables.sheets import Grid, as_text, row_batches
from exactlearn_core.tables.text import COMMENT

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls
_MEMORY_A_BYTE_OF_XML = 3


def workbook_grids(content: bytes, file: str) -> Iterator[Grid]:
    """The sheets that are not empty."""
    import python_calamine as calamine

    try:
        if content.startswith(SIGNATURES[0]):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                size = _MEMORY_A_BYTE_OF_XML * sum(part.file_size for part in archive.infolist())
            require_memory(f"unpacking {file}", size, "split it into smaller files")
        book = calamine.load_workbook(io.BytesIO(content))
        for about in book.sheets_metadata:
            if about.typ != calamine.SheetTypeEnum.WorkSheet:
                continue
            try:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
                merged = sheet.merged_cell_ranges
            except calamine.MergedCellsNotSupported:
                sheet, merged = book.get_sheet_by_name(about.name, load_merged_cells=False), []
            if sheet.height:
                hidden = about.visible != calamine.SheetVisibleEnum.Visible
                yield _grid(sheet, merged, file, hidden)
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read the workbook {file}: {error}") from error


def _grid(sheet: Any, merged: list[Any], file: str, hidden: bool) -> Grid:
    # A merged cell stores its value once. It holds for the rows below too.
    from_above = defaultdict(list)
    for (top, left), (bottom, _) in merged:
        if 0 <= left - sheet.start[1] < sheet.width:
            for row in range(top + 1, min(bottom, sheet.end[0]) + 1):
                from_above[row + 1].append(left - sheet.start[1])
    comments: dict[int, str] = {}

    def numbered() -> Iterator[tuple[int, list[str]]]:
        above = [""] * sheet.width
        for line, values in enumerate(sheet.iter_rows(preserve_errors=True), 1):
            cells = list(map(as_text, values))
            for column in from_above.get(line, ()):
                cells[column] = above[column]
            above = cells
            if COMMENT.match(text := "\t".join(cells)):
                comments[line] = text
            else:
                yield line, cells

    return Grid(
        file=file,
        name=sheet.name,
        hidden=hidden,
        rows=lambda _: row_batches(numbered()),
        delimiters="\t",
        comments=comments,
    )
