"""What a controller needs from whichever solver made it."""

from fractions import Fraction
from typing import Any, Protocol

import numpy as np

Value = float | Fraction


class Solution(Protocol):
    """The optimal decisions and values of one model, for any state and any steps left.

    A decision is the probability of action 1: 0 or 1, or 1/2 where the model splits a tie.
    """

    @property
    def exact(self) -> bool:
        """Whether it computes in rationals."""

    @property
    def bounds(self) -> tuple[Value, Value]:
        """A lower and an upper bound on the optimal value from the start."""

    @property
    def visited(self) -> int:
        """How many states got a value in its solve."""

    def decision(self, state: Any, steps_left: int) -> float:
        """The decision in one state."""

    def decisions(self, states: np.ndarray, steps_left: int) -> np.ndarray:
        """The decision for each row of `states`."""

    def action_values(self, state: Any, steps_left: int) -> tuple[Any, ...]:
        """Each action's value in one state; -inf for one that is not allowed."""

    def table(self, states: np.ndarray, steps_left: int, workers: int) -> tuple[np.ndarray, ...]:
        """The `decision` and the `action_values` for each row of `states`."""

    def for_own_run(self) -> "Solution":
        """The policy that earns the lower bound, for states that it reaches from the start.

        It never needs a further solve, even where the bounds leave a state's own decision open.
        """

    def for_window(self, events: int) -> "Solution":
        """A solution that is quick for all states of up to `events` bits, at step `events`."""

    def saved(self) -> tuple[dict[str, Any], np.ndarray]:
        """What a file needs to restore it: entries of the header, and bytes."""
