"""The count solver's answer, as a controller sees it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from dp.models.model import Model
from dp.models.reachable import bytes_of_states
from dp.solvers.counts import any_state
from dp.solvers.counts.job import ALL_SHEETS, MAX_HORIZON, Job, Results
from dp.solvers.counts.widening import agree, usual_tolerance, widen
from dp.solvers.solution import Value
from exactlearn_core.limits import require_memory
from exactlearn_core.numbers import whole_number
from exactlearn_core.results import to_json_value

_BYTES_PER_VALUES = 40
_FEW_STATES = 64  # which may be solved one by one, where a solve of all would not fit


def bounds_within(job: Job, workers: int, tolerance: Fraction) -> tuple[Value, Value]:
    return widen(
        job, workers, lambda found: agree(*found.bounds(in_units=True), tolerance)
    ).bounds()


@dataclass(frozen=True)
class CountSolution:
    """Looks decisions up in the results of one solve, and solves anew for states that they lack."""

    results: Results
    bounds: tuple[Value, Value]

    @classmethod
    def solved(cls, job: Job, workers: int) -> "CountSolution":
        """The certified value, with the first decision or, if the job keeps them, with all."""

        def is_certified(results: Results) -> bool:
            low, high = results.bounds(in_units=True)
            return agree(low, high, usual_tolerance(job)) and results.settles_root()

        results = widen(job, workers, is_certified)
        return cls(results, results.bounds())

    @classmethod
    def restored(
        cls, model: Model, header: dict[str, Any], fill: Callable[[np.ndarray], None]
    ) -> "CountSolution":
        """What `saved` described. `fill` writes its bytes into an array of their size."""
        horizon = whole_number("its horizon", header["horizon"], 1, MAX_HORIZON)
        if (sheets := header.get("sheets")) is not None:
            sheets = ALL_SHEETS if sheets == "all" else whole_number("its sheets", sheets, 1, 10**6)
        job = Job.from_state(model, model.start, horizon, exact=header["exact"], sheets=sheets)
        size = int(job.bits * job.phases.decisions / 8 + job.phases.plan_bytes)
        require_memory(f"a controller of horizon {horizon}", size, "open it on a larger machine")
        policy = np.zeros((job.bits, job.policy_layout.blocks), np.uint8)
        fill(policy.reshape(-1))
        bounds = header.get("bounds", [header["value"]] * 2)
        low, high = (Fraction(bound) if job.exact else float(bound) for bound in bounds)
        return cls(Results(job, policy), (low, high))

    def saved(self) -> tuple[dict[str, Any], np.ndarray]:
        header, sheets = {}, self.results.job.sheets
        if sheets is not None:
            header["sheets"] = "all" if sheets == ALL_SHEETS else sheets
            header["bounds"] = to_json_value(self.bounds)
        return header, self.results.policy.reshape(-1)

    @property
    def exact(self) -> bool:
        return self.results.job.exact

    @property
    def visited(self) -> int:
        return self.results.visited

    @property
    def _model(self) -> Model:
        return self.results.job.model

    def decision(self, state: Any, steps_left: int) -> float:
        found = self.results.probability(state, steps_left)
        if np.isnan(found):
            return any_state.decision(self._model, state, steps_left, self.exact)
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
        return any_state.action_values(self._model, state, steps_left, self.exact)

    def table(self, states: np.ndarray, steps_left: int, workers: int) -> tuple[np.ndarray, ...]:
        """Values are not kept, so the reachable states share one more solve, down to their step."""
        job = replace(self.results.job, depth=steps_left, keeps_policy=False, sheets=None)
        spare = bytes_of_states(self._model, job.horizon - steps_left, _BYTES_PER_VALUES)
        decisions = np.full(len(states), np.nan)
        values = np.empty((len(states), 2), object if self.exact else float)
        if len(states) > _FEW_STATES or job.has_room(workers, spare):
            job.require_room(workers, spare=spare)
            results = job.run(workers)
            decisions = results.probabilities(states, steps_left)
            values[~np.isnan(decisions)] = results.action_values(states[~np.isnan(decisions)])
        for row in np.flatnonzero(np.isnan(decisions)):
            state = tuple(states[row].tolist())
            decisions[row] = self.decision(state, steps_left)
            values[row] = self.action_values(state, steps_left)
        return decisions, values

    def for_own_run(self) -> "CountSolution":
        if not self.results.job.plan.is_bounded:
            return self
        return replace(self, results=replace(self.results, policy=self.results.policy[:1]))

    def for_window(self, events: int) -> "CountSolution":
        steps_left = self.results.job.horizon - events
        return replace(self, results=any_state.cover(self._model, events, steps_left, self.exact))
