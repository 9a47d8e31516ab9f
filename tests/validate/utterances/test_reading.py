"""Time-stamped recordings in every format give the same steps, or a refusal that says why."""

import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.validate.utterances.files import (
    ACTIONS,
    HEARD,
    ROWS,
    VISIT,
    binary_textgrid,
    elan,
    rttm,
    table,
    textgrid,
)
from validate import InputError, TooLargeError, read_utterances

VCM = (
    '<TIER LINGUISTIC_TYPE_REF="VCM" PARENT_REF="CHI" TIER_ID="vcm@CHI"><ANNOTATION>'
    '<REF_ANNOTATION ANNOTATION_ID="a99" ANNOTATION_REF="a1"><ANNOTATION_VALUE>C</ANNOTATION_VALUE>'
    "</REF_ANNOTATION></ANNOTATION></TIER>"
)
NO_SPEAKERS = {name: [(0.8, 9.0)] for name in ("code", "code_num", "context", "on_off", "Notes")}
STRAY = [(0.9, 1.0)]
WORDS = {
    f"{name} - {level}": [part for a, b in track for part in ((a, a + 0.05), (a + 0.1, b))]
    for name, track in VISIT.items()
    for level in ("words", "phones")
}
PLAIN = table("speaker,onset,offset")


def in_ms(seconds):
    return str(round(1000 * seconds))


@pytest.fixture
def read(tmp_path):
    def run(content, speaker="CHI", **options):
        path = tmp_path / "visit"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_utterances(path, speaker, **options)

    return run


SAME = {
    "elan": (elan(VISIT), {}),
    "elan with tiers that are no speakers": (elan(VISIT | NO_SPEAKERS, extra=VCM), {}),
    "elan with an unaligned subdivision": (
        elan(VISIT | {"parts": [(0.6, None), (None, 1.2)]}, {"parts": 'PARENT_REF="MOT"'}),
        {},
    ),
    "elan with further tiers of speakers": (
        elan(VISIT | {"hands": STRAY, "face@MOT": STRAY}, {"hands": 'PARTICIPANT="CHI"'}),
        {},
    ),
    "elan by participant": (
        elan(
            {f"tx{i}": track for i, track in enumerate(VISIT.values())},
            {f"tx{i}": f'PARTICIPANT="{name}"' for i, name in enumerate(VISIT)},
        ),
        {},
    ),
    "elan with named others": (elan(VISIT | {"toys": STRAY}), {"others": "mot, FAT"}),
    "elan with speakers as labels": (elan({"who": ROWS}), {}),
    "long textgrid": (textgrid(VISIT, points=[0.9]), {}),
    "short textgrid": (textgrid(VISIT, short=True, silence="silent", points=[0.9]), {}),
    "utf-16 textgrid": (textgrid(VISIT).replace("\n", "\r\n").encode("utf-16"), {}),
    "binary textgrid": (binary_textgrid(VISIT), {}),
    "textgrid with an exponent": (textgrid(VISIT).replace("= 0.1 ", "= 1e-05 "), {}),
    "textgrid with rounding": (textgrid(VISIT).replace("0.6 ", "0.5999999999999999 "), {}),
    "textgrid with words": (textgrid(VISIT | {"words": STRAY, "MOT - words": STRAY}), {}),
    "textgrid from an aligner": (textgrid(WORDS), {}),
    "textgrid with speakers as labels": (textgrid({"turns": ROWS, "topic": STRAY}), {}),
    "rttm": (";; a comment\n" + rttm(VISIT | {"SPEECH": [(0.0, 3.8)]}), {}),
    "rttm of two": (rttm(VISIT) + rttm({"MOT": STRAY}, "b"), {"where": {"file": "visit"}}),
    "table": (PLAIN, {}),
    "table with title and total": ("Visit 3\n\n" + PLAIN + "Total,,9\nchecked twice,,\n", {}),
    "durations": (table("Talker,Start (s),Dur", durations=True), {}),
    "milliseconds": (table("who,start_ms,end_ms", in_ms), {}),
    "given unit": (table("speaker_type,segment_onset,segment_offset", in_ms), {"time_unit": "ms"}),
    "corrected unit": (table("speaker,onset_ms,offset_ms"), {"time_unit": "s"}),
    "frames": (table("speaker,from,to", lambda t: str(round(30 * t))), {"time_unit": "1/30"}),
    "decimal commas": (table("speaker;begin;end", lambda t: f"{t:.3f}".replace(".", ","), ";"), {}),
    "clock": (table("speaker,onset,offset", lambda t: f"00:00:{t:06.3f}"), {}),
    "datavyu": (table("speaker,onset,offset", lambda t: f"00:00:{t:06.3f}".replace(".", ":")), {}),
    "elan export": (table("Tier\tBegin Time - ss.msec\tEnd Time - ss.msec", str, "\t"), {}),
    "own names": (
        table("wer,von,bis"),
        {"columns": {"speaker": "wer", "onset": "von", "offset": "bis"}},
    ),
}


