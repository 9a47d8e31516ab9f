"""Reading a prior, the probabilities of a game's states, exactly as the user meant it."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from analysis.algebra.entries import Exact, as_items, is_symbolic, read_entry
from analysis.algebra.parsing import require_expandable
from analysis.algebra.rounding import is_rounded, undo_rounding
from exactlearn_core.errors import InputError

_ROUNDING_OF_A_SUM = Fraction(1, 10**6)
_WIDEST_RATIO = 10**1000  # results must stay within the 4,300 digits that Python prints
_IN_BRACKETS = re.compile(r"\[(.*)\]|\(([^()]*)\)", re.DOTALL)


def read_prior(prior: Any) -> tuple[Exact, ...]:
    """Positive Fractions with sum 1 or, if any entry has a symbol, SymPy expressions."""
    if isinstance(prior, str):
        prior = _split(prior)
    elif getattr(prior, "is_Matrix", False):
        prior = list(prior)
    given = as_items("prior", prior)
    if len(given) < 2:
        raise InputError(
            f"a game needs at least 2 states, and the prior has {len(given)}; "
            "list a probability for each, such as 0.1,0.9"
        )
    entries = [read_entry(f"prior[{t}]", value) for t, value in enumerate(given)]
    for t, entry in enumerate(entries):
        if entry <= 0 if isinstance(entry, Fraction) else entry.is_positive is False:
            raise InputError(f"prior[{t}] must be positive, not {given[t]}")
    return _symbolic(entries) if is_symbolic(entries) else _numeric(given, entries)


def _split(text: str) -> list[str]:
    """The entries of "1,1,8", "[1, 1, 8]", "1 1 8", "1;1;8" or "1:1:8"."""
    if inner := _IN_BRACKETS.fullmatch(text.strip()):
        text = inner[1] or inner[2] or ""
    # Split at one kind of mark only, so that "1,5;2,5" is not taken for four entries.
    return text.split(next((mark for mark in ";:," if mark in text), None))


def _numeric(given: list[Any], entries: list[Fraction]) -> tuple[Fraction, ...]:
    if max(entries) > _WIDEST_RATIO * min(entries):
        raise InputError("the prior's entries must be within a factor of 1e1000 of each other")
    total = sum(entries, Fraction(0))
    if any(entry.denominator > 1 for entry in entries):
        if (meant := undo_rounding(given, entries)) is not None:
            return tuple(meant)
        rounded = any(map(is_rounded, given))
        if not rounded or abs(total - 1) > _ROUNDING_OF_A_SUM:
            shown = f"{float(total):.15g}" if rounded and total < 1e300 else total
            raise InputError(
                f"the prior sums to {shown}, not 1; give probabilities such as 1/3,2/3 "
                "or whole weights such as 1,2"
            )
    return tuple(entry / total for entry in entries)


def _symbolic(entries: list[Exact]) -> tuple[Exact, ...]:
    import sympy

    prior = tuple(map(sympy.sympify, entries))
    if not all(entry.is_Symbol for entry in prior):
        require_expandable("the prior's sum", total := sum(prior))
        total = sympy.cancel(total)
        if total != 1:
            raise InputError(
                f"the prior sums to {total}, not 1; give bare symbols such as p1,p2,p3 "
                "or formulas with sum 1 such as p,1-p"
            )
        if not _can_be_positive(prior):
            raise InputError(
                f"no values of its symbols were found that make every entry of the prior {prior} "
                "positive; give formulas such as p,1-p"
            )
    return prior


def _can_be_positive(prior: tuple[Exact, ...]) -> bool:
    """Search for values of the symbols that make all entries positive, exactly."""
    import sympy

    symbols = sorted({x for entry in prior for x in entry.free_symbols}, key=str)

    def is_witness(values: Iterable[Any]) -> bool:
        point = dict(zip(symbols, map(sympy.Rational, values), strict=True))
        return all(entry.xreplace(point).is_positive for entry in prior)

    if is_witness([Fraction(1, 2 * len(prior))] * len(symbols)):  # as for nearly every real prior
        return True
    from scipy.optimize import minimize

    # Raise the least entry as far as it goes. The last coordinate is a floor under all entries.
    entries, rng = sympy.lambdify([symbols], prior, dummify=True), np.random.default_rng(0)
    above_floor = {"type": "ineq", "fun": lambda x: np.array(entries(x[:-1]), float) - x[-1]}
    for scale in np.resize([1, -1, 10, -10, 1e-3, 1e3], 30):
        start = scale * rng.random(len(symbols) + 1)
        with np.errstate(all="ignore"):
            found = minimize(lambda x: -x[-1], start, method="SLSQP", constraints=above_floor).x
        if np.isfinite(found).all() and is_witness(found[:-1].tolist()):
            return True
    return False
