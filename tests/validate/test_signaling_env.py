import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test
from scipy import stats

from analysis import SignalingGame, success_rate
from validate import InputError
from validate.signaling_env import RECEIVER, SENDER, env

GAME = SignalingGame(prior="1,2,5", signals=2)


@pytest.mark.filterwarnings("ignore:Agents have different:UserWarning")  # advice; they do differ
@pytest.mark.filterwarnings("ignore:Observation is not a NumPy array:UserWarning")
@pytest.mark.parametrize(("game", "rounds"), [(SignalingGame(3), 1), (GAME, 7)])
def test_it_passes_pettingzoos_own_tests(game, rounds):
    api_test(env(game, rounds, "ansi"), num_cycles=100)
    seed_test(lambda: env(game, rounds))


def test_both_players_earn_the_exact_success_rate():
    """Seeded; with a new seed it would wrongly fail 1 time in 1,000."""
    policies = {SENDER: [[1, 0], [0.5, 0.5], [0.2, 0.8]], RECEIVER: [[0.7, 0.3, 0], [0, 0.1, 0.9]]}
    rng, earned, world = np.random.default_rng(1), dict.fromkeys(policies, 0), env(GAME, 5000)
    world.reset(seed=2)
    for agent in world.agent_iter():
        seen, reward, over, _, _ = world.last()
        earned[agent] += reward
        world.step(None if over else rng.multinomial(1, policies[agent][seen]).argmax())
    assert earned[SENDER] == earned[RECEIVER]
    exact = float(success_rate(GAME, *policies.values()))
    assert stats.binomtest(int(earned[SENDER]), 5000, exact).pvalue > 1e-3


def test_a_round_shows_the_receiver_only_the_signal():
    world = env(GAME, render_mode="ansi")
    world.reset(seed=1)
    state = world.observe(SENDER)
    assert world.observe(RECEIVER) == GAME.signals
    world.step(np.array(1))
    assert world.last() == (1, 0, False, False, {})
    world.step(state)
    assert world.rewards == {SENDER: 1, RECEIVER: 1}
    assert world.render() == f"round 1: state {state}, signal 1, action {state}"


@pytest.mark.parametrize("action", [2, -1, 0.5, None])
def test_an_invalid_action_is_refused(action):
    world = env(GAME)
    world.reset()
    with pytest.raises(InputError, match="the action of sender_0"):
        world.step(action)
