import copy
import pickle
import zlib
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dp
from dp.evaluation import layers
from exactlearn_core import limits
from tests.dp.plain import PlainContingency, contingencies

MODEL = dp.Contingency()


def scrambled(seed, choices=(0, 0, 0, 1, 0.25)):
    """An arbitrary policy."""
    return lambda state, step: choices[
        zlib.crc32(repr((seed, *state, step)).encode()) % len(choices)
    ]


@pytest.mark.parametrize(
    ("policy", "horizon", "expected"),
    [
        (lambda: dp.solve(MODEL, 12), 12, (-7.7552780909665, 0.66424963924964, 1.72519841269841)),
        (lambda: dp.solve(MODEL, 25), 25, (-15.0313291548869, 0.72102550678333, 3.1993440242821)),
        (
            lambda: dp.Window(dp.solve(MODEL, 12), events=8),
            20,
            (-12.3476045204181, 0.70082947688541, 2.7090124488023),
        ),
        (
            lambda: dp.Lookahead(MODEL, 4),
            25,
            (-15.0334536462824, 0.72062419396166, 3.56305428859262),
        ),
        (lambda: dp.Periodic(7), 50, (-27.5195299331504, 0.77141884949074, 8.0)),
        (lambda: dp.Random(0.5), 25, (-16.5274406716692, 0.61546810394049, 12.5)),
    ],
)
def test_reference_values(policy, horizon, expected):
    result = dp.evaluate(MODEL, policy(), horizon)
    assert (result.value, result.accuracy, result.vocalizations) == pytest.approx(
        expected, rel=1e-11
    )


def test_the_papers_window_over_50_steps():
    result = dp.evaluate(MODEL, dp.Window(dp.solve(MODEL, 12), events=8), 50)
    assert (result.value, result.accuracy) == pytest.approx(
        (-27.4245741689085, 0.771578034651), rel=1e-11
    )
    assert round(result.vocalizations, 5) == 6.34793
    assert (round(result.share_of_optimal, 4), round(result.gap_to_optimal, 4)) == (0.9857, 0.0038)


def test_the_greedy_controller_never_vocalizes():
    result = dp.evaluate(MODEL, dp.Lookahead(MODEL, 1), 50)
    assert (result.vocalizations, result.share_of_optimal) == (0, 0)


@settings(max_examples=60)
@given(contingencies(), st.integers(1, 9), st.none() | st.integers(0, 9), st.integers(0, 99))
def test_any_policy_agrees_with_following_every_history(model, horizon, events, seed):
    plain, decide = PlainContingency(model), scrambled(seed)
    result = dp.evaluate(model, dp.FunctionPolicy(decide, events), horizon)
    value, vocalizations, law = plain.run(decide, horizon, events)
    accuracy = sum(p * (0.5 + abs(float(plain.posterior(*s[:4])) - 0.5)) for s, p in law.items())
    found = result.value, result.accuracy, result.vocalizations
    assert found == pytest.approx((value, accuracy, vocalizations), rel=1e-10, abs=1e-300)
    assert (result.curve.value[-1], result.curve.steps.tolist()) == (
        result.value,
        [*range(horizon + 1)],
    )


@settings(max_examples=40)
@given(
    contingencies(["accuracy"]),
    st.integers(1, 9),
    st.none() | st.integers(0, 4),
    st.tuples(*[st.sampled_from([0, 0.2, 0.5, 0.8, 1])] * 2),
)
def test_fixed_rates_agree_with_following_every_history(model, horizon, events, rates):
    plain, decide = PlainContingency(model, exact=True), scrambled(horizon)
    result = dp.evaluate_at(model, dp.FunctionPolicy(decide, events), horizon, rates=rates)
    value, vocalizations, law = plain.run(decide, horizon, events, rates)
    excess = {state: plain.posterior(*state[:4]) - Fraction(1, 2) for state in law}
    detected = sum(p * (0.5 if excess[s] == 0 else excess[s] > 0) for s, p in law.items())
    found = result.value, result.p_detected, result.vocalizations
    assert found == pytest.approx((value, detected, vocalizations), rel=1e-10, abs=1e-15)


