"""Naming the fault of a learner that has failed, or saying that the data do not show it.

Each known fault is replayed, and the likeliest is the candidate. It is called the likely fault
only if it passes the tests that the rule failed, and if the data rule out other kinds of learning.
This plays no part in the outcome: a fault need not be on the list to be caught.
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
from validate.checks.evidence import Evidence, PlayerTests, p_value_of
from validate.checks.independence import shared_seed
from validate.checks.likelihood import LEAST_DISCOUNT, Floats, Likelihood
from validate.checks.other_rules import LEAST_CHANCE, Explained, rule_not_ruled_out
from validate.checks.replay import Fault, Model, replay
from validate.checks.verdict import RuleFit

_MOST_ROUNDS, _MOST_CELLS = 100_000, 500_000
# An explanation is dropped on far weaker evidence than a rule is failed on.
_DOUBTFUL = 0.1
_NEAREST = "none known explains all the choices; the nearest is, "
# In log-likelihood: the prices of naming a fault and of tuning a number.
_NAME, _NUMBER = 3.0, 5.0
_CLEAR_LEAD = 3.0  # of one account's score over another's: odds of 20 to 1
# The likelihood jumps with the cutoff, so no search would find it.
_CUTOFFS = (0.5, 0.1, 0.05, 0.01, 1e-3, 1e-4, 1e-5, 1e-6)


class Diagnosis(NamedTuple):
    likely_fault: str | None
    fit_explains: bool = False  # whether the players are shown to follow another Roth-Erev rule


class _Known(NamedTuple):
    """A known fault. If it has a size, that is the `field` of a Model, sought within `limits`."""

    words: str
    fault: Fault = Fault.NONE
    limits: tuple[float, float] | None = None
    field: str = "amount"


_AFTER_PAYOFF = "discounting after adding the payoff, which equals {weight} {value:.4g}"
_KNOWN = (
    _Known("discount {value:.3g}", limits=(LEAST_DISCOUNT, 1), field="discount"),
    _Known("{weight} {value:.3g}", limits=(1e-4, 1e4), field="scale"),
    _Known("discounting every row, not only the one used", Fault.EVERY_ROW),
    _Known("discounting only the chosen entry", Fault.CHOSEN_ONLY),
    _Known("discounting only the entries not chosen", Fault.OTHERS_ONLY),
    _Known("no discounting after a miss", Fault.NOT_ON_MISS),
    _Known("no discounting after a success", Fault.NOT_ON_SUCCESS),
    _Known("never learning", Fault.NEVER_LEARNS),
    _Known("a payoff of {value:.2g} for a miss", Fault.PAYOFF_ON_MISS, (1e-3, 2)),
    _Known("a penalty of {value:.2g} for a miss", Fault.PUNISHES, (1e-3, 2)),
    _Known("adding 1 to the right action even after a miss", Fault.TOLD_THE_ANSWER),
    _Known("one row of weights for every situation, as from [row] * n", Fault.ONE_ROW),
    _Known("weights that carry over from run to run", Fault.NO_RESET),
    _Known("{percent:.2g}% exploration", Fault.EXPLORES, (1e-5, 0.99)),
    _Known("softmax choice at temperature {value:.2g}", Fault.SOFTMAX, (1e-3, 1e3)),
    _Known("choice by the weights to the power {value:.2g}", Fault.POWER, (0.1, 50)),
    _Known("a bias: {option} is taken outright {percent:.2g}% of the time", Fault.LEANS, (1e-5, 1)),
    _Known("a bias: the weight of {option} counts {value:.3g} times", Fault.INFLATES, (0.01, 100)),
    _Known("Win-Stay/Lose-Switch: never repeating a choice that missed", Fault.SWITCHES),
)


class _Account(NamedTuple):
    """One fault, in one player or in both. `score` is its gain in log-likelihood less its price."""

    words: str
    models: dict[str, Model]
    score: float


class _Suspect:
    """One player's first rounds, and how well each model accounts for them."""

    def __init__(self, tests: PlayerTests, rule: Model, fit: RuleFit, rounds: int) -> None:
        self.player = dataclasses.replace(tests.player, moves=tests.player.moves.first(rounds))
        likelihood = Likelihood(self.player.moves, (tests.tested & tests.uncut)[:rounds])
        self.counted, self.rule = likelihood.without_shrunken_rows(fit.discount).counted, rule
        self._values = {rule: self._log_likelihood(rule)}
        _, _, excess, variance = tests.patterns.cells.sum(axis=0).T
        scores = excess / np.sqrt(variance + 1)
        self.favoured, self.oddest = int(scores.argmax()), int(abs(scores).argmax())

    def _log_likelihood(self, model: Model) -> float:
        return sum(
            _sum_of_logarithms(chances, self.counted[first:])
            for first, _, chances, *_ in replay(self.player.moves, model)
        )

    def gain(self, model: Model) -> float:
        if model not in self._values:
            self._values[model] = self._log_likelihood(model)
        return self._values[model] - self._values[self.rule]

    def tuned(self, known: _Known) -> Model:
        """The rule with this fault, at its likeliest size."""
        option = self.favoured if known.fault is Fault.LEANS else self.oddest
        model = self.rule._replace(fault=known.fault.value, option=option)
        if known.limits is None:
            return model

        def loss(logarithm: float) -> float:
            return -self.gain(_with(model, known.field, math.exp(logarithm)))

        precision = {"xatol": 1e-4 if known.field == "discount" else 0.02}
        best = minimize_scalar(loss, bounds=np.log(known.limits), options=precision)
        return _with(model, known.field, math.exp(best.x))


