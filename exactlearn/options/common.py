"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from exactlearn_core.errors import InputError
from exactlearn_core.numbers import rational

# 50,100 may as well be two numbers, so it is not read as one.
_GROUPED = re.compile(r"\d{1,3}(,\d{3}){2,}|\d{1,3},000")
_LIST_HINT = "; for several, repeat the option"


def parse_count(text: str | int) -> int:
    """Read a whole number, also when it is written as 1e6, 10^6, 1_000_000 or 1,000,000."""
    plain = re.sub(r"^10(\^|\*\*)", "1e", str(text))
    try:
        number = rational("it", plain.replace(",", "") if _GROUPED.fullmatch(plain) else plain)
    except InputError:
        number = None
    if number is None or number.denominator != 1:
        raise typer.BadParameter(f"{text!r} is not a whole number" + _LIST_HINT * ("," in plain))
    return int(number)


def writable(path: Path | None) -> Path | None:
    """Refuse a mistyped output path before the job runs, not after."""
    if path is not None and not path.expanduser().parent.is_dir():
        raise typer.BadParameter(f"the folder {path.parent} does not exist")
    return path


def writable_picture(path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise typer.BadParameter(f"{path} must end in .png, .svg or .pdf")
    return writable(path)


def flag(name: str, text: str) -> Any:
    """A switch without a `--no-` form."""
    return typer.Option(name, help=text)


def refuse_together(names: list[str]) -> None:
    """Refuse more than one of the options that were given."""
    if len(names) > 1:
        raise InputError(f"choose one of {' and '.join(names)}")


Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print the rows as CSV.")]
Plot = Annotated[
    Path | None,
    typer.Option(
        dir_okay=False, callback=writable_picture, help="Draw it in a .png, .svg or .pdf file."
    ),
]
Jobs = Annotated[int | None, typer.Option(help="Number of workers.  [default: all cores]")]
Horizons = Annotated[
    list[int] | None,
    typer.Option(
        parser=parse_count, metavar="STEPS", help="Number of steps; repeat it for several."
    ),
]
Exact = Annotated[bool, typer.Option("--exact", help="Compute in rationals.")]
Save = Annotated[
    Path | None,
    typer.Option(
        dir_okay=False,
        callback=writable,
        help="Save the controller. With several horizons, NAME.ext becomes NAME-12.ext and so on.",
    ),
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Level = Annotated[float, typer.Option(help="The highest chance of a false alarm.")]
