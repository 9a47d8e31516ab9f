"""Policies that need no table: looking a few steps ahead, keeping a beat, tossing a coin."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dp.models.model import Model, check_model
from dp.solvers.values import best_decisions
from exactlearn_core.numbers import number_between, whole_number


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
        return best_decisions(self.model, self.model.check_states(states), self.steps)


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