@pytest.mark.parametrize(("content", "options"), SAME.values(), ids=SAME)
def test_every_form_gives_the_same_steps(read, content, options):
    recording = read(content, **options)
    assert (recording.actions.tolist(), recording.heard.tolist()) == (ACTIONS, HEARD)
    assert len(recording.others) == 2


REFUSED = [
    (elan(VISIT, extra=VCM), {"speaker": "KID"}, "no speaker 'KID'.* are CHI, MOT, FAT; it also"),
    (elan(VISIT), {"speaker": None}, "--speaker.* are CHI, MOT, FAT"),
    (elan(VISIT), {"others": ["CHI"]}, "cannot be both"),
    (elan(VISIT, extra=VCM), {"others": "vcm@CHI"}, "no times of its own; name CHI"),
    (elan(VISIT | {"toys": STRAY}), {}, "toys may or may not.*--others MOT,FAT$"),
    (elan({"CHI": VISIT["CHI"], "kind": VISIT["CHI"]}), {}, "kind may or may not"),
    (elan({"CHI": VISIT["CHI"], **NO_SPEAKERS}), {}, "no speaker but CHI"),
    (elan(VISIT | {"MOT": [(None, 1.0)]}), {}, "a4 .* of tier MOT is not aligned"),
    (elan(VISIT | {"CHI": []}), {}, "CHI has no utterances"),
    (elan(VISIT)[:-90], {}, "cannot read .* open it in ELAN"),
    (elan(VISIT), {"time_unit": "ms"}, "is no table"),
    (elan(VISIT), {"step": 0}, "step, in seconds, must be from"),
    (elan(VISIT), {"during": "9-12"}, "before the recording ends"),
    (textgrid(VISIT, short=True)[:-30], {}, "cut short"),
    (textgrid(VISIT).replace("xmin = 0 ", "xmin = -1 "), {}, "negative time"),
    (textgrid({"turns": ROWS}), {"speaker": "KID"}, "'turns' has the labels CHI, MOT, FAT"),
    (textgrid({"turns": ROWS, "to": ROWS}), {}, "--where tier=NAME"),
    (rttm(VISIT) + rttm(VISIT, "b"), {}, r"2 recordings \(visit, b\).*--where file=visit"),
    (rttm(VISIT) + "SPEAKER visit 1 2.0\n", {}, "line 8"),
    (table("speaker,onset,offset", in_ms), {}, "--time-unit ms"),
    (table("speaker,onset_ms,offset_ms"), {}, "would last 0.0004 seconds"),
    (table("speaker,onset,offset", durations=True), {}, "line 4: .*--column duration="),
    (table("speaker,von,bis"), {}, "no column 'onset'.*'von'.*--column onset=NAME"),
    ("speaker;onset;offset\nCHI;1,200;1,400\nMOT;2,100;2,500", {}, "line 2: .*--time-unit"),
    (PLAIN + "MOT,soon,5\n", {}, "line 9: onset is 'soon'"),
    (PLAIN + "MOT,,\n", {}, "line 9: onset is empty"),
    (PLAIN + ",4,5\n", {}, "line 9: the speaker is empty"),
    ("file,speaker,onset,offset\na,CHI,1,2\nb,MOT,2,3", {}, "--where 'file=a'"),
    (PLAIN + "".join(f"CHI,{a + 0.05},{b}\n" for a, b in VISIT["CHI"]), {}, "several recordings"),
    ("", {}, "is empty"),
    ("action,heard\n1,0\n", {}, "a row for each step"),
]


