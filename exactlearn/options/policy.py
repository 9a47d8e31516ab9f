"""Policies as they are written on the command line."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from exactlearn.options.common import parse_count
from exactlearn_core.errors import InputError

if TYPE_CHECKING:
    import dp

FORMS = (
    "optimal, optimal:HORIZON, window:HORIZON/EVENTS, lookahead:STEPS, greedy, periodic:PERIOD, "
    "random:PROBABILITY, never, saved:FILE or window:FILE/EVENTS"
)

Policies = Annotated[
    list[str] | None, Option(metavar="POLICY", help=f"{FORMS}. Repeat it for several.")
]
Rates = Annotated[
    str | None, Option(metavar="R_A,R_B", help="Fix the true rates instead of drawing them.")
]


def chosen_policy(text: str, model: "dp.Model", horizon: int, jobs: int | None) -> "dp.Policy":
    """The policy that `text` names, for a run of `horizon` steps."""
    import dp

    def controller(source: str) -> dp.Controller:
        if source.isdecimal():
            return dp.solve(model, int(source), n_jobs=jobs)
        return dp.load(Path(source))

    def count(digits: str) -> int:
        try:
            return parse_count(digits)
        except BadParameter:
            raise InputError(f"in --policy {text}, {digits!r} is not a whole number") from None

    kind, _, argument = text.strip().partition(":")
    match kind.lower(), argument:
        case "optimal", "":
            return dp.solve(model, horizon, n_jobs=jobs)
        case "optimal", _:
            return dp.solve(model, count(argument), n_jobs=jobs)
        case "saved", _ if argument:
            return dp.load(argument)
        case "window", _ if "/" in argument:
            source, _, events = argument.rpartition("/")
            return dp.Window(controller(source), count(events))
        case "lookahead", _ if argument:
            return dp.Lookahead(model, count(argument))
        case "greedy", "":
            return dp.Lookahead(model, 1)
        case "periodic", _ if argument:
            return dp.Periodic(count(argument))
        case "random", _:
            return dp.Random(argument or 0.5)
        case "never", "":
            return dp.Random(0)
    raise InputError(f"--policy must be {FORMS}; not {text!r}")
