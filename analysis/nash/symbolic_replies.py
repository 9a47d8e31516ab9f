"""Testing a pair of strategies for equilibrium, when the prior or the weights have symbols.

Each comparison of two payoffs becomes an inequality on the symbols, and the pair is an equilibrium
in the region where all of them hold. Importing this module imports SymPy.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import sympy

from analysis.algebra.entries import Exact
from analysis.algebra.regions import Region, negated
from analysis.games.game import SignalingGame
from analysis.nash.replies import Choice, Deviation, NashTest
from exactlearn_core.errors import InputError


def judge_formulas(
    game: SignalingGame, weights: Sequence[Exact], situations: Sequence[Choice], given: Any
) -> NashTest:
    """Judge a pair over all values of the symbols that meet the condition `given`."""
    signs = _Signs(game, weights, given)
    # How far each option's payoff lies below that of an option that is played.
    gaps = [
        [signs.simplified(choice.payoffs[min(choice.played)] - other) for other in choice.payoffs]
        for choice in situations
    ]
    domain = signs.domain_for([gap for row in gaps for gap in row])
    forms = [list(map(domain.form, row)) for row in gaps]
    region = domain.where(
        zero=(row[j] for row, choice in zip(forms, situations, strict=True) for j in choice.played),
        weak=(form for row in forms for form in row),
    )
    if region.is_empty:
        return NashTest(False, False, deviation=_sure_deviation(signs, situations))
    best = [{j for j, form in enumerate(row) if region.closure.vanishes(form)} for row in forms]
    if region.condition is sympy.true:
        return NashTest(True, True, best)
    linear = all(term.is_Atom for term in region.terms)
    return NashTest(None, region.condition, best if linear else None)


def _sure_deviation(signs: "_Signs", situations: Sequence[Choice]) -> Deviation | None:
    """A deviation that pays for all values of the symbols, if one is found."""
    for choice in situations:
        for option in range(len(choice.payoffs)):
            deviation = choice.deviation(option)
            gain = signs.simplified(deviation.gain)
            domain = signs.domain_for([gain])
            if domain.is_always_positive(domain.form(gain)):
                return replace(deviation, gain=sympy.cancel(deviation.gain))
    return None


class _Signs:
    """What is known of the signs of formulas, since weights and probabilities are positive."""

    def __init__(self, game: SignalingGame, weights: Sequence[Exact], given: Any) -> None:
        formulas = map(sympy.sympify, dict.fromkeys([*game.prior, *weights]))
        self._positive = [formula for formula in formulas if formula.free_symbols]
        self._zero = [sympy.sympify(sum(game.prior) - 1)]
        self._weak: list[Any] = []
        for relation in sympy.And.make_args(sympy.sympify(given)):
            if isinstance(relation, sympy.Eq):
                self._zero.append(relation.lhs - relation.rhs)
                for largest in relation.atoms(sympy.Max):
                    self._weak += [largest - argument for argument in largest.args]
            elif relation.is_Relational:
                strict = relation.rel_op in "<>"
                (self._positive if strict else self._weak).append(relation.gts - relation.lts)
        self._solution = _solved(self._zero)
        self.simplified = cache(self._simplified)
        self._sign = cache(self._sign_of)
        if self.domain_for([]).is_empty:
            raise InputError("no values of the symbols make all the formulas given positive")

    def domain_for(self, formulas: Sequence[Any]) -> Region:
        """The values allowed, as far as they bear on `formulas`."""
        known = [*self._positive, *self._zero, *self._weak]
        symbols = set().union(*(formula.free_symbols for formula in formulas or known))
        while (
            # Take in only the symbols that share a known formula with these. Any others would
            # multiply the number of the region's corners and decide nothing.
            more := {x for f in known if f.free_symbols & symbols for x in f.free_symbols} - symbols
        ):
            symbols |= more
        positive, zero, weak = (
            [formula for formula in group if formula.free_symbols & symbols]
            for group in (self._positive, self._zero, self._weak)
        )
        terms = {term for f in formulas for term in f.as_coefficients_dict() if not term.is_Atom}
        positive += [
            t for t in terms if t.is_polynomial() and all(self._sign(x) > 0 for x in t.free_symbols)
        ]
        return Region.assuming(positive, zero, weak, formulas)

    def _sign_of(self, factor: Any) -> int:
        """1 or -1 if the polynomial has that sign throughout, else 0."""
        domain = self.domain_for([factor])
        form = domain.form(factor)
        return domain.is_always_positive(form) - domain.is_always_positive(negated(form))

    def _simplified(self, formula: Any) -> Any:
        """A polynomial with the formula's sign, without the factors whose sign is known."""
        formula = sympy.sympify(formula)
        if formula.is_Number:
            return sympy.sign(formula)
        if sympy.cancel(formula.xreplace(self._solution)) == 0:
            return sympy.S.Zero
        numerator, denominator = sympy.fraction(sympy.together(formula))
        result = sympy.S.One
        for part in numerator, denominator:
            constant, factors = sympy.factor_list(part)
            result *= sympy.sign(constant)
            for factor, power in factors:
                result *= (self._sign(factor) or factor) ** power
        return sympy.expand(result)


def _solved(equations: Sequence[Any]) -> dict[Any, Any]:
    """The linear ones among the equations, solved for some of their symbols."""
    linear = [
        e for e in equations if e.free_symbols and all(t.is_Atom for t in e.as_coefficients_dict())
    ]
    return dict(sympy.solve(linear, dict=True)[0]) if linear else {}
