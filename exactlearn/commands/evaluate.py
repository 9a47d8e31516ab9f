"""`exactlearn evaluate`: compare policies exactly."""

from typing import TYPE_CHECKING

from exactlearn.options.common import Csv, Horizons, Jobs, Json, Plot
from exactlearn.options.model import takes_model
from exactlearn.options.policy import Policies, Rates
from exactlearn.output import Format

if TYPE_CHECKING:
    import dp

DEFAULTS = ["optimal", "window:12/8", "lookahead:4", "periodic:7", "greedy"]


@takes_model
def evaluate(
    model: "dp.Model",
    policy: Policies = None,
    horizon: Horizons = None,
    rates: Rates = None,
    plot: Plot = None,
    as_json: Json = False,
    as_csv: Csv = False,
    jobs: Jobs = None,
) -> None:
    """Compare policies for detecting contingency, exactly.

    By default: optimal, window:12/8, lookahead:4, periodic:7 and greedy, over 50 steps.
    """
    from exactlearn.comparing import compare

    form = Format.chosen(as_json, as_csv)
    compare(model, policy or DEFAULTS, horizon or [50], rates, form, plot, jobs)
