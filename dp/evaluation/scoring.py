"""What a policy achieves, exactly."""

from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, overload

import numpy as np

from dp.evaluation.results import (
    BanditCurve,
    BanditEvaluation,
    Curve,
    DetectionCurve,
    DetectionEvaluation,
    Evaluation,
    Scored,
)
from dp.models.bandit import Bandit
from dp.models.contingency import Contingency
from dp.models.model import EVENTS, Distribution, Model, check_model
from dp.policies.protocol import PolicyLike, policy_for
from dp.policies.simple import Random
from dp.solvers.values import optimal_value
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import is_row, number_between, whole_number

# The result and its curve, by what the model measures.
_RESULTS: dict[tuple[str, ...], tuple[Any, Any]] = {
    ("accuracy",): (Evaluation, Curve),
    ("p_detected",): (DetectionEvaluation, DetectionCurve),
    ("variance",): (BanditEvaluation, BanditCurve),
}


@overload
def evaluate(model: Contingency, policy: PolicyLike, horizon: int) -> Evaluation: ...
@overload
def evaluate(model: Bandit, policy: PolicyLike, horizon: int) -> BanditEvaluation: ...
def evaluate(model: Any, policy: PolicyLike, horizon: int) -> Any:
    """A policy's expected results over `horizon` steps, in worlds drawn from the model's priors.

    Every state that the policy can reach is followed, in float64; nothing is sampled or pruned.
    The policy is asked about each state and step that it can reach. Your own policy is asked again
    about a few thousand of them, and refused if it answers differently.

    Args:
        model: The world and the rewards.
        policy: A `Policy`, or a function ``(state, step) -> probability`` of action 1.
        horizon: The number of steps.

    Raises:
        TooLargeError: Before a step whose states would not fit in memory.

    >>> from dp import Periodic
    >>> result = evaluate(Contingency(), Periodic(7), 50)
    >>> round(result.value, 10), round(result.accuracy, 10), round(result.vocalizations, 10)
    (-27.5195299332, 0.7714188495, 8.0)
    """
    return _score(model, policy, horizon, None)


@overload
def evaluate_at(
    model: Contingency, policy: PolicyLike, horizon: int, rates: Any
) -> DetectionEvaluation: ...
@overload
def evaluate_at(
    model: Bandit, policy: PolicyLike, horizon: int, rates: Any
) -> BanditEvaluation: ...
def evaluate_at(model: Any, policy: PolicyLike, horizon: int, rates: Any) -> Any:
    """`evaluate` in a world whose true rates are `rates` = (r_a, r_b).

    The policy and the posterior still use the model's priors. With equal rates there is no
    contingency, and `p_detected` is the rate of false alarms.

    >>> from dp import solve
    >>> model = Contingency()
    >>> round(evaluate_at(model, solve(model, 50), 50, rates=(0.8, 0.2)).p_detected, 3)
    0.998
    """
    r_a, r_b = check_rates(rates)
    return _score(model, policy, horizon, np.array([1 - r_a, r_a, 1 - r_b, r_b], float))


def check_rates(rates: Any) -> tuple[Fraction, Fraction]:
    if not is_row(rates) or len(rates) != 2:
        raise InputError(f"rates must be a pair (r_a, r_b), not {rates!r}")
    r_a, r_b = (number_between("rates", rate, "0", "1") for rate in rates)
    return r_a, r_b


def _score(model: Model, policy: PolicyLike, horizon: int, chances: np.ndarray | None) -> Any:
    """Follow the policy where the four kinds of bit have these `chances`, or else the model's."""
    check_model(model)
    horizon = whole_number("horizon", horizon, 1)
    policy = policy_for(model, policy, horizon)
    from dp.evaluation.forward import walk

    measures = model.measures(at_fixed_rates=chances is not None)
    gains = model.gain(*np.indices((2, len(EVENTS))) % 2)  # by action and event
    start = Distribution(model.predictions(np.zeros((1, 4), int)), np.ones(1))
    earned, acted, measured = [0.0], [0.0], [[measure(start) for measure in measures.values()]]
    for t, step in enumerate(walk(model, policy, horizon, chances)):
        reward = step.after.mean(step.after.predictions.reward(t == horizon - 1))
        earned.append(float(model.discount) ** t * (reward + (step.flows * gains).sum()))
        acted.append(step.flows[1].sum())
        measured.append([measure(step.after) for measure in measures.values()])

    curves = {"value": np.cumsum(earned), model.action_total: np.cumsum(acted)}
    curves |= zip(measures, np.array(measured).T, strict=True)
    result, curve = _RESULTS[tuple(measures)]
    fields: dict[str, Any] = {name: float(values[-1]) for name, values in curves.items()}
    if issubclass(result, Scored):
        fields["_extremes"] = partial(_extremes, model if chances is None else None, horizon)
    return result(**fields, curve=curve(np.arange(horizon + 1), **curves))


@lru_cache(maxsize=64)
def _extremes(model: Model | None, horizon: int) -> tuple[float, float]:
    """The values of never taking action 1 and of the optimal policy; zeros at fixed rates."""
    if model is None:
        return 0, 0
    optimal = float(optimal_value(model, horizon))
    return _score(model, Random(0), horizon, None).value, optimal
