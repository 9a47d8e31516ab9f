"""The options that describe a signaling game."""

from typing import TYPE_CHECKING, Annotated

import typer

from exactlearn_core.errors import InputError

if TYPE_CHECKING:
    from analysis import SignalingGame

States = Annotated[int | None, typer.Option(help="Number of equally likely states.")]
Signals = Annotated[
    int | None, typer.Option(help="Number of signals.  [default: as many as states]")
]
Prior = Annotated[
    str | None,
    typer.Option(
        metavar="P,P,...",
        help="The states' probabilities (0.1,0.9 or 1/3,2/3), whole weights (1,1,8) "
        "or formulas (p,1-p).",
    ),
]


def chosen_game(states: int | None, signals: int | None, prior: str | None) -> "SignalingGame":
    """The game that `--states`, `--signals` and `--prior` describe."""
    from analysis import SignalingGame

    if states is None and prior is None:
        raise InputError("describe the game with --states (such as 3) or --prior (such as 1,1,8)")
    return SignalingGame(states, prior=prior, signals=signals)
