"""What every format of time-stamped recording is read into."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


class Interval(NamedTuple):
    """A stretch of a recording, in seconds."""

    onset: float
    offset: float
    label: str = ""


@dataclass
class Track:
    """One tier of an annotation file, or the rows of one speaker in a table."""

    name: str
    intervals: list[Interval] = field(default_factory=list)
    participant: str = ""  # whom the file says that it is about
    kind: str = ""  # what the file says that it is, if that is no speaker
    fault: str = ""  # why its times cannot be used, which matters only if it is chosen


@dataclass
class Transcript:
    """The tracks of one recording."""

    name: str
    tracks: list[Track]
    has_tiers: bool  # a tier may hold anything, whereas a column of speakers holds speakers
    span: Interval | None = None  # where the recording starts and ends, if the file says
    notes: list[str] = field(default_factory=list)
    hint: str = ""  # how else to find speakers, for the end of a message


def tracks_by_label(intervals: Iterable[Interval]) -> list[Track]:
    """A track for each label. Labels that differ only in case are one."""
    tracks: dict[str, Track] = {}
    for interval in intervals:
        track = tracks.setdefault(interval.label.casefold(), Track(interval.label))
        track.intervals.append(interval)
    return list(tracks.values())


def joined(intervals: Iterable[Interval], pause: float = 0) -> list[Interval]:
    """The intervals in order, with those that overlap or are under `pause` apart made one."""
    result: list[Interval] = []
    for onset, offset, _ in sorted(intervals):
        if result and round(onset - result[-1].offset, 6) < pause:
            result[-1] = Interval(result[-1].onset, max(offset, result[-1].offset))
        else:
            result.append(Interval(onset, offset))
    return result
