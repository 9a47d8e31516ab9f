"""Shared seeds fail and are named. Each right log has a chance of at most 1% to fail."""

import itertools
import re

import numpy as np
import pytest

from analysis import RothErev, SignalingGame
from tests.validate.plain_learners import SHARED_SEEDS, Biased, Plain, logged, seeded_log
from validate import Outcome, check_learner, check_log

RULE = RothErev(0.9)


@pytest.mark.parametrize("name", SHARED_SEEDS)
@pytest.mark.parametrize("in_step", [True, False])
def test_shared_seeds_are_named(name, in_step):
    seeds, words = SHARED_SEEDS[name]
    verdict = check_log(seeded_log(seeds, runs=40, in_step=in_step), RULE)
    assert verdict.outcome is Outcome.FAILED
    assert re.match(words, verdict.likely_fault), verdict


def test_a_seed_that_shows_in_round_one_only_has_no_other_explanation():
    rows = seeded_log(SHARED_SEEDS["nature and the sender"][0], runs=40, in_step=False)
    assert check_log(rows, RULE).likely_fault == (
        "nature and the sender share a seed: in round 1, the sender's signal was fixed by the state"
    )


def test_the_labels_need_not_be_in_the_order_of_the_draws():
    rows = seeded_log(SHARED_SEEDS["nature and the sender"][0], runs=40, in_step=False)
    worded = [row | {"signal": "zxy"[row["signal"]]} for row in rows]
    plain, other = check_log(rows, RULE), check_log(worded, RULE)
    assert other.likely_fault == plain.likely_fault
    assert other.p_value == pytest.approx(plain.p_value, rel=1e-6, abs=0)


def test_a_learner_that_gives_both_players_one_seed():
    made = itertools.count()

    def make(situations, options, rng):
        return Plain(situations, options, np.random.default_rng(next(made) // 2))

    verdict = check_learner(make, SignalingGame(3), RULE, runs=100, long_runs=0, rng=10**6)
    assert verdict.likely_fault.startswith("the two players share a seed")


SCHEDULES = {
    "the same states in every run": lambda number, state, signal, action: number * number % 7 % 3,
    "the last signal": lambda number, state, signal, action: signal,
    "the last action": lambda number, state, signal, action: action,
    "again until it succeeds": lambda number, state, signal, action: (
        (state + (state == action)) % 3
    ),
}


@pytest.mark.parametrize("name", SCHEDULES)
def test_states_may_follow_any_schedule(name):
    rng, rows, last = np.random.default_rng(1), [], (0, 0, 0)
    for run in range(300):
        sender, receiver = Plain(3, 3, rng), Plain(3, 3, rng)
        for number in range(20):
            state = SCHEDULES[name](number, *last)
            action = receiver.choose(signal := sender.choose(state))
            sender.learn(state, signal, action == state)
            receiver.learn(signal, action, action == state)
            rows.append({"run": run, "state": state, "signal": signal, "action": action})
            last = state, signal, action
    assert check_log(rows, RULE)


def test_a_bias_is_not_taken_for_a_shared_seed():
    class Partial(Biased):
        def choose(self, situation):
            return 0 if self.rng.random() < 0.6 else super().choose(situation)

    assert "seed" not in repr(check_log(logged(Partial, runs=200, rounds=10), RULE))


def test_uneven_starting_weights_leave_the_cause_open():
    class Primed(Plain):
        def __init__(self, situations, options, rng):
            self.rows, self.rng = (1 + 9 * np.eye(3)).tolist(), rng

    fault = check_log(logged(Primed, runs=100, rounds=10), RULE).likely_fault
    assert fault.startswith("none known")
    assert "seed" not in fault or "the weights start uneven" in fault


def test_weights_that_carry_over_are_not_taken_for_a_shared_seed():
    pair = itertools.cycle([Plain(3, 3, np.random.default_rng(seed)) for seed in (5, 6)])
    fault = check_log(logged(lambda *_: next(pair), runs=100), RULE).likely_fault
    assert "carry over" in fault or "the weights start uneven" in fault
