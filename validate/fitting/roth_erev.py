"""Fitting the Roth-Erev rule: the likeliest discount and initial weight, with their intervals."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from analysis import RothErev
from validate.fitting.likelihood import (
    LEAST_DISCOUNT,
    Likelihood,
)
from validate.fitting.results import RuleFit
from validate.fitting.surface import ENOUGH, ROUGHLY_ENOUGH, Surface


def fit_rule(likelihoods: Sequence[Likelihood], rule: RothErev, level: float) -> RuleFit:
    """Fit one rule to all the players. `rule` gives a first guess and any starting matrices."""
    unit = 1.0 if rule.has_matrices else float(rule.initial_weight)
    if not unit:  # no factor can change weights of 0, so we fit a factor on weights of 1
        unit = 1.0
        likelihoods = [
            Likelihood(each.history._replace(start=np.ones_like(each.history.start)), each.counted)
            for each in likelihoods
        ]
    # Which rows have shrunk too far depends on the discount. So a rough fit comes first, on the
    # choices that are safe at any discount, and then a full one on those that are safe at its own.
    safest = [each.without_shrunken_rows(LEAST_DISCOUNT) for each in likelihoods]
    surface = Surface(safest, math.log(unit))
    start = surface.best_start(max(float(rule.discount), LEAST_DISCOUNT))
    point, top = surface.maximise(start, enough=ROUGHLY_ENOUGH)
    forgets_all = sum(each.at_discount_zero() for each in safest) > top.value
    rough_discount = 0.0 if forgets_all else math.exp(point[0])
    likelihoods = [each.without_shrunken_rows(rough_discount) for each in likelihoods]
    surface = Surface(likelihoods, math.log(unit))
    point, top = surface.maximise(point)
    at_zero = sum(each.at_discount_zero() for each in likelihoods)
    best = max(top.value, at_zero)
    # An interval holds the values within half the chi-squared quantile of the best.
    floor = best - NormalDist().inv_cdf(level / 2) ** 2 / 2
    discount, weight = math.exp(point[0]), unit * math.exp(point[1])
    discounts, weights = [0.0, 0.0], [0.0, math.inf]
    if top.value > floor:
        discounts = [
            min(math.exp(surface.interval_end(point, top, 0, direction, floor)), 1)
            for direction in (-1, 1)
        ]
    if at_zero >= floor:
        discounts[0] = 0.0  # and there the initial weight has no effect, so nothing bounds it
    else:
        weights = [
            unit * math.exp(surface.interval_end(point, top, 1, direction, floor))
            for direction in (-1, 1)
        ]
    if at_zero > top.value + ENOUGH:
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
    """`rule` with the fitted numbers. Its cutoff is lowered if it would cut a first weight."""
    factor = float(f"{weight:.6g}")
    sender, receiver = (
        None if rows is None else factor * np.array(rows, np.float64)
        for rows in (rule.sender, rule.receiver)
    )
    initial = factor * float(rule.initial_weight) if rule.has_matrices else factor
    start: dict[str, Any] = {"initial_weight": initial, "sender": sender, "receiver": receiver}
    start |= {"state_names": rule.state_names, "signal_names": rule.signal_names}
    least = min((w for w in RothErev(**start).first_weights if w), default=1)
    return RothErev(f"{discount:.9g}", cutoff=min(rule.cutoff, least / 2), **start)
