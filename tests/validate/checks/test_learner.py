"""Seeded checks. Each of a correct learner has a chance of at most 1% to fail for a new seed."""

import copy
import json
import pickle
import re
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

from analysis import RothErev, SignalingGame
from tests.validate.plain_learners import FAULTS, Plain, Switches, Truncates, plain
from validate import InputError, Outcome, TooLargeError, check_learner

GAME, RULE = SignalingGame(3), RothErev(0.9)
QUICK = {"runs": 400, "long_runs": 1, "long_rounds": 2000, "rng": 1}


@pytest.mark.parametrize("discount", [0.0, 0.5, 0.9, 1.0])
def test_correct_learners_pass(discount):
    verdict = check_learner(plain(discount=discount), GAME, RothErev(discount), **QUICK)
    assert verdict
    assert verdict.fit.discount_interval[0] <= discount <= verdict.fit.discount_interval[1]
    assert verdict.observations + verdict.skipped == 2 * (400 * 30 + 2000)
    assert (verdict.departures, verdict.likely_fault, verdict.not_ruled_out) == ((), None, ())
    assert any("exploration by the receiver" in fault for fault in verdict.ruled_out)


@pytest.mark.parametrize("discount", [1e-5, 0.5, 0.9])
@pytest.mark.parametrize("cutoff", [0, 1e-300])
def test_underflow_is_skipped_and_counted(discount, cutoff):
    # With two signals, one state misses for ever.
    game, rule = SignalingGame(3, signals=2), RothErev(discount, cutoff=cutoff)
    verdict = check_learner(
        plain(discount=discount), game, rule, runs=200, long_runs=1, long_rounds=24_000, rng=1
    )
    assert verdict
    assert verdict.skipped > 0


@pytest.mark.parametrize(
    "game", [SignalingGame(prior="1,1,8", signals=4), SignalingGame(2, signals=1), SignalingGame(8)]
)
def test_other_games(game):
    assert check_learner(Plain, game, RULE, **QUICK | {"runs": 150})


@pytest.mark.parametrize("cutoff", [1e-3, 0.25])
def test_a_large_cutoff_is_part_of_the_rule(cutoff):
    learner = plain(Truncates, discount=0.5, cutoff=cutoff)
    assert check_learner(learner, GAME, RothErev(0.5, cutoff=cutoff), **QUICK).p_value > 0.01


def test_a_cutoff_that_the_rule_lacks_is_named():
    verdict = check_learner(
        plain(Truncates, discount=0.5, cutoff=0.1), GAME, RothErev(0.5), **QUICK
    )
    assert verdict.likely_fault == "in both players, a cutoff near 0.1"


def test_starting_matrices():
    weights = [[3, 1, 0], [0, 0, 0], [1, 1, 2]]

    class Primed(Plain):
        def __init__(self, situations, options, rng):
            self.rows, self.rng = copy.deepcopy(weights), rng

    rule = RothErev(0.9, sender=weights)
    verdict = check_learner(Primed, GAME, rule, Plain, **QUICK)
    assert verdict
    assert verdict.fit.rule.sender[0][0] == pytest.approx(3, rel=0.2)
    assert check_learner(Plain, GAME, rule, **QUICK).departures[0].test == "impossible"


@pytest.mark.parametrize("name", FAULTS)
def test_faults_are_caught_and_named(name):
    sender, receiver, words = FAULTS[name]
    rule = RothErev(0) if sender is Switches else RULE
    faint = re.search("after adding|late|streams", name)
    verdict = check_learner(sender, GAME, rule, receiver, **{"rng": 1} if faint else QUICK)
    assert verdict.outcome is Outcome.FAILED
    assert not verdict
    assert verdict.departures[0].p_value <= 0.01
    if words:
        assert re.match(f"in {words}", verdict.likely_fault), verdict


def test_an_unknown_fault_is_not_passed_off_as_a_known_one():
    sender, _, _ = FAULTS["only 20 different random streams"]
    verdict = check_learner(plain(sender), GAME, RULE, rounds=2, long_runs=0, rng=1)
    assert (verdict.likely_fault or "none known").startswith("none known")
    assert "independence" in {departure.test for departure in verdict.departures}


