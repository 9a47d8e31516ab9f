from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dp
from tests.dp.plain import PlainBandit, priors

bandits = st.builds(dp.Bandit, priors, priors) | priors.map(lambda prior: dp.Bandit(prior, prior))


@pytest.mark.parametrize(
    ("horizon", "expected"),
    [
        (5, 2.88888888888889),
        (10, 6.02178571428571),
        (20, 12.4312649058587),
        (60, 38.562343246635564),  # Jacko's BinaryBandit
        (200, 131.094081013116),
        (500, 330.30981375199),
    ],
)
def test_optimal_values(horizon, expected):
    assert dp.optimal_value(dp.Bandit(), horizon) == pytest.approx(expected, rel=1e-11)


def test_jackos_published_mean_and_variance():
    result = dp.evaluate_at(dp.Bandit(), dp.solve(dp.Bandit(), 60), 60, rates=(0.3, 0.5))
    published = 27.667781619675154, 23.650456467947016
    assert (result.value, result.variance) == pytest.approx(published, rel=1e-11)
    assert result.share_of_optimal is None


@settings(max_examples=30)
@given(bandits, st.integers(1, 10), st.booleans(), st.tuples(*[st.integers(0, 40)] * 4))
def test_the_controller_agrees_with_a_plain_recursion(model, horizon, exact, elsewhere):
    plain, controller = PlainBandit(model, exact=True), dp.solve(model, horizon, exact=exact)
    step = horizon // 2
    states, left = sorted(plain.reachable(step)), horizon - step
    assert sorted(map(tuple, dp.states(model, step).tolist())) == states
    states.append(elsewhere)
    expected = np.array([plain.action_values(state, left) for state in states])
    found = controller.action_values_at(np.array(states), step)
    assert (found == expected).all() if exact else found == pytest.approx(expected, rel=1e-12)
    shares = [(1 + plain.preference(state, left)) / 2 for state in states]
    assert controller.probabilities(np.array(states), step).tolist() == shares
    assert [controller.action(state, left) for state in states] == [share == 1 for share in shares]


@settings(max_examples=20)
@given(bandits, st.integers(1, 9), st.integers(0, 3))
def test_evaluation_agrees_with_following_every_history(model, horizon, events):
    plain, controller = PlainBandit(model), dp.solve(model, horizon)
    assert dp.evaluate(model, controller, horizon).value == pytest.approx(
        controller.value, rel=1e-11
    )
    result = dp.evaluate(model, dp.Window(dp.solve(model, 4), events=events), horizon)
    value, pulls_b, law = plain.run(
        lambda state, step: (1 + plain.preference(state, 4 - min(step, events))) / 2,
        horizon,
        events,
    )
    variance = sum(p * (state[0] + state[2] - value) ** 2 for state, p in law.items())
    found = result.value, result.variance, result.pulls_b
    assert found == pytest.approx((value, variance, pulls_b), rel=1e-9)


def test_a_tie_splits_the_pull_and_names_arm_a():
    controller = dp.solve(dp.Bandit(), 20)
    assert controller.probabilities(np.array([[2, 1, 2, 1]]), 6).tolist() == [0.5]
    assert controller.action(dp.BanditState(2, 1, 2, 1), 14) is dp.Arm.A


def test_saved_bandits_keep_their_ties(tmp_path):
    dp.solve(dp.Bandit(), 9).save(tmp_path / "new")
    plain = PlainBandit(dp.Bandit())
    for path in tmp_path / "new", Path(__file__).parent / "data" / "format-1-bandit.ctl":
        controller = dp.load(path)
        for step in range(9):
            states = sorted(plain.reachable(step))
            shares = [(1 + plain.preference(state, 9 - step)) / 2 for state in states]
            assert controller.probabilities(np.array(states), step).tolist() == shares


def test_workers_change_no_bit(tmp_path):
    for n_jobs in 1, 3:
        dp.solve(dp.Bandit((2, 1), (1, 1)), 200, n_jobs=n_jobs).save(tmp_path / str(n_jobs))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()
