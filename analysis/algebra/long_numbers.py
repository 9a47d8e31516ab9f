"""SymPy fractions that are too long to print in full. Importing this module imports SymPy."""

from typing import Any

import sympy

from analysis.algebra.entries import Exact

_LONGEST_PRINTED = 10**4000  # Python refuses to print integers of over 4,300 digits


class LongRational(sympy.Rational):  # type: ignore[misc]
    """An exact fraction that prints its first digits. A learner's tiny weights give such rates."""

    def _sympystr(self, _: Any) -> str:
        return f"~{self.evalf(15)}"

    def _latex(self, printer: Any) -> str:
        return rf"\approx {printer._print(self.evalf(15))}"

    def to_dict(self) -> float:
        """Its JSON value: a number, since strings are kept for what is exact."""
        return float(self)


def to_sympy(value: Exact) -> Any:
    """`value` as a SymPy object that is safe to print."""
    result = sympy.sympify(value)
    is_long = result.is_Rational and result.q > _LONGEST_PRINTED
    return LongRational(result.p, result.q) if is_long else result
