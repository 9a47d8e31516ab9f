"""`exactlearn detect`: replay a recording through a detector."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from exactlearn.options.columns import Columns, Where, chosen_columns, chosen_rows
from exactlearn.options.common import Csv, Jobs, Json, Plot, Seed
from exactlearn.options.model import takes_model
from exactlearn.options.policy import FORMS, chosen_policy
from exactlearn.output.pictures import picture
from exactlearn.output.text import Format, as_text, print_json, print_rows
from exactlearn_core.errors import InputError

if TYPE_CHECKING:
    import dp

_MAX_PANELS = 20
_HEADER = "step", "action", "heard", "advised", "s_a", "f_a", "s_b", "f_b", "z", "posterior"


@takes_model
def detect(
    model: "dp.Contingency",
    log: Annotated[
        list[Path],
        Argument(
            metavar="LOG",
            help="Files, FILE:SHEET or folders with the columns action (listen, vocalize, 0 or "
            "1) and heard (0 or 1), and perhaps run and step.",
        ),
    ],
    policy: Annotated[str, Option(metavar="NAME", help=f"{FORMS}.")] = "window:12/8",
    column: Columns = None,
    where: Where = None,
    seed: Seed = 0,
    plot: Plot = None,
    as_json: Json = False,
    as_csv: Csv = False,
    jobs: Jobs = None,
) -> None:
    """Replay a recording: the posterior after each step, and the action advised before it."""
    import numpy as np

    import dp
    from validate import read_recordings

    form = Format.chosen(as_json, as_csv)
    recordings = read_recordings(
        log, model, columns=chosen_columns(column), where=chosen_rows(where)
    )
    for note in recordings.notes:
        print(f"note: {note}", file=sys.stderr)
    if plot and len(recordings) > _MAX_PANELS:
        raise InputError(
            f"--plot draws up to {_MAX_PANELS} runs, not {len(recordings)}; see --where"
        )
    adviser = chosen_policy(policy, model, max(len(r.actions) for r in recordings), jobs)
    rng = np.random.default_rng(seed)
    replays = {r.run: dp.replay(model, adviser, r.actions, r.heard, rng) for r in recordings}
    if plot:
        _plot(replays, plot)
    if form is Format.JSON:
        results = [{"run": run, **replay.to_dict()} for run, replay in replays.items()]
        print_json({"model": model, "policy": policy, "results": results})
    elif None in replays:
        print_rows(form, _HEADER, _rows(replays[None]))
    else:
        rows = ((as_text(form, run), *row) for run in replays for row in _rows(replays[run]))
        print_rows(form, ("run", *_HEADER), rows)


def _rows(replay: "dp.Replay") -> Iterator[tuple[Any, ...]]:
    names = "listen", "vocalize"
    columns = replay.actions, replay.heard, replay.advised, replay.states, replay.posterior
    for step, row in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        action, heard, advised, state, posterior = row
        yield step, names[action], None if heard < 0 else heard, names[advised], *state, posterior


def _plot(replays: dict[str | None, "dp.Replay"], path: Path) -> None:
    with picture(path, (8, 4 * len(replays))) as figure:
        axes = figure.subplots(len(replays), squeeze=False)[:, 0]
        for ax, (run, replay) in zip(axes, replays.items(), strict=True):
            replay.plot(ax)
            if run is not None:
                ax.set_title(f"{ax.get_title()}: run {run}", parse_math=False)
