"""Reading tables with a row for each utterance: its speaker, onset, and offset or duration."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.errors import InputError
from exactlearn_core.numbers import number_between
from exactlearn_core.tables.cells import names_a_total, plain_number, unclear_numbers
from exactlearn_core.tables.formats import open_sheets
from exactlearn_core.tables.frames import from_columns
from exactlearn_core.tables.headings import bare_key, columns_found, matching
from exactlearn_core.tables.sheets import Frame, Grid, filled_rows
from exactlearn_core.wording import listed
from validate.reading import names, rows, runs
from validate.reading.log import Columns, Log
from validate.utterances.tracks import Interval, Transcript, tracks_by_label

# The surest name comes first.
_SPEAKER = (
    *("speaker", "speakertype", "talker", "spk", "spkr", "who", "tier", "participant"),
    *("role", "person", "voicetype", "label"),
)
_RECORDING = ("recording", "recordingfilename", "uri", "audio", "video", "visit", "conversation")
_TIME = "(segment|utterance|utt|turn|voc|time|t|x)?({})(time)?(in)?(s|secs?|seconds|ms|msecs?|"
_TIME += "millis|milliseconds|ssmsec|hhmmss(ms)?)?"
_TIMES = {
    "onset": re.compile(_TIME.format("onset|start|begin|beg|from|(?<=[tx])min")),
    "offset": re.compile(_TIME.format("offset|end|stop|to|(?<=[tx])max")),
    "duration": re.compile(_TIME.format("duration|dur|length")),
}
# ELAN heads a column of seconds with "ss.msec". A capital may start the unit, as in onsetMs.
_SECONDS = re.compile(r"(?i:ss\.ms|(?<![a-z])(s|secs?|seconds)\W*$)|[a-z]Sec(ond)?s?$")
_MILLISECONDS = re.compile(r"(ms|msecs?|millis|milliseconds)\W*$", re.IGNORECASE)
# Datavyu writes the milliseconds after a third colon.
_CLOCK = re.compile(r"(?:0 days )?(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+|:\d{3})?)")
_UNITS = {"s": 1.0, "seconds": 1.0, "ms": 0.001, "milliseconds": 0.001}
# A typical utterance outside these seconds shows that the times have another unit.
_SHORTEST, _LONGEST = 0.02, 30
_LONGEST_IF_WHOLE = 10  # whole numbers may count the frames of a video


def usual_columns(source: Any, given: Columns) -> dict[str, str]:
    """The headings of the speaker and the times, from the row that has the most of them."""
    nearest: tuple[dict[str, str], Sequence[str]] = {}, []
    for header in _possible_headers(source):
        found = {name: own for name in ("speaker", *_TIMES) if (own := _find(name, header, given))}
        if "offset" in found and "duration" in found:
            del found["offset" if "duration" in given else "duration"]
        if len(found) == 3:
            return found
        if (len(found), len(nearest[1]) < 2) > (len(nearest[0]), False):
            nearest = found, header
    found, header = nearest
    missing = next(name for name in ("speaker", "onset", "offset") if name not in found)
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the table"
    if not header:
        raise InputError(f"{name} is empty")
    advice = f"Map yours with --column {missing}=NAME, or add a header if there is none"
    if matching("action", header):
        advice = "A table with a row for each step takes no --speaker, --step or --response"
    raise InputError(
        f"{name} has no column {given.get(missing) or missing!r}; utterances need a speaker, an "
        f"onset, and an offset or a duration, and {columns_found(header)}. {advice}"
    )


def _possible_headers(source: Any) -> Iterator[Sequence[str]]:
    if isinstance(source, Mapping) or hasattr(source, "columns"):
        yield from_columns(source, "the table").header
    elif isinstance(source, str | os.PathLike):
        for sheet in open_sheets(source):
            if isinstance(sheet, Frame):
                yield sheet.header
            elif isinstance(sheet, Grid):
                for delimiter in sheet.delimiters:
                    with suppress(InputError):  # this may not be the delimiter
                        top = filled_rows(islice(sheet.rows(delimiter), 1))
                        yield from (cells for _, cells in top)
                    for comment in list(sheet.comments.values()):
                        yield list(map(str.strip, comment.lstrip("# ").split(delimiter)))
    elif isinstance(source, Sequence) and source and isinstance(source[0], Mapping):
        yield list(map(str, source[0]))
    else:
        raise InputError(f"a recording must be one path or a DataFrame, not {source!r:.60}")


def _find(name: str, header: Sequence[str], given: Columns) -> str | None:
    if name in given:
        found = matching(str(given[name]), header)
    elif name == "speaker":
        found = names.named(header, _SPEAKER)
    else:
        found = [heading for heading in header if _TIMES[name].fullmatch(bare_key(heading))]
        # ELAN exports one time in several units. Different words may be different times.
        words = {match[2] for own in found if (match := _TIMES[name].fullmatch(bare_key(own)))}
        if len(words) > 1 and names.named(header, _SPEAKER):
            raise InputError(
                f"{listed(found)} may each be {name}; choose with --column {name}=NAME"
            )
    return found[0] if found else None


def read_utterance_table(
    source: Any, columns: Columns, where: Mapping[str, Any], time_unit: Any
) -> Transcript:
    found = usual_columns(source, columns)
    log = Log(source, list(found), "trial", (), {**columns, **found})
    log.given, log.headings["trial"] = set(columns), []
    rows.fill_run_labels(log)
    rows.select_rows(log, where)
    end = "offset" if "offset" in found else "duration"
    speakers = log.column("speaker")
    is_untimed = log.is_blank(log.headings["onset"][0]) & log.is_blank(log.headings[end][0])
    is_note = ~np.isin(speakers.codes, speakers.codes[~is_untimed])
    is_total = speakers.among(
        {label for label, n in speakers.counts().items() if n == 1 and names_a_total(label)}
    )
    log.leave_out(is_note | is_total, "row", "with a total or without times")
    _require_one_recording(log)
    for row in np.flatnonzero(log.is_missing("speaker"))[:1].tolist():
        raise log.table.error(row, "the speaker is empty")
    onsets, offsets = _times(log, end, time_unit)
    labels, codes = log.column("speaker")
    tracks = tracks_by_label(map(Interval, onsets, offsets, (labels[c] for c in codes.tolist())))
    has_tiers = bool(names.named(log.headings["speaker"], ["tier", "label"]))
    hint = f" (from the column {found['speaker']!r}; --column speaker=NAME reads another)"
    return Transcript(log.table.name, tracks, has_tiers, None, log.description(), hint)


def _require_one_recording(log: Log) -> None:
    headings = runs.run_columns(log)
    if "run" not in log.given:
        headings = names.named(log.others(), _RECORDING) + headings
        if names.named(log.headings["speaker"], ["tier"]):  # ELAN exports each tier's participant
            headings = [heading for heading in headings if bare_key(heading) != "participant"]
    for heading in headings:
        if len(labels := log.table.labels(heading).labels) > 1:
            raise InputError(
                f"{log.table.name} may hold several recordings, since {heading!r} has "
                f"{listed(labels)}; choose one with --where '{heading}={labels[0]}', or give "
                "--column run= if all rows share one clock"
            )


def _times(log: Log, end: str, time_unit: Any) -> tuple[list[float], list[float]]:
    """Each row's onset and offset in seconds."""
    if time_unit is not None:
        time_unit = _UNITS.get(str(time_unit)) or float(
            number_between("time_unit, if not s or ms,", time_unit, "1e-9", "3600")
        )
    stated = {name: _unit_of(log.headings[name][0]) for name in ("onset", end)}
    if time_unit is not None:  # it fills in for the headings or, if both have a unit, corrects them
        stated = {
            name: time_unit if all(stated.values()) else own or time_unit
            for name, own in stated.items()
        }
    unit = {name: own or stated["onset"] or stated[end] for name, own in stated.items()}
    unclear = unclear_numbers([*log.column("onset").labels, *log.column(end).labels])
    onsets, ends = (_in_seconds(log, name, unit[name], unclear) for name in ("onset", end))
    offsets = ends if end == "offset" else onsets + ends
    for row in np.flatnonzero(offsets < onsets)[:1].tolist():
        cause = "it ends before it begins; if that is its duration, give --column duration=NAME"
        raise log.table.error(row, cause)
    lengths = (offsets - onsets)[offsets > onsets]
    if len(lengths) and time_unit is None and ":" not in log.label(end, 0):
        typical = float(np.median(lengths))
        longest = _LONGEST if np.any(offsets % 1) else _LONGEST_IF_WHOLE
        if typical < _SHORTEST or (typical > longest and not stated[end]):
            raise InputError(
                f"in {log.table.name}, a typical utterance would last {typical:g} seconds; say "
                "what its times count with --time-unit ms, --time-unit s, or a fraction of a "
                "second such as 1/25"
            )
    return onsets.tolist(), offsets.tolist()


