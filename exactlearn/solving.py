"""Solving a model at several horizons, as the solve and bandit commands do."""

import time
from pathlib import Path
from typing import Any

import dp
from dp.solvers.values import certify_start
from exactlearn.drawing import picture


def solve_all(
    model: dp.Model,
    horizons: list[int],
    exact: bool,
    jobs: int | None,
    save: Path | None,
    plot: Path | None,
) -> list[dict[str, Any]]:
    """A record of each horizon's solve."""
    keep, records, drawn = bool(save or plot), [], []
    for horizon in horizons:
        dp.check_solvable(model, horizon, exact=exact, n_jobs=jobs, keeps_policy=keep)
    dp.optimal_value(model, 1, exact=exact, n_jobs=jobs)  # loading the kernel is not timed
    for horizon in dict.fromkeys(horizons):
        began = time.perf_counter()
        controller = dp.solve(model, horizon, exact=exact, n_jobs=jobs) if keep else None
        if controller:
            first_action, (low, high) = controller.first_action, controller.bounds
            visited = controller.visited
        else:
            (_, first_action), ((low, high), visited) = certify_start(model, horizon, exact, jobs)
        record = {
            "horizon": horizon,
            "value": low,
            "first_action": first_action.name.lower(),
            "states": dp.count_states(model, horizon),
            "seconds": round(time.perf_counter() - began, 4),
            "visited": visited,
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


def _plot(controllers: list[dp.Controller], path: Path) -> None:
    with picture(path, (11, 3.5 * len(controllers))) as figure:
        rows = figure.subplots(len(controllers), 2, squeeze=False, width_ratios=(2, 1))
        for controller, (left, right) in zip(controllers, rows, strict=True):
            controller.plot(left)
            controller.plot_decisions(right)