def test_a_posterior_of_exactly_one_half_counts_half():
    # The counts (1, 0, 0, 1) multiply the odds by 3/2, and rounding must not decide the rest.
    model = dp.Contingency(agent_steps=1, p_present="2/5")
    assert dp.evaluate_at(model, dp.Periodic(9), 3, rates=(1, 0)).p_detected == 0.5


@settings(max_examples=40)
@given(contingencies(), st.integers(1, 14), st.integers(0, 99))
def test_the_controller_earns_its_value_and_nothing_earns_more(model, horizon, seed):
    controller = dp.solve(model, horizon)
    assert dp.evaluate(model, controller, horizon).value == pytest.approx(
        controller.value, rel=1e-10
    )
    for rival in scrambled(seed), dp.Random(seed / 99), dp.Periodic(seed % 8 + 1):
        assert dp.evaluate(model, rival, horizon).value <= controller.value + 1e-11 * abs(
            controller.value
        )


@settings(max_examples=20)
@given(contingencies(), st.integers(0, 4), st.integers(1, 3))
def test_window_and_lookahead_follow_their_definitions(model, events, depth):
    plain, horizon = PlainContingency(model), events + depth

    def windowed(state, step):
        return plain.preference(state, horizon - min(step, events)) > 0

    def looking_ahead(state, step):
        return plain.preference(state, depth) > 0

    window = dp.Window(dp.solve(model, horizon), events=events)
    for policy, decide in (window, windowed), (dp.Lookahead(model, depth), looking_ahead):
        result = dp.evaluate(model, policy, 9)
        expected = plain.run(decide, 9, policy.events)[:2]
        assert (result.value, result.vocalizations) == pytest.approx(expected, rel=1e-10)


def test_a_layer_may_take_several_calls(monkeypatch):
    expected = dp.evaluate(MODEL, dp.Random(0.3), 8).to_dict()
    monkeypatch.setattr(layers, "_NODES_PER_CALL", 3)
    monkeypatch.setattr(layers, "_merge", layers._merge.py_func)
    assert dp.evaluate(MODEL, dp.Random(0.3), 8).to_dict() == expected


@pytest.mark.parametrize("events", [None, 3])
def test_a_function_is_asked_about_each_state_that_it_reaches_and_a_bounded_sample_again(events):
    decide, asked, reached = scrambled(1), Counter(), set()
    policy = dp.FunctionPolicy(lambda *at: (asked.update([at]), decide(*at))[1], events)
    dp.evaluate(MODEL, policy, 11)
    PlainContingency(MODEL).run(lambda *at: (reached.add(at), decide(*at))[1], 11, events)
    assert asked.keys() == reached
    assert asked.total() <= len(reached) + 2048


def test_the_share_of_optimal_is_none_where_nothing_can_be_gained():
    assert dp.evaluate(MODEL, dp.Periodic(2), 2).share_of_optimal is None
    assert dp.evaluate(dp.Contingency(p_present=1), dp.Periodic(2), 9).share_of_optimal is None


@pytest.mark.parametrize("answer", [True, np.True_, dp.Action.VOCALIZE, Fraction(1), np.array(1.0)])
def test_a_function_may_answer_with_any_kind_of_number(answer):
    assert dp.evaluate(MODEL, lambda state, step: answer, 3).vocalizations == 3


@pytest.mark.parametrize("answer", [np.nan, 1.5, -0.1, None, "1", [0.5, 0.5], np.ones(1), 1j])
def test_a_functions_bad_answer_is_refused_with_its_state_and_step(answer):
    with pytest.raises(dp.InputError, match=r"State\(s_a=0, f_a=0, s_b=2, f_b=0, z=5\) at step 2"):
        dp.evaluate(MODEL, lambda state, step: answer if state.s_b == 2 else 0, 5)


