"""The options that describe a Roth-Erev rule and how long it learns."""

from typing import TYPE_CHECKING, Annotated

import typer

from exactlearn.options.common import parse_count

if TYPE_CHECKING:
    from analysis import RothErev

Discount = Annotated[
    str,
    typer.Option(
        metavar="NUMBER",
        help="What is left of the used row after a round: 1 is the basic rule, "
        "0 is Win-Stay/Lose-Randomize.",
    ),
]
InitialWeight = Annotated[
    str, typer.Option(metavar="NUMBER", help="The weight that every entry starts with.")
]
Cutoff = Annotated[
    str,
    typer.Option(metavar="NUMBER", help="Weights below it become 0; 0 means real arithmetic."),
]
Rounds = Annotated[
    int, typer.Option(parser=parse_count, metavar="COUNT", help="Number of rounds, such as 1e6.")
]
MATRIX_FORMS = "typed as 2,1;1,1 (in quotes) or in a FILE or FILE:SHEET."
Sender = Annotated[
    str | None,
    typer.Option(metavar="MATRIX", help=f"Starting weights with a row per state, {MATRIX_FORMS}"),
]
Receiver = Annotated[
    str | None,
    typer.Option(metavar="MATRIX", help=f"Starting weights with a row per signal, {MATRIX_FORMS}"),
]

DISCOUNT, INITIAL_WEIGHT, CUTOFF = "1", "1", "0"


def chosen_rule(
    discount: str = DISCOUNT,
    initial_weight: str = INITIAL_WEIGHT,
    cutoff: str = CUTOFF,
    sender: str | None = None,
    receiver: str | None = None,
) -> "RothErev":
    """The rule that the options of these names describe."""
    from analysis import RothErev
    from exactlearn.options.matrices import read_matrices

    sent, heard = read_matrices(sender, receiver, symbolic=False)
    return RothErev(
        discount, initial_weight=initial_weight, cutoff=cutoff, sender=sent, receiver=heard
    )
