"""Ready-made policies."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from dp.controller import Controller
from dp.model import Model, check_model
from dp.protocol import PolicyLike, as_policy
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import number_between, whole_number

if TYPE_CHECKING:
    from dp.engine.job import Solution


@dataclass(frozen=True, eq=False)
class Window:
    """Runs a controller for any number of steps, on the counts of the last `events` steps.

    This is the paper's Fig. 1. At step t the controller sees those counts and the true timer, and
    acts as at its own step min(t, events). A vocalization is an event too.

    Args:
        controller: A controller whose horizon is above `events`, or any policy on all counts.
        events: How many steps are remembered.
    """

    controller: PolicyLike
    events: int

    def __post_init__(self) -> None:
        events = vars(self)["events"] = whole_number("events", self.events, 0)
        if as_policy(self.controller).events is not None:
            raise InputError(f"{self.controller!r} does not act on all counts, so takes no window")
        if events >= (horizon := getattr(self.controller, "horizon", np.inf)):
            raise InputError(
                f"events must be below the controller's horizon {horizon}, not {events}"
            )

    @property
    def model(self) -> Model | None:
        """The model that the controller was made for, if it says."""
        return getattr(self.controller, "model", None)

    def probabilities(self, states: np.ndarray, step: int) -> Any:
        """The probability of action 1 for each row of windowed counts."""
        step, controller = min(whole_number("step", step, 0), self.events), self.controller
        if step == self.events and type(controller) is Controller:
            rows = controller.model.check_states(states)
            found = self._full_windows.probabilities(rows, controller.horizon - step)
            if not np.isnan(found).any():
                return found
        return as_policy(controller).probabilities(states, step)

    @cached_property
    def _full_windows(self) -> "Solution":
        """Many full windows cannot be reached from the start, so one more solve covers them."""
        from dp import rooted

        controller = self.controller
        assert isinstance(controller, Controller)
        steps_left = controller.horizon - self.events
        return rooted.cover(controller.model, self.events, steps_left, controller.exact)


@dataclass(frozen=True)
class Lookahead:
    """Acts on all counts as if `steps` steps were left. With 1, it is the greedy controller."""

    model: Model
    steps: int

    events = None

    def __post_init__(self) -> None:
        check_model(self.model)
        vars(self)["steps"] = whole_number("steps", self.steps, 1)

    def probabilities(self, states: np.ndarray, step: int) -> np.ndarray:
        """The probability of action 1 for each row of `states`."""
        from dp import rooted

        return rooted.probabilities(self.model, self.model.check_states(states), self.steps)


@dataclass(frozen=True)
class Periodic:
    """Takes action 1 at steps 0, `period`, 2 x `period`, ..."""

    period: int

    events = 0

    def __post_init__(self) -> None:
        vars(self)["period"] = whole_number("period", self.period, 1)

    def probabilities(self, states: np.ndarray, step: int) -> np.ndarray:
        """1 for each row at its steps, and otherwise 0."""
        return np.full(len(states), float(step % self.period == 0))


@dataclass(frozen=True)
class Random:
    """Takes action 1 with the same probability at every step. `Random(0)` never vocalizes."""

    probability: Any = 0.5

    events = 0

    def __post_init__(self) -> None:
        probability = number_between("probability", self.probability, "0", "1")
        vars(self)["probability"] = float(probability)

    def probabilities(self, states: np.ndarray, step: int) -> np.ndarray:
        """`probability` for each row."""
        return np.full(len(states), self.probability)
