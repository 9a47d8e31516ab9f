"""Choosing the focal speaker's track and the others', among tracks that may hold anything.

A tier of notes or of words that was taken for a speaker would make up responses. So a tier counts
only if its name or its participant shows a speaker, or if no other could be one.
"""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from exactlearn_core.errors import InputError
from exactlearn_core.tables.cells import as_label, may_be_missing
from validate.utterances.tracks import Track, Transcript, joined, tracks_by_label

# The codes of CHAT, ACLEW, LENA and voice type classifiers, and plain words.
_SPEAKER = re.compile(
    r"(k?chi|och|mot|fat|inv|exp|par|sib|bro|sis|gr[amf]|adu|fem|mal|[fm]an|c[hx]n"
    r"|(other.?)?(child|adult)|infant|baby|mother|father|m[ou]m|dad|parent|caregiver|sibling"
    r"|experimenter|robot|partner|teacher|[a-z])[ _-]?\d*"
    r"|([fmu][acu]|ee|speaker|spk|talker)[ _-]?\d+|speaker[ _-][a-z]",
    re.IGNORECASE,
)
_OTHER_WORD = re.compile(
    r"(code|coding|context|note|comment|remark|word|phone|phoneme|syllable|translation|gloss|gaze"
    r"|gesture|noise|music|silence|activity|trial|phase|condition|task|vcm|xds|lex|mwu)s?"
)
# SPEECH overlaps every speaker, and CRY, CNS and NCS class the child's own sounds.
_OTHER_NAME = re.compile(r"on_off|(non.?)?speech|sil|cry|cns|ncs|tv[nf]?|no[nf]", re.IGNORECASE)
_WORD_TIER = re.compile(r"(.+?)[ _-]+words?|words?@(.+)", re.IGNORECASE)
_PAUSE_BETWEEN_UTTERANCES = 0.3
_MOST_LABELLED_SPEAKERS = 12


def choose_speakers(
    transcript: Transcript, speaker: object, others: Sequence[object] | str | None
) -> tuple[Track, list[Track]]:
    """The focal track and the others'. The transcript's notes get what was left out."""
    if transcript.has_tiers:
        _add_utterances_from_words(transcript)
        _split_tier_of_speakers(transcript, speaker)
    if speaker is None:
        raise InputError(f"name the focal speaker with --speaker; {_those_found(transcript)}")
    focal = find_track(transcript, speaker)
    if others is None:
        chosen = _usual_others(transcript, focal)
    else:
        names = others if isinstance(others, list | tuple | set) else [others]
        names = [part for name in names for part in _split(transcript, str(name))]
        chosen = list({id(t): t for t in (find_track(transcript, n) for n in names)}.values())
    if any(track is focal for track in chosen):
        raise InputError(f"{focal.name} cannot be both the focal speaker and one of the others")
    for track in (focal, *chosen):
        _require_usable(transcript, track)
    if not focal.intervals:
        raise InputError(f"{focal.name} has no utterances; {_those_found(transcript)}")
    if not any(track.intervals for track in chosen):
        raise InputError(
            f"no speaker but {focal.name} is heard; name the others with --others; "
            + _those_found(transcript)
        )
    if focal.name == "CHI" and _named(transcript, "KCHI"):
        transcript.notes.append("beside KCHI, the key child, CHI usually means other children")
    return focal, chosen


def find_track(transcript: Transcript, name: object, noun: str = "speaker") -> Track:
    found = _named(transcript, name)
    if not found:
        raise InputError(f"there is no {noun} {str(name)!r}; {_those_found(transcript)}")
    if len(found) > 1:
        raise InputError(
            f"in {transcript.name}, {name} may be any of the tiers {_names(found)}; name one, and "
            "rename tiers that share a name"
        )
    return found[0]


def _named(transcript: Transcript, name: object) -> list[Track]:
    """The tracks with this name; failing that, in another case, or with it as their participant."""
    tracks, label = transcript.tracks, as_label(name)
    return (
        [track for track in tracks if track.name == label]
        or [track for track in tracks if track.name.casefold() == label.casefold()]
        or [t for t in tracks if _owner(t) == label.casefold() != "" and not why_no_speaker(t)]
    )


def _split(transcript: Transcript, names: str) -> list[str]:
    return [names] if _named(transcript, names) else names.split(",")


def _owner(track: Track) -> str:
    return (track.participant or track.name.partition("@")[2]).casefold()


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def why_no_speaker(track: Track) -> str:
    """What the track is, in the plural, if it is plainly not someone's utterances."""
    is_other = _OTHER_NAME.fullmatch(track.name) or may_be_missing(track.name)
    if is_other or any(map(_OTHER_WORD.fullmatch, _words(track.name))):
        return track.kind or "what is no speaker"
    return track.kind or ("" if track.intervals or track.fault else "empty tiers")


