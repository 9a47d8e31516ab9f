"""What a policy is, and how one is checked and asked."""

import numbers
from collections import namedtuple
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np

from dp.models.contingency import State
from dp.models.model import Model
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import whole_number
from exactlearn_core.subclasses import built_in_class


@runtime_checkable
class Policy(Protocol):
    """Anything that says how likely action 1 is. Whoever runs it supplies the counts."""

    @property
    def events(self) -> int | None:
        """How many recent steps its counts cover; None for all."""

    def probabilities(self, states: np.ndarray, step: int) -> Any:
        """The probability of action 1 for each row of `states`, at a step numbered from 0.

        `states` may be read-only.
        """


PolicyLike = Policy | Callable[[Any, int], Any]


@dataclass(frozen=True)
class FunctionPolicy:
    """A plain function ``(state, step) -> probability``. It gets the model's own kind of state."""

    function: Callable[[Any, int], Any]
    events: int | None = None
    _: KW_ONLY
    _state_type: Any = field(default=None, repr=False)

    def _in_model(self, model: Model) -> "FunctionPolicy":
        return replace(self, _state_type=model.state_type)

    def probabilities(self, states: np.ndarray, step: int) -> np.ndarray:
        # Called directly, with no model to ask, it names the columns as the built-in models do.
        state_type = self._state_type or namedtuple("State", State._fields[: states.shape[1]])
        function, found = self.function, []
        # This makes the named tuples several times as fast as their own constructor does.
        for state in map(partial(tuple.__new__, state_type), zip(*states.T.tolist(), strict=True)):
            try:
                answer = function(state, step)
            except Exception as error:
                error.add_note(f"The policy was asked about {state} at step {step}.")
                raise
            if not isinstance(answer, (float, int)) and not _is_one_number(answer):
                raise _refusal(repr(answer), state, step)
            found.append(float(answer))
        return np.array(found)


def _is_one_number(answer: object) -> bool:
    if isinstance(answer, np.ndarray | np.generic):
        return answer.ndim == 0 and answer.dtype.kind in "biuf"
    return isinstance(answer, numbers.Real)


def as_policy(policy: PolicyLike) -> Policy:
    """Return `policy` under the protocol, or say why it is none."""
    if isinstance(policy, type):
        raise InputError(f"policy is the class {policy.__name__}; pass an instance of it")
    if isinstance(policy, Policy):
        if policy.events is not None:
            whole_number("the policy's events", policy.events, 0)
        return policy
    if callable(policy):
        return FunctionPolicy(policy)
    raise InputError(
        "policy must be a function (state, step) -> probability, or have .events and "
        f".probabilities(states, step), not {policy!r}"
    )


def in_model(policy: Policy, model: Model) -> Policy:
    """`policy`, with any plain function in it told what kind of state `model` has."""
    is_ours = type(policy) is built_in_class(policy) and hasattr(policy, "_in_model")
    return policy._in_model(model) if is_ours else policy  # type: ignore[attr-defined]


def for_own_run(policy: Policy) -> Policy:
    """`policy`, if it is asked only about states that its own actions lead to from the start."""
    is_ours = type(policy) is built_in_class(policy) and hasattr(policy, "_for_own_run")
    return policy._for_own_run() if is_ours else policy  # type: ignore[attr-defined]


def deciding_policy(policy: Policy) -> Policy:
    """The policy that does the deciding: the one inside a plain `Window`, or else `policy`."""
    is_window = type(policy) is built_in_class(policy) and hasattr(policy, "controller")
    return as_policy(policy.controller) if is_window else policy  # type: ignore[attr-defined]


def is_built_in(policy: Policy) -> bool:
    """Whether no code of the user's decides, so that answers repeat and threads do no harm."""
    decider = deciding_policy(policy)
    return type(decider) is built_in_class(decider) and not isinstance(decider, FunctionPolicy)


def policy_for(model: Model, policy: PolicyLike, horizon: int | None = None) -> Policy:
    """Return `policy` under the protocol, if it can act in `model` for `horizon` steps.

    It may have been made for other priors or rewards, but its states must mean the same.
    """
    policy = in_model(as_policy(policy), model)
    own = getattr(policy, "model", None)
    if isinstance(own, Model) and [m[0] for m in own.moves] != [m[0] for m in model.moves]:
        raise InputError(f"the policy was made for {own}, whose states are not those of {model}")
    if horizon is not None and isinstance(last := getattr(policy, "horizon", None), int):
        check_step(horizon - 1, last)
    return policy


def check_step(step: int, horizon: int) -> int:
    """Return `step` if a controller of this horizon acts at it."""
    step = whole_number("step", step, 0)
    if step >= horizon:
        raise InputError(
            f"step {step:,} is past this controller's horizon: it acts at steps 0 to "
            f"{horizon - 1}; for longer runs use dp.Window(controller, events=...)"
        )
    return step


def ask(model: Model, policy: Policy, states: np.ndarray, step: int) -> np.ndarray:
    """The policy's probabilities of action 1, refused unless that is what they are."""
    found = np.asarray(policy.probabilities(states, step))
    if found.shape != (len(states),) or found.dtype.kind not in "biufO":
        raise InputError(
            f"the policy returned an array of shape {found.shape} and type {found.dtype} for "
            f"{len(states):,} states, from {model.state_type(*states[0].tolist())}, at step "
            f"{step}; it must return one probability for each"
        )
    if found.dtype.kind == "O":
        found = np.array([x if _is_one_number(x) else np.nan for x in found])
    found = found.astype(float, copy=False)
    if not (found.min() >= 0 and found.max() <= 1):
        wrong = ((found >= 0) & (found <= 1)).argmin()
        raise _refusal(str(found[wrong]), model.state_type(*states[wrong].tolist()), step)
    return found


def _refusal(answer: str, state: Any, step: int) -> InputError:
    return InputError(
        f"the policy returned {answer} for {state} at step {step}; "
        "it must return one probability, from 0 to 1"
    )
