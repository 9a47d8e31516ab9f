"""The options that name a log's own columns, and choose among its rows."""

from typing import Annotated

import typer

from exactlearn_core.errors import InputError

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="NAME=YOURS",
        help="Read the column NAME from the one headed YOURS. Repeat it for each. "
        "run=A+B names a run by two columns, and NAME= says that there is none.",
    ),
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN=VALUE",
        help="Keep only the rows with this value. Repeat it for more values or columns.",
    ),
]


def chosen_columns(pairs: list[str] | None) -> dict[str, str]:
    columns: dict[str, list[str]] = {}
    for name, own in _split(pairs, "--column takes NAME=YOURS, with the log's own name last"):
        owns = columns.setdefault(name.lower(), [])
        if own not in owns:
            owns.append(own)
        if len(owns) > 1 and name.lower() != "run":
            raise InputError(f"--column gives {name} twice")
    return {name: "+".join(owns) for name, owns in columns.items()}


def chosen_rows(pairs: list[str] | None) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for column, value in _split(pairs, "--where takes COLUMN=VALUE"):
        values.setdefault(column, []).append(value)
    return values


def _split(pairs: list[str] | None, usage: str) -> list[tuple[str, str]]:
    parts = [pair.partition("=") for pair in pairs or ()]
    for left, sign, right in parts:
        if not (left.strip() and sign):
            raise InputError(f"{usage}, not {left + sign + right!r}")
    return [(left.strip(), right.strip()) for left, _, right in parts]
