"""The connected parts of a family's links, and the two linear systems that each must solve.

Let A be a part's matrix of links, with a row per state and a column per signal, and p the prior.
The family needs positive solutions of A c = p and A'd = 1. Then c_s is the probability that any one
linked state occurs and sends s, and d_t is the chance of success in state t.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from operator import or_
from typing import Any, NamedTuple

from analysis.algebra.cones import Vector, dot, is_solvable, solve
from analysis.algebra.entries import Exact, is_symbolic
from analysis.nash.lewis.links import Links, bits


class Block(NamedTuple):
    """A connected part of the links, as a matrix of 0 and 1 by `columns` and by `rows`."""

    states: tuple[int, ...]
    signals: tuple[int, ...]
    columns: tuple[Vector, ...]
    rows: tuple[Vector, ...]

    def part(self, prior: Sequence[Exact]) -> tuple[Exact, ...]:
        """The probabilities of the block's states."""
        return tuple(prior[t] for t in self.states)

    @property
    def ones(self) -> tuple[Fraction, ...]:
        return (Fraction(1),) * len(self.signals)

    def exists(self, prior: Sequence[Fraction]) -> bool:
        """Whether both systems have positive solutions."""
        columns, rows = tuple(set(self.columns)), tuple(set(self.rows))
        return is_solvable(columns, self.part(prior)) and is_solvable(rows, self.ones)

    def masses(self, prior: Sequence[Exact]) -> tuple[Exact, ...]:
        """A positive c with A c = p."""
        return _central_solution(self.columns, self.part(prior))

    def chances(self) -> tuple[Exact, ...]:
        """A positive d with A'd = 1."""
        return _central_solution(self.rows, self.ones)


def blocks(links: Links) -> list[Block]:
    """Split the links into their connected parts."""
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
    """A solution well inside the set of positive ones. Equal columns get equal shares."""
    twins = Counter(columns)
    shares = dict(zip(twins, solve(tuple(twins), target, _midpoint), strict=True))
    return tuple(shares[column] / twins[column] for column in columns)


def _midpoint(_: int, lower: list[Any], upper: list[Any]) -> Any:
    if not is_symbolic(upper):
        return (max(lower) + min(upper)) / 2
    import sympy

    return (sympy.Max(*lower) + sympy.Min(*upper)) / 2
