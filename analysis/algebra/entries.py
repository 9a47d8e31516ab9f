"""Reading one entry of a prior or a weight matrix exactly, from a number, text or a formula.

An entry becomes a Fraction or, if it has symbols, a SymPy expression. SymPy is slow to import, so
it is loaded only when an entry is not a plain number.
"""

import sys
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from analysis.algebra.parsing import parse_formula, require_expandable
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import rational

# A Fraction, or a SymPy expression that has symbols in it.
Exact: TypeAlias = Any


def read_entry(name: str, value: object) -> Exact:
    """Return `value` as a Fraction or, if it has symbols, as a SymPy expression.

    >>> read_entry("p", 0.1), read_entry("p", "1 - 2q")
    (Fraction(1, 10), 1 - 2*q)
    """
    try:
        return rational(name, value)
    except InputError:
        formula: Any = parse_formula(value) if isinstance(value, str) else value
        if not _is_expression(formula):
            raise
    import sympy

    if formula.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.I):
        raise InputError(f"{name} must be a finite real number, not {value!r}")
    formula = formula.xreplace({x: sympy.Rational(str(x)) for x in formula.atoms(sympy.Float)})
    if formula.free_symbols:
        require_expandable(name, formula)
        return formula
    if not formula.is_Rational:
        raise InputError(f"{name} must be a rational number or have symbols, not {value!r}")
    return rational(name, formula)


def _is_expression(value: Any) -> bool:
    """Whether `value` is a SymPy expression. It cannot be one unless SymPy is already loaded."""
    return "sympy" in sys.modules and isinstance(value, sys.modules["sympy"].Expr)


@lru_cache(maxsize=2**16, typed=True)
def as_text(formula: Any) -> str:
    """`str` with a cache. SymPy prints slowly, and long lists repeat the same few formulas."""
    return str(formula)


def is_symbolic(entries: Sequence[Exact]) -> bool:
    """Whether any of the entries has a symbol."""
    return not all(isinstance(entry, Fraction) for entry in entries)


def as_items(name: str, value: Any) -> list[Any]:
    """The items of a list, tuple, array or matrix. NumPy's floats keep their precision."""
    if hasattr(value, "__array__") and not isinstance(value, np.generic):
        array = np.asarray(value)
        if array.ndim:
            return list(array) if array.dtype.kind in "fO" else list(array.tolist())
    elif hasattr(value, "__iter__") and not isinstance(value, str | bytes | dict | set | frozenset):
        return list(value)
    raise InputError(f"{name} must be a list, not {value!r}")
