"""For which values of a symbolic prior a family exists. Importing this module imports SymPy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from operator import sub
from typing import Any

import sympy

from analysis.game import SignalingGame
from analysis.nash.cones import Vector, dot, solvability, whole_multiple
from analysis.nash.links import Links, blocks, kind_and_stability, unlinked_states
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

    @property
    def is_generic(self) -> bool:
        return not self.rivals and self.region.is_generic

    def is_success_rate(self, probability: Any) -> bool:
        margin = list(map(sub, self.rate, self.region.coefficients(probability)))
        return self.region.closure.vanishes(whole_multiple(margin))


class SymbolicPrior:
    """A game's prior as linear forms, on the domain where it is positive and sums to 1."""

    def __init__(self, game: SignalingGame) -> None:
        self.prior = game.prior
        self.domain = Region.assuming(game.prior, [sum(game.prior) - 1])
        if self.domain.is_empty:
            raise InputError("no values of its symbols make every entry of the prior positive")
        self._entries = list(map(self.domain.coefficients, game.prior))
        size = len(self.domain.terms)
        whole = whole_multiple([x for entry in self._entries for x in entry])
        self._whole = [whole[start : start + size] for start in range(0, len(whole), size)]

    def form(self, weights: Sequence[int], states: Sequence[int]) -> Vector:
        """A weighted sum of the probabilities of some states, up to a positive factor."""
        return _weighted_sum(weights, [self._whole[t] for t in states])

    def cases(self, links: Links) -> Iterator[Case]:
        """The family's cases: none, one, or two if a tie changes its kind or stability."""
        parts = blocks(links)
        tests = [(solvability(tuple(dict.fromkeys(part.columns))), part.states) for part in parts]
        region = self.domain.where(
            zero=(self.form(line, states) for cone, states in tests for line in cone.lines),
            positive=(self.form(ray, states) for cone, states in tests for ray in cone.rays),
        )
        if region.is_empty:
            return
        linked = [t for part in parts for t in part.states]
        chances = [chance for part in parts for chance in part.chances()]
        rate = _weighted_sum(chances, [self._entries[t] for t in linked])
        weights = whole_multiple([*chances, Fraction(-1)])
        size = len(self.prior)
        margins = {t: self.form(weights, [*linked, t]) for t in unlinked_states(links, size)}
        closed = region.where(weak=margins.values())
        if closed.is_empty:
            return
        ties = {t: closed.where(zero=[margin]) for t, margin in margins.items()}
        ties = {t: tie for t, tie in ties.items() if not tie.is_empty}
        always = any(map(closed.closure.vanishes, margins.values()))
        if always or not ties:
            yield Case(closed, rate, always)
        elif kind_and_stability(links, size, False) == kind_and_stability(links, size, True):
            yield Case(closed, rate, False)
        else:
            yield Case(region.where(positive=margins.values()), rate, False)
            widest = _widest(ties, margins)
            if len(widest) == 1:
                yield Case(ties[widest[0]], rate, True)
            else:
                others = region.where(weak=(margins[t] for t in margins if t not in widest))
                yield Case(others, rate, True, tuple(self.prior[t] for t in widest))


def _widest(ties: dict[int, Region], margins: dict[int, Vector]) -> list[int]:
    """The states whose ties with the success rate cover all such ties."""
    kept = list(ties)
    for t in reversed(ties):
        if any(ties[t].closure.vanishes(margins[u]) for u in kept if u != t):
            kept.remove(t)
    return kept


def _weighted_sum(weights: Sequence[Any], vectors: Sequence[Sequence[Any]]) -> tuple[Any, ...]:
    return tuple([dot(weights, coordinate) for coordinate in zip(*vectors, strict=True)])
