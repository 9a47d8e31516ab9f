"""`exactlearn solve`: optimal controllers for detecting contingency."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from exactlearn.options.common import Csv, Exact, Horizons, Jobs, Json, Plot, Save
from exactlearn.options.model import takes_model
from exactlearn.output.pictures import picture
from exactlearn.output.text import Format, Record, print_records

if TYPE_CHECKING:
    import dp


@takes_model
def solve(
    model: "dp.Model",
    horizon: Horizons = None,
    exact: Exact = False,
    save: Save = None,
    plot: Plot = None,
    as_json: Json = False,
    as_csv: Csv = False,
    jobs: Jobs = None,
) -> None:
    """Compute optimal controllers for detecting contingency.

    The default horizons are 12 and 50. A policy is kept only to --save or --plot it.
    """
    form = Format.chosen(as_json, as_csv)
    records = solve_all(model, horizon or [12, 50], exact, jobs, save, plot)
    print_records(form, records, model=model)


def solve_all(
    model: "dp.Model",
    horizons: list[int],
    exact: bool,
    jobs: int | None,
    save: Path | None,
    plot: Path | None,
) -> list[Record]:
    """Solve the model at each horizon, and return a record of each. `bandit` uses this too."""
    import dp
    from dp.solvers.values import find_solution

    keep, records, drawn = bool(save or plot), [], []
    for horizon in horizons:
        dp.check_solvable(model, horizon, exact=exact, n_jobs=jobs, keeps_policy=keep)
    dp.optimal_value(model, 1, exact=exact, n_jobs=jobs)  # loading the kernel is not timed
    for horizon in dict.fromkeys(horizons):
        began = time.perf_counter()
        controller = dp.solve(model, horizon, exact=exact, n_jobs=jobs) if keep else None
        found = controller or find_solution(model, horizon, exact, jobs, keeps_policy=False)
        if isinstance(found, dp.Controller):
            first_action = found.first_action
        else:
            first_action = model.action_type(int(found.decision(model.start, horizon)))
        low, high = found.bounds
        record = {
            "horizon": horizon,
            "value": low,
            "first_action": first_action.name.lower(),
            "states": dp.count_states(model, horizon),
            "seconds": round(time.perf_counter() - began, 4),
            "visited": found.visited,
            # The gap between the bounds, relative to the value. It is 0 where nothing was left out.
            "certified_to": float(f"{float(high - low) / (abs(float(low)) or 1):.1g}"),
        }
        records.append(record)
        if plot and controller:
            drawn.append(controller)
        if save and controller:
            is_alone = len(set(horizons)) == 1
            controller.save(save if is_alone else save.with_stem(f"{save.stem}-{horizon}"))
    if plot:
        _plot(drawn, plot)
    return records


def _plot(controllers: list["dp.Controller"], path: Path) -> None:
    with picture(path, (11, 3.5 * len(controllers))) as figure:
        rows = figure.subplots(len(controllers), 2, squeeze=False, width_ratios=(2, 1))
        for controller, (left, right) in zip(controllers, rows, strict=True):
            controller.plot(left)
            controller.plot_decisions(right)
