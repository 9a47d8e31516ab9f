"""The results of evaluating a policy."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from dp.model import TIE_TOLERANCE, Model
from exactlearn_core.errors import InputError
from exactlearn_core.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LABELS = {
    "value": "expected reward so far",
    "accuracy": "accuracy",
    "vocalizations": "vocalizations so far",
    "p_detected": 'probability of concluding "present"',
    "variance": "variance of the successes",
    "pulls_b": "pulls of arm b so far",
}


@dataclass(frozen=True, eq=False, repr=False)
class ByStep(Result):
    """Quantities after 0, 1, 2, ... steps. Those that add up are running totals."""

    steps: np.ndarray

    def plot(self, ax: "Axes | None" = None, *, quantity: str, label: str | None = None) -> "Axes":
        """Draw one quantity against the steps."""
        from exactlearn_core.plotting import axes_or_new

        if quantity not in (names := list(self._public_fields())[1:]):
            raise InputError(f"quantity must be one of {', '.join(names)}, not {quantity!r}")
        ax = axes_or_new(ax)
        ax.plot(self.steps, getattr(self, quantity), label=label)
        ax.set(xlabel="steps", ylabel=_LABELS[quantity])
        ax.locator_params("x", integer=True)
        return ax


@dataclass(frozen=True, eq=False, repr=False)
class Curve(ByStep):
    value: np.ndarray
    accuracy: np.ndarray
    vocalizations: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class DetectionCurve(ByStep):
    value: np.ndarray
    p_detected: np.ndarray
    vocalizations: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class BanditCurve(ByStep):
    value: np.ndarray
    variance: np.ndarray
    pulls_b: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """A policy's results in the contingency model.

    Attributes:
        value: The expected discounted reward.
        accuracy: The probability that the more likely hypothesis at the end is the true one.
        vocalizations: Their expected number.
        curve: The same three after each number of steps.
    """

    value: float
    accuracy: float
    vocalizations: float
    curve: Curve
    _model: Model

    @property
    def share_of_optimal(self) -> float | None:
        """(value - never) / (optimal - never), where `never` is the value of never vocalizing.

        None where those two tie. Asking for it solves the model.
        """
        return share_of_optimal(self._model, len(self.curve.steps) - 1, self.value)

    def plot(
        self, ax: "Axes | None" = None, *, quantity: str = "accuracy", label: str | None = None
    ) -> "Axes":
        """Draw one of the curves."""
        return self.curve.plot(ax, quantity=quantity, label=label)


@dataclass(frozen=True, eq=False, repr=False)
class DetectionEvaluation(Result):
    """A policy's results in the contingency model, at fixed true rates.

    Attributes:
        value: The expected discounted reward.
        p_detected: The probability that the posterior ends above 1/2; exactly 1/2 counts half.
        vocalizations: Their expected number.
        curve: The same three after each number of steps.
    """

    value: float
    p_detected: float
    vocalizations: float
    curve: DetectionCurve

    def plot(
        self, ax: "Axes | None" = None, *, quantity: str = "p_detected", label: str | None = None
    ) -> "Axes":
        """Draw one of the curves."""
        return self.curve.plot(ax, quantity=quantity, label=label)


@dataclass(frozen=True, eq=False, repr=False)
class BanditEvaluation(Result):
    """A policy's results in the bandit.

    Attributes:
        value: The expected number of successes.
        variance: The variance of that number.
        pulls_b: The expected number of pulls of arm b.
        curve: The same three after each number of steps.
    """

    value: float
    variance: float
    pulls_b: float
    curve: BanditCurve
    _model: Model | None

    @property
    def share_of_optimal(self) -> float | None:
        """As in `Evaluation`, against always pulling arm a. None at fixed rates."""
        if self._model is None:
            return None
        return share_of_optimal(self._model, len(self.curve.steps) - 1, self.value)

    def plot(
        self, ax: "Axes | None" = None, *, quantity: str = "value", label: str | None = None
    ) -> "Axes":
        """Draw one of the curves."""
        return self.curve.plot(ax, quantity=quantity, label=label)


def share_of_optimal(model: Model, horizon: int, value: float) -> float | None:
    never, optimal = _extremes(model, horizon)
    is_tied = optimal - never <= TIE_TOLERANCE * max(abs(optimal), abs(never))
    return None if is_tied else (value - never) / (optimal - never)


@lru_cache(maxsize=64)
def _extremes(model: Model, horizon: int) -> tuple[float, float]:
    from dp.evaluation import evaluate
    from dp.policies import Random
    from dp.solver import optimal_value

    optimal = float(optimal_value(model, horizon))
    return evaluate(model, Random(0), horizon).value, optimal  # type: ignore[call-overload]
