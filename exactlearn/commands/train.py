"""`exactlearn train`: the paper's TD(0) learner."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from exactlearn.options.common import Csv, Json, Plot, Seed, parse_count
from exactlearn.options.model import takes_model
from exactlearn.output.pictures import draw
from exactlearn.output.text import Format, print_json, print_rows

if TYPE_CHECKING:
    import dp


@takes_model
def train(
    model: "dp.Contingency",
    horizon: Annotated[
        int, Option(parser=parse_count, metavar="STEPS", help="Steps in an episode.")
    ] = 12,
    vocalizations: Annotated[
        int, Option(parser=parse_count, metavar="COUNT", help="How long it learns.")
    ] = 60_000,
    starts: Annotated[
        str, Option(metavar="origin|varied", help="Use varied starts for a window.")
    ] = "origin",
    evaluation_horizon: Annotated[
        int | None,
        Option(
            parser=parse_count,
            metavar="STEPS",
            help="Score it through a window over this many steps.",
        ),
    ] = None,
    events: Annotated[
        int | None, Option(help="The window's length.  [default: 2/3 of the horizon]")
    ] = None,
    checkpoints: Annotated[int, Option(min=1, help="How many times it is scored.")] = 10,
    step_size: Annotated[
        float | None, Option(help="A constant step size.  [default: a falling one]")
    ] = None,
    exploration: Annotated[float, Option(help="How often a coin chooses the action.")] = 0.05,
    optimism: Annotated[float, Option(help="How far initial values are raised.")] = 0.03,
    seed: Seed = 0,
    plot: Plot = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Train the paper's TD(0) learner, and score it exactly as it learns."""
    from validate import train_td

    form = Format.chosen(as_json, as_csv)
    training = train_td(
        model,
        horizon,
        vocalizations=vocalizations,
        starts=starts,
        evaluation_horizon=evaluation_horizon,
        events=events,
        checkpoints=checkpoints,
        step_size=step_size,
        exploration=exploration,
        optimism=optimism,
        rng=seed,
    )
    draw(training, plot)
    if form is Format.JSON:
        print_json(training)
    else:
        curve = training.curve.to_dict()
        rows = (
            [None if x == "nan" else x for x in row] for row in zip(*curve.values(), strict=True)
        )
        print_rows(form, list(curve), rows)
