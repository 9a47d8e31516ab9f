"""Turning a typed formula such as ``1 - 2p`` into a SymPy expression, safely.

SymPy's own parser runs its input as code. Here each name and number is replaced by a placeholder,
Python's `ast` parses the rest, and only arithmetic is accepted.
"""

import ast
import math
import operator
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from exactlearn_core.errors import TooLargeError
from exactlearn_core.numbers import rational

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


def parse_formula(text: str) -> Any:
    """The arithmetic formula in `text`, or None. Unlike `sympify`, it runs no code."""
    import sympy

    leaves: list[Any] = []

    def placeholder(token: re.Match[str]) -> str:
        name, number = token.groups()
        if name and (name.lower() in _NOT_NAMES or not _is_name(name)):
            raise ValueError(name)
        leaves.append(sympy.Symbol(name) if name else sympy.Rational(rational("", number)))
        # A number or a one-letter name may be followed by a factor, as in 2p and p(1-p). A longer
        # name may not, or sqrt(2) would be read as a product.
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
