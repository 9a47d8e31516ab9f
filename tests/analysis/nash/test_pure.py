import math
import pickle
from collections import Counter
from fractions import Fraction as F
from itertools import islice, product

import pytest
import sympy
from hypothesis import given, settings

from analysis import (
    SignalingGame,
    TooLargeError,
    classify,
    count_pure_equilibria,
    pure_equilibria,
    pure_equilibrium_arrays,
)
from tests.analysis import plain_game as plain

COUNTS = {
    "2": {"1/2": 4, "1": 2},
    "9,1": {"9/10": 2, "1": 2},
    "3": {"1/3": 9, "2/3": 72, "1": 6},
    "1,1,8": {"4/5": 3, "9/10": 48, "1": 6},
    "3 states, 2 signals": {"1/3": 6, "2/3": 12},
    "2 states, 3 signals": {"1/2": 6, "1": 12},
    "4": {"1/4": 16, "1/2": 1152, "3/4": 864, "1": 24},
    "5": {"1/5": 25, "2/5": 12800, "3/5": 48600, "4/5": 9600, "1": 120},
}


@pytest.mark.parametrize("name", COUNTS)
def test_reference_counts(name):
    game, expected = plain.REFERENCE_GAMES[name], {F(r): n for r, n in COUNTS[name].items()}
    assert count_pure_equilibria(game) == expected
    assert Counter(e.success_rate for e in pure_equilibria(game)) == expected


@pytest.mark.parametrize("prior", ["1,1,1", "1,2,2", "3,1,2"])
def test_the_brute_force_is_itself_right(prior):
    game = SignalingGame(prior=prior, signals=2)
    every = product(product(range(2), repeat=3), product(range(3), repeat=2))
    nash = {pair for pair in every if plain.is_nash(game.prior, *plain.as_matrices(*pair))}
    assert set(plain.pure_pairs(game)) == nash


@settings(max_examples=40)
@given(plain.games())
def test_agrees_with_brute_force(game):
    found = list(pure_equilibria(game))
    assert sorted((e.signals, e.actions) for e in found) == sorted(plain.pure_pairs(game))
    assert count_pure_equilibria(game) == Counter(e.success_rate for e in found)
    signals, actions = pure_equilibrium_arrays(game)
    assert signals.tolist() == [list(e.signals) for e in found]
    assert actions.tolist() == [list(e.actions) for e in found]
    stable = [e for e in found if e.stability != "unstable"]
    assert list(pure_equilibria(game, stable_only=True)) == stable
    assert count_pure_equilibria(game, True) == Counter(e.success_rate for e in stable)
    for e in found[:: len(found) // 10 + 1]:
        result = classify(game, *e)
        assert (e.success_rate, e.kind, e.stability) == (
            result.success_rate,
            result.kind,
            result.stability,
        )


@pytest.mark.parametrize("weights", ["1,1,1", "1,1,8", "1,2,3", "2,1,2"])
def test_symbolic_conditions(weights):
    symbolic, game = SignalingGame(prior="a,b,c"), SignalingGame(prior=weights)
    values = dict(zip(symbolic.prior, map(sympy.Rational, game.prior), strict=True))
    holding = [e for e in pure_equilibria(symbolic) if e.condition.xreplace(values)]
    assert {(e.signals, e.actions, F(e.success_rate.xreplace(values))) for e in holding} == {
        (e.signals, e.actions, e.success_rate) for e in pure_equilibria(game)
    }


def test_large_games():
    first = list(islice(pure_equilibria(SignalingGame(prior=range(1, 41))), 3))
    assert [e.success_rate for e in first] == [1, 1, 1]
    assert pickle.loads(pickle.dumps(first)) == first
    counts = count_pure_equilibria(SignalingGame(32))
    assert (counts[1], counts[F(1, 32)]) == (math.factorial(32), 32 * 32)
    with pytest.raises(TooLargeError, match="go through them"):
        pure_equilibrium_arrays(SignalingGame(200))
    with pytest.raises(TooLargeError, match="20 of any prior"):
        count_pure_equilibria(SignalingGame(prior=[2**k for k in range(40)]))


def test_long_batches_are_made_lazily_in_the_same_order(monkeypatch):
    game = SignalingGame(prior="1,1,2", signals=4)
    at_once = list(pure_equilibria(game))
    monkeypatch.setattr("analysis.nash.lewis.pure._MOST_AT_ONCE", 0)
    assert list(pure_equilibria(game)) == at_once
    assert next(pure_equilibria(SignalingGame(40, signals=20))).success_rate == 0.5
