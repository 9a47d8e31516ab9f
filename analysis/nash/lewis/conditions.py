"""For which values of a symbolic prior a family exists. Importing this module imports SymPy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from operator import sub
from typing import Any, NamedTuple

import sympy

from analysis.game import SignalingGame
from analysis.nash.cones import Vector, dot, solvability, whole_multiple
from analysis.nash.links import Block, Links, blocks, kind_and_stability, unlinked_states
from analysis.nash.regions import Coefficients, Region
from exactlearn_core.errors import InputError


@dataclass(frozen=True)
class Case:
    """A set of priors at which a family exists with one kind and one stability."""

    region: Region
    rate: Coefficients
    crowded: bool  # whether an unlinked state is as likely as success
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
        return self.region.closure.vanishes(whole_multiple(margin))


class _Needs(NamedTuple):
    """The forms that must be `zero` and `positive` for a component, and its share of the rate."""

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
        self._needs = cache(self._needs_of)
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

    def _needs_of(self, block: Block) -> _Needs:
        tests = solvability(block.columns)
        *chances, denominator = whole_multiple([*block.chances(), Fraction(1)])
        return _Needs(
            [self.form(line, block.states) for line in tests.lines],
            [self.form(ray, block.states) for ray in tests.rays],
            self.form(chances, block.states),
            denominator,
        )

    def _cases_of(self, links: Links, tie_matters: bool) -> list[Case]:
        parts = [self._needs(block) for block in blocks(links)]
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
    """The states whose ties with the success rate cover all such ties."""
    kept = list(ties)
    for t in reversed(ties):
        if any(ties[t].closure.vanishes(margins[u]) for u in kept if u != t):
            kept.remove(t)
    return kept


def _weighted_sum(weights: Sequence[Any], vectors: Sequence[Sequence[Any]]) -> tuple[Any, ...]:
    return tuple([dot(weights, coordinate) for coordinate in zip(*vectors, strict=True)])
