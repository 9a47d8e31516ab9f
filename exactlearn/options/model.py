"""The options that describe a contingency model, for every command that takes one."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

_NUMBER, _PAIR = "NUMBER", "ALPHA,BETA"


def contingency(
    self_steps: Annotated[int, Option(help="Steps that a vocalization drowns out.")] = 1,
    agent_steps: Annotated[int, Option(help="Steps in which an agent would respond.")] = 3,
    p_present: Annotated[
        str, Option(metavar=_NUMBER, help="Prior probability of an agent.")
    ] = "0.5",
    agent_prior: Annotated[str, Option(metavar=_PAIR, help="Beta prior of its rate.")] = "1,1",
    background_prior: Annotated[
        str, Option(metavar=_PAIR, help="Beta prior of the background rate.")
    ] = "1,1",
    interrupt: Annotated[bool, Option(help="Whether it may cut an agent period short.")] = True,
    objective: Annotated[
        str, Option(metavar="NAME", help="entropy, final-entropy or accuracy.")
    ] = "entropy",
    vocalization_cost: Annotated[str, Option(metavar=_NUMBER, help="Cost of each.")] = "0",
    discount: Annotated[str, Option(metavar=_NUMBER, help="Discount for each step.")] = "1",
) -> Any:
    import dp

    return dp.Contingency(
        self_steps=self_steps,
        agent_steps=agent_steps,
        p_present=p_present,
        agent_prior=split_pair(agent_prior),
        background_prior=split_pair(background_prior),
        interrupt=interrupt,
        objective=objective,
        vocalization_cost=vocalization_cost,
        discount=discount,
    )


def split_pair(text: str) -> list[str]:
    """The entries of "4,1", "4 1" or "(4, 1)"."""
    return text.strip("()[] ").replace(",", " ").split()


def takes_model(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's first parameter, `model`, by the options of `contingency`."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(contingency).parameters

    @wraps(command)
    def run(**options: Any) -> None:
        command(contingency(**{name: options.pop(name) for name in shared}), **options)

    run.__signature__ = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in (*own, *shared.values())}
    return run
