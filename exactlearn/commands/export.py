"""`exactlearn export`: a policy as a table for a robot."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from exactlearn.options.common import Jobs
from exactlearn.options.model import takes_model
from exactlearn.options.policy import chosen_policy, usual_adviser
from exactlearn_core.errors import InputError

if TYPE_CHECKING:
    import dp

_FORMS = "window:HORIZON/EVENTS, optimal:HORIZON, saved:FILE or window:FILE/EVENTS"


@takes_model
def export(
    model: "dp.Contingency",
    file: Annotated[Path, Argument(metavar="FILE", help="A C header (.h) or JSON (.json).")],
    policy: Annotated[
        str | None,
        Option(metavar="NAME", help=f"{_FORMS}.  [default: the window that detect uses]"),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Write a controller or a window as a table that needs no Python.

    A saved controller brings its own model.
    """
    import dp
    from dp.controllers.export import require_exportable

    require_exportable(file, model, 1)
    name = policy or usual_adviser(model)
    chosen = chosen_policy(name, model, 0, jobs) if ":" in name else None
    if not isinstance(chosen, dp.Controller | dp.Window):
        raise InputError(f"--policy must be {_FORMS}; not {name!r}")
    chosen.export(file)
    print(f"Wrote {name} for {chosen.model} to {file}.")
