import math

import numpy as np
import pytest

from analysis import InputError, SignalingGame, equilibria, nearest_equilibrium
from tests.analysis import plain_game as plain


@pytest.mark.parametrize("name", ["2", "9,1", "3", "1,1,8", "3 states, 2 signals", "4"])
def test_finds_a_noisy_example_in_its_own_labels(name):
    game, rng = plain.REFERENCE_GAMES[name], np.random.default_rng(1)
    for family in equilibria(game):
        *_, copy = family.labelled_copies()
        pair = (np.array(m, dtype=float) + rng.uniform(0, 0.002, m.shape) for m in copy.example)
        found = nearest_equilibrium(game, *(1000 * weights for weights in pair))
        assert found == family
        assert (found.meanings, found.copies) == (copy.meanings, family.copies)


def test_tolerance_bounds_the_distance():
    game, pair = SignalingGame(2), ([[98, 2], [0, 1]], np.eye(2))
    assert nearest_equilibrium(game, *pair) is None
    assert nearest_equilibrium(game, *pair, tolerance=0.02).kind == "signaling"
    assert nearest_equilibrium(game, np.eye(2), np.eye(2), tolerance=0).kind == "signaling"


def test_a_link_may_be_fainter_than_the_tolerance():
    # State 1 could not send the second signal so often if state 0 never did.
    game = SignalingGame(prior="9,1")
    found = nearest_equilibrium(game, [[995, 5], [96, 4]], [[1, 0], [1, 0]])
    assert (found.meanings, found.stability) == ("0 | 0", "neutral")


def test_near_ties_are_decided_exactly():
    game = SignalingGame(prior="333333333333,333333333333,333333333334")
    assert nearest_equilibrium(game, *plain.FIG_2B) is None


def test_games_too_large_to_list():
    sender, receiver = np.eye(32), np.eye(32)
    sender[[0, 1], :2], sender[2, :3] = [1, 0], [0, 1, 1]
    receiver[0, :2], receiver[1, :3] = [1, 3], [0, 0, 1]
    found = nearest_equilibrium(SignalingGame(32), sender + 1e-5, receiver + 1e-5)
    assert (found.success_rate * 32, found.stability) == (31, "neutral")
    assert found.copies == math.factorial(32) ** 2 // (4 * math.factorial(29))


@pytest.mark.parametrize("tolerance", [-0.1, 0.5, math.nan, None])
def test_bad_tolerance(tolerance):
    with pytest.raises(InputError, match="tolerance"):
        nearest_equilibrium(SignalingGame(2), np.eye(2), np.eye(2), tolerance)
