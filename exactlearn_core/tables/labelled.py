"""A matrix with labels for its rows and columns, from a file or a DataFrame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from exactlearn_core.errors import InputError
from exactlearn_core.numbers import rational
from exactlearn_core.tables.cells import names_a_total

_ROUNDING_OF_A_TOTAL = Fraction(2, 100)


@dataclass(frozen=True)
class LabelledMatrix:
    """Entries as they were given, with labels where there were any."""

    entries: Any
    row_labels: Sequence[str] = ()
    column_labels: Sequence[str] = ()
    may_start_with_header: bool = False  # its first row is 0, 1, 2, ..., as pandas names columns


def without_totals(matrix: LabelledMatrix, name: str) -> LabelledMatrix:
    """Without a last row or column of totals, which must have a label that says so."""
    last_row, last_column = (
        labels[-1] if len(labels) > 2 else ""
        for labels in (matrix.row_labels, matrix.column_labels)
    )
    # A margin may have any name, such as pandas' "All", if it is on both sides and adds up.
    is_margin = last_row != "" and last_row == last_column and not last_row.isdigit()
    if not (is_margin or names_a_total(last_row) or names_a_total(last_column)):
        return matrix
    try:
        rows = [[rational("", entry) for entry in row] for row in matrix.entries]
    except InputError:
        return matrix
    ends_in_sums = _ends_in_sums(list(zip(*rows, strict=True))), _ends_in_sums(rows)
    cut = []
    for label, adds_up in zip((last_row, last_column), ends_in_sums, strict=True):
        if not adds_up and "total" in label.casefold():
            raise InputError(f"{name}: {label!r} does not hold the sums of the others; remove it")
        is_total = (adds_up and names_a_total(label)) or (is_margin and all(ends_in_sums))
        cut.append(slice(-1 if is_total else None))
    return replace(
        matrix,
        entries=[row[cut[1]] for row in matrix.entries[cut[0]]],
        row_labels=matrix.row_labels[cut[0]],
        column_labels=matrix.column_labels[cut[1]],
    )


def _ends_in_sums(rows: Sequence[Sequence[Fraction]]) -> bool:
    return all(abs(sum(row[:-1]) - row[-1]) <= _ROUNDING_OF_A_TOTAL * row[-1] for row in rows)
