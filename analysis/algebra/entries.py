"""Exact reading of the entries of priors and weight matrices: numbers, text and formulas."""

import ast
import math
import operator
import re
import sys
import unicodedata
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from exactlearn_core.errors import InputError, TooLargeError
from exactlearn_core.numbers import rational

# A Fraction, or a SymPy expression that has symbols in it.
Exact: TypeAlias = Any

MOST_TERMS, HIGHEST_DEGREE = 2000, 1000

_LARGEST_POWER = 100
_FRACTION_SIGN = re.compile(r"(?:(?<![\w.])(\d+) ?)?([¼-¾⅐-⅞])")
_SUPERSCRIPT = re.compile("[⁰¹²³⁴-⁹⁺⁻ⁱⁿ]+")
_NOT_NAMES = {"nan", "inf", "infinity", "oo", "na", "none", "null", "true", "false"}
_TOKEN = re.compile(r"([^\W\d]\w*)|((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def read_entry(name: str, value: object) -> Exact:
    """Return `value` as a Fraction or, if it has symbols, as a SymPy expression.

    >>> read_entry("p", 0.1), read_entry("p", "1 - 2q")
    (Fraction(1, 10), 1 - 2*q)
    """
    try:
        return rational(name, value)
    except InputError:
        formula: Any = _parse(value) if isinstance(value, str) else value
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


def require_expandable(name: str, formula: Any) -> None:
    """Refuse a formula that is short to write but would take minutes to multiply out."""
    symbols = len(formula.free_symbols)

    def size(part: Any) -> tuple[int, int]:
        """Upper bounds on the number of terms and on the degree."""
        if part.is_Add or part.is_Mul:
            counts, degrees = zip(*map(size, part.args), strict=True)
            terms = sum(counts) if part.is_Add else math.prod(counts)
            degree = max(degrees) if part.is_Add else sum(degrees)
        elif part.is_Pow and part.exp.is_Integer:
            power, (terms, degree) = min(abs(int(part.exp)), HIGHEST_DEGREE + 1), size(part.base)
            terms, degree = math.comb(terms + power - 1, power), degree * power
        else:
            return 1, int(not part.is_number)
        if part.is_polynomial() and degree <= HIGHEST_DEGREE:  # like terms are merged
            terms = min(terms, math.comb(symbols + degree, degree))
        if terms > MOST_TERMS or degree > HIGHEST_DEGREE:
            raise TooLargeError(
                f"{name} is too large a formula: the limits, once it is multiplied out, are "
                f"{MOST_TERMS:,} terms and degree {HIGHEST_DEGREE:,}"
            )
        return terms, degree

    for part in formula.as_numer_denom():
        size(part)


def _is_expression(value: Any) -> bool:
    return "sympy" in sys.modules and isinstance(value, sys.modules["sympy"].Expr)


def _parse(text: str) -> Any:
    """The arithmetic formula in `text`, or None. Unlike `sympify`, it runs no code."""
    import sympy

    leaves: list[Any] = []

    def placeholder(token: re.Match[str]) -> str:
        name, number = token.groups()
        if name and (name.lower() in _NOT_NAMES or not _is_name(name)):
            raise ValueError(name)
        leaves.append(sympy.Symbol(name) if name else sympy.Rational(rational("", number)))
        # 2p and p(1-p) are products; sqrt(2) must not be taken for one.
        is_factor = number or len(name.rstrip("0123456789")) == 1
        implied = is_factor and re.match(r"[^\W\d]|\(", token.string[token.end() :])
        return f"_{len(leaves) - 1}" + ("*" if implied else "")

    def build(node: ast.expr) -> Any:
        match node:
            case ast.Name(name):
                return leaves[int(name[1:])]
            case ast.BinOp(left, ast.Pow(), right):
                base, power = build(left), build(right)
                # The second test stops towers of powers, whose digits would fill the memory.
                if power.is_Integer and abs(power) <= _LARGEST_POWER and len(str(base)) < 200:
                    return base**power
            case ast.BinOp(left, sign, right):
                return _OPERATORS[type(sign)](build(left), build(right))
            case ast.UnaryOp(sign, operand):
                return _OPERATORS[type(sign)](build(operand))
        raise ValueError(text)

    try:
        source = _TOKEN.sub(placeholder, _in_plain_signs(text.strip())).replace("^", "**")
        return None if "#" in source else build(ast.parse(source, mode="eval").body)
    except (ValueError, SyntaxError, KeyError, RecursionError):
        return None


def _in_plain_signs(text: str) -> str:
    """Spell out the signs of a word processor, which would otherwise pass for letters.

    >>> _in_plain_signs("1½ - ¼p²q")
    '(1+1/2) - (0+1/4)*p^(2)*q'
    """

    def bracketed(match: re.Match[str], inside: str) -> str:
        plain = unicodedata.normalize("NFKC", inside)
        is_factor = re.match(r"[^\W\d]|\(", match.string[match.end() :])
        return f"({plain.translate({0x2044: '/', 0x2212: '-'})})" + ("*" if is_factor else "")

    text = _SUPERSCRIPT.sub(lambda match: "^" + bracketed(match, match[0]), text)
    return _FRACTION_SIGN.sub(lambda match: bracketed(match, f"{match[1] or 0}+{match[2]}"), text)


def _is_name(text: str) -> bool:
    """Letters and digits, which may be subscripts; not the other signs that count as numerals."""
    return text[0] not in "₀₁₂₃₄₅₆₇₈₉" and all(
        sign in "_₀₁₂₃₄₅₆₇₈₉"
        or sign.isdecimal()
        or (sign.isalpha() and not unicodedata.decomposition(sign).startswith("<super>"))
        for sign in text
    )


@lru_cache(maxsize=2**16, typed=True)
def as_text(formula: Any) -> str:
    """`str`, remembered: SymPy prints slowly, and long lists repeat few formulas."""
    return str(formula)


def is_symbolic(entries: Sequence[Exact]) -> bool:
    return not all(isinstance(entry, Fraction) for entry in entries)


def is_rounded(value: object) -> bool:
    """Whether `value` is a float or a decimal, and so may stand for a number near it."""
    if isinstance(value, str):
        return "/" not in value
    return not hasattr(value, "denominator")


def undo_rounding(given: Sequence[object], decimals: Sequence[Fraction]) -> list[Fraction] | None:
    """The fractions with sum 1 that floats such as 1/3 or 1 - 0.9 stand for, if there are any.

    `decimals` are the `given` entries as they print.
    """
    total = sum(decimals, Fraction(0))
    if abs(total - 1) > Fraction(1, 100):
        return None
    if total == 1 and all(map(_is_short, given, decimals)):
        return list(decimals)
    simplest = list(map(_simplest_near, given, decimals))
    return simplest if sum(simplest) == 1 else None


def _precision(value: object) -> "np.finfo[Any]":
    return np.finfo(type(value) if isinstance(value, np.float16 | np.float32) else np.float64)


def _is_short(value: object, decimal: Fraction) -> bool:
    """Whether the decimal was typed: a float keeps that many digits, and text keeps all."""
    if not isinstance(value, float | np.floating):
        return True
    return Fraction(f"{float(decimal):.{_precision(value).precision}g}") == decimal


def _simplest_near(value: object, decimal: Fraction) -> Fraction:
    margin = 2 * Fraction(float(_precision(value).eps))
    if not is_rounded(value) or decimal <= margin:  # a tiny weight is not a rounded zero
        return decimal
    return _simplest_between(decimal - margin, decimal + margin)


def _simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """The fraction with the smallest denominator in [low, high], by continued fractions."""
    if math.ceil(low) <= high:
        return Fraction(math.ceil(low))
    whole = math.floor(low)
    return whole + 1 / _simplest_between(1 / (high - whole), 1 / (low - whole))


def as_items(name: str, value: Any) -> list[Any]:
    """The items of a list, tuple, array or matrix. NumPy's floats keep their precision."""
    if hasattr(value, "__array__") and not isinstance(value, np.generic):
        array = np.asarray(value)
        if array.ndim:
            return list(array) if array.dtype.kind in "fO" else list(array.tolist())
    elif hasattr(value, "__iter__") and not isinstance(value, str | bytes | dict | set | frozenset):
        return list(value)
    raise InputError(f"{name} must be a list, not {value!r}")
