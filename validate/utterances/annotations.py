"""Reading the files of annotation and diarization programs: ELAN, Praat's TextGrid and RTTM."""

import io
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from exactlearn_core.errors import InputError
from exactlearn_core.files import StrPath, as_path, reading
from exactlearn_core.tables.cells import as_label, plain_number
from exactlearn_core.tables.formats import decode_text, read_bytes
from exactlearn_core.wording import counted, listed
from validate.utterances.tracks import Interval, Track, Transcript, tracks_by_label

Where = Mapping[str, Any]

_BINARY_TEXTGRID = b"ooBinaryFile"
_RTTM_LINE = re.compile(r"^\s*(SPEAKER|SPKR-INFO)\s+\S+\s+\S+\s+(-?[\d.]|<NA>)", re.MULTILINE)
_SILENT = re.compile(r"[<\[({_*]*(|sil|silent|silence|sp|pause|p:|eps|#|-)[>\])}_*]*", re.I)
_PRAAT_TIME = re.compile(r"^([ \t]*(?:\w+ *= *)?)(-?\d*[.,e\d][-+.,e\d]*)(?=[ \t\r]*$)", re.M)


def reader_of(path: StrPath) -> Callable[[str, Where], Transcript] | None:
    """The function that reads this file, told by how it starts, or None for a table."""
    with reading(path) as file:
        # Without its zero bytes, the start of a file in UTF-16 reads as ASCII too.
        start = file.read(2**14).replace(b"\0", b"").decode("ascii", "ignore")
    if "<ANNOTATION_DOCUMENT" in start:
        return read_elan
    if re.search('ooTextFile|ooBinaryFile|"Praat chronological', start):
        return read_textgrid
    return read_rttm if _RTTM_LINE.search(start) else None


@contextmanager
def _pympi(file: str, program: str) -> Iterator[Any]:
    """The library that reads both formats, with its errors turned into ours."""
    try:
        import pympi
    except ImportError:
        extra = f"pip install 'exactlearn[{program.lower()}]'"
        raise InputError(f"{file} is a file from {program}; to read it, {extra}") from None
    try:
        yield pympi
    except (InputError, MemoryError):
        raise
    except Exception as error:  # it has no class of its own for them
        cause = f"it lacks {error}" if isinstance(error, KeyError) else "it is damaged or cut short"
        raise InputError(
            f"cannot read {file}: {error.__context__ or cause}; open it in {program} and save it "
            "again in the usual format"
        ) from error


def read_elan(file: str, where: Where) -> Transcript:
    tracks = []
    with _pympi(file, "ELAN") as pympi:
        document = pympi.Eaf(as_path(file), suppress_version_warning=True)
        if (units := document.header.get("TIME_UNITS", "milliseconds")) != "milliseconds":
            raise InputError(f"{file} counts time in {units}; only milliseconds can be read")
        for name, (aligned, referring, about, _) in document.tiers.items():
            track = Track(as_label(name), participant=as_label(about.get("PARTICIPANT", "")))
            if parent := about.get("PARENT_REF"):
                track.kind = "dependent tiers"
            if referring:
                track.fault = f"{file}: tier {name} has no times of its own; name {parent}"
            for key, (first, last, text, _) in aligned.items():
                onset, offset = document.timeslots[first], document.timeslots[last]
                if onset is None or offset is None:
                    track.fault = (
                        f"{file}: annotation {key} ({text!r:.40}) of tier {name} is not aligned "
                        "with the recording; give it both its times in ELAN"
                    )
                else:
                    track.intervals.append(Interval(onset / 1000, offset / 1000, as_label(text)))
            tracks.append(track)
    return _with_tiers(file, tracks, None, where)


def read_textgrid(file: str, where: Where) -> Transcript:
    def plain_time(time: re.Match[str]) -> str:
        # The library would read 1e-05 as 5, and -1 as 1.
        if not re.search(r"\d[,e]|-\d", time[2]):
            return time[0]
        if (seconds := float(plain_number(time[2]))) < 0:
            raise InputError(f"{file} has the negative time {time[2]}; shift its times to zero")
        return f"{time[1]}{abs(seconds):.9f}"

    content, tracks = read_bytes(file), []
    with _pympi(file, "Praat") as pympi:
        if not content.startswith(_BINARY_TEXTGRID):
            content = _PRAAT_TIME.sub(plain_time, decode_text(content, file)).encode()
        grid = pympi.TextGrid(xmax=0)
        grid.from_file(io.BytesIO(content), "utf-8")
    for tier in grid.tiers:
        track = Track(as_label(tier.name), kind="point tiers" * (tier.tier_type == "TextTier"))
        for *times, text in tier.intervals:
            if track.kind or not _SILENT.fullmatch(text.strip()):
                track.intervals.append(Interval(times[0], times[-1], as_label(text)))
        tracks.append(track)
    return _with_tiers(file, tracks, Interval(grid.xmin, grid.xmax), where)


def read_rttm(file: str, where: Where) -> Transcript:
    recordings: dict[str, list[Interval]] = {}
    for number, line in enumerate(decode_text(read_bytes(file), file).splitlines(), 1):
        if (fields := line.split())[:1] != ["SPEAKER"]:  # comments, and other kinds of record
            continue
        try:
            onset, duration = (float(plain_number(field)) for field in fields[3:5])
            interval = Interval(onset, onset + duration, as_label(fields[7]))
        except (ValueError, IndexError):
            interval = Interval(math.nan, math.nan)
        if not 0 <= interval.onset <= interval.offset < math.inf or len(fields) > 10:
            raise InputError(
                f"{file}, line {number}: RTTM has up to 10 fields, with an onset and a duration "
                f"of at least 0 as the 4th and 5th and the speaker as the 8th; not {line!r:.100}"
            )
        recordings.setdefault(fields[1], []).append(interval)
    if len(chosen := _chosen(file, "file", list(recordings), where)) > 1:
        raise InputError(
            f"{file} holds {counted(len(chosen), 'recording')} {listed(chosen)}; choose one with "
            f"--where file={chosen[0]}"
        )
    return Transcript(file, tracks_by_label(recordings[chosen[0]] if chosen else []), False)


def _with_tiers(file: str, tracks: list[Track], span: Interval | None, where: Where) -> Transcript:
    chosen = _chosen(file, "tier", [track.name for track in tracks], where)
    return Transcript(file, [track for track in tracks if track.name in chosen], True, span)


def _chosen(file: str, key: str, found: list[str], where: Where) -> list[str]:
    """The tiers or file ids that `where` keeps."""
    if set(where) - {key}:
        raise InputError(f"in {file}, --where can choose only by {key}")
    wanted = where.get(key, found)
    wanted = list(map(str, wanted if isinstance(wanted, list | tuple | set) else [wanted]))
    if unknown := [name for name in wanted if name not in found]:
        raise InputError(f"{file} has no {key} {unknown[0]!r}; it has {listed(found)}")
    return wanted
