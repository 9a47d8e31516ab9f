"""A time-stamped recording as steps of equal length, which a detector can replay."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from exactlearn_core.errors import InputError
from exactlearn_core.files import as_path
from exactlearn_core.limits import require_memory
from exactlearn_core.numbers import number_between
from exactlearn_core.results import Result
from exactlearn_core.tables.formats import split_off_sheet
from exactlearn_core.wording import counted
from validate.reading.log import Columns
from validate.utterances.annotations import reader_of
from validate.utterances.speakers import choose_speakers, find_track, why_no_speaker
from validate.utterances.tables import read_utterance_table, usual_columns
from validate.utterances.tracks import Interval, Transcript, joined

DEFAULT_STEP = 0.2
_MEMORY_A_STEP = 600  # to replay it, test it and print it as JSON
_LATEST = 1e12  # seconds; the number of a later step could overflow
_RANGE = re.compile(r"\s*(\d+\.?\d*)\s*-\s*(\d+\.?\d*)\s*")
# A silence of this many seconds, and this many usual pauses, may never have been annotated.
_LONG_SILENCE, _USUAL_PAUSES = 120, 20


@dataclass(frozen=True, eq=False, repr=False)
class Utterances(Result):
    """A time-stamped recording in steps. Each array has an entry for each step.

    Attributes:
        speaker: The focal speaker.
        others: The speakers whom it hears.
        step: The length of a step, in seconds.
        times: When the step begins, in seconds.
        actions: 1 if an utterance of the focal speaker overlaps the step, else 0.
        heard: 1 if an utterance of the others begins in the step, else 0; even in a step in which
            the model hears nothing.
        others_speak: 1 if an utterance of the others overlaps the step, else 0.
        notes: How the file was read, and what was left out.
    """

    speaker: str
    others: tuple[str, ...]
    step: float
    times: np.ndarray
    actions: np.ndarray
    heard: np.ndarray
    others_speak: np.ndarray
    notes: tuple[str, ...]

    @property
    def tracks(self) -> dict[str, np.ndarray]:
        """The steps in which each side speaks, by name, for `dp.Replay.plot`."""
        return {self.speaker: self.actions, ", ".join(self.others): self.others_speak}


def read_utterances(
    source: Any,
    speaker: str | None = None,
    *,
    others: str | Sequence[str] | None = None,
    step: float | Fraction | str = DEFAULT_STEP,
    during: str | Sequence[str] | None = None,
    time_unit: str | float | None = None,
    columns: Columns | None = None,
    where: Mapping[str, Any] | None = None,
) -> Utterances:
    """Read who spoke when, and cut it into steps for `dp.replay` and `shift_test`.

    Args:
        source: The path of an ELAN, TextGrid or RTTM file, or a table of speaker, onset and offset.
        speaker: The focal speaker, whose utterances are the vocalizations.
        others: The speakers whom it hears. By default, all the others.
        step: The length of a step, in seconds.
        during: The stretches to keep, which are joined end to end: seconds such as ``"60-180"``,
            the name of a tier that marks them, or ``"all"``.
        time_unit: What a table's times count, if its headings do not say: ``"s"``, ``"ms"`` or a
            fraction of a second.
        columns: A table's own names for `speaker`, `onset`, `offset` or `duration`.
        where: Keeps only a table's rows with these values, an RTTM's `file`, or a `tier`.

    >>> table = {"speaker": ["CHI", "MOT"], "onset": [0.1, 0.6], "offset": [0.4, 1.0]}
    >>> recording = read_utterances(table, speaker="CHI", step=0.2)
    >>> recording.actions.tolist(), recording.heard.tolist()
    ([1, 1, 0, 0, 0], [0, 0, 0, 1, 0])
    """
    length = checked_step(step)
    if not (isinstance(columns, Mapping | None) and isinstance(where, Mapping | None)):
        raise InputError("columns and where must be dicts, such as {'speaker': 'who'}")
    transcript = _read(source, columns or {}, where or {}, time_unit)
    focal, chosen = choose_speakers(transcript, speaker, others)
    sounds = [interval for track in chosen for interval in track.intervals]
    speech = [i for t in transcript.tracks if not why_no_speaker(t) for i in t.intervals]
    speech = joined(speech + focal.intervals + sounds)
    start, end, _ = transcript.span or Interval(0, 0)
    whole = Interval(min(start, speech[0].onset), max(end, speech[-1].offset))
    if not whole.offset < _LATEST:
        raise InputError(f"{transcript.name} has the time {whole.offset:g} s, which is too late")
    # An utterance without length at the very end still needs its step.
    stretches = _stretches(transcript, during, whole, [whole, speech[-1]])
    steps = _steps_in(stretches, length, transcript.name)
    if during is None:
        _refuse_long_silences(transcript, speech, whole)
    onsets = [Interval(onset, onset) for onset, _, _ in sounds]
    actions, heard, others_speak = (
        _overlapped(steps, intervals, length) for intervals in (focal.intervals, onsets, sounds)
    )
    return Utterances(
        focal.name,
        tuple(track.name for track in chosen),
        float(length),
        (steps * float(length)).round(6),
        actions,
        heard,
        others_speak,
        tuple(transcript.notes),
    )


def checked_step(step: object) -> Fraction:
    """The length of a step in seconds. A float such as 1 / 30 means the fraction."""
    return number_between("step, in seconds,", step, "0.001", "60").limit_denominator(10**6)


def is_time_stamped(path: os.PathLike[str], columns: Columns) -> bool:
    """Whether a file is one for `read_utterances`."""
    try:
        file = _file_of(path)
        return bool(reader_of(file) or usual_columns(path, columns))
    except InputError:
        return False


def _file_of(path: str | os.PathLike[str]) -> str:
    file, _ = split_off_sheet(path) or (os.fspath(path), None)
    if as_path(file).exists() and not as_path(file).is_file():
        raise InputError(f"{file} is a folder or a pipe; name the file of each recording")
    return file


def _read(source: Any, columns: Columns, where: Mapping[str, Any], time_unit: Any) -> Transcript:
    if isinstance(source, str | os.PathLike) and (read := reader_of(file := _file_of(source))):
        if columns or time_unit is not None:
            raise InputError(f"{file} is no table, so it takes no --column or --time-unit")
        return read(file, where)
    return read_utterance_table(source, columns, where, time_unit)


def _stretches(
    transcript: Transcript, during: Any, whole: Interval, everything: list[Interval]
) -> list[Interval]:
    if during is None:
        return everything
    stretches = []
    for name in map(str, during if isinstance(during, list | tuple) else [during]):
        if name == "all":
            stretches += everything
        elif times := _RANGE.fullmatch(name):
            onset, offset = float(times[1]), float(times[2])
            if not onset < offset or onset >= whole.offset:
                raise InputError(
                    f"--during {name} must run forwards and begin before the recording ends, at "
                    f"{whole.offset:g} s"
                )
            stretches.append(Interval(onset, min(offset, _LATEST)))
        elif (track := find_track(transcript, name, "tier or range START-END")).fault:
            raise InputError(track.fault)
        else:
            stretches += track.intervals
    if not stretches:
        raise InputError(f"--during {during} marks no stretch of {transcript.name}")
    return stretches


def _step_range(interval: Interval, length: Fraction) -> tuple[int, int]:
    """The first step that an interval overlaps, and the one after its last.

    Times are taken in whole microseconds, since in floats 0.6 / 0.2 is below 3.
    """
    onset, offset = (round(time * 10**6) * length.denominator for time in interval[:2])
    size = 10**6 * length.numerator
    return onset // size, max(-(-offset // size), onset // size + 1)


def _steps_in(stretches: list[Interval], length: Fraction, name: str) -> np.ndarray:
    """The numbers of the steps that the stretches overlap, in order."""
    ranges = joined(Interval(*_step_range(stretch, length)) for stretch in stretches)
    count = int(sum(stop - first for first, stop, _ in ranges))
    require_memory(
        f"{name}, with {count * float(length) / 3600:,.1f} hours in {counted(count, 'step')},",
        _MEMORY_A_STEP * count,
        "take a longer --step or a part with --during START-END, or check the unit of its times",
    )
    return np.concatenate([np.arange(first, stop) for first, stop, _ in ranges])


def _overlapped(steps: np.ndarray, intervals: list[Interval], length: Fraction) -> np.ndarray:
    firsts, stops = np.searchsorted(steps, [_step_range(each, length) for each in intervals]).T
    begun, ended = (np.bincount(edges, minlength=len(steps) + 1) for edges in (firsts, stops))
    return (np.cumsum(begun - ended)[:-1] > 0).astype(np.int64)


def _refuse_long_silences(transcript: Transcript, speech: list[Interval], whole: Interval) -> None:
    """Labs often annotate only some clips. Speaking in the same clips would look contingent."""
    edges = [Interval(whole.onset, whole.onset), *speech, Interval(whole.offset, math.inf)]
    pauses = np.array([after.onset - before.offset for before, after in pairwise(edges)])
    if len(usual := pauses[pauses < _LONG_SILENCE]) < _USUAL_PAUSES:
        return
    long = pauses[pauses >= max(_LONG_SILENCE, _USUAL_PAUSES * usual.mean())]
    if (share := long.sum() / (whole.offset - whole.onset)) > 0.1:
        longest = int(pauses.argmax())
        raise InputError(
            f"{share:.0%} of {transcript.name} is long silences, as from "
            f"{edges[longest].offset:.0f} s to {edges[longest + 1].onset:.0f} s, and speakers who "
            "fall silent together look contingent. Name the stretches that were annotated with "
            "--during TIER or --during START-END, or keep the silences with --during all"
        )
