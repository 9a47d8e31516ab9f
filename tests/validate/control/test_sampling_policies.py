"""Policies that draw their action. Seeded; a simulation fails with a chance of at most 1e-6."""

import random

import numpy as np
import pytest

import dp
import validate

BANDIT = dp.Bandit()
THOMPSONS_REGRET = 0.499473392358906  # over 20 pulls, from the exact chance of each arm


def thompson(seed):
    rng = random.Random(seed)
    return lambda s, step: int(
        rng.betavariate(s.s_a + 1, s.f_a + 1) < rng.betavariate(s.s_b + 1, s.f_b + 1)
    )


def explores(seed, rate=0.01):
    rng = random.Random(seed)
    return lambda s, step: rng.randrange(2) if rng.random() < rate else int(s.f_a > s.f_b)


def breaks_late_ties(seed):
    rng = random.Random(seed)
    return lambda s, step: rng.randrange(2) if s.f_a == s.f_b == 4 else int(s.f_a > s.f_b)


class OnArrays:
    events = None

    def __init__(self, seed, draws_once=False):
        self.rng, self.draws_once, self.buffer = np.random.default_rng(seed), draws_once, {}

    def probabilities(self, states, step):
        answers = self.buffer.setdefault(len(states), np.empty(len(states)))
        answers[:] = self.rng.random(None if self.draws_once else len(states)) < 0.2
        return answers


SAMPLERS = [
    thompson,
    explores,
    breaks_late_ties,
    OnArrays,
    lambda seed: OnArrays(seed, draws_once=True),
    lambda seed: dp.Window(thompson(seed), events=3),
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make", SAMPLERS)
def test_a_policy_that_samples_gets_no_exact_score(make, seed):
    jobs = dp.evaluate, validate.check_policy, lambda *job: dp.evaluate_at(*job, (0.3, 0.5))
    with pytest.raises(dp.InputError, match=r"samples.*simulate_policy"):
        jobs[seed](BANDIT, make(seed), 20)


def test_rounding_that_depends_on_the_arrays_size_is_not_sampling():
    class Tipped:
        events = None

        def probabilities(self, states, step):
            return np.full(len(states), float(len(states) % 2))

    assert 0 < dp.evaluate(BANDIT, Tipped(), 6).pulls_b < 6


def test_a_policy_that_writes_into_its_argument_is_scored():
    class Careless:
        events = None

        def probabilities(self, states, step):
            states += 1
            return states[:, 0] / (states[:, 0] + states[:, 2])

    expected = dp.evaluate(BANDIT, lambda s, step: (s.s_a + 1) / (s.s_a + s.s_b + 2), 9).value
    assert dp.evaluate(BANDIT, Careless(), 9).value == pytest.approx(expected)


def test_simulation_is_right_for_thompson_sampling():
    found = validate.simulate_policy(BANDIT, thompson(1), 20, episodes=20_000, rng=1)
    exact = dp.optimal_value(BANDIT, 20) - THOMPSONS_REGRET
    assert abs(found.value.mean - exact) < 5 * found.value.stderr
    # Episodes that shared a draw would all pull the same arm first.
    assert found.curve.pulls_b.mean[1] == pytest.approx(0.5, abs=0.02)


def test_a_detector_asks_a_users_window_afresh():
    rng = random.Random(1)
    detector, advice = dp.Detector(BANDIT, dp.Window(lambda *_: rng.randrange(2), 1)), []
    for _ in range(60):
        advice.append(detector.act())
        detector.observe(0, 0)
    assert set(advice[2:]) == {0, 1}
