"""Matching the names of wanted columns to a table's own headings."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from exactlearn_core.errors import InputError

_NOTE = re.compile(r"(?<=\w)\s*[(\[\n].*", re.DOTALL)
# oTree puts the owner of a field before it, and R puts an X before a heading such as [step].
_OWNER = re.compile(r"^(.*\b(player|group|subsession)|X)\.(?=\w)")


@lru_cache(maxsize=2**12)
def heading_key(heading: str) -> str:
    """The same for headings that differ only in case, spaces and underscores."""
    return re.sub(r"[\s_\ufeff\u200b]+", "", unicodedata.normalize("NFKC", heading)).casefold()


@lru_cache(maxsize=2**12)
def bare_key(heading: str) -> str:
    """`heading_key` without punctuation, a note after the name, or an owner before it.

    >>> [bare_key(heading) for heading in ("State (secret)", "group.state", "[run number]")]
    ['state', 'state', 'runnumber']
    """
    return re.sub(r"\W", "", heading_key(_OWNER.sub("", _NOTE.sub("", heading.strip()))))


def matching(name: str, headings: Sequence[str]) -> list[str]:
    """The headings that are `name`; failing those, the ones that are `name` when bare."""
    if exact := [heading for heading in headings if heading_key(heading) == heading_key(name)]:
        return exact
    ends = [h for h in headings if heading_key(h).endswith("." + heading_key(name))]
    bare = [heading for heading in headings if bare_key(heading) == heading_key(name)]
    return ends if "." in name else bare


def find_heading(name: str, own: str, headings: Sequence[str], source: str) -> str:
    """The one heading that matches `own`, the user's word for the column that we call `name`."""
    found = matching(own, headings)
    if not found:
        raise no_such_columns({name: own}, headings, source)
    if len(found) == 1:
        return found[0]
    if len(set(map(heading_key, found))) == 1:
        raise InputError(
            f"{source} has {len(found)} columns named {own!r}; rename one or, if runs stand side "
            "by side, put them below each other (in NetLogo, choose the table output)"
        )
    raise InputError(
        f"in {source}, {' and '.join(map(repr, found[:4]))} may each be {name}; choose one with "
        f"--column {name}=NAME"
    )


def no_such_columns(missing: dict[str, str], headings: Sequence[str], source: str) -> InputError:
    first = next(iter(missing))
    return InputError(
        f"{source} has no column {' or '.join(map(repr, missing.values()))}; "
        f"{columns_found(headings)}. Map yours with --column {first}=NAME, or "
        f"columns={{{first!r}: NAME}} in Python"
    )


def columns_found(headings: Sequence[str]) -> str:
    shown = ", ".join(repr(heading)[:60] for heading in headings[:50] if heading.strip())
    return f"the columns found are {shown or 'none'}"


def distinct_headings(header: Iterable[object]) -> list[str]:
    """A repeated heading gets a space added, so that it is another dict key and still matches."""
    headings: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for cell in header:
        heading = str(cell).strip()
        repeats[heading] = repeats.get(heading, -1) + 1
        headings[heading + " " * repeats[heading]] = None
    return list(headings)
