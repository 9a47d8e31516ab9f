"""Noticing a policy that draws its action itself, and so has no exact score.

An exact evaluation needs the probability of each action. A policy that samples returns one draw
instead, and the only sign of it is that it answers differently when it is asked again.
"""

import numpy as np

from dp.models.model import Model
from dp.policies.protocol import FunctionPolicy, Policy, ask, deciding_policy
from exactlearn_core.errors import InputError

# The questions that are repeated in a whole evaluation, and at least at each step.
REPEATS, LEAST_REPEATS_A_STEP = 2048, 32
_ROUNDING = 1e-5  # a network in float32 answers to about six digits
_CALLS_A_STEP = 8  # a policy on arrays may draw one number for all its rows
_COPIES = 64


def require_repeatable(
    model: Model,
    policy: Policy,
    states: np.ndarray,
    mass: np.ndarray,
    answers: np.ndarray,
    step: int,
    horizon: int,
) -> None:
    """Ask again about some of `states`, and refuse the policy if it changes its `answers`."""
    # Most questions go to the states with the most probability, since those decide the score.
    shares = np.cumsum(mass + mass.mean() / 3)
    count = max(REPEATS // horizon, LEAST_REPEATS_A_STEP)
    rows = shares.searchsorted((np.arange(count) + 0.5) * (shares[-1] / count))
    is_function = isinstance(deciding_policy(policy), FunctionPolicy)
    for part in [rows] if is_function else np.array_split(rows, _CALLS_A_STEP):
        again = ask(model, policy, states[part], step)
        worst = np.abs(again - answers[part]).argmax()
        row, first, second = part[worst], answers[part[worst]], again[worst]
        if abs(first - second) > _ROUNDING and (
            is_function or _varies(model, policy, states[row], step)
        ):
            raise InputError(
                f"the policy answered {first:g} and then {second:g} for "
                f"{model.state_type(*states[row].tolist())} at step {step}, so it samples or "
                "remembers, and has no exact score; return the probability of action 1 instead of "
                "a draw, or estimate its score with validate.simulate_policy"
            )


def _varies(model: Model, policy: Policy, state: np.ndarray, step: int) -> bool:
    """Whether equal questions get unequal answers.

    A matrix product may round a row differently in an array of another size. That can tip a tie,
    and is not sampling.
    """
    answers = [ask(model, policy, np.tile(state, (_COPIES, 1)), step).copy() for _ in range(64)]
    return bool(np.ptp(answers) > _ROUNDING)
