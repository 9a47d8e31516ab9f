"""What one cell of a table means: a label, a number, a missing value or the name of a total."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

_MISSING = re.compile(
    r"|n/?a|nan|<na>|nat|none|null|nil|nobody|undefined|missing|missed|timed?.?out|no.?response"
    r"|#[a-z/0]+[!?]|#n/a|[-\u2013\u2014.?]+|-1|-9+|999+",
    re.IGNORECASE,
)
_TOTAL = re.compile(
    r"(.+ )?((sub)?totals?|sums?|means?|averages?|avg|overall|median|sd|stdev)\b.*",
    re.IGNORECASE,
)
# Whole numbers as spreadsheets, R and numpy.savetxt write them: 3.0, 3,0 and 3.000e+00.
_WHOLE = re.compile(r"(-?\d+)(\.0+|,00?|,0{4,})")
_SCIENTIFIC = re.compile(r"-?\d([.,]\d+)?[eE]\+0\d")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([,.' \xa0\u202f])\d{3}(\1\d{3})*(?!\1)([.,]\d+)?")
_DECIMAL_COMMA = re.compile(r"-?[\d.]*,\d+([eE][-+]?\d+)?")
_MARK_OF_EITHER_KIND = re.compile(r"-?[1-9]\d{0,2}[,.]\d{3}")
_SLIPS = re.compile(r"^0+(?=\d+$)|(?<=\w)\.$")  # leading zeros and a full stop


def as_label(value: Any) -> str:
    """The text of a cell, the same for spellings that differ only in spacing or Unicode form.

    >>> [as_label(value) for value in (" dark  red", 3.0, "3,0", None)]
    ['dark red', '3', '3', '']
    """
    if isinstance(value, str) and value.isascii() and value.isalnum():
        return value
    text = " ".join(unicodedata.normalize("NFKC", str(value)).replace("\u200b", "").split())
    if not isinstance(value, str) and text in ("None", "nan", "<NA>", "NaT"):
        return ""
    if len(text) > 1 and text[0] == text[-1] == '"':  # NetLogo quotes its strings twice
        return text[1:-1]
    if _SCIENTIFIC.fullmatch(text) and (number := float(plain_number(text))).is_integer():
        return str(int(number))
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def without_slips(label: str) -> str:
    """The same for labels that differ only in case, leading zeros or a final full stop."""
    return _SLIPS.sub("", label.casefold())


def natural(label: str) -> tuple[list[Any], str]:
    """A sort key that puts 2 before 10."""
    if re.fullmatch(r"-?\d{1,18}", label):
        return ["", int(label)], label
    parts = re.split(r"(\d{1,18})", label.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], label


def may_be_missing(label: str) -> bool:
    """Whether programs or people write `label` for a missing value. It may still be a real one."""
    return _MISSING.fullmatch(label) is not None


def names_a_total(label: str) -> bool:
    return _TOTAL.fullmatch(label) is not None


def plain_number(cell: str) -> str:
    """A number as Python writes it. A single comma is a decimal mark; see `unclear_numbers`.

    >>> [plain_number(cell) for cell in ("0,25", "1,234.5", "1.234,5", "1 234")]
    ['0.25', '1234.5', '1234.5', '1234']
    """
    grouped = _GROUPED.fullmatch(cell)
    if grouped and (grouped[2] or grouped[3] or grouped[1] not in ".,"):
        cell = cell.replace(grouped[1], "")
    return cell.replace(",", ".").replace("\u2212", "-")


def unclear_numbers(cells: Iterable[str]) -> set[str]:
    """The cells in which a mark may be a decimal mark or separate the thousands.

    Those are 1,234 if no other cell has a decimal comma, and 1.234 if one has.

    >>> unclear_numbers(["1,234", "1.234"]), unclear_numbers(["1,234", "1.234", "0,5"])
    ({'1,234'}, {'1.234'})
    """
    marked = {cell for cell in cells if "," in cell or "." in cell}
    either = set(filter(_MARK_OF_EITHER_KIND.fullmatch, marked))
    mark = "." if any(map(_DECIMAL_COMMA.fullmatch, marked - either)) else ","
    return {cell for cell in either if mark in cell}


def advice_on_mark(cell: str) -> str:
    whole, decimal = re.sub("[,.]", "", cell), cell.translate(str.maketrans(",.", ".,"))
    return f"write {cell} as {whole} or {decimal}"
