"""`exactlearn check`: test a log of signaling games against a Roth-Erev rule."""

from pathlib import Path
from typing import Annotated

import typer

from exactlearn.options.columns import Columns, chosen_columns
from exactlearn.options.common import Csv, Json, Level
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
from exactlearn.output import Format, print_json, print_rows

_FIELDS = ("test", "player", "description", "p_value")


def check(
    log: Annotated[
        Path,
        typer.Argument(
            metavar="LOG",
            help="A CSV, Excel or JSON Lines file with the columns state, signal and action, "
            "and perhaps run, round and reward.",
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
    columns = chosen_columns(column)
    verdict = check_log(log, rule, columns=columns, signals=signals, states=states, level=level)
    if form is Format.JSON:
        print_json(verdict)
    elif form is Format.CSV:
        rows = ([getattr(found, name) for name in _FIELDS] for found in verdict.departures)
        print_rows(form, _FIELDS, rows)
    else:
        print(verdict)
    if not verdict:
        raise typer.Exit(1)
