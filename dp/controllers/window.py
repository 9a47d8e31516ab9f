"""Running a short controller for any number of steps, on its most recent observations."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from dp.controllers.controller import Controller
from dp.models.model import Model
from dp.policies.protocol import Policy, PolicyLike, as_policy, in_model
from exactlearn_core.errors import InputError
from exactlearn_core.files import StrPath
from exactlearn_core.numbers import whole_number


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
            controller = self._for_full_windows
        return as_policy(controller).probabilities(states, step)

    def export(self, path: StrPath) -> None:
        """Write it as a C header (``.h``) or as JSON (``.json``), with all that it can be shown."""
        from dp.controllers import export

        if (model := self.model) is None:
            raise InputError("a window can be exported only if its policy has a .model")
        export.require_exportable(path, model, self.events + 1)
        policy: Policy = self
        if type(self) is Window and type(self.controller) is Controller:
            policy = self.controller._for_window(0)  # one solve for all the steps
        export.write(path, model, policy, self.events + 1, self.events)

    def _in_model(self, model: Model) -> "Window":
        inner = in_model(as_policy(self.controller), model)
        return self if inner is self.controller else replace(self, controller=inner)

    @cached_property
    def _for_full_windows(self) -> Controller:
        assert isinstance(self.controller, Controller)
        return self.controller._for_window(self.events)
