"""Exact eigenvalues of the Jacobian at a rest point. They are real."""

from typing import Any

import sympy

_Z = sympy.Symbol("z")


class Root(sympy.Function):  # type: ignore[misc]
    """``Root(k, a, b, ...)`` is the kth lowest root of the polynomial with those coefficients.

    It becomes a number once they are. SymPy's own `CRootOf` allows no symbols.
    """

    @classmethod
    def eval(cls, index: Any, *coefficients: Any) -> Any:
        if all(c.is_Rational for c in coefficients):
            return sympy.CRootOf(sympy.Poly(coefficients, _Z), index, radicals=True)
        return None


def eigenvalues(jacobian: Any) -> list[Any]:
    """Square roots where they suffice. The general formulas for cubics would fill pages."""
    hidden = {part: sympy.Dummy() for part in jacobian.atoms(sympy.Min, sympy.Max)}
    matrix = jacobian.xreplace(hidden).to_DM()
    values = []
    for factor, times in matrix.charpoly_factor_list():
        values += _roots([matrix.domain.to_sympy(c) for c in factor]) * times
    shown = {dummy: part for part, dummy in hidden.items()}
    return [value.xreplace(shown) for value in values]


def _roots(coefficients: list[Any]) -> list[Any]:
    match coefficients:
        case [a, b]:
            return [sympy.factor(-b / a)]
        case _ if not any(coefficients[1::2]):
            return [sign * sympy.sqrt(x) for x in _roots(coefficients[::2]) for sign in (1, -1)]
        case [a, b, c]:
            middle, square = sympy.factor(-b / a / 2), sympy.factor((b / a / 2) ** 2 - c / a)
            return [middle + sign * sympy.sqrt(square) for sign in (1, -1)]
    return [Root(k, *map(sympy.factor, coefficients)) for k in range(len(coefficients) - 1)]
