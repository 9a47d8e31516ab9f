"""The mistakes often made in a Roth-Erev learner, and how well each explains a log.

Each fault is replayed at its likeliest size, in each player alone and in both. Its score is the
log-likelihood that it gains over the rule, less a penalty for having been picked from many.
"""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from analysis import RothErev
from exactlearn_core.compiled import kernel
from validate.checks.diagnosis.other_rules import LEAST_CHANCE
from validate.checks.evidence.combined import PlayerTests
from validate.fitting.likelihood import LEAST_DISCOUNT, Floats, Likelihood
from validate.fitting.results import RuleFit
from validate.replay.roth_erev import Fault, RuleVariant, replay

# A fault must gain this much log-likelihood to be worth naming, and more for each fitted number.
_PENALTY_FOR_A_FAULT, _PENALTY_FOR_A_NUMBER = 3.0, 5.0
# The likelihood jumps as the cutoff moves, so no search would find one. These are tried in turn.
_CUTOFFS = (0.5, 0.1, 0.05, 0.01, 1e-3, 1e-4, 1e-5, 1e-6)


class _KnownFault(NamedTuple):
    """A fault in words. If it has a size, that is a `field` of the variant, within `limits`."""

    words: str
    fault: Fault = Fault.NONE
    limits: tuple[float, float] | None = None
    field: str = "amount"


_AFTER_PAYOFF = "discounting after adding the payoff, which equals {weight} {value:.4g}"
_KNOWN_FAULTS = (
    _KnownFault("discount {value:.3g}", limits=(LEAST_DISCOUNT, 1), field="discount"),
    _KnownFault("{weight} {value:.3g}", limits=(1e-4, 1e4), field="scale"),
    _KnownFault("discounting every row, not only the one used", Fault.EVERY_ROW),
    _KnownFault("discounting only the chosen entry", Fault.CHOSEN_ONLY),
    _KnownFault("discounting only the entries not chosen", Fault.OTHERS_ONLY),
    _KnownFault("no discounting after a miss", Fault.NOT_ON_MISS),
    _KnownFault("no discounting after a success", Fault.NOT_ON_SUCCESS),
    _KnownFault("never learning", Fault.NEVER_LEARNS),
    _KnownFault("a payoff of {value:.2g} for a miss", Fault.PAYOFF_ON_MISS, (1e-3, 2)),
    _KnownFault("a penalty of {value:.2g} for a miss", Fault.PUNISHES, (1e-3, 2)),
    _KnownFault("adding 1 to the right action even after a miss", Fault.TOLD_THE_ANSWER),
    _KnownFault("one row of weights for every situation, as from [row] * n", Fault.ONE_ROW),
    _KnownFault("weights that carry over from run to run", Fault.NO_RESET),
    _KnownFault("{percent:.2g}% exploration", Fault.EXPLORES, (1e-5, 0.99)),
    _KnownFault("softmax choice at temperature {value:.2g}", Fault.SOFTMAX, (1e-3, 1e3)),
    _KnownFault("choice by the weights to the power {value:.2g}", Fault.POWER, (0.1, 50)),
    _KnownFault(
        "a bias: {option} is taken outright {percent:.2g}% of the time", Fault.LEANS, (1e-5, 1)
    ),
    _KnownFault(
        "a bias: the weight of {option} counts {value:.3g} times", Fault.INFLATES, (0.01, 100)
    ),
    _KnownFault("Win-Stay/Lose-Switch: never repeating a choice that missed", Fault.SWITCHES),
)


class Explanation(NamedTuple):
    """A fault in one player or in both: its words, each faulty player's variant, and its score."""

    words: str
    variants: dict[str, RuleVariant]
    score: float


class Suspect:
    """One player's first rounds, and how well each variant of the rule explains them."""

    def __init__(self, tests: PlayerTests, rule: RuleVariant, fit: RuleFit, rounds: int) -> None:
        self.player = dataclasses.replace(tests.player, history=tests.player.history.first(rounds))
        likelihood = Likelihood(self.player.history, (tests.tested & tests.uncut)[:rounds])
        self.counted, self.rule = likelihood.without_shrunken_rows(fit.discount).counted, rule
        self._values = {rule: self._log_likelihood(rule)}
        # To save trying a bias towards every option, we take the one chosen most in excess of
        # what the rule expects, and the one furthest from it in either direction.
        _, _, excess, variance = tests.patterns.pairings.sum(axis=0).T
        scores = excess / np.sqrt(variance + 1)
        self.favoured, self.most_deviant = int(scores.argmax()), int(abs(scores).argmax())

    def _log_likelihood(self, variant: RuleVariant) -> float:
        return sum(
            _sum_of_logarithms(chances, self.counted[first:])
            for first, _, chances, *_ in replay(self.player.history, variant)
        )

    def gain(self, variant: RuleVariant) -> float:
        """The log-likelihood of `variant`, less the rule's."""
        if variant not in self._values:
            self._values[variant] = self._log_likelihood(variant)
        return self._values[variant] - self._values[self.rule]

    def tuned(self, known: _KnownFault) -> RuleVariant:
        """The rule with this fault, at its likeliest size."""
        option = self.favoured if known.fault is Fault.LEANS else self.most_deviant
        variant = self.rule._replace(fault=known.fault.value, option=option)
        if known.limits is None:
            return variant

        def loss(logarithm: float) -> float:
            return -self.gain(_with(variant, known.field, math.exp(logarithm)))

        precision = {"xatol": 1e-4 if known.field == "discount" else 0.02}
        best = minimize_scalar(loss, bounds=np.log(known.limits), options=precision)
        return _with(variant, known.field, math.exp(best.x))


