"""A fault or a fit reads as a finding only if the data show that it explains them."""

import math

import numpy as np
import pytest

from analysis import RothErev, SignalingGame
from tests.validate.plain_learners import (
    OTHER_RULES,
    BushMosteller,
    EveryRow,
    QLearning,
    Reinforce,
    logged,
    plain,
)
from validate import Outcome, check_learner, check_log
from validate.checks.diagnosis import other_rules
from validate.checks.runner import play

RULE = RothErev(0.9)


@pytest.mark.parametrize("name", OTHER_RULES)
@pytest.mark.parametrize("runs", [40, 200])
def test_other_rules_are_not_blamed_on_a_known_fault(name, runs):
    verdict = check_log(logged(OTHER_RULES[name], runs), RULE)
    assert verdict.outcome is Outcome.FAILED
    assert verdict.likely_fault.startswith("none known"), verdict
    assert "not shown to explain" in str(verdict.fit)


def test_q_learning_at_the_default_size():
    verdict = check_learner(QLearning, SignalingGame(3), RULE, rng=1)
    assert verdict.likely_fault.startswith("none known")
    assert verdict.fit.caveat


def test_no_verdict_hides_that_bush_mosteller_fits_alike():
    rows = logged(BushMosteller, runs=100)
    failed = check_log(rows, RothErev())
    assert "Bush-Mosteller learning fits" in failed.likely_fault
    passed = check_log(rows, failed.fit.rule)
    assert passed
    assert "Bush-Mosteller" in repr(passed)
    assert "Bush-Mosteller" in passed.to_dict()["fit"]["caveat"]


def test_the_fit_is_a_finding_only_if_the_numbers_are_the_fault():
    verdict = check_log(logged(plain(discount=0.6), runs=200), RULE)
    assert verdict.likely_fault.startswith("in both players, discount 0.")
    assert str(verdict.fit).startswith("discount 0.")
    verdict = check_log(logged(EveryRow, runs=200), RULE)
    assert verdict.likely_fault.startswith("in both players, discounting every row")
    assert "not shown to explain" in str(verdict.fit)


@pytest.mark.parametrize(
    ("learner", "rule"),
    list(zip((BushMosteller, QLearning, Reinforce), other_rules._RULES, strict=True)),
)
def test_the_other_rules_likelihoods_match_the_plain_learners(learner, rule):
    temperature, chances = 0.4 if learner is QLearning else 1.0, []

    class Watched(plain(learner, rate=0.3, temperature=temperature)):
        def choose(self, situation):
            choice, odds = super().choose(situation), self.odds(situation)
            chances.append(odds[choice] / sum(odds))
            return choice

    game_history = play(
        (Watched, Watched), SignalingGame(3, signals=4), [(3, 40)], np.random.default_rng(1)
    )
    point, counted = np.log([0.3, temperature]), np.ones(120, bool)
    loss = sum(
        other_rules._loss(point, p.history, counted, rule.kind) for p in game_history.players(RULE)
    )
    assert -loss == pytest.approx(sum(map(math.log, chances)))
