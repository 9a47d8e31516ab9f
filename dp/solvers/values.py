"""Optimal values, and the one place where a model meets its solver."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dp.models.model import Model, check_model
from dp.solvers.solution import Solution, Value
from exactlearn_core.numbers import number_between, true_or_false, whole_number
from exactlearn_core.parallel import count_workers

if TYPE_CHECKING:
    from dp.solvers.counts.job import Job


class Start(NamedTuple):
    value: Value
    first_action: Any


def optimal_value(
    model: Model, horizon: int, *, exact: bool = False, n_jobs: int | None = None
) -> Value:
    """The greatest expected reward over `horizon` steps. No policy is kept.

    At long horizons it is certified: a lower and an upper bound are narrowed until they agree to
    1e-12, relative, or exactly if `exact` is set.

    Args:
        model: The problem to solve.
        horizon: The number of steps.
        exact: Compute in rationals and return a Fraction. The model's values must be rational.
        n_jobs: Threads to use; by default as in `joblib.parallel_config`, else all cores.
            The result is the same, bit for bit, for any number.

    Raises:
        TooLargeError: Before it starts, if it would not fit in memory; or later, if the bounds do
            not meet in the memory that there is.

    >>> from dp import Contingency
    >>> round(optimal_value(Contingency(), 50), 10)
    -27.3198808085
    >>> optimal_value(Contingency(objective="accuracy"), 12, exact=True)
    Fraction(6719, 10080)
    """
    return value_bounds(
        model, horizon, tolerance=0 if exact else 1e-12, exact=exact, n_jobs=n_jobs
    )[0]


def value_bounds(
    model: Model,
    horizon: int,
    *,
    tolerance: float = 1e-6,
    exact: bool = False,
    n_jobs: int | None = None,
) -> tuple[Value, Value]:
    """A lower and an upper bound on `optimal_value`, which differ by at most `tolerance`, relative.

    The lower one is the value of a policy. In floats, both carry the rounding of any solve, about
    1e-15 times the square root of the horizon. The other arguments are those of `optimal_value`.

    >>> from dp import Contingency
    >>> low, high = value_bounds(Contingency(), 150, tolerance=1e-6)
    >>> round(low, 6), round(high, 6)
    (-66.766339, -66.766339)
    """
    allowed = number_between("tolerance", tolerance, "0", "1")
    job, workers = _job(model, horizon, exact, n_jobs, keeps_policy=False)
    from dp.solvers.counts.solution import bounds_within

    return bounds_within(job, workers, allowed)


def solve_start(
    model: Model, horizon: int, *, exact: bool = False, n_jobs: int | None = None
) -> Start:
    """`optimal_value`, with the optimal first action."""
    solution = find_solution(model, horizon, exact, n_jobs, keeps_policy=False)
    return Start(
        solution.bounds[0], model.action_type(int(solution.decision(model.start, int(horizon))))
    )


def find_solution(
    model: Model, horizon: int, exact: bool, n_jobs: int | None, *, keeps_policy: bool = True
) -> Solution:
    """Solve, and keep all the decisions or just the first."""
    job, workers = _job(model, horizon, exact, n_jobs, keeps_policy)
    from dp.solvers.counts.solution import CountSolution

    return CountSolution.solved(job, workers)


def restore_solution(
    model: Model, header: dict[str, Any], fill: Callable[[np.ndarray], None]
) -> Solution:
    """A saved solution. `fill` writes its bytes into an array of their size."""
    from dp.solvers.counts.solution import CountSolution

    return CountSolution.restored(model, header, fill)


def best_decisions(model: Model, states: np.ndarray, steps_left: int) -> np.ndarray:
    """The optimal probability of action 1 for each row of `states`, with no table to go by."""
    from dp.solvers.counts import any_state

    return any_state.probabilities(model, states, steps_left)


def check_solvable(
    model: Model,
    horizon: int,
    *,
    exact: bool = False,
    n_jobs: int | None = None,
    keeps_policy: bool = True,
) -> None:
    """Raise what `solve` would raise before it starts, or `optimal_value` if no policy is kept."""
    job, workers = _job(model, horizon, exact, n_jobs, keeps_policy)
    from dp.solvers.counts.widening import first_attempt

    first_attempt(job).require_room(workers, as_run=first_attempt)


def _job(
    model: Model, horizon: int, exact: bool, n_jobs: int | None, keeps_policy: bool
) -> tuple["Job", int]:
    check_model(model)
    horizon, workers = whole_number("horizon", horizon, 1), count_workers(n_jobs)
    if exact := true_or_false("exact", exact):
        model.require_rational()
    from dp.solvers.counts.job import Job

    return Job.from_state(
        model, model.start, horizon, keeps_policy=keeps_policy, exact=exact
    ), workers