@pytest.mark.parametrize("answer", [0.5, np.zeros(2), np.zeros((1, 2)), ["a"], [None], [np.inf]])
def test_an_objects_bad_answer_is_refused(answer):
    class Own:
        events = None

        def probabilities(self, states, step):
            return answer

    with pytest.raises(dp.InputError, match=r"State\(.*at step 0"):
        dp.evaluate(MODEL, Own(), 5)


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        (lambda: dp.evaluate(MODEL, dp.solve(MODEL, 12), 50), "dp.Window"),
        (lambda: dp.evaluate(MODEL, 0.5, 5), "policy must be"),
        (lambda: dp.evaluate(MODEL, dp.Random, 5), "instance"),
        (lambda: dp.evaluate(MODEL, dp.Random(), 0), "horizon"),
        (lambda: dp.evaluate(dp.Contingency(agent_steps=2), dp.solve(MODEL, 5), 5), "made for"),
        (lambda: dp.evaluate(dp.Bandit(), dp.Lookahead(MODEL, 2), 5), "made for"),
        (lambda: dp.evaluate_at(MODEL, dp.Random(), 5, rates=(0.5, 1.2)), "rates"),
        (lambda: dp.evaluate_at(MODEL, dp.Random(), 5, rates=0.5), "rates"),
        (lambda: dp.Window(dp.solve(MODEL, 8), events=8), "below the controller's horizon"),
        (lambda: dp.Window(dp.Periodic(3), events=2), "takes no window"),
        (lambda: dp.Lookahead(MODEL, 0), "steps"),
        (lambda: dp.Periodic(0), "period"),
        (lambda: dp.Random(2), "probability"),
    ],
)
def test_bad_requests_are_refused(job, cause):
    with pytest.raises(dp.InputError, match=cause):
        job()


def test_a_controller_may_run_in_a_world_with_other_priors():
    world = dp.Contingency(agent_prior=(4, 1), interrupt=False)
    assert 0 < dp.evaluate(world, dp.solve(MODEL, 12), 12).share_of_optimal < 1


def test_too_large_an_evaluation_is_refused(monkeypatch):
    with pytest.raises(dp.TooLargeError, match="at most"):
        dp.evaluate(MODEL, dp.Periodic(7), 100_000)
    with pytest.raises(dp.TooLargeError, match="at its growth so far"):
        dp.evaluate(MODEL, dp.Window(dp.solve(MODEL, 12), events=8), 3000)
    with pytest.raises(dp.TooLargeError, match=r"a horizon near \d+ may fit"):
        dp.evaluate(MODEL, dp.Periodic(7), 10_000)
    monkeypatch.setattr(limits, "available_memory", lambda: 40_000_000)
    with pytest.raises(dp.TooLargeError, match=r"horizon \d+ would fit") as refusal:
        dp.evaluate(MODEL, dp.Random(0.5), 45)
    fits = int(str(refusal.value).split()[-3])
    assert dp.evaluate(MODEL, dp.Random(0.5), fits).vocalizations == pytest.approx(fits / 2)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_policies_and_results_can_be_copied(clone):
    window = dp.Window(dp.solve(MODEL, 6), events=3)
    result = dp.evaluate(MODEL, window, 9)
    twin = clone(dp.evaluate(MODEL, clone(window), 9))
    assert (twin.to_dict(), twin.share_of_optimal) == (result.to_dict(), result.share_of_optimal)
    assert twin.plot().lines[0].get_ydata().tolist() == result.curve.accuracy.tolist()


@settings(max_examples=20)
@given(contingencies(), st.integers(1, 4), st.integers(0, 99))
def test_lookahead_in_scattered_states_follows_its_definition(model, depth, seed):
    rng, plain = np.random.default_rng(seed), PlainContingency(model)
    counts = rng.integers(0, rng.choice([2, 6, 40], (12, 1)), (12, 4))
    states = model.states_at(counts, rng.integers(len(model.moves), size=12))
    expected = [plain.preference(dp.State(*row), depth) > 0 for row in states.tolist()]
    assert dp.Lookahead(model, depth).probabilities(states, 0).tolist() == expected


@pytest.mark.parametrize("model", [MODEL, dp.Bandit((2, 3))])
def test_solves_in_a_batch_leave_nothing_behind_for_the_next(model, monkeypatch):
    monkeypatch.setattr("dp.solvers.counts.job.TILE_WORK", 10**5)  # several calls of the kernel
    rng = np.random.default_rng(1)
    counts = rng.integers(0, rng.choice([2, 50, 10**8], (150, 1)), (150, 4))
    states = model.states_at(counts, rng.integers(len(model.moves), size=150))
    found, alone = dp.Lookahead(model, 9).probabilities(states, 0), dp.solve(model, 1)
    assert found.astype(int).tolist() == [alone.action(state, 9) for state in states]
    assert 0 < found.mean() < 1
