"""Testing the rule against its *rivals*: other discounts, other initial weights, and exploration.

The test is the ratio of the rival's likelihood to the rule's, and it serves both ways. A large
ratio is evidence against the rule. A ratio below the level rules the rival out, with that same
level as the chance of error. This is how a check knows whether it had enough data to pass.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis import RothErev
from exactlearn_core.compiled import kernel
from validate.checks.evidence.e_values import EValue, mixture
from validate.fitting.likelihood import Floats, Likelihood

# Each list runs from the largest fault to the smallest. RATES are those of exploration.
RATES = (1.0, 0.3, 0.1, 0.05, 0.02, 0.01, 1e-3, 1e-4, 1e-5)
_DISCOUNT_ERRORS = (0.3, 0.1, 0.03, 0.01, 0.003, 0.001)
_WEIGHT_FACTORS = (10, 3, 1.5, 1.2, 1.1, 1.03)

# A fault at least this large is *plain*: a check must rule it out to pass.
_PLAIN_RATE, _PLAIN_DISCOUNT_ERROR = 0.3, 0.1


class Rival(NamedTuple):
    """One alternative to the rule, and how much better it fits the choices."""

    name: str
    ratios: dict[str, float]  # by player: its log-likelihood less the rule's
    plain: bool = False  # whether a check must rule it out to pass

    @property
    def ratio(self) -> float:
        return sum(self.ratios.values())


class Rivals(NamedTuple):
    """Rivals of one kind. Each of the `series` approaches the rule from one side."""

    test: str
    series: list[list[Rival]]
    allowances: dict[str, float]  # by player: how much of a ratio rounding could account for

    def e_values(self) -> Iterator[EValue]:
        rivals = [rival for ranked in self.series for rival in ranked]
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
            # Most faults are in code that both players share, so that test weighs most.
            yield EValue(self.test, who, mixture(evidence), words, 10 if who == "both" else 2)

    def ruled_out(self, level: float) -> Iterator[str]:
        """In each series, the nearest rival that is rejected along with all those further away."""
        for ranked in self.series:
            kept = [rival.ratio > math.log(level) for rival in ranked]
            if rejected := [*kept, True].index(True):
                yield ranked[rejected - 1].name

    def not_ruled_out(self, level: float) -> Iterator[str]:
        """In each series, the first plain fault that the data do not reject, if there is one."""
        for ranked in self.series:
            yield from [r.name for r in ranked if r.plain and r.ratio > math.log(level)][:1]


def _times(evidence: float) -> str:
    return f"{math.exp(evidence):,.0f}" if evidence < 13 else f"10^{evidence / math.log(10):.0f}"


def explorers(player: str, ratios: Floats, allowance: float) -> Rivals:
    """The rivals that sometimes choose at random. `ratios` are sums of `exploration_ratios`."""
    names = ["random choice", *(f"{100 * rate:g}% exploration" for rate in RATES[1:])]
    ranked = [
        Rival(f"{name} by the {player}", {player: float(ratio)}, rate >= _PLAIN_RATE)
        for name, ratio, rate in zip(names, ratios, RATES, strict=True)
    ]
    return Rivals("exploration", [ranked], {player: allowance})


@kernel
def exploration_ratios(chances: Floats, tested: NDArray[np.bool_], options: int) -> Floats:
    """The log-likelihood ratio of a player who chooses uniformly at each of `RATES`.

    Choices of probability 0 are left out, since they have a test of their own.
    """
    ratios = np.zeros(len(RATES))
    for k, rate in enumerate(RATES):
        product = 1.0
        for i in range(len(chances)):
            if tested[i] and chances[i] > 0:
                product *= 1 - rate + rate / (options * chances[i])
                # Logarithms are slow, so we take one only when the product might leave a float's
                # range. The upper limit is low because one factor can be as large as 1e300.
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
    """The rivals with another discount or initial weight. `own` has the rule's log-likelihoods."""
    discount = float(rule.discount)

    def ratios(discount: float, factor: float) -> dict[str, float]:
        point = (math.log(discount or 1), math.log(factor))
        return {
            who: (each.at(point) if discount else each.at_discount_zero()) - own[who]
            for who, each in likelihoods.items()
        }

    def other_discounts(direction: int) -> Iterator[Rival]:
        values = (min(max(round(discount + direction * e, 12), 0), 1) for e in _DISCOUNT_ERRORS)
        for i, value in enumerate(dict.fromkeys(values)):
            if (error := round(abs(value - discount), 12)) > 0:
                plain = i == 0 and error >= _PLAIN_DISCOUNT_ERROR
                yield Rival(f"discount {value:.12g}", ratios(value, 1), plain)

    def other_weights(direction: int) -> Iterator[Rival]:
        for factor in (factor**direction for factor in _WEIGHT_FACTORS):
            name = f"initial weight {factor * float(rule.initial_weight):.3g}"
            if rule.has_matrices:
                name = f"starting weights times {factor:.3g}"
            yield Rival(name, ratios(discount, factor))

    found = [
        Rivals("discount", [list(other_discounts(direction)) for direction in (-1, 1)], allowances)
    ]
    if discount > 0 and any(rule.first_weights):
        series = [list(other_weights(direction)) for direction in (-1, 1)]
        found.append(Rivals("initial weight", series, allowances))
    return found
