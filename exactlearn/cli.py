"""The `exactlearn` command: its subcommands, and how errors end it."""

import io
import os
import sys
from typing import Annotated

import typer

from exactlearn.commands import (
    bandit,
    check,
    detect,
    equilibria,
    evaluate,
    export,
    learning,
    mean_field,
    reproduce,
    simulate,
    solve,
    states,
    success,
    train,
    validate,
)
from exactlearn_core.errors import InputError, TooLargeError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print("exactlearn", version("exactlearn"))
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Exact answers where researchers now simulate."""


app.command()(solve.solve)
app.command()(states.states)
app.command()(evaluate.evaluate)
app.command()(detect.detect)
app.command()(export.export)
app.command()(bandit.bandit)
app.command()(success.success)
app.command()(equilibria.equilibria)
app.command()(learning.learning)
app.command()(mean_field.mean_field)
app.command()(simulate.simulate)
app.command()(train.train)
app.command()(check.check)
app.command()(validate.validate)
app.command()(reproduce.reproduce)


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Its encoding may lack a label's letters, and PYTHONUNBUFFERED would write row by row.
        sys.stdout.reconfigure(errors="backslashreplace", write_through=False)
    # Commands only write pictures to files. Jupyter hands its subprocesses a backend that this
    # environment may lack, and Matplotlib would then refuse to be imported.
    backend = os.environ.pop("MPLBACKEND", None)
    try:
        status = int(app(arguments or ["--help"], "exactlearn", standalone_mode=False) or 0)
        sys.stdout.flush()
        return status
    except (InputError, TooLargeError, OSError) as error:
        cause = str(error)
    except MemoryError:
        cause = "the memory ran out; try a smaller job"
    except typer.TyperException as error:
        cause = error.format_message()
    finally:
        if backend is not None:
            os.environ["MPLBACKEND"] = backend
    print("error:", *cause.split(), file=sys.stderr)
    return 2
