"""`exactlearn evaluate`: compare policies exactly."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactlearn.options.common import Csv, Horizons, Jobs, Json, Plot
from exactlearn.options.model import split_pair, takes_model
from exactlearn.options.policy import Policies, Rates, chosen_policy, usual_policies
from exactlearn.output.pictures import picture
from exactlearn.output.text import Format, Record, print_json, print_records

if TYPE_CHECKING:
    import dp


@takes_model
def evaluate(
    model: "dp.Contingency",
    policy: Policies = None,
    horizon: Horizons = None,
    rates: Rates = None,
    plot: Plot = None,
    as_json: Json = False,
    as_csv: Csv = False,
    jobs: Jobs = None,
) -> None:
    """Compare policies for detecting contingency, exactly.

    By default: optimal, window:12/8, lookahead:4, periodic:7 and greedy, over 50 steps. Those
    numbers grow with --self-steps and --agent-steps.
    """
    form, horizons = Format.chosen(as_json, as_csv), horizon or [50]
    policies = policy or usual_policies(model, max(horizons))
    compare_policies(model, policies, horizons, rates, form, plot, jobs)


def compare_policies(
    model: Any,
    names: list[str],
    horizons: list[int],
    rates: str | None,
    form: Format,
    plot: Path | None,
    jobs: int | None,
) -> None:
    """Evaluate each named policy at each horizon, and show them. `bandit` uses this too."""
    import joblib

    import dp
    from exactlearn_core.parallel import count_workers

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


def _against_the_optimum(result: "dp.Evaluation") -> dict[str, float | None]:
    import dp

    names = "share_of_optimal", "gap_to_optimal"
    try:
        return {name: getattr(result, name) for name in names}
    except dp.TooLargeError:  # a simple policy can be followed further than the optimum
        return dict.fromkeys(names)


def _rounded(record: Record) -> Record:
    """Shorter numbers, so that a row fits a terminal."""

    def shown(name: str, value: Any) -> Any:
        if not isinstance(value, float):
            return value
        return f"{round(value, 4) + 0:.2%}" if name.endswith("_optimal") else f"{value:.6f}"

    return {name: shown(name, value) for name, value in record.items()}


def _plot(records: list[Record], curves: list[Any], by_horizon: bool, path: Path) -> None:
    with picture(path, (12, 3.8)) as figure:
        axes = figure.subplots(1, 3)
        for record, curve in zip(records, curves, strict=True):
            label = record["policy"] + f", {record['horizon']} steps" * by_horizon
            for ax, quantity in zip(axes, curve.quantities, strict=True):
                curve.plot(ax, quantity=quantity, label=label.replace("$", r"\$"))
        entries = axes[0].get_legend_handles_labels()
        figure.legend(*entries, loc="outside upper center", ncols=6, frameon=False)
