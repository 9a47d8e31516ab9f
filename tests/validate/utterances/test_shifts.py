"""The shift test, against replays of rotated tracks and on made-up recordings."""

from types import SimpleNamespace

import numpy as np
import pytest

import dp
from benchmarks.shift_rates import visit
from validate import InputError, read_recordings, read_utterances, shift_test


@pytest.mark.parametrize(
    ("self_steps", "agent_steps", "steps"), [(1, 3, 61), (3, 2, 90), (1, 1, 30)]
)
def test_it_is_the_share_of_replays_with_at_least_the_odds(self_steps, agent_steps, steps):
    model = dp.Contingency(self_steps=self_steps, agent_steps=agent_steps, agent_prior=(2, 1))
    rng = np.random.default_rng(steps)
    actions, heard = (rng.random((2, steps)) < [[0.15], [0.3]]).astype(int)
    offsets = [k for k in range(steps) if k == 0 or min(k, steps - k) >= 3 * model.turn]
    replays = (dp.replay(model, dp.Random(0), actions, np.roll(heard, k)) for k in offsets)
    odds = [model.odds(*replay.states[-1, :4].tolist()) for replay in replays]
    test = shift_test(model, SimpleNamespace(actions=actions, heard=heard), rng=1)
    assert test.p_value == sum(each >= odds[0] for each in odds) / len(odds)
    assert test.log_odds == pytest.approx(np.log(float(odds[0])))
    assert test.offsets == len(offsets)


def outcomes(step, seeds, seconds, answered):
    model = dp.Contingency(agent_steps=round(2 / step))
    recordings = (read_utterances(visit(s, seconds, answered), "CHI", step=step) for s in seeds)
    tests = [shift_test(model, recording) for recording in recordings]
    return sum(t.p_value <= 0.05 for t in tests), sum(t.log_odds > np.log(19) for t in tests)


@pytest.mark.parametrize("step", [0.1, 0.25, 1])
def test_false_alarms_without_contingency(step):
    """At a true rate of 5%, a count of 400 lies outside 7 to 36 with chance below 0.001.

    At 2%, it reaches 20 with chance below 0.001.
    """
    rejected, confident = outcomes(step, range(400), 120, 0)
    assert 7 <= rejected <= 36
    assert confident < 20


def test_a_responder_is_found():
    """At a power of 95%, fewer than 15 of 20 are found with chance below 0.001."""
    assert outcomes(0.2, range(20), 600, 0.5)[0] >= 15


def test_what_it_cannot_test_is_refused():
    model = dp.Contingency()
    with pytest.raises(InputError, match=r"too short.*59 steps.*needs 60"):
        shift_test(model, SimpleNamespace(actions=[0] * 59, heard=[0] * 59))
    (with_holes,) = read_recordings({"action": [1, 0] * 40, "heard": [0, 1] * 40})
    with pytest.raises(InputError, match="in every step"):
        shift_test(model, with_holes)
    with pytest.raises(InputError, match="must have actions and heard"):
        shift_test(model, "visit.eaf")
