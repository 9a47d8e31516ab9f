"""The results of simulating a policy. Their fields are those of `dp`'s exact results."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import dp
from dp.evaluation.results import ByStep, HasCurve
from exactlearn_core.numbers import number_between
from exactlearn_core.results import Result
from validate.statistics.estimates import Estimate
from validate.statistics.moments import Moments

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class EstimatesByStep(ByStep):
    value: Estimate

    def _draw(self, ax: "Axes", values: Any, label: str | None) -> None:
        values.draw(ax, self.steps, label)


@dataclass(frozen=True, eq=False, repr=False)
class PolicyCurve(EstimatesByStep):
    accuracy: Estimate
    vocalizations: Estimate

    main_quantity = "accuracy"


@dataclass(frozen=True, eq=False, repr=False)
class DetectionCurve(EstimatesByStep):
    p_detected: Estimate
    vocalizations: Estimate

    main_quantity = "p_detected"


@dataclass(frozen=True, eq=False, repr=False)
class BanditCurve(EstimatesByStep):
    pulls_b: Estimate


@dataclass(frozen=True, eq=False, repr=False)
class StepsNeeded(Result):
    """When an accuracy is first reached; None stands for "not within the horizon".

    Attributes:
        steps: When the estimated accuracy first reaches it.
        interval: When the upper end of the accuracy's interval does, and when the lower end does.
    """

    steps: int | None
    interval: tuple[int | None, int | None]


@dataclass(frozen=True, eq=False, repr=False)
class Simulated(HasCurve):
    _values: np.ndarray

    @property
    def values(self) -> np.ndarray:
        """Each episode's discounted reward."""
        return self._values


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedPolicy(Simulated):
    """Estimates of a `dp.Evaluation`. Accuracy counts conclusions that match the hidden truth."""

    value: Estimate
    accuracy: Estimate
    vocalizations: Estimate
    curve: PolicyCurve

    def steps_to_accuracy(self, accuracy: float = 0.8) -> StepsNeeded:
        """How many steps it takes to be right with this probability."""
        target = float(number_between("accuracy", accuracy, "0", "1"))
        curves = self.curve.accuracy.mean, *self.curve.accuracy.interval
        mean, low, high = (
            int(np.argmax(c >= target)) if c.max() >= target else None for c in curves
        )
        return StepsNeeded(mean, (high, low))


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedDetection(Simulated):
    """Estimates of a `dp.DetectionEvaluation`. A coin decides a posterior of 1/2."""

    value: Estimate
    p_detected: Estimate
    vocalizations: Estimate
    curve: DetectionCurve


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedBandit(Simulated):
    """Estimates of a `dp.BanditEvaluation`. The variance is given for the last step only."""

    value: Estimate
    variance: Estimate
    pulls_b: Estimate
    curve: BanditCurve


# The result and its curve, by what the model calls a conclusion that is right.
_CONCLUSIONS: dict[str, tuple[Any, Any]] = {
    "accuracy": (SimulatedPolicy, PolicyCurve),
    "p_detected": (SimulatedDetection, DetectionCurve),
}


def assemble(
    model: dp.Model,
    is_fixed: bool,
    value: Estimate,
    ones: Estimate,
    hits: Estimate,
    values: np.ndarray,
) -> Simulated:
    """The result that has the fields of the model's exact one."""
    steps = np.arange(len(value.mean))
    (measure,) = model.measures(is_fixed)
    if measure == "variance":
        spread = Moments.of(values).variance((0, steps[-1]), settles_at=[steps[-1]])
        variance, curve = Estimate.of(*spread, len(values)), BanditCurve(steps, value, ones)
        return SimulatedBandit(values, value[-1], variance, ones[-1], curve)
    result, by_step = _CONCLUSIONS[measure]
    found: Simulated = result(
        values, value[-1], hits[-1], ones[-1], by_step(steps, value, hits, ones)
    )
    return found