@kernel
def _sum_of_logarithms(chances: Floats, counted: NDArray[np.bool_]) -> float:
    """The log-likelihood of the `counted` chances. Multiplying them first saves most logarithms."""
    total, product = 0.0, 1.0
    for i in range(len(chances)):
        product *= chances[i] + LEAST_CHANCE if counted[i] else 1.0
        if product < 1e-200:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


def _with(variant: RuleVariant, field: str, value: Any) -> RuleVariant:
    return variant._replace(**{field: value})


def explanations_from_known_faults(
    suspects: Sequence[Suspect], rule: RothErev, fit: RuleFit
) -> Iterator[Explanation]:
    """Every known fault, in each player alone and in both, and last the fitted rule."""
    own = suspects[0].rule
    unit = 1.0 if rule.has_matrices else float(rule.initial_weight)
    weight = "starting weights times" if rule.has_matrices else "initial weight"

    def explanation(
        group: Sequence[Suspect], variant: RuleVariant, penalty: float, words: Callable[[str], str]
    ) -> Explanation:
        player = group[0].player
        who = "both players" if len(group) > 1 else f"the {player.name}"
        option = f"option {variant.option} (counting from 0)"
        if len(group) == 1:
            option = f"{player.option} {player.option_labels[variant.option]!r}"
        variants = {suspect.player.name: variant for suspect in group}
        score = sum(suspect.gain(variant) for suspect in group) - penalty
        return Explanation(f"in {who}, {words(option)}", variants, score)

    def worded(known: _KnownFault, variant: RuleVariant) -> Callable[[str], str]:
        value = getattr(variant, known.field) * (unit if known.field == "scale" else 1)
        fields = {"value": value, "percent": 100 * value, "weight": weight}
        return lambda option: known.words.format(option=option, **fields)

    # Particular values of the parameters, which need no search.
    fixed = [
        (_KnownFault("no discounting"), own._replace(discount=1.0)),
        (_KnownFault("discount 0, which is Win-Stay/Lose-Randomize"), own._replace(discount=0.0)),
        (_KnownFault("initial weight 0"), own._replace(scale=0.0)),
    ]
    if own.discount >= LEAST_DISCOUNT:
        fixed.append(
            (_KnownFault(_AFTER_PAYOFF, field="scale"), own._replace(scale=1 / own.discount))
        )
    if 0 < own.discount < 1:
        fixed += [(_KnownFault(f"a cutoff near {c:g}"), own._replace(cutoff=c)) for c in _CUTOFFS]
    for known, variant in fixed:
        for group in [*([suspect] for suspect in suspects), suspects]:
            yield explanation(group, variant, _PENALTY_FOR_A_FAULT, worded(known, variant))
    for known in _KNOWN_FAULTS:
        penalty = _PENALTY_FOR_A_FAULT + _PENALTY_FOR_A_NUMBER * (known.limits is not None)
        able = [
            suspect
            for suspect in suspects
            if known.fault is not Fault.TOLD_THE_ANSWER or suspect.player.name == "receiver"
        ]
        variants = [suspect.tuned(known) for suspect in able]
        for suspect, variant in zip(able, variants, strict=True):
            yield explanation([suspect], variant, penalty, worded(known, variant))
        if len(able) == 2 and (
            "{option}" not in known.words or len({variant.option for variant in variants}) == 1
        ):
            # For one fault in both players, take the geometric mean of their two sizes.
            first, second = (getattr(variant, known.field) for variant in variants)
            variant = _with(variants[0], known.field, math.sqrt(first * second))
            yield explanation(able, variant, penalty, worded(known, variant))
    if unit:
        variant = own._replace(discount=fit.discount, scale=fit.initial_weight / unit)
        words = f"discount {fit.discount:.3g} and {weight} {fit.initial_weight:.3g}"
        yield explanation(
            suspects, variant, _PENALTY_FOR_A_FAULT + 2 * _PENALTY_FOR_A_NUMBER, lambda _: words
        )
