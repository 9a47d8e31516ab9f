"""The results of evaluating a policy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dp.models.model import TIE_TOLERANCE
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

    main_quantity = "value"

    @property
    def quantities(self) -> list[str]:
        """The names of its curves."""
        return list(self._public_fields())[1:]

    def plot(
        self, ax: "Axes | None" = None, *, quantity: str | None = None, label: str | None = None
    ) -> "Axes":
        """Draw one quantity against the steps."""
        from exactlearn_core.plotting import axes_or_new

        quantity, names = quantity or self.main_quantity, self.quantities
        if quantity not in names:
            raise InputError(f"quantity must be one of {', '.join(names)}, not {quantity!r}")
        ax = axes_or_new(ax)
        self._draw(ax, getattr(self, quantity), label)
        ax.set(xlabel="steps", ylabel=_LABELS[quantity])
        ax.locator_params("x", integer=True)
        return ax

    def _draw(self, ax: "Axes", values: Any, label: str | None) -> None:
        ax.plot(self.steps, values, label=label)


@dataclass(frozen=True, eq=False, repr=False)
class Curve(ByStep):
    value: np.ndarray
    accuracy: np.ndarray
    vocalizations: np.ndarray

    main_quantity = "accuracy"


@dataclass(frozen=True, eq=False, repr=False)
class DetectionCurve(ByStep):
    value: np.ndarray
    p_detected: np.ndarray
    vocalizations: np.ndarray

    main_quantity = "p_detected"


@dataclass(frozen=True, eq=False, repr=False)
class BanditCurve(ByStep):
    value: np.ndarray
    variance: np.ndarray
    pulls_b: np.ndarray


class HasCurve(Result):
    """A result whose `curve` is a `ByStep`."""

    value: Any
    curve: Any

    def plot(
        self, ax: "Axes | None" = None, *, quantity: str | None = None, label: str | None = None
    ) -> "Axes":
        """Draw one of the curves."""
        curve: ByStep = self.curve
        return curve.plot(ax, quantity=quantity, label=label)


@dataclass(frozen=True, eq=False, repr=False)
class Scored(HasCurve):
    """A result that can be set against the optimum. Asking for that solves the model."""

    # Gives the values of never taking action 1 and of the optimal policy.
    _extremes: Callable[[], tuple[float, float]]

    @property
    def share_of_optimal(self) -> float | None:
        """(value - never) / (optimal - never), where `never` always takes action 0.

        None where those two tie, and at fixed rates.
        """
        never, optimal = self._extremes()
        is_tied = optimal - never <= TIE_TOLERANCE * max(abs(optimal), abs(never))
        return None if is_tied else float((self.value - never) / (optimal - never))

    @property
    def gap_to_optimal(self) -> float | None:
        """(optimal - value) / abs(optimal), as in the paper. None at 0, and at fixed rates."""
        _, optimal = self._extremes()
        return float((optimal - self.value) / abs(optimal)) if optimal else None


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Scored):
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


@dataclass(frozen=True, eq=False, repr=False)
class DetectionEvaluation(HasCurve):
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


@dataclass(frozen=True, eq=False, repr=False)
class BanditEvaluation(Scored):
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
