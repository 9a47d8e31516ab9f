"""The exact eigenvalues of the Jacobian at a rest point, which say whether paths leave it.

They are real, and are found by factoring the characteristic polynomial.
"""

from collections.abc import Callable
from typing import Any

import sympy

from analysis.algebra.rational_functions import FormulaConverter

_Z = sympy.Dummy("z")


class Root(sympy.Function):  # type: ignore[misc]
    """``Root(k, a, b, ...)`` is the kth lowest root of the polynomial with those coefficients.

    It becomes a number once they are. SymPy's own `CRootOf` allows no symbols.
    """

    @classmethod
    def eval(cls, index: Any, *coefficients: Any) -> Any:
        if all(c.is_Rational for c in coefficients):
            return sympy.CRootOf(sympy.Poly(coefficients, sympy.Symbol("z")), index, radicals=True)
        return None


def eigenvalues(jacobian: Any) -> list[Any]:
    """The eigenvalues with their multiplicities, written with square roots where those suffice.

    Others are given as a `Root`, since the general formulas for cubics would fill pages.
    """
    # Min and Max are not polynomials, so each is replaced by a symbol meanwhile.
    hidden = {part: sympy.Dummy() for part in jacobian.atoms(sympy.Min, sympy.Max)}
    plain = jacobian.xreplace(hidden)
    matrix, formulas = plain.to_DM(), FormulaConverter([_Z, *plain])
    values = []
    for block, repeats in matrix.charpoly_factor_blocks():
        polynomial = formulas.ratio(0)
        for coefficient in block:
            term = formulas.ratio(matrix.domain.to_sympy(coefficient))
            polynomial = polynomial * formulas.ratio(_Z) + term
        for factor, times in formulas.factors(polynomial):
            coefficients = sympy.Poly(factor, _Z).all_coeffs()
            values += _roots(coefficients, formulas.factored) * times * repeats
    shown = {dummy: part for part, dummy in hidden.items()}
    return [value.xreplace(shown) for value in values]


def _roots(coefficients: list[Any], tidy: Callable[[Any], Any]) -> list[Any]:
    match coefficients:
        case [_]:
            return []
        case [a, b]:
            return [tidy(-b / a)]
        # With only even powers, solve for the square of the root.
        case _ if not any(coefficients[1::2]):
            squares = _roots(coefficients[::2], tidy)
            return [sign * sympy.sqrt(x) for x in squares for sign in (1, -1)]
        case [a, b, c]:
            middle, square = tidy(-b / a / 2), tidy((b / a / 2) ** 2 - c / a)
            return [middle + sign * sympy.sqrt(square) for sign in (1, -1)]
    return [Root(k, *map(tidy, coefficients)) for k in range(len(coefficients) - 1)]
