from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import render_test

from analysis import SignalingGame
from dp import Contingency
from validate import InputError
from validate.contingency_env import ContingencyEnv
from validate.signaling_env import SENDER, env

contingency = partial(gymnasium.make, "exactlearn/Contingency-v0", horizon=6)
signaling = partial(env, SignalingGame(3, signals=2))


def test_both_pass_their_librarys_checks():
    render_test(signaling)
    check_env(contingency(render_mode="ansi").unwrapped)  # it makes one in each mode, too


def test_human_mode_prints_each_step_and_round(capsys):
    world = contingency(model=Contingency(self_steps=2, interrupt=False), render_mode="human")
    world.reset(seed=1)
    for action in (1, 1, 0):  # it may not vocalize again so soon
        observation, *_, info = world.step(action)
    heard = "heard a sound" if observation[0] else "heard nothing"
    game = signaling(render_mode="human")
    game.reset(seed=1)
    state = game.observe(SENDER)
    game.step(1)
    game.step(2)
    assert capsys.readouterr().out.splitlines() == [
        "step 0 of 6: start; P(agent) = 0.500",
        "step 1 of 6: vocalized; P(agent) = 0.500",
        "step 2 of 6: drowned out; P(agent) = 0.500",
        f"step 3 of 6: {heard}; P(agent) = {info['posterior']:.3f}",
        f"round 1: state {state}, signal 1, action 2",
    ]


@pytest.mark.parametrize("make", [contingency, signaling])
def test_frames_have_one_size_and_follow_the_play(make):
    world = make(render_mode="rgb_array")
    world.reset(seed=1)
    before = world.render()
    world.step(1)
    world.step(0)
    assert before.shape == world.render().shape == (320, 640, 3)
    assert not np.array_equal(before, world.render())


@pytest.mark.parametrize("make", [ContingencyEnv, signaling])
def test_another_mode_is_refused(make):
    with pytest.raises(InputError, match="render_mode must be"):
        make(render_mode="video")
