"""`exactlearn check`: test a log of signaling games against a Roth-Erev rule."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from exactlearn.options.columns import Columns, Where, chosen_columns, chosen_rows
from exactlearn.options.common import Csv, Json, Level, flag
from exactlearn.options.rule import (
    CUTOFF,
    DISCOUNT,
    INITIAL_WEIGHT,
    Cutoff,
    Discount,
    InitialWeight,
    Receiver,
    Sender,
    chosen_rule,
)
from exactlearn.output.text import Format, print_json, print_rows

_FIELDS = ("test", "player", "description", "p_value")


def check(
    log: Annotated[
        list[Path],
        typer.Argument(
            metavar="LOG",
            help="Files, FILE:SHEET or folders with the columns state, signal and action, "
            "and perhaps run, round, sender and reward.",
        ),
    ],
    discount: Discount = DISCOUNT,
    initial_weight: InitialWeight = INITIAL_WEIGHT,
    cutoff: Cutoff = CUTOFF,
    sender: Sender = None,
    receiver: Receiver = None,
    states: Annotated[
        int | None, typer.Option(help="Number of states.  [default: those in the log]")
    ] = None,
    signals: Annotated[
        int | None, typer.Option(help="Number of signals.  [default: those in the log]")
    ] = None,
    column: Columns = None,
    where: Where = None,
    first_round: Annotated[
        int | None,
        typer.Option(help="Number of the first round played; earlier rows are left out."),
    ] = None,
    skip_missing: Annotated[
        bool,
        flag("--skip-missing", "Missing and incomplete rounds had no feedback; leave them out."),
    ] = False,
    level: Level = 0.01,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Test a log of signaling games against a Roth-Erev rule, and fit the best rule.

    It exits with 0 if the log passes, and with 1 if it fails or is too short to tell.
    """
    from validate import check_log

    form = Format.chosen(as_json, as_csv)
    rule = chosen_rule(discount, initial_weight, cutoff, sender, receiver)
    verdict = check_log(
        log,
        rule,
        columns=chosen_columns(column),
        signals=signals,
        states=states,
        level=level,
        where=chosen_rows(where),
        first_round=first_round,
        skip_missing=skip_missing,
    )
    if form is Format.JSON:
        print_json(verdict)
    elif form is Format.CSV:
        rows = ([getattr(found, name) for name in _FIELDS] for found in verdict.departures)
        print_rows(form, _FIELDS, rows)
        print(f"data: {verdict.data}", file=sys.stderr)
    else:
        print(verdict)
    if not verdict:
        raise typer.Exit(1)
