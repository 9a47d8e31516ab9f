"""Naming the known fault under which a failed learner's choices are likeliest.

This plays no part in the verdict: a fault need not be on the list to be caught.
"""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from analysis import RothErev
from validate.checks.evidence import Evidence, p_value_of
from validate.checks.patterns import Patterns
from validate.checks.plays import Player
from validate.checks.replay import LEAST_DISCOUNT, Fault, Model, replay
from validate.checks.verdict import RuleFit

_MOST_ROUNDS, _MOST_CELLS = 100_000, 500_000
_LEAST_CHANCE = 1e-9  # so that a few impossible choices do not outweigh all the others
# In log-likelihood: the prices of naming a fault and of tuning a number.
_NAME, _NUMBER = 3.0, 5.0
# The likelihood jumps with the cutoff, so no search would find it.
_CUTOFFS = (0.5, 0.1, 0.05, 0.01, 1e-3, 1e-4, 1e-5, 1e-6, 1e-9, 1e-12, 1e-38)


class _Known(NamedTuple):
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
    """One fault, in one player or in both."""

    words: str
    models: dict[str, Model]
    score: float


class _Suspect:
    def __init__(self, player: Player, counted: np.ndarray, rule: Model, rounds: int) -> None:
        self.player = dataclasses.replace(player, moves=player.moves.first(rounds))
        self.counted, self.rule = counted[:rounds], rule
        self._values = {rule: self._log_likelihood(rule)}
        _, _, excess, variance = self.patterns(rule).cells.sum(axis=0).T
        scores = excess / np.sqrt(variance + 1)
        self.favoured, self.oddest = int(scores.argmax()), int(abs(scores).argmax())

    def _log_likelihood(self, model: Model) -> float:
        return sum(
            float(np.log(chances + _LEAST_CHANCE)[self.counted[first:][: len(chances)]].sum())
            for first, _, chances, _, _ in replay(self.player.moves, model)
        )

    def gain(self, model: Model) -> float:
        if model not in self._values:
            self._values[model] = self._log_likelihood(model)
        return self._values[model] - self._values[self.rule]

    def patterns(self, model: Model) -> Patterns:
        patterns = Patterns(self.player)
        for stretch in replay(self.player.moves, model):
            patterns.add(stretch)
        return patterns

    def tuned(self, known: _Known) -> Model:
        option = self.favoured if known.fault is Fault.LEANS else self.oddest
        model = self.rule._replace(fault=known.fault.value, option=option)
        if known.limits is None:
            return model

        def loss(logarithm: float) -> float:
            return -self.gain(_with(model, known.field, math.exp(logarithm)))

        precision = {"xatol": 1e-4 if known.field == "discount" else 0.02}
        best = minimize_scalar(loss, bounds=np.log(known.limits), options=precision)
        return _with(model, known.field, math.exp(best.x))


def _with(model: Model, field: str, value: Any) -> Model:
    return model._replace(**{field: value})


def likely_fault(evidence: Evidence, rule: RothErev, fit: RuleFit, level: float) -> str | None:
    """The best account of the first rounds, if one is clearly better than the rule."""
    options = max(len(player.option_labels) for player in evidence.players)
    rounds = min(_MOST_ROUNDS, _MOST_CELLS // options)
    own = Model(float(rule.discount), float(rule.cutoff))
    suspects = [
        _Suspect(player, likelihood.counted, own, rounds)
        for player, likelihood in zip(evidence.players, evidence.likelihoods, strict=True)
    ]
    accounts = list(_accounts(suspects, rule, fit))
    # Each player may have a fault of its own.
    names = [suspect.player.name for suspect in suspects]
    apart = [_best([a for a in accounts if list(a.models) == [name]]) for name in names]
    best = _best(accounts)
    if len(apart) == 2 and (score := apart[0].score + apart[1].score) > best.score:
        words = f"{apart[0].words}; {apart[1].words}"
        best = _Account(words, apart[0].models | apart[1].models, score)
    if best.score <= 0:
        return None
    left = [s.patterns(best.models.get(s.player.name, own)).findings() for s in suspects]
    if p_value_of([finding for findings in left for finding in findings]) <= level:
        return f"none known explains all the choices; the nearest is, {best.words}"
    return best.words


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
