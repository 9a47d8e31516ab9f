"""An optimal policy, and what can be asked of it."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from dp.controllers import storage
from dp.models.bandit import Bandit
from dp.models.contingency import Contingency
from dp.models.model import Model, StateLike
from dp.models.reachable import list_states, require_room_for_states
from dp.policies.protocol import check_step
from dp.solvers.solution import Solution
from dp.solvers.values import find_solution, restore_solution
from exactlearn_core.errors import InputError
from exactlearn_core.files import StrPath
from exactlearn_core.numbers import true_or_false, whole_number
from exactlearn_core.parallel import count_workers
from exactlearn_core.results import Result
from exactlearn_core.subclasses import built_in_class

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

_BYTES_PER_TABLE_ROW = 160
_MODELS: dict[str, type[Model]] = {"Contingency": Contingency, "Bandit": Bandit}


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

    With up to 2 x 10^9 reachable states, it holds a decision for each. With more, it holds those
    of a policy whose value is certified to be optimal; see `bounds`. It answers for any other
    state by solving from there, and remembers such answers.

    Attributes:
        model: The problem that it solves.
        horizon: The number of steps.
        value: Its expected reward from the start; a Fraction if it was solved exactly.
    """

    model: Model
    horizon: int
    value: float | Fraction
    _solution: Solution

    events = None
    """As a policy, it acts on all counts."""

    @property
    def exact(self) -> bool:
        """Whether it computes in rationals."""
        return self._solution.exact

    @property
    def bounds(self) -> tuple[float | Fraction, float | Fraction]:
        """`value`, and an upper bound on the optimal value. They agree to 1e-12, relative."""
        return self._solution.bounds

    @property
    def visited(self) -> int:
        """How many states got a value in its solve. One that got two bounds counts twice."""
        return self._solution.visited

    @property
    def first_action(self) -> Any:
        """The optimal action at the start."""
        return self.action(self.model.start, self.horizon)

    def action(self, state: StateLike, steps_left: int) -> Any:
        """The optimal action. A tie gives action 0: listen, or pull arm a."""
        state, steps_left = self.model.check_state(state), whole_number("steps_left", steps_left, 1)
        return self.model.action_type(int(self._solution.decision(state, steps_left)))

    def action_values(self, state: StateLike, steps_left: int) -> tuple[Any, ...]:
        """Each action's value if play is optimal after it; -inf for one that is not allowed.

        Values are discounted from this step on. They are not stored: each costs a solve over
        `steps_left` steps. For many states, use `action_values_at` or `table`.
        """
        state, steps_left = self.model.check_state(state), whole_number("steps_left", steps_left, 1)
        return self._solution.action_values(state, steps_left)

    def probabilities(self, states: np.ndarray, step: int) -> np.ndarray:
        """The probability of action 1 for each row of `states`, at a step numbered from 0."""
        return self._solution.decisions(self.model.check_states(states), self._steps_left(step))

    def table(self, step: int, *, n_jobs: int | None = None) -> Table:
        """Every reachable state of one step, with its action and values."""
        steps_left = self._steps_left(step)
        require_room_for_states(self.model, step, _BYTES_PER_TABLE_ROW)
        states = list_states(self.model, step)
        decisions, action_values = self._solution.table(states, steps_left, count_workers(n_jobs))
        actions = decisions.astype(np.int8)
        return Table(int(step), states, actions, action_values.max(axis=1), action_values)

    def action_values_at(
        self, states: np.ndarray, step: int, *, n_jobs: int | None = None
    ) -> np.ndarray:
        """`action_values` for each row of `states`. All reachable ones share one solve."""
        states, steps_left = self.model.check_states(states), self._steps_left(step)
        return self._solution.table(states, steps_left, count_workers(n_jobs))[1]

    def graph(self, *, on_policy: bool = False) -> "nx.DiGraph":
        """The reachable states as a NetworkX graph, whose nodes are pairs (step, state).

        Nodes have `value` and, before the last step, `action`. Edges have `action`,
        `probability`, `reward` and `optimal`. With `on_policy`, only what the controller itself
        can reach is included.
        """
        from dp.controllers.graph import controller_graph

        on_policy = true_or_false("on_policy", on_policy)
        return controller_graph(self.model, self.horizon, self.table, self.probabilities, on_policy)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the exact probability of what it does at each step."""
        from dp.controllers.plots import plot_activity

        return plot_activity(self.model, self, self.horizon, ax)

    def plot_decisions(self, ax: "Axes | None" = None) -> "Axes":
        """Draw how likely it is to take action 1, by the numbers of bits of each kind so far."""
        from dp.controllers.plots import plot_decisions

        return plot_decisions(self.model, self, self.horizon, ax)

    def save(self, path: StrPath) -> None:
        """Write it to a file that `dp.load` opens."""
        header = {
            "model": built_in_class(self.model).__name__,
            "keywords": self.model.to_dict(),
            "horizon": self.horizon,
            "exact": self.exact,
            "value": self.to_dict()["value"],
        }
        more, decisions = self._solution.saved()
        # A full table is still written in format 1, which every release opens.
        storage.write(path, 2 if more else 1, header | more, decisions)

    def export(self, path: StrPath) -> None:
        """Write it as a C header (``.h``) or as JSON (``.json``), with a table of all states."""
        from dp.controllers import export

        export.require_exportable(path, self.model, self.horizon)
        export.write(path, self.model, self._for_window(0), self.horizon, None)

    def _for_own_run(self) -> "Controller":
        return replace(self, _solution=self._solution.for_own_run())

    def _for_window(self, events: int) -> "Controller":
        """The same controller, made quick for every state that a full window can show.

        Many of those cannot be reached from the start, so one more solve covers them.
        """
        return replace(self, _solution=self._solution.for_window(events))

    def _steps_left(self, step: int) -> int:
        return self.horizon - check_step(step, self.horizon)


def solve(
    model: Model, horizon: int, *, exact: bool = False, n_jobs: int | None = None
) -> Controller:
    """The optimal controller for `horizon` steps. The arguments are those of `optimal_value`.

    >>> from dp import Contingency, State
    >>> controller = solve(Contingency(), 12)
    >>> controller.action(State(0, 0, 3, 1, z=5), steps_left=4).name
    'VOCALIZE'
    """
    solution = find_solution(model, horizon, exact, n_jobs)
    return Controller(model, int(horizon), solution.bounds[0], solution)


def load(path: StrPath) -> Controller:
    """Open a file written by `Controller.save`. Nothing in it is ever run or unpickled.

    Raises:
        InputError: If it is missing, truncated, edited, of a newer format, or no controller.
    """
    with storage.read(path) as (header, fill):
        if header["model"] not in _MODELS:
            raise InputError(f"its model {header['model']!r} is newer than this release")
        model = _MODELS[header["model"]](**header["keywords"])
        solution = restore_solution(model, header, fill)
        return Controller(model, header["horizon"], solution.bounds[0], solution)