def _unit_of(heading: str) -> float | None:
    return 1.0 if _SECONDS.search(heading) else 0.001 if _MILLISECONDS.search(heading) else None


def _in_seconds(log: Log, name: str, unit: float | None, unclear: set[str]) -> NDArray[np.float64]:
    def seconds(cell: str) -> float:
        if clock := _CLOCK.fullmatch(cell):
            minutes = 60 * int(clock[1] or 0) + int(clock[2])
            return 60 * minutes + float(re.sub("[,:]", ".", clock[3]))
        if cell in unclear and unit is None:
            return math.nan
        if cell in unclear and unit != 1:  # small units come in thousands, not in thousandths
            cell = re.sub("[,.]", "", cell)
        try:
            number = float(plain_number(cell))
        except ValueError:
            return math.nan
        # A column of 32-bit floats holds 1.4 as 1.39999998, which lies in the step before.
        if len(cell) > 12 and abs(number) < 1e9 and float(single := np.float32(number)) == number:
            number = float(str(single))
        return number * (unit or 1)

    labels, codes = log.column(name)
    times = np.array(list(map(seconds, labels)), float)[codes]
    for row in np.flatnonzero(~(np.isfinite(times) & (times >= 0)))[:1].tolist():
        advice = "it must be a time of at least 0, such as 75.2 or 00:01:15.2"
        if (cell := log.label(name, row)) in unclear:
            advice = "say what that counts with --time-unit s or --time-unit ms"
        raise log.table.error(row, f"{name} is {repr(cell) if cell else 'empty'}; {advice}")
    return times
