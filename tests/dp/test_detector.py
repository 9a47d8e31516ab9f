import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dp
from tests.dp.plain import PlainContingency, contingencies

MODEL = dp.Contingency()
# The paper's Fig. 1: v A1 A0 A1 B0 B0 B1 B0 v A0 A1 A1.
ACTIONS = [1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0]
HEARD = [None, 1, 0, 1, 0, 0, 1, 0, None, 0, 1, 1]


@pytest.fixture(scope="module")
def window():
    return dp.Window(dp.solve(MODEL, 12), events=8)


def test_the_papers_trace_gives_its_posteriors_and_windows(window):
    detector, posteriors, windows = dp.Detector(MODEL, window), [], []
    for action, heard in zip(ACTIONS, HEARD, strict=True):
        detector.observe(action, heard)
        posteriors.append(detector.posterior)
        windows.append(detector.policy_state)
    published = [0.625, 0.493, 0.539, 0.539, 0.457, 0.512, 0.569]
    assert posteriors[5:] == pytest.approx(published, abs=0.001)
    assert windows[-4:] == [(2, 1, 1, 3, 1), (1, 2, 1, 3, 2), (2, 1, 1, 3, 3), (2, 1, 1, 3, 4)]


def test_a_replay_is_the_same_run(window):
    replay = dp.replay(MODEL, window, ACTIONS, HEARD)
    assert (replay.states[-1].tolist(), replay.posterior[5]) == (
        [4, 2, 1, 3, 4],
        pytest.approx(0.625),
    )
    assert replay.heard.tolist() == [-1 if bit is None else bit for bit in HEARD]
    assert replay.plot().lines[1].get_ydata().tolist() == replay.posterior.tolist()


def test_a_replayed_lookahead_advises_as_a_live_one():
    model, (actions, heard) = (
        dp.Contingency(),
        np.random.default_rng(1).random((2, 200)) < [[0.1], [0.5]],
    )
    detector, live = dp.Detector(model, dp.Lookahead(model, 4)), []
    for action, bit in zip(actions, heard, strict=True):
        live.append(detector.act())
        detector.observe(action, bit)
    names = np.where(actions, "vocalize", "Listen")
    assert dp.replay(model, dp.Lookahead(model, 4), names, heard).advised.tolist() == live
    assert 0 < sum(live) < 200


@settings(max_examples=30)
@given(contingencies(), st.integers(0, 4), st.lists(st.integers(0, 7), max_size=40))
def test_advice_and_belief_follow_the_definitions(model, events, script):
    plain, detector = (
        PlainContingency(model),
        dp.Detector(model, dp.Window(dp.solve(model, 7), events)),
    )
    states = [plain.start]
    for step, choice in enumerate(script):
        state, forgotten = states[-1], states[max(step - events, 0)]
        seen = (*np.subtract(state, forgotten)[:4].tolist(), state[4])
        assert detector.act() == (plain.preference(seen, 7 - min(step, events)) > 0)
        action, heard = int(choice < 2 and plain.allows(state)), choice % 2
        detector.observe(action, heard)
        states.append(plain.outcomes(state, action, False)[-heard][1])
        assert detector.state == states[-1]
    assert detector.posterior == pytest.approx(float(plain.posterior(*states[-1][:4])), rel=1e-10)


def test_a_run_of_100_000_steps(window):
    detector, draws = dp.Detector(MODEL, window), np.random.default_rng(1).random(100_000)
    for draw in draws:
        detector.observe(detector.act(), draw < 0.3)
    expected = float(PlainContingency(MODEL).posterior(*detector.state[:4]))
    assert (detector.step, detector.posterior) == (100_000, pytest.approx(expected, rel=1e-8))


def test_past_the_horizon_it_points_to_window():
    detector = dp.Detector(MODEL, dp.solve(MODEL, 3))
    for _ in range(3):
        detector.observe(detector.act(), 1)
    with pytest.raises(dp.InputError, match=r"dp\.Window"):
        detector.act()


def test_random_advice_is_seeded_steady_and_never_forbidden():
    def advice(seed):
        detector, found = dp.Detector(dp.Contingency(interrupt=False), dp.Random(0.5), rng=seed), []
        for _ in range(100):
            found.append(detector.act())
            assert detector.act() == found[-1]
            detector.observe(found[-1], 0)
        return found

    assert advice(1) == advice(1) != advice(2)
    assert np.diff(np.flatnonzero(advice(1))).min() == 4


@pytest.mark.parametrize(
    ("action", "heard", "cause"),
    [
        (2, 0, "action"),
        ("listen", 0, "action"),
        (0, None, "heard"),
        (0, 0.5, "heard"),
        (1, 0, "interrupt"),
    ],
)
def test_a_bad_observation_changes_nothing(action, heard, cause):
    detector = dp.Detector(dp.Contingency(interrupt=False), dp.Periodic(5))
    detector.observe(1)
    with pytest.raises(dp.InputError, match=cause):
        detector.observe(action, heard)
    assert (detector.step, detector.state) == (1, (0, 0, 0, 0, 1))


def test_a_detector_can_be_pickled_in_the_middle_of_a_run(window):
    detector = dp.Detector(MODEL, window)
    for action, heard in zip(ACTIONS, HEARD, strict=True):
        detector.observe(action, heard)
    twin = pickle.loads(pickle.dumps(detector))
    assert (twin.act(), twin.policy_state) == (detector.act(), detector.policy_state)
