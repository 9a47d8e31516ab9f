"""Sets of values of symbols, such as the priors at which an equilibrium exists.

A `Region` knows whether it is empty, and writes itself as a short SymPy condition. Importing this
module imports SymPy.

Formulas are treated as linear in their terms: in ``p*q - p``, the terms are ``p*q`` and ``p``. That
is exact for linear formulas. For others, a region may be empty without being found so.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import combinations, islice
from typing import Any, TypeAlias

import sympy

from analysis.algebra.cones import Cone, Vector, primitive_vector

Coefficients: TypeAlias = tuple[Fraction, ...]

_MOST_FORMS_TRIED = 60
MIRRORED = {"==": "==", ">": "<", ">=": "<=", "<": ">", "<=": ">="}


def negated(form: Vector) -> Vector:
    return tuple(-x for x in form)


@dataclass(frozen=True)
class Region:
    """Where the forms in `zero` vanish, those in `positive` are > 0 and those in `weak` >= 0.

    A form is a vector of coefficients of `terms`, of which the last is the number 1. The forms
    listed are those added to the `domain`, which is taken for granted.
    """

    terms: tuple[Any, ...]
    closure: Cone
    domain: "Region | None" = None
    zero: tuple[Vector, ...] = ()
    positive: tuple[Vector, ...] = ()
    weak: tuple[Vector, ...] = ()

    @classmethod
    def assuming(
        cls,
        positive: Sequence[Any],
        zero: Sequence[Any],
        weak: Sequence[Any] = (),
        others: Sequence[Any] = (),
    ) -> "Region":
        """The domain that formulas describe, with room for the terms of `others`."""
        found = {term for formula in (*positive, *zero, *weak, *others) for term in _terms(formula)}
        terms = (*sorted(found - {1}, key=_natural_order), sympy.Integer(1))
        space = cls(terms, Cone.whole_space(len(terms)))
        domain = space.where(
            map(space.form, zero), map(space.form, (1, *positive)), map(space.form, weak)
        )
        return cls(terms, domain.closure, domain)

    def coefficients(self, formula: Any) -> Coefficients:
        found = _terms(formula)
        return tuple(found.get(term, Fraction(0)) for term in self.terms)

    def form(self, formula: Any) -> Vector:
        return primitive_vector(self.coefficients(formula))

    def where(
        self,
        zero: Iterable[Vector] = (),
        positive: Iterable[Vector] = (),
        weak: Iterable[Vector] = (),
    ) -> "Region":
        zero, positive, weak = (tuple(dict.fromkeys(forms)) for forms in (zero, positive, weak))
        return Region(
            self.terms,
            self.closure.cut_all(zero, equal=True).cut_all(positive + weak),
            self.domain,
            self.zero + zero,
            self.positive + positive,
            self.weak + weak,
        )

    @property
    def _assumed(self) -> "Region":
        return self.domain or Region(self.terms, self.closure)

    @property
    def is_empty(self) -> bool:
        return not all(map(self.closure.can_be_positive, self._assumed.positive + self.positive))

    def is_always_positive(self, form: Vector) -> bool:
        return self.where(weak=[negated(form)]).is_empty

    @cached_property
    def _equations(self) -> tuple[Vector, ...]:
        """All added forms that vanish throughout, also those given as inequalities."""
        return self.zero + tuple(filter(self.closure.vanishes, self.weak))

    @property
    def is_generic(self) -> bool:
        """Whether it has as many dimensions as the domain."""
        return all(map(self._assumed.closure.vanishes, self._equations))

    def formula(self, coefficients: Coefficients) -> Any:
        """The shortest formula that equals the given one throughout the region."""
        shortest = _shortest(coefficients, self._assumed.zero + self._equations)
        return sympy.Add(*(x * term for x, term in zip(shortest, self.terms, strict=True) if x))

    @cached_property
    def condition(self) -> Any:
        return sympy.And(*self.relations())

    def relations(self) -> list[Any]:
        """Few and short relations that single the region out of its domain."""
        assumed = self._assumed
        equations = assumed.zero + self._equations
        base = Region(self.terms, assumed.closure, assumed)
        for form in sorted(_sparse_combinations(equations, len(self.terms)), key=_length):
            if not base.closure.vanishes(form):
                base = base.where(zero=[form])
        bounds = {
            (primitive_vector(_shortest(tuple(map(Fraction, form)), equations)), strict)
            for strict, forms in ((True, self.positive), (False, self.weak))
            for form in forms
        }
        # Drop each bound that the others imply, the least readable first.
        for bound in sorted(bounds, key=lambda bound: _length(bound[0]), reverse=True):
            form, strict = bound
            others = bounds - {bound}
            if base.where(
                positive=[f for f, s in others if s] + [negated(form)] * (not strict),
                weak=[f for f, s in others if not s] + [negated(form)] * strict,
            ).is_empty:
                bounds = others
        signed = [(form, "==") for form in base.zero]
        signed += [(form, ">" if strict else ">=") for form, strict in sorted(bounds)]
        return [relation(tuple(zip(self.terms, form, strict=True)), sign) for form, sign in signed]


@lru_cache(maxsize=2**12)
def _terms(formula: Any) -> dict[Any, Fraction]:
    terms = sympy.sympify(formula).as_coefficients_dict()
    if not all(term.is_Atom for term in terms):  # expanding is slow, and seldom needed
        terms = sympy.expand(formula).as_coefficients_dict()
    return {term: Fraction(int(x.p), int(x.q)) for term, x in terms.items() if x}


def _natural_order(term: Any) -> tuple[int, str]:
    return len(str(term)), str(term)  # p2 before p10


def _length(form: Sequence[Any]) -> tuple[Any, ...]:
    """A sort key that puts the most readable form first.

    It prefers few terms, then no constant beside symbols, small coefficients and early symbols.
    """
    used = [i for i, x in enumerate(form) if x]
    size = sum(abs(x.numerator) + x.denominator for x in form)
    return len(used), bool(form[-1]) == (len(used) > 1), size, used, tuple(form)


def _shortest(form: Coefficients, equations: tuple[Vector, ...]) -> Coefficients:
    """The most readable of the forms that equal `form` wherever the equations hold."""
    forms = [form]
    for pivots in _echelon_forms(equations, len(form)):
        reduced = form
        for index, row in pivots.items():
            reduced = _eliminated(reduced, row, index)
        forms.append(reduced)
    return min(forms, key=_length)


def _sparse_combinations(equations: tuple[Vector, ...], size: int) -> Iterator[Vector]:
    for pivots in _echelon_forms(equations, size):
        yield from map(primitive_vector, pivots.values())


@lru_cache(maxsize=2**12)
def _echelon_forms(equations: tuple[Vector, ...], size: int) -> list[dict[int, Coefficients]]:
    """Several reduced forms of the equations, each solved for a different set of terms."""
    first = _solved_for(equations, range(size - 1, -1, -1))
    choices = islice(combinations(range(size), len(first)), _MOST_FORMS_TRIED)
    others = (_solved_for(equations, choice) for choice in choices)
    return [first, *(pivots for pivots in others if len(pivots) == len(first))]


def _solved_for(equations: tuple[Vector, ...], order: Iterable[int]) -> dict[int, Coefficients]:
    """Gauss-Jordan elimination with pivots in the columns `order`. It returns each pivot's row."""
    rows = [tuple(map(Fraction, equation)) for equation in equations]
    pivots: dict[int, Coefficients] = {}
    for index in order:
        if pivot := next((row for row in rows if row[index]), None):
            rows = [_eliminated(row, pivot, index) for row in rows]
            pivots = {i: _eliminated(row, pivot, index) for i, row in pivots.items()}
            pivots[index] = pivot
    return pivots


