"""Ratios of polynomials on FLINT, which adds and factors them far faster than SymPy does."""

from collections.abc import Sequence
from typing import Any

import flint
import sympy

from analysis.entries import Exact


class Ratio:
    """A ratio of polynomials in lowest terms. Integers may stand beside it in arithmetic."""

    __slots__ = ("bottom", "top")

    def __init__(self, top: Any, bottom: Any) -> None:
        if not bottom.is_one():
            common = top.gcd(bottom) * bottom.leading_coefficient()  # the gcd is monic
            top, bottom = top / common, bottom / common
        self.top, self.bottom = top, bottom

    def _parts(self, other: Any) -> tuple[Any, Any]:
        if isinstance(other, Ratio):
            return other.top, other.bottom
        ring = self.top.context()
        return ring.constant(int(other)), ring.constant(1)

    def __add__(self, other: Any) -> "Ratio":
        if isinstance(other, int) and other == 0:
            return self
        top, bottom = self._parts(other)
        common = self.bottom.gcd(bottom)
        mine, theirs = self.bottom / common, bottom / common
        return Ratio(self.top * theirs + top * mine, self.bottom * theirs)

    def __mul__(self, other: Any) -> "Ratio":
        top, bottom = self._parts(other)
        return Ratio(self.top * top, self.bottom * bottom)

    def __truediv__(self, other: Any) -> "Ratio":
        top, bottom = self._parts(other)
        return Ratio(self.top * bottom, self.bottom * top)

    def __sub__(self, other: Any) -> "Ratio":
        return self.__add__(other * -1)

    def __rsub__(self, other: Any) -> "Ratio":
        return (self * -1).__add__(other)

    __radd__, __rmul__ = __add__, __mul__

    def __eq__(self, other: object) -> bool:
        return (self.top, self.bottom) == self._parts(other)

    def __hash__(self) -> int:
        return hash((str(self.top), str(self.bottom)))


class Formulas:
    """Converts between SymPy and `Ratio`, for everything that can be built from `entries`."""

    def __init__(self, entries: Sequence[Exact]) -> None:
        parts = [part for entry in set(entries) for part in sympy.sympify(entry).as_numer_denom()]
        self._symbols = sympy.parallel_poly_from_expr(parts)[1].gens
        self._ring = flint.fmpq_mpoly_ctx.get(("x", len(self._symbols)), "lex")

    def ratio(self, entry: Exact) -> Ratio:
        return Ratio(*map(self._polynomial, sympy.sympify(entry).as_numer_denom()))

    def _polynomial(self, formula: Any) -> Any:
        terms = sympy.Poly(formula, *self._symbols).terms()
        return self._ring.from_dict({powers: flint.fmpq(c.p, c.q) for powers, c in terms})

    def formula(self, ratio: Ratio) -> Any:
        """With whole coefficients, and the denominator in factors."""
        if ratio.top.is_zero():
            return sympy.Integer(0)
        scale, factors = ratio.bottom.factor()
        content, top = self._sum(ratio.top / scale).primitive()
        bottom = (self._sum(factor) ** -int(power) for factor, power in factors)
        return sympy.Mul(content, top, *bottom)

    def factors(self, ratio: Ratio) -> list[tuple[Any, int]]:
        """The numerator's irreducible factors, with their powers."""
        return [(self._sum(factor), int(power)) for factor, power in ratio.top.factor()[1]]

    def factored(self, entry: Exact) -> Any:
        """Like `sympy.factor`, whose random search now and then takes a minute."""
        ratio = self.ratio(entry)
        (scale, top), (divisor, bottom) = ratio.top.factor(), ratio.bottom.factor()
        powers = (self._sum(x) ** int(n) for x, n in [*top, *((x, -n) for x, n in bottom)])
        return sympy.Mul(sympy.Rational(str(scale / divisor)), *powers)

    def _sum(self, polynomial: Any) -> Any:
        terms = (
            (sympy.Rational(int(c.p), int(c.q)), *map(pow, self._symbols, map(int, powers)))
            for powers, c in polynomial.terms()
        )
        return sympy.Add(*(sympy.Mul(*term) for term in terms))
