"""Matching the columns that are wanted to a table's own headings."""

import re
from collections.abc import Iterable, Mapping, Sequence

from exactlearn_core.errors import InputError


class Wanted:
    """The names to look for in a header."""

    def __init__(
        self, required: Sequence[str], optional: Sequence[str], columns: Mapping[str, str]
    ) -> None:
        known = [*required, *optional]
        if not isinstance(columns, Mapping):
            raise InputError(f"columns must be a dict such as {{{known[0]!r}: 'mine'}}")
        if unknown := [name for name in columns if name not in known]:
            raise InputError(f"{unknown[0]!r} is no column to map; those are {', '.join(known)}")
        self.needed = {name: name for name in required} | dict(columns)
        taken = set(map(heading_key, self.needed.values()))
        if len(taken) < len(self.needed):
            pairs = ", ".join(f"{name}={own}" for name, own in self.needed.items())
            raise InputError(f"one column cannot serve twice: {pairs}")
        self.all = {name: name for name in optional if heading_key(name) not in taken} | self.needed

    def missing(self, header: Iterable[object]) -> list[str]:
        keys = set(map(heading_key, header))
        return [name for name, own in self.needed.items() if heading_key(own) not in keys]

    def positions(self, header: Sequence[object], source: str) -> dict[str, int]:
        if missing := self.missing(header):
            names = " or ".join(repr(self.needed[name]) for name in missing)
            found = ", ".join(repr(cell)[:40] for cell in header[:50] if cell != "") or "none"
            raise InputError(
                f"{source} has no column {names}; the columns found are {found}. Map yours with "
                f"--column {missing[0]}=NAME, or columns={{{missing[0]!r}: NAME}} in Python"
            )
        places = {}
        for name, own in self.all.items():
            matches = [i for i, cell in enumerate(header) if heading_key(cell) == heading_key(own)]
            if len(matches) > 1:
                raise InputError(f"{source} has {len(matches)} columns named {own!r}; rename one")
            if matches:
                places[name] = matches[0]
        return places


def heading_key(name: object) -> str:
    return re.sub(r"[\s_\ufeff\u200b]+", "", str(name)).casefold()
