"""An optimal policy, and what can be asked of it."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from dp import space
from dp.model import Model, StateLike
from dp.protocol import check_step
from exactlearn_core.files import StrPath
from exactlearn_core.flags import true_or_false
from exactlearn_core.numbers import whole_number
from exactlearn_core.results import Result
from exactlearn_core.workers import count_workers

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

    from dp.engine.job import Solution

_BYTES_PER_TABLE_ROW, _BYTES_PER_VALUES = 160, 32


@dataclass(frozen=True, eq=False, repr=False)
class Table(Result):
    """The reachable states of one step, in the order of `dp.states`.

    Attributes:
        step: Steps taken so far.
        states: A row for each state.
        actions: The optimal action in each.
        values: The optimal value from each on.
        action_values: A row of both actions' values for each; -inf where one is not allowed.
    """

    step: int
    states: np.ndarray
    actions: np.ndarray
    values: np.ndarray
    action_values: np.ndarray

    def __len__(self) -> int:
        return len(self.states)


@dataclass(frozen=True, eq=False, repr=False)
class Controller(Result):
    """The optimal policy for a model and a horizon. `dp.solve` and `dp.load` return one.

    It holds one bit for each reachable state (two if the model splits ties). It answers for any
    other state by solving from there, and remembers such answers.

    Attributes:
        model: The problem that it solves.
        horizon: The number of steps.
        value: Its expected reward from the start; a Fraction if it was solved exactly.
    """

    model: Model
    horizon: int
    value: float | Fraction
    _solution: "Solution"

    events = None
    """As a policy, it acts on all counts."""

    @property
    def exact(self) -> bool:
        """Whether it computes in rationals."""
        return self._solution.job.exact

    @property
    def first_action(self) -> Any:
        """The optimal action at the start."""
        return self.action(self.model.start, self.horizon)

    def action(self, state: StateLike, steps_left: int) -> Any:
        """The optimal action. A tie gives action 0: listen, or pull arm a."""
        from dp import rooted

        state, steps_left = self.model.check_state(state), whole_number("steps_left", steps_left, 1)
        probability = self._solution.probability(state, steps_left)
        if np.isnan(probability):
            probability = rooted.answer(self.model, state, steps_left, self.exact).probability
        return self.model.action_type(int(probability))

    def action_values(self, state: StateLike, steps_left: int) -> tuple[Any, Any]:
        """Each action's value if play is optimal after it; -inf for one that is not allowed.

        Values are discounted from this step on. They are not stored: each costs a solve over
        `steps_left` steps. For many states, use `action_values_at` or `table`.
        """
        from dp import rooted

        state, steps_left = self.model.check_state(state), whole_number("steps_left", steps_left, 1)
        return rooted.answer(self.model, state, steps_left, self.exact).values

    def probabilities(self, states: np.ndarray, step: int) -> np.ndarray:
        """The probability of action 1 for each row of `states`, at a step numbered from 0."""
        from dp import rooted

        states, steps_left = self.model.check_states(states), self._steps_left(step)
        found = self._solution.probabilities(states, steps_left)
        if (is_missing := np.isnan(found)).any():
            found[is_missing] = rooted.probabilities(
                self.model, states[is_missing], steps_left, self.exact
            )
        return found

    def table(self, step: int, *, n_jobs: int | None = None) -> Table:
        """Every reachable state of one step, with its action and values."""
        steps_left = self._steps_left(step)
        space.require_room_for_states(self.model, step, _BYTES_PER_TABLE_ROW)
        states = space.list_states(self.model, step)
        action_values = self.action_values_at(states, step, n_jobs=n_jobs)
        actions = self._solution.probabilities(states, steps_left).astype(np.int8)
        return Table(int(step), states, actions, action_values.max(axis=1), action_values)

    def action_values_at(
        self, states: np.ndarray, step: int, *, n_jobs: int | None = None
    ) -> np.ndarray:
        """`action_values` for each row of `states`. All reachable ones share one solve."""
        states, steps_left = self.model.check_states(states), self._steps_left(step)
        job = replace(self._solution.job, depth=steps_left, keeps_policy=False)
        workers = count_workers(n_jobs)
        job.require_room(workers, spare=space.bytes_of_states(self.model, step, _BYTES_PER_VALUES))
        is_solved = ~np.isnan(self._solution.probabilities(states, steps_left))
        values = np.empty((len(states), 2), object if self.exact else float)
        values[is_solved] = job.run(workers).action_values(states[is_solved])
        for row in np.flatnonzero(~is_solved):
            values[row] = self.action_values(states[row], steps_left)
        return values

    def graph(self, *, on_policy: bool = False) -> "nx.DiGraph":
        """The reachable states as a NetworkX graph, whose nodes are pairs (step, state).

        Nodes have `value` and, before the last step, `action`. Edges have `action`,
        `probability`, `reward` and `optimal`. With `on_policy`, only what the controller itself
        can reach is included.
        """
        from dp.graphs import controller_graph

        return controller_graph(self, true_or_false("on_policy", on_policy))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the exact probability of what it does at each step."""
        from dp.plots import plot_activity

        return plot_activity(self, ax)

    def plot_decisions(self, ax: "Axes | None" = None) -> "Axes":
        """Draw how likely it is to take action 1, by the numbers of bits of each kind so far."""
        from dp.plots import plot_decisions

        return plot_decisions(self, ax)

    def save(self, path: StrPath) -> None:
        """Write it to a file that `dp.load` opens."""
        from dp.storage import save

        save(self, self._solution.policy, path)

    def _steps_left(self, step: int) -> int:
        return self.horizon - check_step(step, self.horizon)
