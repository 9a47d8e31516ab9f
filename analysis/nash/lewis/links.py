"""The links that define a family of equilibria, and the kind and stability that they imply.

A state and a signal are *linked* if the state sends the signal and the signal leads to the state's
action, both with positive probability. *Synonyms* are signals linked to the same state. A *homonym*
is a signal linked to several states.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import TypeAlias

from analysis.algebra.entries import Exact
from analysis.nash.kinds import Kind, Stability

# For each signal, the states linked to it, as the bits of an integer.
Links: TypeAlias = tuple[int, ...]


def bits(mask: int) -> Iterator[int]:
    """The positions of the set bits, from the lowest."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def mask_of(positions: Iterable[int]) -> int:
    return sum(1 << position for position in positions)


def unlinked_states(links: Links, states: int) -> list[int]:
    """The states that have no link, and so never succeed."""
    return list(bits(~reduce(or_, links) & (1 << states) - 1))


def tie_classes(prior: Sequence[Exact]) -> list[list[int]]:
    """The states, grouped by equal probability."""
    classes: dict[Exact, list[int]] = {}
    for state, probability in enumerate(prior):
        classes.setdefault(probability, []).append(state)
    return list(classes.values())


def meanings_text(links: Links) -> str:
    """Each signal's linked states.

    >>> meanings_text((0b001, 0b110, 0))
    '0 | 1,2 | -'
    """
    return " | ".join(",".join(map(str, bits(column))) or "-" for column in links)


def kind_and_stability(links: Links, states: int, binding: bool) -> tuple[Kind, Stability]:
    """Classify a family, by the stability test of docs/theory/equilibria.md.

    An unlinked state can be at most as likely as success. `binding` says whether one is exactly
    that likely.
    """
    linked = with_synonyms = in_homonyms = 0
    in_every_signal = everyone = (1 << states) - 1
    for column in filter(None, links):
        with_synonyms |= linked & column
        linked |= column
        in_every_signal &= column
        # Clearing the lowest bit leaves something if the signal has several states.
        if column & column - 1:
            in_homonyms |= column
    if binding or in_every_signal:
        kind = Kind.TOTAL_POOLING
    else:
        kind = Kind.PARTIAL_POOLING if in_homonyms or linked != everyone else Kind.SIGNALING
    spare_state, spare_signal, has_choice = linked != everyone, 0 in links, len(links) > 1
    if (
        with_synonyms & in_homonyms
        or (spare_signal and (spare_state or in_every_signal))
        or (binding and has_choice)
    ):
        return kind, Stability.UNSTABLE
    if with_synonyms or in_homonyms or spare_signal or binding or (spare_state and has_choice):
        return kind, Stability.NEUTRAL
    return kind, Stability.STRICT