@kernel
def _sum_of_logarithms(chances: Floats, counted: NDArray[np.bool_]) -> float:
    """Of the `counted` chances. Multiplying them first saves most of the logarithms."""
    total, product = 0.0, 1.0
    for i in range(len(chances)):
        product *= chances[i] + LEAST_CHANCE if counted[i] else 1.0
        if product < 1e-200:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


def _with(model: Model, field: str, value: Any) -> Model:
    return model._replace(**{field: value})


def diagnose(evidence: Evidence, rule: RothErev, fit: RuleFit, level: float) -> Diagnosis:
    """What the first rounds show about the cause of a failure."""
    options = max(len(tests.player.option_labels) for tests in evidence.players)
    rounds = min(_MOST_ROUNDS, _MOST_CELLS // options)
    own = Model(float(rule.discount), float(rule.cutoff))
    suspects = [_Suspect(tests, own, fit, rounds) for tests in evidence.players]
    accounts = list(_accounts(suspects, rule, fit))
    best = _likeliest(accounts, [suspect.player.name for suspect in suspects])
    retests = [PlayerTests(s.player, best.models.get(s.player.name, own)) for s in suspects]
    if best.score <= 0 or not _passes(retests):
        seed = shared_seed([tests.independence for tests in evidence.players], level)
        if seed and (seed.without_exception or seed.evidence > best.score):
            return Diagnosis(seed.words if seed.without_exception else _NEAREST + seed.words)
        return Diagnosis(_NEAREST + best.words if best.score > 0 else None)
    # Passing shows little if the tests could not have told this fault from something else.
    faulty = [
        Explained(
            Likelihood(s.player.moves, s.counted), t.chances, model.fault != Fault.NEVER_LEARNS
        )
        for s, t in zip(suspects, retests, strict=True)
        if (model := best.models.get(s.player.name))
    ]
    weak = "it fits little better than the rule" if best.score < _CLEAR_LEAD else None
    if doubt := rule_not_ruled_out(faulty, level) or weak:
        return Diagnosis(f"none known stands out; the nearest is, {best.words}, but {doubt}")
    kinds = {model.fault for model in best.models.values()}
    second = _best([a for a in accounts if kinds.isdisjoint(m.fault for m in a.models.values())])
    if second.score > best.score - _CLEAR_LEAD:
        return Diagnosis(f"{best.words}; or, fitting about as well, {second.words}")
    first, *others = (best.models.get(suspect.player.name, own) for suspect in suspects)
    same_rule = all(model == first for model in others)
    only_numbers = first.fault == Fault.NONE and first.cutoff == own.cutoff
    return Diagnosis(best.words, fit_explains=same_rule and only_numbers)


def _passes(retests: Sequence[PlayerTests]) -> bool:
    findings = [f for t in retests for f in (*t.counted_findings(), *t.explorers().findings())]
    impossible = any(len(tests.impossible_choices()) for tests in retests)
    return not impossible and p_value_of(findings) > _DOUBTFUL


def _likeliest(accounts: Sequence[_Account], names: Sequence[str]) -> _Account:
    """The best account, which may give each player a fault of its own."""
    apart = [_best([a for a in accounts if list(a.models) == [name]]) for name in names]
    best = _best(accounts)
    if len(apart) == 2 and (score := apart[0].score + apart[1].score) > best.score:
        words = f"{apart[0].words}; {apart[1].words}"
        return _Account(words, apart[0].models | apart[1].models, score)
    return best


def _best(accounts: Sequence[_Account]) -> _Account:
    return max(accounts, key=lambda account: account.score)


def _accounts(suspects: Sequence[_Suspect], rule: RothErev, fit: RuleFit) -> Iterator[_Account]:
    own = suspects[0].rule
    unit = 1.0 if rule.has_matrices else float(rule.initial_weight)
    weight = "starting weights times" if rule.has_matrices else "initial weight"

    def account(
        group: Sequence[_Suspect], model: Model, price: float, words: Callable[[str], str]
    ) -> _Account:
        player = group[0].player
        who = "both players" if len(group) > 1 else f"the {player.name}"
        option = f"option {model.option} (counting from 0)"
        if len(group) == 1:
            option = f"{player.option} {player.option_labels[model.option]!r}"
        models = {suspect.player.name: model for suspect in group}
        score = sum(suspect.gain(model) for suspect in group) - price
        return _Account(f"in {who}, {words(option)}", models, score)

    def worded(known: _Known, model: Model) -> Callable[[str], str]:
        value = getattr(model, known.field) * (unit if known.field == "scale" else 1)
        fields = {"value": value, "percent": 100 * value, "weight": weight}
        return lambda option: known.words.format(option=option, **fields)

    fixed = [
        (_Known("no discounting"), own._replace(discount=1.0)),
        (_Known("discount 0, which is Win-Stay/Lose-Randomize"), own._replace(discount=0.0)),
        (_Known("initial weight 0"), own._replace(scale=0.0)),
    ]
    if own.discount >= LEAST_DISCOUNT:
        fixed.append((_Known(_AFTER_PAYOFF, field="scale"), own._replace(scale=1 / own.discount)))
    if 0 < own.discount < 1:
        fixed += [(_Known(f"a cutoff near {c:g}"), own._replace(cutoff=c)) for c in _CUTOFFS]
    for known, model in fixed:
        for group in [*([suspect] for suspect in suspects), suspects]:
            yield account(group, model, _NAME, worded(known, model))
    for known in _KNOWN:
        price = _NAME + _NUMBER * (known.limits is not None)
        able = [
            suspect
            for suspect in suspects
            if known.fault is not Fault.TOLD_THE_ANSWER or suspect.player.name == "receiver"
        ]
        models = [suspect.tuned(known) for suspect in able]
        for suspect, model in zip(able, models, strict=True):
            yield account([suspect], model, price, worded(known, model))
        if len(able) == 2 and (
            "{option}" not in known.words or len({m.option for m in models}) == 1
        ):
            first, second = (getattr(model, known.field) for model in models)
            model = _with(models[0], known.field, math.sqrt(first * second))
            yield account(able, model, price, worded(known, model))
    if unit:
        model = own._replace(discount=fit.discount, scale=fit.initial_weight / unit)
        words = f"discount {fit.discount:.3g} and {weight} {fit.initial_weight:.3g}"
        yield account(suspects, model, _NAME + 2 * _NUMBER, lambda _: words)
