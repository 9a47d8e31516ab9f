"""The links between states and signals that define a family, and what follows from them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from operator import or_
from typing import Any, NamedTuple, TypeAlias

from analysis.entries import Exact, is_symbolic
from analysis.nash.cones import Vector, dot, is_solvable, solve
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
    return list(bits(~reduce(or_, links) & (1 << states) - 1))


def tie_classes(prior: Sequence[Exact]) -> list[list[int]]:
    """The states, grouped by equal probability."""
    classes: dict[Exact, list[int]] = {}
    for state, probability in enumerate(prior):
        classes.setdefault(probability, []).append(state)
    return list(classes.values())


def describe(links: Links) -> str:
    """Each signal's linked states.

    >>> describe((0b001, 0b110, 0))
    '0 | 1,2 | -'
    """
    return " | ".join(",".join(map(str, bits(column))) or "-" for column in links)


def kind_and_stability(links: Links, states: int, crowded: bool) -> tuple[Kind, Stability]:
    """Classify a family. It is `crowded` if an unlinked state is as likely as success."""
    linked = with_synonyms = in_homonyms = 0
    in_every_signal = everyone = (1 << states) - 1
    for column in filter(None, links):
        with_synonyms |= linked & column
        linked |= column
        in_every_signal &= column
        if column & column - 1:
            in_homonyms |= column
    if crowded or in_every_signal:
        kind = Kind.TOTAL_POOLING
    else:
        kind = Kind.PARTIAL_POOLING if in_homonyms or linked != everyone else Kind.SIGNALING
    spare_state, spare_signal, has_choice = linked != everyone, 0 in links, len(links) > 1
    if (
        with_synonyms & in_homonyms
        or (spare_signal and (spare_state or in_every_signal))
        or (crowded and has_choice)
    ):
        return kind, Stability.UNSTABLE
    if with_synonyms or in_homonyms or spare_signal or crowded or (spare_state and has_choice):
        return kind, Stability.NEUTRAL
    return kind, Stability.STRICT


class Block(NamedTuple):
    """A connected part of the links, as a matrix of 0 and 1 by `columns` and by `rows`."""

    states: tuple[int, ...]
    signals: tuple[int, ...]
    columns: tuple[Vector, ...]
    rows: tuple[Vector, ...]

    def part(self, prior: Sequence[Exact]) -> tuple[Exact, ...]:
        return tuple(prior[t] for t in self.states)

    @property
    def ones(self) -> tuple[Fraction, ...]:
        return (Fraction(1),) * len(self.signals)

    def exists(self, prior: Sequence[Fraction]) -> bool:
        columns, rows = tuple(set(self.columns)), tuple(set(self.rows))
        return is_solvable(columns, self.part(prior)) and is_solvable(rows, self.ones)

    def masses(self, prior: Sequence[Exact]) -> tuple[Exact, ...]:
        """A positive c with A c = p: the probability of each signal and each of its states."""
        return _central_solution(self.columns, self.part(prior))

    def chances(self) -> tuple[Exact, ...]:
        """A positive d with A'd = 1: each state's chance of success."""
        return _central_solution(self.rows, self.ones)


def blocks(links: Links) -> list[Block]:
    parts: list[int] = []
    for column in filter(None, links):
        touched = [part for part in parts if part & column]
        parts = [part for part in parts if not part & column] + [reduce(or_, touched, column)]
    return [
        _block(part, tuple((s, column) for s, column in enumerate(links) if column & part))
        for part in parts
    ]


@lru_cache(maxsize=2**14)
def _block(part: int, links: tuple[tuple[int, int], ...]) -> Block:
    states = tuple(bits(part))
    columns = tuple(tuple(column >> t & 1 for t in states) for _, column in links)
    return Block(states, tuple(s for s, _ in links), columns, tuple(zip(*columns, strict=True)))


def rate_of(links: Links, prior: Sequence[Exact]) -> Exact:
    """The success rate of a family that exists."""
    return sum(dot(block.chances(), block.part(prior)) for block in blocks(links))


@lru_cache(maxsize=2**14, typed=True)
def _central_solution(columns: tuple[Vector, ...], target: tuple[Exact, ...]) -> tuple[Exact, ...]:
    twins = Counter(columns)
    shares = dict(zip(twins, solve(tuple(twins), target, _midpoint), strict=True))
    return tuple(shares[column] / twins[column] for column in columns)


def _midpoint(_: int, lower: list[Any], upper: list[Any]) -> Any:
    if not is_symbolic(upper):
        return (max(lower) + min(upper)) / 2
    import sympy

    return (sympy.Max(*lower) + sympy.Min(*upper)) / 2
