"""Seeded. A right simulator fails one comparison here with probability at most 1e-6."""

import math
import threading

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dp
import validate
from tests.dp.plain import PlainContingency, contingencies
from validate import Comparison
from validate.control import td_table

MODEL, LEVEL = dp.Contingency(), 1e-6


def wavering(state, step):
    return ((state[0] + 2 * state[3] + step) % 4) / 6


@settings(max_examples=25)
@given(contingencies(), st.integers(1, 12), st.sampled_from([0, 3, 20]), st.booleans())
def test_simulation_agrees_with_evaluation(model, horizon, events, is_windowed):
    policy = dp.Window(dp.Lookahead(model, 4), events) if is_windowed else dp.Random(0.3)
    exact = dp.evaluate(model, policy, horizon).curve
    found = validate.simulate_policy(model, policy, horizon, episodes=20_000, rng=1).curve
    for at in horizon // 2, horizon:
        comparisons = [
            Comparison.of_mean("", exact.value[at], found.value[at], (-at, 1)),
            Comparison.of_probability("", exact.accuracy[at], found.accuracy[at]),
            Comparison.of_mean("", exact.vocalizations[at], found.vocalizations[at], (0, at)),
        ]
        assert [c for c in comparisons if not c.agrees(LEVEL)] == []


def test_a_function_at_fixed_rates():
    policy = dp.FunctionPolicy(wavering, events=3)
    exact = dp.evaluate_at(MODEL, policy, 10, (0.7, 0.4))
    found = validate.simulate_policy(MODEL, policy, 10, rates=(0.7, 0.4), rng=2)
    assert Comparison.of_probability("", exact.p_detected, found.p_detected).agrees(LEVEL)
    assert Comparison.of_mean("", exact.vocalizations, found.vocalizations, (0, 10)).agrees(LEVEL)


def test_workers_do_not_change_a_seeded_result():
    def run(seed, n_jobs):
        return validate.simulate_policy(
            MODEL, dp.Random(), 9, episodes=30_000, rng=seed, n_jobs=n_jobs
        )

    assert run(1, 1).to_dict() == run(1, 3).to_dict() != run(2, 1).to_dict()


def test_a_long_run_and_the_steps_to_an_accuracy():
    result = validate.simulate_policy(MODEL, dp.Periodic(7), 3000, episodes=4000, rng=3)
    exact = dp.evaluate(MODEL, dp.Periodic(7), 120).curve.accuracy
    needed = result.steps_to_accuracy(0.8)
    assert abs(exact[needed.steps] - 0.8) < 5 * math.sqrt(0.16 / 4000)
    assert needed.interval[0] < needed.steps < needed.interval[1]
    assert result.steps_to_accuracy(0.999).steps is None
    assert result.plot().lines[0].get_ydata()[-1] == result.accuracy.mean > 0.93


def test_a_bad_policy_and_too_many_episodes_are_refused():
    with pytest.raises(dp.InputError, match="at step 0"):
        validate.simulate_policy(MODEL, lambda state, step: 2, 5)
    with pytest.raises(dp.TooLargeError):
        validate.simulate_policy(MODEL, dp.Random(), 10**5, episodes=10**9)


@settings(max_examples=25)
@given(contingencies(), st.integers(1, 9), st.none() | st.integers(0, 4))
def test_the_parts_of_regret_sum_to_the_whole(model, horizon, events):
    plain, policy = PlainContingency(model), dp.FunctionPolicy(wavering, events)
    check = validate.check_policy(model, policy, horizon)
    optimal = float(plain.value(plain.start, horizon))
    whole = optimal - plain.run(wavering, horizon, events)[0]
    assert check.regret == check.parts.sum() == pytest.approx(whole, 1e-10, 1e-10 * abs(optimal))
    assert (np.diff(check.parts) <= 0).all()


