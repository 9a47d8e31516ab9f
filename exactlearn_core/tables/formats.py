"""Opening a file as its sheets. The content tells the format, so a file may have any name."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator

from exactlearn_core.errors import InputError
from exactlearn_core.files import StrPath, reading
from exactlearn_core.limits import require_memory
from exactlearn_core.tables import workbooks
from exactlearn_core.tables.frames import JSON_START, from_json, from_parquet
from exactlearn_core.tables.sheets import Sheet
from exactlearn_core.tables.text import text_grid, typed_rows
from exactlearn_core.wording import listed

_MEMORY_A_BYTE = 10
_UNPACKED_AT_ONCE = 2**24
_IN_BRACKETS = re.compile(r"\s*(\w+\(\s*)?\[\s*\[")


def split_off_sheet(path: StrPath) -> tuple[str, str | None] | None:
    """The file and the sheet that FILE or FILE:SHEET names, or None if there is no such file."""
    name = os.fspath(path)
    file, _, sheet = name.rpartition(":")
    # Unlike Path.exists, these are false and no error for text too long to be a name.
    if os.path.exists(os.path.expanduser(name)):  # noqa: PTH110, PTH111
        return name, None
    return (file, sheet) if os.path.isfile(os.path.expanduser(file)) else None  # noqa: PTH111, PTH113


def open_sheets(path: StrPath) -> list[Sheet]:
    """The sheets of FILE, or the one that FILE:SHEET names. FILE may be a pipe."""
    file, wanted = split_off_sheet(path) or (os.fspath(path), None)
    sheets = list(_sheets(read_bytes(file), file))
    if wanted is None:
        if len(sheets) == 1:
            sheets[0].name = ""
        return sheets
    for sheet in sheets:
        if sheet.name.strip().casefold() == wanted.strip().casefold():
            sheet.hidden = False
            return [sheet]
    names = [sheet.name for sheet in sheets if sheet.name]
    others = f"; its sheets are {listed(names)}" if names else ""
    raise InputError(f"{file} has no sheet {wanted!r}{others}")


def read_bytes(file: str) -> bytes:
    with reading(file) as opened:
        _require_room(f"reading {file}", os.fstat(opened.fileno()).st_size)
        content = opened.read()
    if not content.startswith(b"\x1f\x8b"):
        return content
    packed, unpacked = io.BytesIO(content), io.BytesIO()
    try:
        with gzip.open(packed) as opened_gzip:
            while unpacked.write(opened_gzip.read(_UNPACKED_AT_ONCE)):
                # The part so far foretells the whole size, so a refusal need not wait for it.
                _require_room(f"unpacking {file}", unpacked.tell() * len(content) // packed.tell())
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot unpack {file}: {error}") from error
    return unpacked.getvalue()


def _require_room(job: str, size: int) -> None:
    require_memory(job, _MEMORY_A_BYTE * size, "split it into smaller files")


def _sheets(content: bytes, file: str) -> Iterator[Sheet]:
    if content.startswith(workbooks.SIGNATURES):
        yield from workbooks.workbook_grids(content, file)
    elif content.startswith(b"PAR1") and b"\0" in content:
        yield from_parquet(content, file)
    elif content:
        text = decode_text(content, file)
        if json := JSON_START.match(text[: 2**16]):
            yield from from_json(text, json.start("start"), file)
        elif _IN_BRACKETS.match(text):
            grid = text_grid("\n".join(typed_rows(text)), file)
            grid.unit = "row"
            yield grid
        else:
            yield text_grid(text, file)


def decode_text(content: bytes, file: str) -> str:
    from bs4.dammit import UnicodeDammit

    # A byte order mark comes before these encodings.
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{file} is neither a text table nor a workbook; save it as CSV in UTF-8")
    return text.replace("\ufeff", "")  # files that were joined end to end each bring their own
