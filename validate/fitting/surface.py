"""Finding the maximum of the log-likelihood, and the confidence intervals around it.

A *point* is (log of the discount, log of a factor on the starting weights). The *profile* along one
of these axes is the log-likelihood with the other coordinate at its best. An interval ends where
the profile has fallen a given distance below the maximum.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.optimize import brentq

from validate.fitting.likelihood import (
    LEAST_DISCOUNT,
    Derivatives,
    Floats,
    Likelihood,
    derivatives_at,
)

_WEIGHT_RANGE = math.log(1e6)  # how far the initial weight is sought, either way
_FIRST_DISCOUNTS = (0.1, 0.5, 0.8, 0.95, 1.0)
# A search stops when its next step promises less log-likelihood than this.
ENOUGH, ROUGHLY_ENOUGH = 1e-5, 0.1
_LONGEST_STEP = 3.0


class Surface:
    """The players' log-likelihood over the box of points from `low` to `high`.

    `log_unit` is the log of the initial weight for which the factor is 1.
    """

    def __init__(self, likelihoods: Sequence[Likelihood], log_unit: float) -> None:
        self.likelihoods, self.log_unit = likelihoods, log_unit
        self.low = np.array([math.log(LEAST_DISCOUNT), min(-log_unit, 0) - _WEIGHT_RANGE])
        self.high = np.array([0, max(-log_unit, 0) + _WEIGHT_RANGE])

    def best_start(self, guess: float) -> Floats:
        """The likeliest of the guessed discount and of a few usual ones with initial weight 1."""
        others = ((math.log(discount), -self.log_unit) for discount in _FIRST_DISCOUNTS)
        starts = dict.fromkeys([(math.log(guess), 0.0), *others])
        start = max(starts, key=lambda point: sum(each.at(point) for each in self.likelihoods))
        return np.array(start)

    def maximise(
        self, point: Floats, held: int | None = None, enough: float = ENOUGH
    ) -> tuple[Floats, Derivatives]:
        """Climb from `point` to a maximum in the box. The coordinate `held`, if any, stays fixed.

        This is Newton's method, written out because SciPy has no quick one that takes both a
        Hessian and bounds, and the maximum often lies on the bound at discount 1. Wrapped to keep
        to the box, trust-exact and Newton-CG make the check of a short log 15 to 20% slower.
        L-BFGS-B and SLSQP need more passes over the log, and cost 8 to 45% more.
        """
        movable = np.arange(2) != held
        here = derivatives_at(self.likelihoods, point)
        for _ in range(100):
            step = self._step(point, here, movable)
            while step @ here.gradient > enough:
                trial = (point + step).clip(self.low, self.high)
                if (there := derivatives_at(self.likelihoods, trial)).value > here.value:
                    point, here = trial, there
                    break
                step /= 4  # it went too far
            else:
                break
        return point, here

    def _step(self, point: Floats, here: Derivatives, movable: np.ndarray) -> Floats:
        """Newton's step, in those `movable` coordinates that it would not push out of the box."""

        def blocked(direction: Floats) -> np.ndarray:
            return np.where(direction > 0, point >= self.high, point <= self.low)

        free, step = movable & ~blocked(here.gradient), np.zeros(2)
        while free.any():
            # Newton's step divides the slope by the curvature along each principal axis. Taking
            # the curvature's absolute value makes it go uphill where the surface is not concave.
            curvatures, axes = np.linalg.eigh(here.hessian[np.ix_(free, free)])
            rises = here.gradient[free] @ axes
            reach = rises / np.maximum(abs(curvatures), abs(rises) / _LONGEST_STEP + 1e-300)
            step[free] = axes @ reach
            if not (stuck := free & blocked(step)).any():
                break
            free, step = free & ~stuck, np.zeros(2)
        return step

    def interval_end(
        self, peak: Floats, top: Derivatives, axis: int, direction: int, floor: float
    ) -> float:
        """Where the profile along `axis` falls to `floor`; infinite if not within the box.

        The search goes from `peak`, where the log-likelihood is `top`, in the `direction` 1 or -1.
        """
        other = 1 - axis
        room = abs((self.high if direction > 0 else self.low)[axis] - peak[axis])
        depth = math.sqrt(top.value - floor)
        known = {0.0: (peak, top)}

        @cache
        def excess(distance: float) -> float:
            # This is 0 at the interval's end. The profile is nearly a parabola, so the square root
            # of its fall is nearly linear in the distance, and its zero is found in few steps.
            if distance not in known:
                # Start from the nearest point that is known, and follow the ridge from there.
                near, there = known[min(known, key=lambda seen: abs(seen - distance))]
                start = near.copy()
                start[axis] = peak[axis] + direction * distance
                shift = _ridge_slope(there, axis) * (start[axis] - near[axis])
                start[other] += np.clip(shift, -_LONGEST_STEP, _LONGEST_STEP)
                known[distance] = self.maximise(start.clip(self.low, self.high), held=axis)
            return math.sqrt(max(top.value - known[distance][1].value, 0)) - depth

        # Guess a distance just past the end from the peak's shape, and widen it until it is past.
        hessian = top.hessian
        curvature = abs(hessian[axis, axis] + _ridge_slope(top, axis) * hessian[axis, other])
        steepness = max(math.sqrt(curvature / 2), abs(top.gradient[axis]) / depth, 1)
        inside, outside = 0.0, min(1.1 * depth / steepness, room)
        while excess(outside) < 0:
            if outside >= room:
                return direction * math.inf
            inside, outside = outside, min(3 * outside, room)
        distance = brentq(excess, inside, outside, xtol=1e-14, rtol=1e-3)
        return float(peak[axis] + direction * distance)


def _ridge_slope(here: Derivatives, axis: int) -> float:
    """How far the best value of the other coordinate moves per unit along `axis`."""
    across = here.hessian[1 - axis, 1 - axis]
    return float(-here.hessian[0, 1] / across) if across < -1e-3 else 0.0