def test_regret_finds_a_planted_mistake():
    controller, place = dp.solve(MODEL, 12), (dp.State(0, 0, 1, 0, 5), 1)

    def flawed(state, step):
        return controller.action(state, 12 - step) ^ ((state, step) == place)

    check = validate.check_policy(MODEL, flawed, 12)
    listen, vocalize = controller.action_values(place[0], 11)
    assert (check.states.tolist(), check.steps.tolist()) == ([list(place[0])], [1])
    assert check.regret == pytest.approx((vocalize - listen) / 2)
    assert "vocalize is better" in str(check)
    assert sum(bar.get_height() for bar in check.plot().patches) == pytest.approx(check.regret)
    assert len(validate.check_policy(MODEL, controller, 12).parts) == 0


@settings(max_examples=10)
@given(contingencies())
def test_the_learner_acts_optimally_on_optimal_values(model):
    plain, (table, values) = PlainContingency(model), td_table.tabulate(model, 6)
    for step in range(6):
        states = dp.states(model, step)
        places = table.offsets[step] + td_table.index_of(states, len(model.moves))
        values[places] = [plain.value(tuple(state), 6 - step) for state in states.tolist()]
    learned = dp.evaluate(model, td_table.LearnedPolicy(model, 6, table, values), 6)
    assert learned.value == pytest.approx(float(plain.value(plain.start, 6)), rel=1e-10)


def test_td_learns_the_12_step_controller_whether_it_is_scored_or_not():
    training = validate.train_td(MODEL, 12, vocalizations=60_000, rng=1)
    assert training.curve.share_of_optimal[0] < 0.5 < 0.98 < training.curve.share_of_optimal[-1]
    assert 60_000 <= training.vocalizations == training.curve.vocalizations[-1] < 60_012
    unscored = validate.train_td(MODEL, 12, vocalizations=60_000, checkpoints=0, rng=1)
    assert dp.evaluate(MODEL, unscored.policy, 12).value == training.curve.value[-1]


def test_varied_starts_serve_a_window_better():
    def share(starts):
        options = {"starts": starts, "evaluation_horizon": 30, "checkpoints": 1, "rng": 1}
        return validate.train_td(MODEL, 12, **options).curve.share_of_optimal[-1]

    assert share("varied") > max(share("origin"), 0.9)


def test_the_environment_passes_gymnasiums_check_and_pays_the_exact_value():
    import gymnasium
    from gymnasium.utils.env_checker import check_env

    model = dp.Contingency(agent_prior=(9, 1), background_prior=(1, 3), vocalization_cost=0.01)
    env = gymnasium.make(
        "validate.contingency_env:exactlearn/Contingency-v0", model=model, horizon=5
    )
    check_env(env.unwrapped)
    controller, returns, truths = dp.solve(model, 5), [], []
    for seed in range(1200):
        (observation, info), total, is_over = env.reset(seed=seed), 0, False
        while not is_over:
            action = controller.action(observation[:5], 5 - observation[5])
            observation, reward, is_over, _, info = env.step(int(action))
            total += reward
        returns.append(total)
        truths.append((info["posterior"] > 0.5) == info["present"])
    value = validate.Estimate.from_sample(returns)
    assert Comparison.of_mean("", controller.value, value, (-4, 0)).agrees(LEVEL)
    accuracy = validate.Estimate.from_successes(sum(truths), len(truths))
    assert Comparison.of_probability(
        "", dp.evaluate(model, controller, 5).accuracy, accuracy
    ).agrees(LEVEL)


class Watched:
    """A policy of the user's that notes who asks it."""

    events = None

    def __init__(self):
        self.threads = set()

    def probabilities(self, states, step):
        self.threads.add(threading.get_ident())
        return np.full(len(states), 0.5)


@pytest.mark.parametrize("wrap", [lambda policy: policy, lambda policy: dp.Window(policy, 2)])
def test_a_users_policy_meets_threads_only_on_request(wrap):
    def threads(**options):
        policy = Watched()
        with joblib.parallel_config(n_jobs=2):
            validate.simulate_policy(MODEL, wrap(policy), 3, episodes=40_000, **options)
        return policy.threads

    assert threads() == {threading.get_ident()}
    assert threading.get_ident() not in threads(n_jobs=2)