def _usual_others(transcript: Transcript, focal: Track) -> list[Track]:
    left_out: dict[str, list[Track]] = defaultdict(list)
    candidates: list[Track] = []
    owners = {track.name.casefold() for track in transcript.tracks} | {_owner(focal)}
    for track in transcript.tracks:
        if track is focal:
            continue
        reason = why_no_speaker(track)
        is_about_another = _owner(track) in owners - {"", track.name.casefold()}
        if is_about_another and not _SPEAKER.fullmatch(track.name):
            reason = reason or "further tiers of a speaker"
        (left_out[reason] if reason else candidates).append(track)
    transcript.notes += [f"left out {why} ({_names(tracks)})" for why, tracks in left_out.items()]

    def is_sure(track: Track) -> bool:
        if _SPEAKER.fullmatch(track.name):
            return True
        is_namesake = set(_words(focal.name)) <= set(_words(track.name))
        if is_namesake or not track.name.isprintable() or _coincide(track, focal):
            return False
        is_only_tier = _owner(track) and list(map(_owner, candidates)).count(_owner(track)) == 1
        return bool(is_only_tier) or not transcript.has_tiers or len(candidates) == 1

    if unsure := [track for track in candidates if not is_sure(track)]:
        example = [track for track in candidates if is_sure(track)] or candidates
        raise InputError(
            f"in {transcript.name}, {_names(unsure)} may or may not be other speakers; name those "
            f"that are, as in --others {shlex.quote(','.join(track.name for track in example))}"
        )
    return candidates


def _coincide(first: Track, second: Track) -> bool:
    """Whether nearly all of one track lies within the other, as words lie within utterances."""
    for inner, outer in ((first, second), (second, first)):
        if len(inner.intervals) >= 3:
            edges = [time for interval in joined(outer.intervals) for time in interval[:2]]
            middles = [(onset + offset) / 2 for onset, offset, _ in inner.intervals]
            if np.mean(np.searchsorted(edges, middles) % 2) > 0.9:
                return True
    return False


def _add_utterances_from_words(transcript: Transcript) -> None:
    """Forced aligners give a speaker only tiers such as "CHI - words" and "CHI - phones"."""
    for track in list(transcript.tracks):
        match = _WORD_TIER.fullmatch(track.name)
        if match and not track.kind and not _named(transcript, name := match[1] or match[2]):
            utterances = joined(track.intervals, _PAUSE_BETWEEN_UTTERANCES)
            transcript.tracks.append(Track(name, utterances, name, fault=track.fault))
            transcript.notes.append(
                f"joined {track.name!r} into utterances, which a pause of "
                f"{_PAUSE_BETWEEN_UTTERANCES} s ends"
            )


def _labelled_tiers(transcript: Transcript) -> list[tuple[Track, list[Track]]]:
    """The tiers whose labels may be the speakers, each with its track for each label."""
    tiers = [track for track in transcript.tracks if track.intervals and not track.kind]
    if not transcript.has_tiers or any(_SPEAKER.fullmatch(tier.name) for tier in tiers):
        return []
    split = ((tier, tracks_by_label(tier.intervals)) for tier in tiers)
    return [(tier, parts) for tier, parts in split if 1 < len(parts) <= _MOST_LABELLED_SPEAKERS]


def _split_tier_of_speakers(transcript: Transcript, speaker: object) -> None:
    if speaker is None or _named(transcript, speaker):
        return
    wanted = as_label(speaker).casefold()
    found = [
        (tier, parts)
        for tier, parts in _labelled_tiers(transcript)
        if any(part.name.casefold() == wanted for part in parts)
    ]
    if len(found) > 1:
        raise InputError(
            f"in {transcript.name}, {speaker} is a label in the tiers "
            f"{_names([tier for tier, _ in found])}; choose one with --where tier=NAME"
        )
    for tier, parts in found:
        if tier.fault:
            raise InputError(tier.fault)
        transcript.tracks = parts
        transcript.notes.append(f"took the labels of tier {tier.name!r} as the speakers")


def _require_usable(transcript: Transcript, track: Track) -> None:
    if track.fault:
        raise InputError(track.fault)
    for onset, offset, _ in track.intervals:
        if not 0 <= onset <= offset:
            raise InputError(
                f"in {transcript.name}, {track.name} has an utterance from {onset} s to {offset} s"
            )
    # A class such as FEM may be several people, so a few overlaps are no fault.
    distinct = set(track.intervals)
    if (overlaps := len(distinct) - len(joined(distinct))) > max(2, len(distinct) / 5):
        raise InputError(
            f"in {transcript.name}, {overlaps:,} utterances of {track.name} overlap others of "
            f"{track.name}, as if it held several recordings; choose one with --where COLUMN=VALUE"
        )


def _those_found(transcript: Transcript) -> str:
    speakers = [track for track in transcript.tracks if not why_no_speaker(track)]
    text = f"the speakers found in {transcript.name} are {_names(speakers) or 'none'}"
    for tier, parts in _labelled_tiers(transcript):
        text += f"; tier {tier.name!r} has the labels {_names(parts)}"
    rest = [track for track in transcript.tracks if why_no_speaker(track)]
    return text + f"; it also has {_names(rest)}" * bool(rest) + transcript.hint


def _names(tracks: Sequence[Track]) -> str:
    return ", ".join([track.name[:40] for track in tracks[:40]] + ["..."] * (len(tracks) > 40))
