"""Printing a command's results as a table, as CSV or as JSON."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import Any

from exactlearn_core.errors import InputError

Record = dict[str, Any]  # one row of results, by column name


class Format(Enum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"

    @classmethod
    def chosen(cls, as_json: bool, as_csv: bool = False) -> "Format":
        if as_json and as_csv:
            raise InputError("choose one of --json and --csv")
        return cls.JSON if as_json else cls.CSV if as_csv else cls.TABLE


def print_json(document: Any) -> None:
    from exactlearn_core.results import to_json_value

    print(json.dumps(to_json_value(document), allow_nan=False))


def print_rows(form: Format, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print rows as CSV or as a table. `header` holds the fields' names."""
    (_print_csv if form is Format.CSV else _print_table)(header, rows)


def print_records(form: Format, records: list[Record], **context: Any) -> None:
    """Print a row for each record. JSON has them under "results", beside the `context`."""
    if form is Format.JSON:
        print_json({**context, "results": records})
    else:
        print_rows(form, list(records[0]), (list(record.values()) for record in records))


def as_text(form: Format, label: object) -> str:
    """A user's label, such that a spreadsheet does not take it for a formula."""
    text = str(label)
    return "'" + text if form is Format.CSV and text.startswith(tuple("=+-@\t\r")) else text


def _print_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)


def _print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    # Padded by hand: Rich takes a second per 2,000 rows, and wraps or cuts long exact numbers.
    lines = [
        [re.sub(r"(?<=\w\w)_", " ", name) for name in header],
        *(list(map(_cell, row)) for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sys.stdout.writelines("  ".join(map(str.rjust, line, widths)) + "\n" for line in lines)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "-" if value is None else str(value)


def format_estimate(estimate: Any) -> str:
    """An estimate to four decimals. Its interval is rounded outwards, so that it loses nothing."""
    low, high = (round(end * 10**4, 6) for end in estimate.interval)
    return f"{estimate.mean:.4f} ({math.floor(low) / 10**4:.4f}-{math.ceil(high) / 10**4:.4f})"


def landmarks(rounds: Sequence[int]) -> list[int]:
    """Which entries of a curve to print in a table.

    A short curve is printed whole, and a long one at rounds 0, 1, 2, 5, 10, 20, ... and the last.
    """
    if len(rounds) <= 31:
        return list(range(len(rounds)))
    leading = ("", "1") if rounds[-1] > 10**4 else ("", "1", "2", "5")
    return [i for i, n in enumerate(rounds) if str(n).rstrip("0") in leading or n == rounds[-1]]
