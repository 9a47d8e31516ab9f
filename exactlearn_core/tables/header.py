"""Finding the header of a sheet, and with it the delimiter, by the columns that it must have."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice

from exactlearn_core.errors import InputError
from exactlearn_core.tables.headings import distinct_headings, find_heading, matching
from exactlearn_core.tables.sheets import ColumnBatch, Frame, Grid, RowBatch, Sheet, filled_rows

_BATCHES_SEARCHED = 4
# A heading with the number of a round in it: state_3, or oTree's game.3.group.state.
_NUMBERED = re.compile(r"(.+?)[._ ]?(\d+)(\.[^\d].*)?")

# A batch without rows marks a header that comes again, in files that were joined end to end.
NEW_PART: ColumnBatch = ((), {})


def lacking(required: Mapping[str, str], header: Sequence[str]) -> dict[str, str]:
    return {name: own for name, own in required.items() if not matching(own, header)}


def with_header(sheet: Sheet, required: Mapping[str, str]) -> Frame:
    """The sheet as named columns. If no row has all of `required`, the nearest is the header.

    `required` maps our name for each column to the user's.
    """
    frame = _below_header(sheet, required) if isinstance(sheet, Grid) else sheet
    assert isinstance(frame, Frame)
    is_long = all(len(matching(own, frame.header)) == 1 for own in required.values())
    if not is_long and not lacking(required, _long_header(frame.header)):
        return _as_long(frame, required)
    return frame


def _below_header(grid: Grid, required: Mapping[str, str]) -> Frame:
    # Most rows are passed over by this test alone: a header holds the start of some name.
    starts = (re.escape(re.sub(r"[\s_]", "", own)[:2]) for own in required.values())
    hint = re.compile("|".join(starts), re.IGNORECASE)
    nearest: tuple[tuple[int, bool, int], list[str]] = ((len(required) + 1, True, 0), [])
    best, faults = None, []
    for delimiter in grid.delimiters:
        batches, top = grid.rows(delimiter), list[RowBatch]()
        rest: Iterator[RowBatch] = batches
        try:
            top.extend(islice(batches, _BATCHES_SEARCHED))
        except InputError as fault:  # perhaps only because this is not the delimiter
            faults.append(fault)
            rest = islice(grid.rows(delimiter), len(top), None)
        rows = list(filled_rows(top))
        for line, cells, below in _candidates(grid, delimiter, rows, hint):
            missing = len(lacking(required, cells))
            missing = missing and min(missing, len(lacking(required, _long_header(cells))))
            # A title may list the columns too, but then the row below is not split as it is.
            is_title = below is not None and len(below) < len(required)
            rank = missing, is_title or (missing > 0 and delimiter == " "), -sum(map(bool, cells))
            if rank < nearest[0]:
                nearest, best = (rank, cells), (line, delimiter, below, chain(top, rest))
            if rank[:2] == (0, False):
                break
        if nearest[0][:2] == (0, False):
            break
    if faults and nearest[0][0] >= len(required):
        raise faults[0]
    frame = Frame(file=grid.file, name=grid.name, unit=grid.unit, header=nearest[1], batches=())
    if best:
        line, delimiter, below, all_rows = best
        if grid.has_row_names and below and len(below) == len(frame.header) + 1 and below[-1]:
            frame.header = ["", *frame.header]
        for above in [number for number in grid.comments if number <= line]:
            del grid.comments[above]
        frame.header = distinct_headings(frame.header)
        frame.batches = _columns(frame, required, _after(line, all_rows), delimiter == " ")
    return frame


def _candidates(
    grid: Grid, delimiter: str, rows: list[tuple[int, list[str]]], hint: re.Pattern[str]
) -> Iterator[tuple[int, list[str], list[str] | None]]:
    """The rows that may be the header, each with its line and the row below it."""
    for i, (line, cells) in enumerate(rows):
        if i < 10 or hint.search("".join(cells)):
            yield line, cells, rows[i + 1][1] if i + 1 < len(rows) else None
    # numpy.savetxt writes the header as the last comment above the rows.
    if rows and (above := [line for line in grid.comments if line < rows[0][0]]):
        text = grid.comments[max(above)].strip().removeprefix("#").strip()[: csv.field_size_limit()]
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
        yield max(above), list(map(str.strip, cells)), rows[0][1]


def _after(line: int, batches: Iterator[RowBatch]) -> Iterator[RowBatch]:
    for lines, rows in batches:
        above = 0 if lines[0] > line else sum(number <= line for number in lines)
        if above < len(rows):
            yield lines[above:], rows[above:]


def _columns(
    frame: Frame, required: Mapping[str, str], batches: Iterator[RowBatch], spaced: bool
) -> Iterator[ColumnBatch]:
    header, width = frame.header, len(frame.header)
    places = [header.index(h) for own in required.values() for h in matching(own, header)[:1]]
    places = places or list(range(width))
    names = [header[place].strip() for place in places]
    suspects = {"", *map(str.strip, header)}

    def transposed(lines: Sequence[int], rows: Sequence[list[str]]) -> ColumnBatch:
        return lines, dict(zip(header, zip(*rows, strict=True), strict=True))

    for batch in batches:
        if set(map(len, batch[1])) == {width}:
            lines, columns = transposed(*batch)
            if suspects.isdisjoint(map(str.strip, set(columns[header[places[-1]]]))):
                yield lines, columns
                continue
        kept: dict[int, list[str]] = {}
        for line, cells in filled_rows([batch]):
            where = f"{frame}, {frame.unit} {line}"
            # Between spaces, an empty cell cannot be seen, and would shift the others.
            if any(cells[width:]) or (spaced and len(cells) < width):
                hint = "; give each column a heading (in R, write with row.names = FALSE)"
                cause = f"{len(cells)} cells, but the header has {width}"
                raise InputError(f"{where}: {cause}{hint * (len(cells) == width + 1)}")
            cells = (cells + [""] * width)[:width]
            if names[-1] not in cells or not set(names) <= set(cells):
                kept[line] = cells
            elif [cells[place] for place in places] == names and all(
                cell == heading.strip() or cell not in suspects - {""}
                for cell, heading in zip(cells, header, strict=True)
            ):
                if kept:
                    yield transposed(list(kept), list(kept.values()))
                kept = {}
                yield NEW_PART
            else:
                raise InputError(f"{where}: a second header, in another order")
        if kept:
            yield transposed(list(kept), list(kept.values()))


def _numbered(header: Sequence[str]) -> dict[str, dict[int, str]]:
    """The headings that have a number, by the heading without it and by the number."""
    stems: dict[str, dict[int, str]] = defaultdict(dict)
    for heading in header:
        if parts := _NUMBERED.fullmatch(heading):
            stems[parts[1] + (parts[3] or "")][int(parts[2])] = heading
    return stems


def _long_header(header: Sequence[str]) -> list[str]:
    return [stem for stem, headings in _numbered(header).items() if len(headings) > 1]


def _as_long(frame: Frame, required: Mapping[str, str]) -> Frame:
    """Turn a wide table, which has its columns once for each round, into a row for each round."""
    stems = _numbered(frame.header)
    found = [
        find_heading(*pair, _long_header(frame.header), str(frame)) for pair in required.items()
    ]
    rounds = sorted({number for stem in found for number in stems[stem]})
    # Columns with other numbers belong to another task, such as a questionnaire.
    kept = {s: by for s, by in stems.items() if s in found or sorted(by) == rounds}
    fixed = [heading for heading in frame.header if not _NUMBERED.fullmatch(heading)]
    header = distinct_headings([*fixed, "round", *kept])

    def batches() -> Iterator[ColumnBatch]:
        for lines, columns in frame.batches:
            empty = [""] * len(lines)
            for number in rounds if len(lines) else ():
                cells = [columns.get(heading, empty) for heading in fixed]
                cells.append([number] * len(lines))
                cells += [columns.get(by.get(number, ""), empty) for by in kept.values()]
                yield lines, dict(zip(header, cells, strict=True))

    return replace(frame, header=header, batches=batches())
