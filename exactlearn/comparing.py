"""Evaluating policies side by side, as the evaluate and bandit commands do."""

from pathlib import Path
from typing import Any

import joblib

import dp
from exactlearn.drawing import picture
from exactlearn.options.model import split_pair
from exactlearn.options.policy import chosen_policy
from exactlearn.output import Format, print_json, print_records
from exactlearn_core.workers import count_workers


def compare(
    model: Any,
    names: list[str],
    horizons: list[int],
    rates: str | None,
    form: Format,
    plot: Path | None,
    jobs: int | None,
) -> None:
    records, curves = [], []
    with joblib.parallel_config(n_jobs=count_workers(jobs)):
        runs = [(name, n, chosen_policy(name, model, n, jobs)) for n in horizons for name in names]
        for name, horizon, policy in runs:
            if rates is None:
                result = dp.evaluate(model, policy, horizon)
            else:
                result = dp.evaluate_at(model, policy, horizon, split_pair(rates))
            fields = result.to_dict()
            del fields["curve"]
            optimum = _against_the_optimum(result) if rates is None else {}
            records.append({"policy": name, "horizon": horizon, **fields, **optimum})
            curves.append(result.curve)
    if plot:
        _plot(records, curves, len(set(horizons)) > 1, plot)
    if form is Format.JSON:
        results = [record | {"curve": curve} for record, curve in zip(records, curves, strict=True)]
        print_json({"model": model, "rates": rates and split_pair(rates), "results": results})
    else:
        print_records(form, records if form is Format.CSV else list(map(_rounded, records)))


def _against_the_optimum(result: dp.Evaluation) -> dict[str, float | None]:
    names = "share_of_optimal", "gap_to_optimal"
    try:
        return {name: getattr(result, name) for name in names}
    except dp.TooLargeError:  # a simple policy can be followed further than the optimum
        return dict.fromkeys(names)


def _rounded(record: dict[str, Any]) -> dict[str, Any]:
    """Shorter numbers, so that a row fits a terminal."""

    def shown(name: str, value: Any) -> Any:
        if not isinstance(value, float):
            return value
        return f"{round(value, 4) + 0:.2%}" if name.endswith("_optimal") else f"{value:.6f}"

    return {name: shown(name, value) for name, value in record.items()}


def _plot(records: list[dict[str, Any]], curves: list[Any], by_horizon: bool, path: Path) -> None:
    with picture(path, (12, 3.8)) as figure:
        axes = figure.subplots(1, 3)
        for record, curve in zip(records, curves, strict=True):
            label = record["policy"] + f", {record['horizon']} steps" * by_horizon
            for ax, quantity in zip(axes, curve.quantities, strict=True):
                curve.plot(ax, quantity=quantity, label=label.replace("$", r"\$"))
        entries = axes[0].get_legend_handles_labels()
        figure.legend(*entries, loc="outside upper center", ncols=6, frameon=False)