def test_each_player_may_have_its_own_fault():
    softmax, never = (
        FAULTS["softmax at temperature 1"][0],
        FAULTS["a receiver that never learns"][1],
    )
    fault = check_learner(softmax, GAME, RULE, never, **QUICK).likely_fault
    assert re.fullmatch("in the sender, softmax.*; in the receiver, never learning", fault)


def test_rows_that_are_one_list():
    class Aliased(Plain):
        def learn(self, situation, choice, payoff):
            super().learn(situation, choice, payoff)
            self.rows = [self.rows[situation]] * len(self.rows)

    assert "[row] * n" in check_learner(Aliased, GAME, RULE, **QUICK).likely_fault


def test_the_exact_law_sees_a_receiver_that_peeks():
    seen = []

    class Sender(Plain):
        def choose(self, situation):
            seen.append(situation)
            return super().choose(situation)

    class Receiver(Plain):
        def choose(self, situation):
            return seen[-1] if self.rng.random() < 0.3 else super().choose(situation)

    verdict = check_learner(Sender, GAME, RULE, Receiver, **QUICK)
    assert {"exact law", "foresight"} <= {departure.test for departure in verdict.departures}


def test_too_few_rounds_are_inconclusive():
    verdict = check_learner(Plain, GAME, RULE, runs=1, rounds=5, long_runs=0, rng=1)
    assert verdict.outcome is Outcome.INCONCLUSIVE
    assert not verdict
    assert "random choice by the sender" in verdict.not_ruled_out


def test_the_seed_decides_and_the_verdict_travels():
    first, again, other = (
        check_learner(Plain, GAME, RULE, runs=100, long_runs=0, rng=rng)
        for rng in (3, np.random.default_rng(3), 4)
    )
    assert first.to_dict() == again.to_dict() != other.to_dict()
    assert repr(pickle.loads(pickle.dumps(first))) == repr(first)
    assert json.loads(json.dumps(first.to_dict(), allow_nan=False))["outcome"] == "passed"


def test_numpy_integers_are_choices():
    class Numpy(Plain):
        def choose(self, situation):
            return np.uint8(super().choose(situation))

    assert check_learner(Numpy, GAME, RULE, **QUICK)


@pytest.mark.parametrize("choice", [3, -1, 1.0, True, "1", None, Fraction(1), np.array([1, 2])])
def test_an_invalid_choice_names_the_round(choice):
    class Invalid(Plain):
        calls = 0

        def choose(self, situation):
            self.calls += 1
            return choice if self.calls == 20_000 else 0

    with pytest.raises(InputError, match=r"round 20,000 of run 3, the receiver's choose.* 0 to 2"):
        check_learner(Plain, GAME, RULE, Invalid, runs=2, long_rounds=30_000)


def test_an_error_in_a_learner_names_the_round_and_keeps_its_cause():
    class Raises(Plain):
        def learn(self, situation, choice, payoff):
            raise KeyError("oops")

    with pytest.raises(InputError, match=r"round 1 of run 1, the sender's learn.*oops") as caught:
        check_learner(Raises, GAME, RULE)
    assert isinstance(caught.value.__cause__, KeyError)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"make_sender": Plain(3, 3, None)}, "make_sender must be a class or function"),
        ({"make_receiver": lambda: None}, "making the receiver .* raised TypeError"),
        ({"make_sender": lambda *_: 1}, "needs the methods choose"),
        ({"game": 3}, "game must be a SignalingGame"),
        ({"rule": RothErev("x")}, "not symbols"),
        ({"rule": RothErev(initial_weight=1e200)}, "from 1e-100 to 1e100"),
        ({"runs": 0}, "runs must be at least 1"),
        ({"level": 0.95}, "level is the chance of a false alarm"),
        ({"rng": "one"}, "rng must be a seed"),
    ],
)
def test_bad_arguments(changes, message):
    with pytest.raises(InputError, match=message):
        check_learner(**{"make_sender": Plain, "game": GAME, "rule": RULE} | changes)


@pytest.mark.parametrize("changes", [{"runs": 10**12}, {"game": SignalingGame(2000)}])
def test_jobs_that_are_too_large(changes):
    with pytest.raises(TooLargeError):
        check_learner(**{"make_sender": Plain, "game": GAME, "rule": RULE} | changes)


def test_importing_the_checks_is_light():
    code = "import sys, validate; print({'numba', 'scipy.stats', 'sympy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
