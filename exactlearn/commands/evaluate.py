"""`exactlearn evaluate`: compare policies exactly."""

from typing import TYPE_CHECKING

from exactlearn.options.common import Csv, Horizons, Jobs, Json, Plot
from exactlearn.options.model import takes_model
from exactlearn.options.policy import Policies, Rates, usual_policies
from exactlearn.output import Format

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
    from exactlearn.comparing import compare

    form, horizons = Format.chosen(as_json, as_csv), horizon or [50]
    policies = policy or usual_policies(model, max(horizons))
    compare(model, policies, horizons, rates, form, plot, jobs)
