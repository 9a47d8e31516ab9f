"""What a policy achieves, exactly."""

from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from dp.bandit import Bandit
from dp.contingency import Contingency
from dp.evaluations import (
    BanditCurve,
    BanditEvaluation,
    Curve,
    DetectionCurve,
    DetectionEvaluation,
    Evaluation,
)
from dp.model import EVENTS, Model, check_model
from dp.protocol import PolicyLike, policy_for
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import is_row, number_between, whole_number

if TYPE_CHECKING:
    from dp.forward import Law


@overload
def evaluate(model: Contingency, policy: PolicyLike, horizon: int) -> Evaluation: ...
@overload
def evaluate(model: Bandit, policy: PolicyLike, horizon: int) -> BanditEvaluation: ...
def evaluate(model: Any, policy: PolicyLike, horizon: int) -> Evaluation | BanditEvaluation:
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
    if isinstance(model, Bandit):
        return _evaluate_bandit(model, policy, horizon, None)
    steps, value, vocalizations, accuracy = _curves(model, policy, horizon, None, _accuracy)
    curve = Curve(steps, value, accuracy, vocalizations)
    return Evaluation(model, *_ends(value, accuracy, vocalizations), curve)


@overload
def evaluate_at(
    model: Contingency, policy: PolicyLike, horizon: int, rates: Any
) -> DetectionEvaluation: ...
@overload
def evaluate_at(
    model: Bandit, policy: PolicyLike, horizon: int, rates: Any
) -> BanditEvaluation: ...
def evaluate_at(
    model: Any, policy: PolicyLike, horizon: int, rates: Any
) -> DetectionEvaluation | BanditEvaluation:
    """`evaluate` in a world whose true rates are `rates` = (r_a, r_b).

    The policy and the posterior still use the model's priors. With equal rates there is no
    contingency, and `p_detected` is the rate of false alarms.

    >>> from dp import solve
    >>> model = Contingency()
    >>> round(evaluate_at(model, solve(model, 50), 50, rates=(0.8, 0.2)).p_detected, 3)
    0.998
    """
    r_a, r_b = check_rates(rates)
    chances = np.array([1 - r_a, r_a, 1 - r_b, r_b], float)
    if isinstance(model, Bandit):
        return _evaluate_bandit(model, policy, horizon, chances)
    steps, value, vocalizations, detected = _curves(model, policy, horizon, chances, _detection)
    curve = DetectionCurve(steps, value, detected, vocalizations)
    return DetectionEvaluation(*_ends(value, detected, vocalizations), curve)


def check_rates(rates: Any) -> tuple[Fraction, Fraction]:
    if not is_row(rates) or len(rates) != 2:
        raise InputError(f"rates must be a pair (r_a, r_b), not {rates!r}")
    r_a, r_b = (number_between("rates", rate, "0", "1") for rate in rates)
    return r_a, r_b


def _evaluate_bandit(
    model: Bandit, policy: PolicyLike, horizon: int, chances: np.ndarray | None
) -> BanditEvaluation:
    steps, value, pulls_b, variance = _curves(model, policy, horizon, chances, _variance)
    curve = BanditCurve(steps, value, variance, pulls_b)
    prior = model if chances is None else None
    return BanditEvaluation(prior, *_ends(value, variance, pulls_b), curve)


def _curves(
    model: Model,
    policy: PolicyLike,
    horizon: int,
    chances: np.ndarray | None,
    statistic: Callable[["Law"], float],
) -> tuple[np.ndarray, ...]:
    """The steps, the value so far, the number of actions 1 so far, and `statistic`."""
    check_model(model)
    horizon = whole_number("horizon", horizon, 1)
    policy = policy_for(model, policy, horizon)
    from dp.forward import Law, walk

    gains = model.gain(*np.indices((2, len(EVENTS))) % 2)
    earned, ones = [0.0], [0.0]
    statistics = [statistic(Law(model.cells(np.zeros((1, 4), int)), np.ones(1)))]
    for t, step in enumerate(walk(model, policy, horizon, chances)):
        reward = step.after.mean(step.after.cells.reward(t == horizon - 1))
        earned.append(float(model.discount) ** t * (reward + (step.flows * gains).sum()))
        ones.append(step.flows[1].sum())
        statistics.append(statistic(step.after))
    return np.arange(horizon + 1), np.cumsum(earned), np.cumsum(ones), np.array(statistics)


def _accuracy(law: "Law") -> float:
    return law.mean(law.cells.accuracy)


def _detection(law: "Law") -> float:
    return law.mean(law.cells.detection())


def _variance(law: "Law") -> float:
    successes = law.cells.counts[:, 0] + law.cells.counts[:, 2]
    return law.mean((successes - law.mean(successes)) ** 2)


def _ends(*curves: np.ndarray) -> tuple[float, float, float]:
    first, second, third = (float(curve[-1]) for curve in curves)
    return first, second, third
