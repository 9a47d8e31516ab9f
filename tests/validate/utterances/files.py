"""One short visit, written as each program writes it."""

import struct

# Seconds. At steps of 0.2 s, several of these times divide badly in floats.
VISIT = {
    "CHI": [(0.1, 0.4), (1.4, 1.9), (3.0, 3.2)],
    "MOT": [(0.6, 1.2), (2.4, 2.9)],
    "FAT": [(1.7, 2.1), (3.4, 3.8)],
}
ACTIONS = [1, 1, 0, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0]
HEARD = [0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0]
ROWS = sorted((onset, offset, name) for name, track in VISIT.items() for onset, offset in track)


def elan(tiers, attributes=None, extra=""):
    """A time of None is an unaligned slot."""
    slots, body = [], ""
    for name, intervals in tiers.items():
        about = (attributes or {}).get(name, "")
        body += f'<TIER LINGUISTIC_TYPE_REF="lt" TIER_ID="{name}" {about}>\n'
        for onset, offset, *label in intervals:
            slots += [onset, offset]
            body += (
                f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{len(slots) // 2}" '
                f'TIME_SLOT_REF1="ts{len(slots) - 1}" TIME_SLOT_REF2="ts{len(slots)}">'
                f"<ANNOTATION_VALUE>{''.join(label)}</ANNOTATION_VALUE>"
                "</ALIGNABLE_ANNOTATION></ANNOTATION>\n"
            )
        body += "</TIER>\n"
    values = ("" if time is None else f'TIME_VALUE="{round(1000 * time)}"' for time in slots)
    order = "".join(f'<TIME_SLOT TIME_SLOT_ID="ts{i}" {v}/>\n' for i, v in enumerate(values, 1))
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<ANNOTATION_DOCUMENT FORMAT="3.0" VERSION="3.0" '
        'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
        'xsi:noNamespaceSchemaLocation="EAFv3.0.xsd">\n<HEADER TIME_UNITS="milliseconds"/>\n'
        f"<TIME_ORDER>\n{order}</TIME_ORDER>\n{body}{extra}</ANNOTATION_DOCUMENT>\n"
    )


def _filled(intervals, silence, end):
    time = 0
    for onset, offset, *label in intervals:
        if onset > time:
            yield time, onset, silence
        yield onset, (time := offset), label[0] if label else 'b\u0259 ""ba""'
    if time < end:
        yield time, end, silence


def textgrid(tiers, short=False, silence="", points=(), end=3.8):
    lines = [("xmin = ", 0), ("xmax = ", end), ("tiers? ", "<exists>")]
    lines += [("size = ", len(tiers) + bool(points)), ("item []:", "")]

    def start(kind, name, noun, size):
        lines.extend([("item [1]:", ""), ("class = ", f'"{kind}"'), ("name = ", f'"{name}"')])
        lines.extend([("xmin = ", 0), ("xmax = ", end), (f"{noun}: size = ", size)])

    for name, intervals in tiers.items():
        filled = list(_filled(intervals, silence, end))
        start("IntervalTier", name, "intervals", len(filled))
        for i, (onset, offset, label) in enumerate(filled, 1):
            lines += [(f"intervals [{i}]:", ""), ("xmin = ", onset), ("xmax = ", offset)]
            lines += [("text = ", f'"{label}"')]
    if points:
        start("TextTier", "beeps", "points", len(points))
        for i, time in enumerate(points, 1):
            lines += [(f"points [{i}]:", ""), ("number = ", time), ("mark = ", '""')]
    body = [f"{v}" for _, v in lines if v != ""] if short else [f"  {k}{v} " for k, v in lines]
    return 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n' + "\n".join(body) + "\n"


def binary_textgrid(tiers, end=3.8):
    data = b"ooBinaryFile\x08TextGrid" + struct.pack(">dd?i", 0, end, True, len(tiers))
    for name, intervals in tiers.items():
        data += b"\x0cIntervalTier" + struct.pack(">h", len(name)) + name.encode()
        data += struct.pack(">ddi", 0, end, len(intervals))
        data += b"".join(struct.pack(">ddh", *times, 1) + b"a" for times in intervals)
    return data


def rttm(tracks, file="visit"):
    return "".join(
        f"SPEAKER {file} 1 {onset:.3f} {offset - onset:.3f} <NA> <NA> {name} <NA> <NA>\n"
        for name, track in tracks.items()
        for onset, offset in track
    )


def table(header, time=str, delimiter=",", durations=False):
    rows = [(name, time(a), time(round(b - a, 3) if durations else b)) for a, b, name in ROWS]
    return header + "\n" + "".join(delimiter.join(row) + "\n" for row in rows)
