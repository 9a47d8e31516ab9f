"""The count solver's answer, as a controller sees it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dp.models.model import Model
from dp.models.reachable import bytes_of_states
from dp.solvers.counts import any_state
from dp.solvers.counts.job import MAX_HORIZON, Job, Results
from dp.solvers.solution import Value
from exactlearn_core.limits import require_memory
from exactlearn_core.numbers import whole_number

_BYTES_PER_VALUES = 32


@dataclass(frozen=True)
class CountSolution:
    """Looks decisions up in the results of one solve, and solves anew for states that they lack."""

    results: Results
    value: Value

    @classmethod
    def from_bytes(
        cls,
        model: Model,
        horizon: int,
        exact: bool,
        value: Value,
        fill: Callable[[np.ndarray], None],
    ) -> "CountSolution":
        """A saved solution. `fill` writes what `to_bytes` gave into an array of that size."""
        horizon = whole_number("its horizon", horizon, 1, MAX_HORIZON)
        job = Job.from_state(model, model.start, horizon, exact=exact)
        size = int(job.bits * job.phases.total_work / 8 + job.phases.plan_bytes)
        require_memory(f"a controller of horizon {horizon}", size, "open it on a larger machine")
        policy = np.empty((job.bits, job.policy_layout.blocks), np.uint8)
        fill(policy.reshape(-1))
        return cls(Results(job, policy), value)

    def to_bytes(self) -> np.ndarray:
        return self.results.policy.reshape(-1)

    @property
    def exact(self) -> bool:
        return self.results.job.exact

    @property
    def bounds(self) -> tuple[Value, Value]:
        return self.value, self.value

    @property
    def _model(self) -> Model:
        return self.results.job.model

    def decision(self, state: Any, steps_left: int) -> float:
        found = self.results.probability(state, steps_left)
        if np.isnan(found):
            return any_state.answer(self._model, state, steps_left, self.exact).probability
        return found

    def decisions(self, states: np.ndarray, steps_left: int) -> np.ndarray:
        found = self.results.probabilities(states, steps_left)
        if (is_missing := np.isnan(found)).any():
            missing = states[is_missing]
            found[is_missing] = any_state.probabilities(
                self._model, missing, steps_left, self.exact
            )
        return found

    def action_values(self, state: Any, steps_left: int) -> tuple[Any, ...]:
        return any_state.answer(self._model, state, steps_left, self.exact).values

    def action_values_at(self, states: np.ndarray, steps_left: int, workers: int) -> np.ndarray:
        """Values are not kept, so the reachable states share one more solve, down to their step."""
        job = replace(self.results.job, depth=steps_left, keeps_policy=False)
        step = job.horizon - steps_left
        job.require_room(workers, spare=bytes_of_states(self._model, step, _BYTES_PER_VALUES))
        is_solved = ~np.isnan(self.results.probabilities(states, steps_left))
        values = np.empty((len(states), 2), object if self.exact else float)
        values[is_solved] = job.run(workers).action_values(states[is_solved])
        for row in np.flatnonzero(~is_solved):
            values[row] = self.action_values(tuple(states[row].tolist()), steps_left)
        return values

    def for_window(self, events: int) -> "CountSolution":
        steps_left = self.results.job.horizon - events
        return replace(self, results=any_state.cover(self._model, events, steps_left, self.exact))
