"""`exactlearn solve`: optimal controllers for detecting contingency."""

from typing import TYPE_CHECKING

from exactlearn.options.common import Csv, Exact, Horizons, Jobs, Json, Plot, Save
from exactlearn.options.model import takes_model
from exactlearn.output import Format, print_records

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
    from exactlearn.solving import solve_all

    form = Format.chosen(as_json, as_csv)
    records = solve_all(model, horizon or [12, 50], exact, jobs, save, plot)
    print_records(form, records, model=model)
