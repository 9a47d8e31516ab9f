"""The option that maps a log's own column names."""

from typing import Annotated

import typer

from exactlearn_core.errors import InputError

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="NAME=YOURS",
        help="Read the column NAME from the one headed YOURS. Repeat it for each.",
    ),
]


def chosen_columns(pairs: list[str] | None) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs or ():
        name, _, own = (part.strip() for part in pair.partition("="))
        if not (name and own):
            raise InputError(
                f"--column takes NAME=YOURS, with the log's own name last, not {pair!r}"
            )
        if columns.setdefault(name.lower(), own) != own:
            raise InputError(f"--column gives {name} twice")
    return columns