def _eliminated(row: Coefficients, pivot: Coefficients, index: int) -> Coefficients:
    if not row[index]:
        return row
    factor = row[index] / pivot[index]
    return tuple(x - factor * y if y else x for x, y in zip(row, pivot, strict=True))


@lru_cache(maxsize=2**14)
def relation(terms: tuple[tuple[Any, Any], ...], sign: str) -> Any:
    """Write `sum of terms <sign> 0` with no minus signs, or as a bound on its only symbol.

    >>> p, q = sympy.symbols("p q")
    >>> relation(((p, -2), (1, 1)), ">"), relation(((p, 1), (q, -2)), "==")
    (p < 1/2, Eq(p, 2*q))
    """
    constant = sum(x for term, x in terms if term == 1)
    varying = [(term, x) for term, x in terms if x and term != 1]
    if varying[0][1] < 0:
        return relation(tuple((term, -x) for term, x in terms), MIRRORED[sign])
    if len(varying) == 1:
        left, right = varying[0][0], sympy.Rational(-constant, varying[0][1])
    else:
        left = sympy.Add(*(x * term for term, x in terms if x > 0))
        right = sympy.Add(*(-x * term for term, x in terms if x < 0))
    return sympy.Rel(left, right, sign, evaluate=False)


def relation_of(formula: Any, sign: str) -> Any:
    """`relation` for a formula that has a symbol."""
    terms = _terms(formula)
    order = sorted(terms, key=_natural_order)
    whole = primitive_vector([terms[term] for term in order])
    return relation(tuple(zip(order, whole, strict=True)), sign)
