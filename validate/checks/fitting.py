"""The discount and initial weight of greatest likelihood, with profile-likelihood intervals."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist

import numpy as np
from scipy.optimize import brentq

from analysis import RothErev
from validate.checks.likelihood import LEAST_DISCOUNT, Floats, Likelihood, Slope, slope
from validate.checks.verdict import RuleFit

_WEIGHT_RANGE = math.log(1e6)
_FIRST_DISCOUNTS = (0.1, 0.5, 0.8, 0.95, 1.0)
_ENOUGH, _ROUGHLY_ENOUGH = 1e-5, 0.1  # of log-likelihood left to gain
_LONGEST_STEP = 3.0


def fit_rule(likelihoods: Sequence[Likelihood], rule: RothErev, level: float) -> RuleFit:
    """Fit one rule to all the players. `rule` gives a first guess and any starting matrices."""
    unit = 1.0 if rule.has_matrices else float(rule.initial_weight)
    if not unit:  # no factor would move these weights
        unit = 1.0
        likelihoods = [
            Likelihood(each.moves._replace(start=np.ones_like(each.moves.start)), each.counted)
            for each in likelihoods
        ]
    # Which rows have shrunk too far depends on the discount. So a rough fit comes first, on the
    # choices that are safe at any discount, and then a full one on those that are safe at its own.
    safest = [each.without_shrunken_rows(LEAST_DISCOUNT) for each in likelihoods]
    surface = _Surface(safest, math.log(unit))
    start = surface.best_start(max(float(rule.discount), LEAST_DISCOUNT))
    point, top = surface.maximise(start, enough=_ROUGHLY_ENOUGH)
    forgets_all = sum(each.without_memory() for each in safest) > top.value
    rough_discount = 0.0 if forgets_all else math.exp(point[0])
    likelihoods = [each.without_shrunken_rows(rough_discount) for each in likelihoods]
    surface = _Surface(likelihoods, math.log(unit))
    point, top = surface.maximise(point)
    memoryless = sum(each.without_memory() for each in likelihoods)
    best = max(top.value, memoryless)
    floor = best - NormalDist().inv_cdf(level / 2) ** 2 / 2
    discount, weight = math.exp(point[0]), unit * math.exp(point[1])
    discounts, weights = [0.0, 0.0], [0.0, math.inf]
    if top.value > floor:
        discounts = [
            min(math.exp(surface.interval_end(point, top, 0, way, floor)), 1) for way in (-1, 1)
        ]
    if memoryless >= floor:
        discounts[0] = 0.0
    else:
        weights = [
            unit * math.exp(surface.interval_end(point, top, 1, way, floor)) for way in (-1, 1)
        ]
    if memoryless > top.value + _ENOUGH:
        discount, weight = 0.0, unit
    return RuleFit(
        discount,
        (discounts[0], float(discounts[1])),
        weight,
        (weights[0], weights[1]),
        confidence=1 - level,
        log_likelihood=best,
        choices=sum(int(each.counted.sum()) for each in likelihoods),
        rule=_as_rule(rule, discount, weight),
    )


def _as_rule(rule: RothErev, discount: float, weight: float) -> RothErev:
    factor = float(f"{weight:.6g}")
    sender, receiver = (
        None if rows is None else factor * np.array(rows, np.float64)
        for rows in (rule.sender, rule.receiver)
    )
    initial = factor * float(rule.initial_weight) if rule.has_matrices else factor
    start = {"initial_weight": initial, "sender": sender, "receiver": receiver}
    least = min((w for w in RothErev(cutoff=0, **start).first_weights if w), default=1)
    return RothErev(f"{discount:.9g}", cutoff=min(rule.cutoff, least / 2), **start)


class _Surface:
    """The log-likelihood over a box of points (log discount, log factor on the first weights)."""

    def __init__(self, likelihoods: Sequence[Likelihood], log_unit: float) -> None:
        self.likelihoods, self.log_unit = likelihoods, log_unit
        self.low = np.array([math.log(LEAST_DISCOUNT), min(-log_unit, 0) - _WEIGHT_RANGE])
        self.high = np.array([0, max(-log_unit, 0) + _WEIGHT_RANGE])

    def best_start(self, guess: float) -> Floats:
        others = ((math.log(discount), -self.log_unit) for discount in _FIRST_DISCOUNTS)
        starts = dict.fromkeys([(math.log(guess), 0.0), *others])
        start = max(starts, key=lambda point: sum(each.at(point) for each in self.likelihoods))
        return np.array(start)

    def maximise(
        self, point: Floats, held: int | None = None, enough: float = _ENOUGH
    ) -> tuple[Floats, Slope]:
        """Newton's method within the box, perhaps with one coordinate `held` where it is.

        Each value costs a pass over the whole log, and SciPy's bounded methods need more of them.
        """
        movable = np.arange(2) != held
        here = slope(self.likelihoods, point)
        for _ in range(100):
            step = self._step(point, here, movable)
            while step @ here.gradient > enough:
                trial = (point + step).clip(self.low, self.high)
                if (there := slope(self.likelihoods, trial)).value > here.value:
                    point, here = trial, there
                    break
                step /= 4
            else:
                break
        return point, here

    def _step(self, point: Floats, here: Slope, movable: np.ndarray) -> Floats:
        def blocked(way: Floats) -> np.ndarray:
            return np.where(way > 0, point >= self.high, point <= self.low)

        free, step = movable & ~blocked(here.gradient), np.zeros(2)
        while free.any():
            # Where the surface is not concave, the curvatures' sizes still give a way up.
            curvatures, axes = np.linalg.eigh(here.hessian[np.ix_(free, free)])
            rises = here.gradient[free] @ axes
            reach = rises / np.maximum(abs(curvatures), abs(rises) / _LONGEST_STEP + 1e-300)
            step[free] = axes @ reach
            if not (stuck := free & blocked(step)).any():
                break
            free, step = free & ~stuck, np.zeros(2)
        return step

    def interval_end(self, peak: Floats, top: Slope, axis: int, way: int, floor: float) -> float:
        """Where the profile along `axis` falls to `floor`; infinite if not within the box.

        The profile is the log-likelihood with the other coordinate at its best. `way` is 1 or -1.
        """
        other = 1 - axis
        room = abs((self.high if way > 0 else self.low)[axis] - peak[axis])
        depth = math.sqrt(top.value - floor)
        known = {0.0: (peak, top)}

        @cache
        def excess(distance: float) -> float:
            # The square root of the fall is nearly linear in the distance, so few steps will do.
            if distance not in known:
                near, there = known[min(known, key=lambda seen: abs(seen - distance))]
                start = near.copy()
                start[axis] = peak[axis] + way * distance
                drift = _ridge(there, axis) * (start[axis] - near[axis])
                start[other] += np.clip(drift, -_LONGEST_STEP, _LONGEST_STEP)
                known[distance] = self.maximise(start.clip(self.low, self.high), held=axis)
            return math.sqrt(max(top.value - known[distance][1].value, 0)) - depth

        curvature = abs(top.hessian[axis, axis] + _ridge(top, axis) * top.hessian[axis, other])
        steepness = max(math.sqrt(curvature / 2), abs(top.gradient[axis]) / depth, 1)
        inside, outside = 0.0, min(1.1 * depth / steepness, room)
        while excess(outside) < 0:
            if outside >= room:
                return way * math.inf
            inside, outside = outside, min(3 * outside, room)
        return float(peak[axis] + way * brentq(excess, inside, outside, xtol=1e-14, rtol=1e-3))


def _ridge(here: Slope, axis: int) -> float:
    """How far the best value of the other coordinate moves per unit along `axis`."""
    across = here.hessian[1 - axis, 1 - axis]
    return float(-here.hessian[0, 1] / across) if across < -1e-3 else 0.0
