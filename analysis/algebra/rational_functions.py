"""Fast arithmetic on formulas that are ratios of polynomials.

FLINT adds and factors polynomials far faster than SymPy does, but python-flint has no type for
their ratios in several variables. `RationalFunction` is that type.
"""

from collections.abc import Sequence
from typing import Any

import flint
import sympy

from analysis.algebra.entries import Exact


class RationalFunction:
    """A ratio of polynomials in lowest terms. Integers may stand beside it in arithmetic."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: Any, denominator: Any) -> None:
        if not denominator.is_one():
            common = (
                numerator.gcd(denominator) * denominator.leading_coefficient()
            )  # the gcd is monic
            numerator, denominator = numerator / common, denominator / common
        self.numerator, self.denominator = numerator, denominator

    def _parts(self, other: Any) -> tuple[Any, Any]:
        if isinstance(other, RationalFunction):
            return other.numerator, other.denominator
        ring = self.numerator.context()
        return ring.constant(int(other)), ring.constant(1)

    def __add__(self, other: Any) -> "RationalFunction":
        if isinstance(other, int) and other == 0:
            return self
        numerator, denominator = self._parts(other)
        common = self.denominator.gcd(denominator)
        mine, theirs = self.denominator / common, denominator / common
        return RationalFunction(
            self.numerator * theirs + numerator * mine, self.denominator * theirs
        )

    def __mul__(self, other: Any) -> "RationalFunction":
        numerator, denominator = self._parts(other)
        return RationalFunction(self.numerator * numerator, self.denominator * denominator)

    def __truediv__(self, other: Any) -> "RationalFunction":
        numerator, denominator = self._parts(other)
        return RationalFunction(self.numerator * denominator, self.denominator * numerator)

    def __sub__(self, other: Any) -> "RationalFunction":
        return self.__add__(other * -1)

    def __rsub__(self, other: Any) -> "RationalFunction":
        return (self * -1).__add__(other)

    __radd__, __rmul__ = __add__, __mul__

    def __eq__(self, other: object) -> bool:
        return (self.numerator, self.denominator) == self._parts(other)

    def __hash__(self) -> int:
        return hash((str(self.numerator), str(self.denominator)))


class FormulaConverter:
    """Converts between SymPy and `RationalFunction`, for formulas in the symbols of `entries`."""

    def __init__(self, entries: Sequence[Exact]) -> None:
        parts = [part for entry in set(entries) for part in sympy.sympify(entry).as_numer_denom()]
        self._symbols = sympy.parallel_poly_from_expr(parts)[1].gens
        self._ring = flint.fmpq_mpoly_ctx.get(("x", len(self._symbols)), "lex")

    def ratio(self, entry: Exact) -> RationalFunction:
        return RationalFunction(*map(self._polynomial, sympy.sympify(entry).as_numer_denom()))

    def _polynomial(self, formula: Any) -> Any:
        terms = sympy.Poly(formula, *self._symbols).terms()
        return self._ring.from_dict({powers: flint.fmpq(c.p, c.q) for powers, c in terms})

    def formula(self, ratio: RationalFunction) -> Any:
        """The SymPy form, with whole coefficients and the denominator in factors."""
        if ratio.numerator.is_zero():
            return sympy.Integer(0)
        scale, factors = ratio.denominator.factor()
        content, numerator = self._to_sympy(ratio.numerator / scale).primitive()
        denominator = (self._to_sympy(factor) ** -int(power) for factor, power in factors)
        return sympy.Mul(content, numerator, *denominator)

    def factors(self, ratio: RationalFunction) -> list[tuple[Any, int]]:
        """The numerator's irreducible factors, with their powers."""
        return [
            (self._to_sympy(factor), int(power)) for factor, power in ratio.numerator.factor()[1]
        ]

    def factored(self, entry: Exact) -> Any:
        """Like `sympy.factor`, whose random search now and then takes a minute."""
        ratio = self.ratio(entry)
        (scale, numerator), (divisor, denominator) = (
            ratio.numerator.factor(),
            ratio.denominator.factor(),
        )
        powers = (
            self._to_sympy(x) ** int(n) for x, n in [*numerator, *((x, -n) for x, n in denominator)]
        )
        return sympy.Mul(sympy.Rational(str(scale / divisor)), *powers)

    def _to_sympy(self, polynomial: Any) -> Any:
        terms = (
            (sympy.Rational(int(c.p), int(c.q)), *map(pow, self._symbols, map(int, powers)))
            for powers, c in polynomial.terms()
        )
        return sympy.Add(*(sympy.Mul(*term) for term in terms))
