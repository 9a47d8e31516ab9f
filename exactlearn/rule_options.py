"""The options that describe a Roth-Erev rule and how long it learns."""

from typing import TYPE_CHECKING, Annotated

import typer

from exactlearn.options import parse_count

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

DISCOUNT, INITIAL_WEIGHT, CUTOFF = "1", "1", "1e-300"


def chosen_rule(
    discount: str = DISCOUNT, initial_weight: str = INITIAL_WEIGHT, cutoff: str = CUTOFF
) -> "RothErev":
    """The rule that `--discount`, `--initial-weight` and `--cutoff` describe."""
    from analysis import RothErev

    return RothErev(discount, initial_weight=initial_weight, cutoff=cutoff)
