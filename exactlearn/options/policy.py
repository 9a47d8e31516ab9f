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


# Past this many steps in a turn, planning a few turns ahead takes minutes.
_LONGEST_PLANNED_TURN = 40


def usual_adviser(model: "dp.Contingency") -> str:
    """The paper's window, scaled to the model: it plans for three turns and remembers two.

    A turn is a vocalization and its response. A policy that looks less far ahead sees no use in
    vocalizing.
    """
    if model.turn > _LONGEST_PLANNED_TURN:
        return _usual_period(model)
    return f"window:{3 * model.turn}/{2 * model.turn}"


def usual_policies(model: "dp.Contingency", horizon: int) -> list[str]:
    """The policies that are compared by default, without those that would take minutes."""
    turn, planners = model.turn, []
    if turn <= _LONGEST_PLANNED_TURN:
        # Each event that a window will forget doubles the histories to follow.
        forgotten = min(2 * turn, horizon - 1 - 2 * turn)
        planners += [usual_adviser(model)] * (forgotten <= (12 if horizon <= 50 else 8))
        planners += [f"lookahead:{turn}"]
    return ["optimal", *planners, _usual_period(model), "greedy"]


def _usual_period(model: "dp.Contingency") -> str:
    """The periodic policy that listens to the background for as long as to the responses."""
    return f"periodic:{model.turn + model.agent_steps}"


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
