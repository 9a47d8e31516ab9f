"""Likelihood ratios between the rule and rules near it.

A ratio serves both ways. If it is large, it is evidence against the rule. If it is below the
level, it rules the rival out, with that same level as the chance of error.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis import RothErev
from exactlearn_core.compiled import kernel
from validate.checks.counts import Finding, mixture
from validate.checks.likelihood import Floats, Likelihood

# Each list runs from the grossest fault to the finest.
RATES = (1.0, 0.3, 0.1, 0.05, 0.02, 0.01, 1e-3, 1e-4, 1e-5)
_DISCOUNT_ERRORS = (0.3, 0.1, 0.03, 0.01, 0.003, 0.001)
_WEIGHT_FACTORS = (10, 3, 1.5, 1.2, 1.1, 1.03)

_PLAIN_RATE, _PLAIN_DISCOUNT_ERROR = 0.3, 0.1


class Rival(NamedTuple):
    name: str
    ratios: dict[str, float]  # by player: its log-likelihood less the rule's
    plain: bool = False  # so gross a fault that a check must rule it out to pass

    @property
    def ratio(self) -> float:
        return sum(self.ratios.values())


class Rivals(NamedTuple):
    """Rivals of one kind, in rows that each approach the rule from one side."""

    test: str
    rows: list[list[Rival]]
    allowances: dict[str, float]  # by player: how much of a ratio rounding could account for

    def findings(self) -> Iterator[Finding]:
        rivals = [rival for row in self.rows for rival in row]
        if not rivals:
            return
        ratios = {
            who: np.array([rival.ratios[who] for rival in rivals]) - allowance
            for who, allowance in self.allowances.items()
        }
        if len(ratios) > 1:
            ratios["both"] = np.sum(list(ratios.values()), axis=0)
        for who, evidence in ratios.items():
            whose = "the choices" if who == "both" else f"the {who}'s choices"
            name = rivals[int(np.argmax(evidence))].name.removesuffix(f" by the {who}")
            words = f"{whose} are {_times(max(evidence))} times likelier with {name}"
            # Most faults are in code that both players share.
            yield Finding(self.test, who, mixture(evidence), words, 10 if who == "both" else 2)

    def ruled_out(self, level: float) -> Iterator[str]:
        """In each row, the finest rival that is rejected along with all the grosser ones."""
        for row in self.rows:
            kept = [rival.ratio > math.log(level) for rival in row]
            if rejected := [*kept, True].index(True):
                yield row[rejected - 1].name

    def not_ruled_out(self, level: float) -> Iterator[str]:
        for row in self.rows:
            yield from [r.name for r in row if r.plain and r.ratio > math.log(level)][:1]


def _times(evidence: float) -> str:
    return f"{math.exp(evidence):,.0f}" if evidence < 13 else f"10^{evidence / math.log(10):.0f}"


def explorers(player: str, ratios: Floats, allowance: float) -> Rivals:
    """From the sums of `exploration_ratios`."""
    names = ["random choice", *(f"{100 * rate:g}% exploration" for rate in RATES[1:])]
    row = [
        Rival(f"{name} by the {player}", {player: float(ratio)}, rate >= _PLAIN_RATE)
        for name, ratio, rate in zip(names, ratios, RATES, strict=True)
    ]
    return Rivals("exploration", [row], {player: allowance})


@kernel
def exploration_ratios(chances: Floats, tested: NDArray[np.bool_], options: int) -> Floats:
    """The log-likelihood ratio of choosing uniformly at each of `RATES`, over possible choices."""
    ratios = np.zeros(len(RATES))
    for k, rate in enumerate(RATES):
        product = 1.0
        for i in range(len(chances)):
            if tested[i] and chances[i] > 0:
                product *= 1 - rate + rate / (options * chances[i])
                if not 1e-100 < product < 1e5:
                    ratios[k], product = ratios[k] + math.log(product), 1.0
        ratios[k] += math.log(product)
    return ratios


def neighbours(
    rule: RothErev,
    likelihoods: dict[str, Likelihood],
    own: dict[str, float],
    allowances: dict[str, float],
) -> Sequence[Rivals]:
    """Other discounts and other initial weights. `own` holds the rule's log-likelihoods."""
    discount = float(rule.discount)

    def ratios(discount: float, factor: float) -> dict[str, float]:
        point = (math.log(discount or 1), math.log(factor))
        return {
            who: (each.at(point) if discount else each.without_memory()) - own[who]
            for who, each in likelihoods.items()
        }

    def other_discounts(way: int) -> Iterator[Rival]:
        values = (min(max(round(discount + way * e, 12), 0), 1) for e in _DISCOUNT_ERRORS)
        for i, value in enumerate(dict.fromkeys(values)):
            if (error := round(abs(value - discount), 12)) > 0:
                plain = i == 0 and error >= _PLAIN_DISCOUNT_ERROR
                yield Rival(f"discount {value:.12g}", ratios(value, 1), plain)

    def other_weights(way: int) -> Iterator[Rival]:
        for factor in (factor**way for factor in _WEIGHT_FACTORS):
            name = f"initial weight {factor * float(rule.initial_weight):.3g}"
            if rule.has_matrices:
                name = f"starting weights times {factor:.3g}"
            yield Rival(name, ratios(discount, factor))

    found = [Rivals("discount", [list(other_discounts(way)) for way in (-1, 1)], allowances)]
    if discount > 0 and any(rule.first_weights):
        rows = [list(other_weights(way)) for way in (-1, 1)]
        found.append(Rivals("initial weight", rows, allowances))
    return found
