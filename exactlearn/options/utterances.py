"""The options that turn a time-stamped recording into steps."""

from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from exactlearn_core.errors import InputError
from exactlearn_core.numbers import number_between

if TYPE_CHECKING:
    import dp

Speaker = Annotated[
    str | None, Option(metavar="NAME", help="The focal speaker of a time-stamped recording.")
]
Others = Annotated[
    list[str] | None,
    Option(metavar="NAMES", help="The speakers whom it hears, as MOT,FAT.  [default: all others]"),
]
Step = Annotated[str | None, Option(metavar="SECONDS", help="Length of a step.  [default: 0.2]")]
Response = Annotated[
    str | None,
    Option(metavar="SECONDS", help="Length of the response period, in place of --agent-steps."),
]
During = Annotated[
    list[str] | None,
    Option(
        metavar="STRETCH",
        help="Keep only the seconds START-END, the stretches that a tier marks, or all. "
        "Repeat it for several.",
    ),
]
TimeUnit = Annotated[
    str | None,
    Option(metavar="UNIT", help="What a table's times count: s, ms or a fraction such as 1/25."),
]


def with_response(
    model: "dp.Contingency", response: str, step: Fraction, context: Context
) -> "dp.Contingency":
    """The model with an agent period of `response` seconds."""
    from dp.models.contingency import MAX_PERIOD

    if getattr(context.get_parameter_source("agent_steps"), "name", None) == "COMMANDLINE":
        raise InputError("choose one of --response and --agent-steps")
    seconds = number_between("--response, in seconds,", response, "0.001", "6000")
    steps, given = seconds / step, f"--response {response} is"
    if steps > MAX_PERIOD:
        raise InputError(
            f"{given} {float(steps):g} steps of {float(step):g} s, and a period may have "
            f"{MAX_PERIOD}; take a --step of at least {float(seconds / MAX_PERIOD):g}"
        )
    if steps.denominator != 1:
        nearest = [f"{float(n * step):g}" for n in (int(steps), int(steps) + 1) if n]
        raise InputError(
            f"{given} no multiple of --step {float(step):g}; take {' or '.join(nearest)}, or "
            "another step"
        )
    return replace(model, agent_steps=int(steps))