@pytest.mark.parametrize(("content", "options", "cause"), REFUSED, ids=[r[2] for r in REFUSED])
def test_refusals_name_the_cause(read, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **options)


def test_what_was_left_out_is_noted(read):
    assert read(elan(VISIT | {"code": STRAY}, extra=VCM)).notes == (
        "left out what is no speaker (code)",
        "left out dependent tiers (vcm@CHI)",
    )


def test_a_point_tier_is_heard_if_it_is_named(read):
    recording = read(textgrid(VISIT, points=[0.6, 3.8]), others="beeps")
    assert np.flatnonzero(recording.heard).tolist() == [3, 19]


@pytest.mark.parametrize(("content", "extra"), [(elan(VISIT), "elan"), (textgrid(VISIT), "praat")])
def test_a_missing_extra_is_named(read, monkeypatch, content, extra):
    monkeypatch.setitem(sys.modules, "pympi", None)
    with pytest.raises(InputError, match=rf"pip install 'exactlearn\[{extra}\]'"):
        read(content)


def test_data_frames_and_workbooks(tmp_path):
    frame = pd.DataFrame(ROWS, columns=["start", "end", "speaker"])
    frame.to_excel(tmp_path / "visit.xlsx")
    single = frame.astype({"start": "float32", "end": "float32"})
    spans = frame.assign(**{c: pd.to_timedelta(frame[c], unit="s") for c in ("start", "end")})
    spans.to_csv(tmp_path / "spans.csv")
    for source in (single, frame.to_dict("records"), *tmp_path.iterdir()):
        recording = read_utterances(source, "CHI")
        assert (recording.actions.tolist(), recording.heard.tolist()) == (ACTIONS, HEARD)


def test_a_recording_too_long_for_memory(read):
    content = PLAIN + "MOT,1700000000.5,1700000001\n"
    with pytest.raises(TooLargeError, match=r"472,222\.2 hours.*--during"):
        read(content)
    assert read(content, during="0-3.8").heard.tolist() == HEARD


def test_clips_of_a_long_recording(read):
    starts = range(600, 4200, 600)
    tiers = {n: [(a + s, b + s) for s in starts for a, b in track] for n, track in VISIT.items()}
    content = elan(tiers | {"code": [(start, start + 3.8) for start in starts]})
    with pytest.raises(InputError, match=r"99% of .* long silences.*--during TIER"):
        read(content)
    clips = read(content, during="code")
    assert (clips.actions.tolist(), clips.heard.tolist()) == (ACTIONS * 6, HEARD * 6)
    assert clips.times[[0, 19]].tolist() == [600, 1200]
    assert len(read(content, during="all").actions) == 18_019


@given(
    st.lists(st.tuples(st.integers(0, 60), st.integers(1, 40)), min_size=2, max_size=4),
    st.sampled_from([Fraction(1, 10), Fraction(1, 5), Fraction(3, 10), Fraction(1, 30), 1]),
)
def test_steps_follow_the_definition_in_exact_arithmetic(utterances, step):
    focal, *others = spans = [(Fraction(a, 20), Fraction(a + b, 20)) for a, b in utterances]
    rows = [
        {"speaker": "MOT" if i else "CHI", "onset": float(a), "duration": float(b - a)}
        for i, (a, b) in enumerate(spans)
    ]
    recording = read_utterances(rows, "CHI", step=float(step))
    starts = [k * step for k in range(200) if k * step < max(b for _, b in spans)]
    assert recording.actions.tolist() == [focal[0] < t + step and focal[1] > t for t in starts]
    assert recording.heard.tolist() == [any(t <= a < t + step for a, _ in others) for t in starts]
