"""`exactlearn bandit`: the optimal two-armed bandit."""

from typing import Annotated

from typer import Option

from exactlearn.commands.evaluate import compare_policies
from exactlearn.commands.solve import solve_all
from exactlearn.options.common import Csv, Exact, Horizons, Jobs, Json, Plot, Save
from exactlearn.options.model import split_pair
from exactlearn.options.policy import Policies, Rates
from exactlearn.output.text import Format, print_records
from exactlearn_core.errors import InputError

Prior = Annotated[str, Option(metavar="ALPHA,BETA", help="Beta prior of the arm's rate.")]


def bandit(
    horizon: Horizons = None,
    prior_a: Prior = "1,1",
    prior_b: Prior = "1,1",
    rates: Rates = None,
    policy: Policies = None,
    exact: Exact = False,
    save: Save = None,
    plot: Plot = None,
    as_json: Json = False,
    as_csv: Csv = False,
    jobs: Jobs = None,
) -> None:
    """Solve the Bayesian two-armed bandit, by default for 60 steps.

    With --rates or --policy, it gives the mean and variance of the successes instead.
    """
    import dp

    form, horizons = Format.chosen(as_json, as_csv), horizon or [60]
    model = dp.Bandit(split_pair(prior_a), split_pair(prior_b))
    if rates is None and not policy:
        print_records(form, solve_all(model, horizons, exact, jobs, save, plot), model=model)
    elif exact or save:
        raise InputError("--exact and --save do not go with --rates or --policy")
    else:
        compare_policies(model, policy or ["optimal"], horizons, rates, form, plot, jobs)
