"""Optimal values, and the one place where a model meets its solver."""

from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dp.models.model import Model, check_model
from dp.solvers.solution import Solution, Value
from exactlearn_core.flags import true_or_false
from exactlearn_core.numbers import whole_number
from exactlearn_core.workers import count_workers

if TYPE_CHECKING:
    from dp.solvers.counts.job import Job


class Start(NamedTuple):
    value: float | Fraction
    first_action: Any


def optimal_value(
    model: Model, horizon: int, *, exact: bool = False, n_jobs: int | None = None
) -> float | Fraction:
    """The greatest expected reward over `horizon` steps. No policy is kept.

    Args:
        model: The problem to solve.
        horizon: The number of steps.
        exact: Compute in rationals and return a Fraction. The model's values must be rational.
        n_jobs: Threads to use; by default as in `joblib.parallel_config`, else all cores.
            The result is the same, bit for bit, for any number.

    Raises:
        TooLargeError: Before it starts, if it would not fit in memory.

    >>> from dp import Contingency
    >>> round(optimal_value(Contingency(), 50), 10)
    -27.3198808085
    >>> optimal_value(Contingency(objective="accuracy"), 12, exact=True)
    Fraction(6719, 10080)
    """
    return solve_start(model, horizon, exact=exact, n_jobs=n_jobs).value


def solve_start(
    model: Model, horizon: int, *, exact: bool = False, n_jobs: int | None = None
) -> Start:
    """`optimal_value`, with the optimal first action."""
    job, workers = _admit(model, horizon, exact, n_jobs, keeps_policy=False)
    results = job.run(workers)
    first_action = model.action_type(int(results.probability(model.start, job.horizon)))
    return Start(max(results.root_values()), first_action)


def find_solution(model: Model, horizon: int, exact: bool, n_jobs: int | None) -> Solution:
    """Solve, and keep the decisions."""
    job, workers = _admit(model, horizon, exact, n_jobs, keeps_policy=True)
    from dp.solvers.counts.solution import CountSolution

    results = job.run(workers)
    return CountSolution(results, max(results.root_values()))


def restore_solution(
    model: Model, horizon: int, exact: bool, value: Value, fill: Callable[[np.ndarray], None]
) -> Solution:
    """A saved solution. `fill` writes its bytes into an array of their size."""
    from dp.solvers.counts.solution import CountSolution

    return CountSolution.from_bytes(model, horizon, exact, value, fill)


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
    """Raise what `solve` would raise, or `optimal_value` if no policy is kept, without solving."""
    _admit(model, horizon, exact, n_jobs, keeps_policy)


def _admit(
    model: Model, horizon: int, exact: bool, n_jobs: int | None, keeps_policy: bool
) -> tuple["Job", int]:
    check_model(model)
    horizon, workers = whole_number("horizon", horizon, 1), count_workers(n_jobs)
    if exact := true_or_false("exact", exact):
        model.require_rational()
    from dp.solvers.counts.job import Job

    job = Job.from_state(
        model,
        model.start,
        horizon,
        keeps_policy=keeps_policy,
        value_only=not keeps_policy,
        exact=exact,
    )
    job.require_room(workers)
    return job, workers
