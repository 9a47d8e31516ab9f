"""Writing a family out in LaTeX and in plain text. Importing this module imports SymPy."""

from collections.abc import Callable, Sequence
from decimal import Context
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from analysis.nash.regions import MIRRORED

if TYPE_CHECKING:
    from analysis.nash.families import Family

_CONSTRAINTS_PER_LINE = 4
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
    """Written as x > 0, as 0 < x < 1 or, without a constant, with the smaller side first."""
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
    """Equations first, then the lower bound of each formula before its upper one."""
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
    return ", ".join(_relations(_parts(condition), text, _TEXT_SIGNS))


def family_latex(family: "Family") -> str:
    members = family._members
    sender, receiver = _matrix_latex(members.sender), _matrix_latex(members.receiver)
    lines = [
        rf"\text{{{family.kind}, {family.stability}, success rate }} {latex(family.success_rate)}",
        rf"\sigma = {sender}, \quad \rho = {receiver}",
    ]
    if family.condition is not sympy.true:
        parts = _relations(_parts(family.condition), latex, _LATEX_SIGNS)
        lines[0] += r", \text{ if } " + r",\; ".join(parts)
    constraints = _relations(members.constraints, latex, _LATEX_SIGNS)
    for start in range(0, len(constraints), _CONSTRAINTS_PER_LINE):
        lines.append(r",\quad ".join(constraints[start : start + _CONSTRAINTS_PER_LINE]))
    return r"\begin{gathered} " + r" \\ ".join(lines) + r" \end{gathered}"


def _matrix_latex(rows: list[list[Any]]) -> str:
    body = r" \\ ".join(" & ".join(map(latex, row)) for row in rows)
    # An array, since amsmath's matrices stop at ten columns.
    return rf"\left[\begin{{array}}{{{'c' * len(rows[0])}}} {body} \end{{array}}\right]"


def family_text(family: "Family") -> str:
    members = family._members
    lines = [f"{family.kind}, {family.stability}, success rate {text(family.success_rate)}"]
    if family.condition is not sympy.true:
        lines.append(f"exists if {condition_text(family.condition)}")
    for name, rows in ("sender", members.sender), ("receiver", members.receiver):
        cells = [list(map(text, row)) for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for i, row in enumerate(cells):
            lines.append(f"{'' if i else name:9} [{'  '.join(map(str.rjust, row, widths))}]")
    if constraints := _relations(members.constraints, text, _TEXT_SIGNS):
        lines.append(f"{'where':9} {', '.join(constraints)}")
    return "\n".join(lines)
