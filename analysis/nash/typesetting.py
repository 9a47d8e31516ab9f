"""Writing a family of equilibria in LaTeX and in plain text. Importing this imports SymPy."""

from typing import Any, NamedTuple

import sympy

from analysis.algebra.printing import (
    condition_latex,
    condition_text,
    inequalities_latex,
    inequalities_text,
    latex,
    text,
)
from analysis.nash.kinds import Kind, Stability

_CONSTRAINTS_PER_LINE = 4


class FamilyFormulas(NamedTuple):
    """What is written of a family. The fields mean what they do in `analysis.Family`."""

    kind: Kind
    stability: Stability
    success_rate: Any
    condition: Any
    sender: list[list[Any]]
    receiver: list[list[Any]]
    constraints: list[Any]


def family_latex(family: FamilyFormulas) -> str:
    sender, receiver = _matrix_latex(family.sender), _matrix_latex(family.receiver)
    lines = [
        rf"\text{{{family.kind}, {family.stability}, success rate }} {latex(family.success_rate)}",
        rf"\sigma = {sender}, \quad \rho = {receiver}",
    ]
    if family.condition is not sympy.true:
        lines[0] += r", \text{ if } " + condition_latex(family.condition)
    constraints = inequalities_latex(family.constraints)
    for start in range(0, len(constraints), _CONSTRAINTS_PER_LINE):
        lines.append(r",\quad ".join(constraints[start : start + _CONSTRAINTS_PER_LINE]))
    return r"\begin{gathered} " + r" \\ ".join(lines) + r" \end{gathered}"


def _matrix_latex(rows: list[list[Any]]) -> str:
    body = r" \\ ".join(" & ".join(map(latex, row)) for row in rows)
    # An array, since amsmath's matrices stop at ten columns.
    return rf"\left[\begin{{array}}{{{'c' * len(rows[0])}}} {body} \end{{array}}\right]"


def family_text(family: FamilyFormulas) -> str:
    lines = [f"{family.kind}, {family.stability}, success rate {text(family.success_rate)}"]
    if family.condition is not sympy.true:
        lines.append(f"exists if {condition_text(family.condition)}")
    for name, rows in ("sender", family.sender), ("receiver", family.receiver):
        cells = [list(map(text, row)) for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for i, row in enumerate(cells):
            lines.append(f"{'' if i else name:9} [{'  '.join(map(str.rjust, row, widths))}]")
    if constraints := inequalities_text(family.constraints):
        lines.append(f"{'where':9} {', '.join(constraints)}")
    return "\n".join(lines)
