"""`exactlearn success`: the success rate and the class of a given sender and receiver."""

from typing import TYPE_CHECKING, Annotated

import typer

from exactlearn.options.common import Json, Plot
from exactlearn.options.game import Prior, Signals, States, chosen_game
from exactlearn.options.rule import MATRIX_FORMS
from exactlearn.output.pictures import draw
from exactlearn.output.text import print_json

if TYPE_CHECKING:
    from analysis import Classification, Family


def success(
    sender: Annotated[
        str, typer.Option(metavar="MATRIX", help=f"Weights with a row per state, {MATRIX_FORMS}")
    ],
    receiver: Annotated[
        str, typer.Option(metavar="MATRIX", help=f"Weights with a row per signal, {MATRIX_FORMS}")
    ],
    states: States = None,
    signals: Signals = None,
    prior: Prior = None,
    symbolic: Annotated[
        bool, typer.Option("--symbolic", help="Words in the files are symbols, not labels.")
    ] = False,
    tolerance: Annotated[
        float, typer.Option(help="How far the nearest equilibrium's probabilities may be.")
    ] = 0.01,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Success rate and stability of a given sender and receiver.

    The game has the sender's size, and equally likely states unless --prior is given.
    """
    from analysis import classify, nearest_equilibrium
    from analysis.algebra.entries import is_symbolic
    from analysis.games.labels import aligned
    from analysis.games.weights import probabilities, read_weights
    from exactlearn.options.matrices import read_matrices

    sent, heard, _, _ = aligned(*read_matrices(sender, receiver, symbolic))
    pair = read_weights("sender", sent), read_weights("receiver", heard)
    if states is None and prior is None:
        states = len(pair[0])
    game = chosen_game(states, len(pair[0][0]) if signals is None else signals, prior)
    result = classify(game, *pair)
    nearest = None
    if not (game.is_symbolic or any(is_symbolic(row) for matrix in pair for row in matrix)):
        sigma, rho = map(probabilities, pair)
        nearest = nearest_equilibrium(game, sigma, rho, 0 if result.is_equilibrium else tolerance)
    if plot:
        from analysis.nash.drawing import panel_size

        draw(result, plot, panel_size(game.states, game.signals))
    if as_json:
        print_json({"game": game, **result.to_dict(), "nearest_equilibrium": nearest})
        return
    for name, value in _lines(result, nearest).items():
        print(f"{name:14}{value}")


def _lines(result: "Classification", nearest: "Family | None") -> dict[str, object]:
    from analysis.algebra.printing import condition_text, text

    rate = result.success_rate
    lines: dict[str, object] = {"success rate": text(rate)}
    if rate.is_Rational and "/" in text(rate):
        lines["success rate"] = f"{rate} = {float(rate):.6g}"
    if result.is_equilibrium is None:
        lines["equilibrium"] = f"if {condition_text(result.condition)}"
    else:
        lines["equilibrium"] = "yes" if result.is_equilibrium else "no"
    if result.kind:
        lines |= {"kind": result.kind, "stability": result.stability}
    if result.witness:
        lines["because"] = result.witness
    if nearest and not result.is_equilibrium:
        lines["near"] = (
            f"{nearest.kind}, {nearest.stability}, success rate {nearest.success_rate}, "
            f"meanings {nearest.meanings}"
        )
    return lines
