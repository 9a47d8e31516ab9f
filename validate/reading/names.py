"""The usual headings of the columns that give a log its structure."""

import re
from collections.abc import Sequence

from exactlearn_core.tables.headings import bare_key

# Each list has the surest name first.
RUN = ("run", "replicate", "replication", "repetition", "rep", "simulation", "sim")
PAIR = ("pair", "dyad", "couple", "idinsubsession", "group", "team")
PERSON = ("subject", "subj", "sub", "participant", "ppt", "pp", "infant", "child", "pid", "sid")
SEED = ("seed", "randomseed", "rngseed")
# These may hold different learners, or be stretches of one learner's life.
STRETCH = ("session", "episode", "file", "filename", "sheet")
PHASE = ("block", "phase", "stage", "day")
COUNTER = ("round", "period", "step", "timestep", "tick", "ticks", "trial")
PLAYER = ("player", "agent", "idingroup")
SENDER = ("sender", "speaker", "director", "signaler", "signaller", "whosent", "sentby")
RECEIVER = ("receiver", "listener", "hearer", "matcher", "partner")
ROLE = ("role", "issender", "idingroup")

_ENDING = "(id|no|nr|num|number|index|idx|code|name|label|idinsession)?"


def named(headings: Sequence[str], *kinds: Sequence[str]) -> list[str]:
    """The headings that have one of these names, perhaps with an ending such as "id".

    >>> named(["subjID", "rt", "[run number]"], RUN, PERSON)
    ['[run number]', 'subjID']
    """
    keys = sorted(((bare_key(heading), heading) for heading in headings), key=lambda k: len(k[0]))
    found = (
        heading
        for kind in kinds
        for name in kind
        for key, heading in keys
        if key.startswith(name) and re.fullmatch(_ENDING, key[len(name) :])
    )
    return list(dict.fromkeys(found))
