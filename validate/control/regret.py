"""What a policy loses against the optimum, and where."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

import dp
from dp.models.model import TIE_TOLERANCE
from dp.policies.protocol import PolicyLike, policy_for
from exactlearn_core.limits import require_memory
from exactlearn_core.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROWS_SHOWN = 5
_BYTES_PER_PART = 200


@dataclass(frozen=True, eq=False, repr=False)
class Regret(Result):
    """A policy's regret and its parts. Each array has a row for each part, the worst first.

    Attributes:
        regret: The optimal value less the policy's. The parts sum to it.
        optimal_value: The optimal value.
        parts: What each (step, state) loses: its discounted probability, times that of the worse
            action there, times the gap between the two actions' optimal values.
        steps: The step of each part.
        states: Its state, with all counts.
        probabilities: The probability that the policy gets there.
        mistakes: The probability that it then takes the worse action.
        better_actions: The action that it should take.
    """

    regret: float
    optimal_value: float
    parts: np.ndarray
    steps: np.ndarray
    states: np.ndarray
    probabilities: np.ndarray
    mistakes: np.ndarray
    better_actions: np.ndarray
    _model: dp.Model

    def __str__(self) -> str:
        lines = [
            f"regret {self.regret:.6g} against the optimal value {self.optimal_value:.6g}, "
            f"from {len(self.parts):,} states"
        ]
        for i, part in enumerate(self.parts[:_ROWS_SHOWN]):
            better = self._model.action_type(self.better_actions[i]).name.lower()
            state = tuple(self.states[i].tolist())
            lines.append(
                f"{part / self.regret:6.1%}  step {self.steps[i]}, {state}, "
                f"reached with probability {self.probabilities[i]:.3g}: {better} is better"
            )
        return "\n".join(lines)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the regret of each step, split by the action that would have been better."""
        from exactlearn_core.plotting import BLUE, RED, axes_or_new

        ax, size = axes_or_new(ax), self.steps.max(initial=0) + 1
        below = np.zeros(size)
        for action, colour in zip(self._model.action_type, (BLUE, RED), strict=True):
            lost = np.bincount(self.steps, self.parts * (self.better_actions == action), size)
            label = f"{action.name.lower()} is better"
            ax.bar(np.arange(size), lost, bottom=below, color=colour, label=label)
            below = below + lost
        ax.set(xlabel="step", ylabel="regret", title=f"Regret {self.regret:.4g}, by step")
        ax.locator_params("x", integer=True)
        ax.legend(frameon=False)
        return ax


def check_policy(
    model: dp.Model, policy: PolicyLike, horizon: int, *, n_jobs: int | None = None
) -> Regret:
    """A policy's exact regret over `horizon` steps, split over the states that cause it.

    Actions that the tie rule calls equal lose nothing, so an optimal policy has no parts.

    >>> print(check_policy(dp.Contingency(), dp.Periodic(7), 12))
    regret 0.0... against the optimal value -7.75528, from ... states
    ...  step 0, (0, 0, 0, 0, 5), reached with probability 1: listen is better
    ...
    """
    from dp.evaluation.forward import walk

    controller = dp.solve(model, horizon, n_jobs=n_jobs)
    found, count = [], 0
    for t, step in enumerate(walk(model, policy_for(model, policy, horizon), controller.horizon)):
        states, mass, asks_one = step.visits()
        values = controller.action_values_at(states, t, n_jobs=n_jobs)
        better, gap = values.argmax(axis=1), np.ptp(values, axis=1)
        mistakes = np.where(better, 1 - asks_one, asks_one)
        is_loss = (mistakes > 0) & (gap > float(TIE_TOLERANCE) * np.abs(values).max(axis=1))
        parts = float(model.discount) ** t * (mass * mistakes)[is_loss] * gap[is_loss]
        count += len(parts)
        require_memory(
            f"the regret of {t + 1} steps", count * _BYTES_PER_PART, f"horizon {t} may fit"
        )
        columns = (column[is_loss] for column in (states, mass, mistakes, better))
        found.append((parts, np.full(len(parts), t), *columns))
    whole = [np.concatenate(column) for column in zip(*found, strict=True)]
    order = np.argsort(-whole[0], kind="stable")
    parts, steps, states, mass, mistakes, better = (column[order] for column in whole)
    totals = float(parts.sum()), float(controller.value)
    return Regret(*totals, parts, steps, states, mass, mistakes, better, model)
