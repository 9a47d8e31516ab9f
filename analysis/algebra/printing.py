"""Writing formulas and inequalities for a reader, as plain text or in LaTeX.

Importing this module imports SymPy.
"""

from collections.abc import Callable, Sequence
from decimal import Context
from functools import lru_cache
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from analysis.algebra.regions import MIRRORED

_TEXT_SIGNS = {"==": "=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_LATEX_SIGNS = _TEXT_SIGNS | {"<=": r"\leq", ">=": r"\geq"}


class _PositiveTermsFirst:
    """Makes a printer write 1 - x - y, not -x - y + 1."""

    def _as_ordered_terms(self, formula: Any, order: Any = None) -> list[Any]:
        return sorted(formula.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())


class _Latex(_PositiveTermsFirst, LatexPrinter): ...  # type: ignore[misc]


class _Text(_PositiveTermsFirst, StrPrinter): ...  # type: ignore[misc]


@lru_cache(maxsize=2**14, typed=True)
def latex(formula: Any) -> str:
    return str(_Latex().doprint(sympy.sympify(formula)))


@lru_cache(maxsize=2**14, typed=True)
def text(formula: Any) -> str:
    """A formula for a reader: a fraction with a long denominator becomes a rounded decimal."""
    if getattr(formula, "denominator", 1) < 10**18:
        return str(_Text().doprint(formula))
    return f"~{Context(prec=12).divide(int(formula.numerator), int(formula.denominator)):g}"


def _relations(
    relations: Sequence[Any], write: Callable[[Any], str], signs: dict[str, str]
) -> list[str]:
    """Write inequalities, joining a lower and an upper bound into one such as 0 < x < 1.

    A single bound has its constant on the right. Without a constant, the smaller side is first.
    """
    chains: list[list[Any]] = []  # formulas, with signs between them
    for relation in relations:
        chain = [relation.lhs, relation.rel_op, relation.rhs]
        if ">" in relation.rel_op:
            chain = _mirrored(chain)
        lower = chains[-1] if chains else []
        if len(lower) == 3 and lower[0].is_Number and lower[2] == chain[0] and chain[2].is_Number:
            lower += chain[1:]
        else:
            chains.append(chain)
    chains = [_mirrored(c) if len(c) == 3 and c[0].is_Number else c for c in chains]
    return [" ".join(signs[x] if isinstance(x, str) else write(x) for x in c) for c in chains]


def _mirrored(chain: list[Any]) -> list[Any]:
    return [chain[2], MIRRORED[chain[1]], chain[0]]


def _parts(condition: Any) -> list[Any]:
    """A condition's relations: equations first, and each lower bound before its upper one."""
    parts = sympy.And.make_args(condition)
    return sorted(
        parts, key=lambda r: (r.rel_op != "==", text(r.lhs), r.rel_op[0] == "<", text(r.rhs))
    )


def condition_text(condition: Any) -> str:
    """A condition as one says it.

    >>> p, q, r = sympy.symbols("p q r")
    >>> condition_text(sympy.Eq(p, q) & (r < 1) & (r >= 0))
    'p = q, 0 <= r < 1'
    """
    if condition is sympy.true:
        return "always"
    return ", ".join(inequalities_text(_parts(condition)))


def condition_latex(condition: Any) -> str:
    """A condition that is not simply true, for math mode."""
    return r",\; ".join(inequalities_latex(_parts(condition)))


def inequalities_text(relations: Sequence[Any]) -> list[str]:
    return _relations(relations, text, _TEXT_SIGNS)


def inequalities_latex(relations: Sequence[Any]) -> list[str]:
    return _relations(relations, latex, _LATEX_SIGNS)
