"""Finding the values of a symbolic prior at which a family of equilibria exists.

Each block of the links asks some linear forms of the prior to be 0 and others to be positive. Each
unlinked state must also be at most as likely as success. Importing this module imports SymPy.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from operator import sub
from typing import Any, NamedTuple

import sympy

from analysis.algebra.cones import Vector, dot, primitive_vector, solvability
from analysis.algebra.regions import Coefficients, Region
from analysis.games.game import SignalingGame
from analysis.nash.lewis.blocks import Block, blocks
from analysis.nash.lewis.links import Links, kind_and_stability, unlinked_states
from exactlearn_core.errors import InputError


@dataclass(frozen=True)
class Case:
    """A set of priors at which a family exists with one kind and one stability."""

    region: Region
    rate: Coefficients
    binding: bool  # whether an unlinked state is exactly as likely as success
    rivals: tuple[Any, ...] = ()  # if several states could be that one, their probabilities

    @cached_property
    def success_rate(self) -> Any:
        return self.region.formula(self.rate)

    @cached_property
    def condition(self) -> Any:
        if not self.rivals:
            return self.region.condition
        likeliest = sympy.Max(*self.rivals, evaluate=False)
        tie = sympy.Eq(likeliest, self.success_rate, evaluate=False)
        return sympy.And(self.region.condition, tie)

    @cached_property
    def is_generic(self) -> bool:
        return not self.rivals and self.region.is_generic

    def is_success_rate(self, probability: Any) -> bool:
        margin = list(map(sub, self.rate, self.region.coefficients(probability)))
        return self.region.closure.vanishes(primitive_vector(margin))


class _Requirements(NamedTuple):
    """What one block asks of the prior, and its share `rate / denominator` of the success rate."""

    zero: list[Vector]
    positive: list[Vector]
    rate: Vector
    denominator: int


class SymbolicPrior:
    """A game's prior as linear forms, on the domain where it is positive and sums to 1."""

    def __init__(self, game: SignalingGame) -> None:
        self.prior = game.prior
        self.domain = Region.assuming(game.prior, [sum(game.prior) - 1])
        if self.domain.is_empty:
            raise InputError("no values of its symbols make every entry of the prior positive")
        entries = list(map(self.domain.coefficients, game.prior))
        self._scale = math.lcm(*(x.denominator for entry in entries for x in entry))
        self._whole = [tuple(int(x * self._scale) for x in entry) for entry in entries]
        # Many patterns of links have the same components, and differ in their synonyms alone.
        self._requirements = cache(self._requirements_of)
        self._cases = cache(self._cases_of)

    def form(self, weights: Sequence[int], states: Sequence[int]) -> Vector:
        """A weighted sum of the probabilities of some states, up to a positive factor."""
        return _weighted_sum(weights, [self._whole[t] for t in states])

    def cases(self, links: Links) -> list[Case]:
        """The family's cases: none, one, or two if a tie changes its kind or stability."""
        size = len(self.prior)
        tie_matters = kind_and_stability(links, size, False) != kind_and_stability(
            links, size, True
        )
        return self._cases(tuple(sorted(set(links) - {0})), tie_matters)

    def _requirements_of(self, block: Block) -> _Requirements:
        tests = solvability(block.columns)
        *chances, denominator = primitive_vector([*block.chances(), Fraction(1)])
        return _Requirements(
            [self.form(line, block.states) for line in tests.lines],
            [self.form(ray, block.states) for ray in tests.rays],
            self.form(chances, block.states),
            denominator,
        )

    def _cases_of(self, links: Links, tie_matters: bool) -> list[Case]:
        parts = [self._requirements(block) for block in blocks(links)]
        region = self.domain.where(
            zero=(form for part in parts for form in part.zero),
            positive=(form for part in parts for form in part.positive),
        )
        if region.is_empty:
            return []
        denominator = math.lcm(*(part.denominator for part in parts))
        total = _weighted_sum(
            [denominator // p.denominator for p in parts], [p.rate for p in parts]
        )
        rate = tuple(Fraction(x, denominator * self._scale) for x in total)
        # By how much the success rate exceeds each unlinked state's probability.
        margins = {
            t: _weighted_sum((1, -denominator), (total, self._whole[t]))
            for t in unlinked_states(links, len(self.prior))
        }
        closed = region.where(weak=margins.values())
        if closed.is_empty:
            return []
        always = any(map(closed.closure.vanishes, margins.values()))
        if always or not tie_matters:
            return [Case(closed, rate, always)]
        ties = {t: closed.where(zero=[margin]) for t, margin in margins.items()}
        ties = {t: tie for t, tie in ties.items() if not tie.is_empty}
        if not ties:
            return [Case(closed, rate, False)]
        untied = Case(region.where(positive=margins.values()), rate, False)
        widest = _widest(ties, margins)
        if len(widest) == 1:
            return [untied, Case(ties[widest[0]], rate, True)]
        others = region.where(weak=(margins[t] for t in margins if t not in widest))
        return [untied, Case(others, rate, True, tuple(self.prior[t] for t in widest))]


def _widest(ties: dict[int, Region], margins: dict[int, Vector]) -> list[int]:
    """The fewest states to name in a tie: one is dropped if its tie implies that of another."""
    kept = list(ties)
    for t in reversed(ties):
        if any(ties[t].closure.vanishes(margins[u]) for u in kept if u != t):
            kept.remove(t)
    return kept


def _weighted_sum(weights: Sequence[Any], vectors: Sequence[Sequence[Any]]) -> tuple[Any, ...]:
    return tuple([dot(weights, coordinate) for coordinate in zip(*vectors, strict=True)])
