"""`exactlearn states`: count or list the reachable states."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from exactlearn.options.common import Csv, Exact, Jobs, Json, Plot, Save, parse_count
from exactlearn.options.model import takes_model
from exactlearn.output.pictures import picture
from exactlearn.output.text import Format, print_json, print_rows
from exactlearn_core.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    import dp

_ROWS_AT_ONCE = 10_000


@takes_model
def states(
    model: "dp.Model",
    horizon: Annotated[
        int | None,
        Option(
            parser=parse_count, metavar="STEPS", help="The controller's horizon.  [default: 12]"
        ),
    ] = None,
    step: Annotated[
        int | None, Option(parser=parse_count, metavar="STEP", help="List this step's states.")
    ] = None,
    exact: Exact = False,
    save: Save = None,
    plot: Plot = None,
    as_json: Json = False,
    as_csv: Csv = False,
    jobs: Jobs = None,
) -> None:
    """Count the reachable states, or list those of one step.

    With both --step and --horizon, each state comes with its optimal action and values.
    """
    import dp

    form = Format.chosen(as_json, as_csv)
    if (exact or save) and (step is None or horizon is None):
        raise InputError("--exact and --save concern a controller: give --horizon and --step")
    if step is None:
        _print_counts(model, 12 if horizon is None else horizon, form, plot)
        return
    if horizon is None:
        listed = dp.states(model, step)
        if form is Format.JSON:
            print_json({"step": step, "states": listed})
        else:
            print_rows(form, model.state_type._fields, _rows(listed))
    else:
        if horizon > 0 and step >= horizon:
            raise InputError(f"--step must be below the horizon, {horizon}, to have an action")
        controller = dp.solve(model, horizon, exact=exact, n_jobs=jobs)
        _print_table(model, controller.table(step, n_jobs=jobs), form)
        if save:
            controller.save(save)
    if plot:
        _plot_counts(dp.count_states_by_step(model, horizon or max(step, 1)), plot)


def _print_counts(model: "dp.Model", horizon: int, form: Format, plot: Path | None) -> None:
    from itertools import accumulate

    import dp

    counts = dp.count_states_by_step(model, horizon)
    if form is Format.JSON:
        print_json({"horizon": horizon, "states": sum(counts), "by_step": counts})
    else:
        rows = zip(range(horizon + 1), counts, accumulate(counts), strict=True)
        print_rows(form, ("step", "states", "total"), rows)
    if plot:
        _plot_counts(counts, plot)


def _print_table(model: "dp.Model", table: "dp.Table", form: Format) -> None:
    import numpy as np

    names = [action.name.lower() for action in model.action_type]
    if form is Format.JSON:
        print_json(table)
        return
    header = *model.state_type._fields, "action", "value", *(f"value_{name}" for name in names)
    columns = table.states, np.take(names, table.actions), table.values, table.action_values
    rows = zip(*map(_rows, columns), strict=True)
    print_rows(form, header, ([*state, action, best, *both] for state, action, best, both in rows))


def _rows(array: "np.ndarray") -> Iterator[Any]:
    for start in range(0, len(array), _ROWS_AT_ONCE):
        yield from array[start : start + _ROWS_AT_ONCE].tolist()


def _plot_counts(counts: list[int], path: Path) -> None:
    with picture(path, (6, 3.5)) as figure:
        ax = figure.subplots()
        ax.semilogy(list(map(float, counts)), marker="." if len(counts) <= 60 else "")
        ax.set(xlabel="step", ylabel="states", title=f"{sum(counts):,} reachable states in all")
        ax.locator_params("x", integer=True)
