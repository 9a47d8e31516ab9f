import pickle
from fractions import Fraction as F

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from analysis import InputError, SignalingGame, classify, success_rate, success_rates
from tests.analysis import plain_game as plain

FORMS = [
    lambda rows: rows,
    lambda rows: tuple(map(tuple, rows)),
    lambda rows: [[F(x, 7) for x in row] for row in rows],
    lambda rows: [[str(x) for x in row] for row in rows],
    lambda rows: np.asfortranarray(rows, dtype=np.float32),
    lambda rows: np.array(rows, dtype=np.float16),
    lambda rows: np.array(rows, dtype=np.uint8) * 200,
    lambda rows: np.array(rows, dtype=bool),
    lambda rows: np.array(rows) * 1e308,
    lambda rows: np.array(rows) * 5e-324,
    sympy.Matrix,
]


@st.composite
def pairs(draw, weights=(0, 0, 1, 1, 2)):
    game = draw(plain.games(3, 3))

    def matrix(rows, columns):
        return [[draw(st.sampled_from(weights)) for _ in range(columns)] for _ in range(rows)]

    return game, matrix(game.states, game.signals), matrix(game.signals, game.states)


@pytest.mark.parametrize("form", FORMS)
def test_fig_2b_in_any_form(form):
    pair = list(map(form, plain.FIG_2B))
    result = classify(SignalingGame(3), *pair)
    assert (result.success_rate, result.kind) == (F(2, 3), "partial-pooling")
    assert (result.is_equilibrium, result.stability, result.witness) == (True, "neutral", None)
    for given_matrix, rows in zip(pair, plain.FIG_2B, strict=True):
        assert np.array_equal(given_matrix, form(rows))


def test_floats_are_the_numbers_they_stand_for():
    game = SignalingGame(prior="1,2")
    assert success_rate(game, [[0.1, 0.2], [0.7, 1 - 0.7]], np.eye(2)) == F(1, 9) + F(1, 5)
    assert success_rate(game, [[1 / 7, 6 / 7], [0, 1]], np.eye(2)) == F(5, 7)
    assert not classify(game, [[1, 1e-300], [0, 1]], np.eye(2)).is_equilibrium


@given(pairs())
def test_agrees_with_the_plain_game(case):
    game, sender, receiver = case
    sigma, rho = plain.fractions(sender), plain.fractions(receiver)
    rate, result = plain.rate(game.prior, sigma, rho), classify(game, sender, receiver)
    assert success_rate(game, sender, receiver) == result.success_rate == rate
    assert success_rates(game, sender, receiver) == pytest.approx(float(rate), abs=1e-15)
    assert result.is_equilibrium == plain.is_nash(game.prior, sigma, rho)
    if result.is_equilibrium:
        assert result.kind == plain.kind(game.prior, rate)
        assert result.stability == plain.stability(game.prior, sigma, rho)
        return
    assert result.kind is result.stability is None
    deviation = result.witness
    matrix = sigma if deviation.player == "sender" else rho
    matrix[deviation.situation] = plain.unit(len(matrix[0]), deviation.choice)
    assert plain.rate(game.prior, sigma, rho) - rate == deviation.gain > 0


def test_a_learners_tiny_weights_stay_exact_and_print():
    rng = np.random.default_rng(1)
    pair = 10 * np.eye(12) + rng.random((2, 12, 12)) * 1e-290
    result = classify(SignalingGame(12), *pair)
    assert 0 < 1 - result.success_rate < 1e-280
    assert "success_rate=~1.0000" in repr(pickle.loads(pickle.dumps(result)))
    assert result.to_dict()["success_rate"] == 1.0


def test_stacks_broadcast_and_survive_extreme_weights():
    senders = np.array([np.eye(2) * 5e-324, np.full((2, 2), 1.7e308), np.zeros((2, 2))])
    receivers = np.array([np.eye(2), np.eye(2)[::-1]])[:, None]
    assert success_rates(SignalingGame(2), senders, receivers).tolist() == [
        [1, 0.5, 0.5],
        [0, 0.5, 0.5],
    ]


def test_payoffs_a_trillionth_apart_are_told_apart():
    game = SignalingGame(prior="333333333333,333333333333,333333333334")
    pooled = [[1, 0, 0]] * 3
    assert classify(game, pooled, [[0, 0, 1]] * 3).is_equilibrium
    assert classify(game, pooled, pooled).witness.gain == F(1, 10**12)


@pytest.mark.parametrize("function", [success_rate, classify, success_rates])
@pytest.mark.parametrize(
    ("receiver", "message"),
    [
        (np.ones((3, 2)), r"receiver must be 2 x 3 .* not 3 x 2"),
        ([[1, 1, 1], [1, -1, 1]], r"receiver\[1.*1\] must .*negative"),
        ([[1, 1, 1], [1, 1, np.nan]], r"receiver\[1.*2\] must be .*finite"),
        ([[1, 1, 1], [1, 1]], "receiver"),
        ([1, 1, 1], "receiver"),
        (np.ones((2, 3)) * 1j, "receiver"),
        (None, "receiver"),
    ],
)
def test_bad_matrices_are_refused(function, receiver, message):
    with pytest.raises(InputError, match=message):
        function(SignalingGame(3, signals=2), np.ones((3, 2)), receiver)


def test_symbolic_rates():
    p, x, y = sympy.symbols("p x y")
    game = SignalingGame(prior="p, 1 - p")
    rate = success_rate(game, [[x, 1], [0, 1]], [[1, 0], ["1 - y", y]])
    assert sympy.cancel(rate - p * (x + 1 - y) / (x + 1) - (1 - p) * y) == 0
    assert success_rate(SignalingGame(prior="a,b,c"), np.eye(3), np.eye(3)) == 1
    assert success_rate(SignalingGame(2), [[x, y], [x, y]], np.eye(2)) == F(1, 2)


def test_symbolic_verdicts():
    sender = [["x", "1 - x", 0], [0, 0, 1], [0, 0, 1]]
    receiver = [[1, 0, 0], [1, 0, 0], [0, "u", "v"]]
    result = classify(SignalingGame(3), sender, receiver)
    assert (result.is_equilibrium, result.stability) == (True, "neutral")
    result = classify(SignalingGame(prior="a,b,c"), sender, receiver)
    assert (result.is_equilibrium, str(result.condition)) == (None, "Eq(b, c)")
    assert (result.kind, result.stability) == ("partial-pooling", "neutral")
    result = classify(SignalingGame(2), [["x", "1 - x"], [0, 1]], np.eye(2))
    assert result.is_equilibrium is False
    assert sympy.expand(result.witness.gain - sympy.sympify("(1 - x)/2")) == 0


@given(pairs(weights=(0, 0, 0, 1, 1, "x", "1 - x", "y")), st.integers(1, 3), st.integers(1, 2))
def test_symbolic_condition_agrees_with_numbers(case, quarters, y):
    game, *pair = case
    values = {"x": sympy.Rational(quarters, 4), "y": y}
    sigma, rho = (plain.fractions(sympy.Matrix(matrix).subs(values)) for matrix in pair)
    result = classify(game, *pair)
    assert bool(result.condition.subs(values)) == plain.is_nash(game.prior, sigma, rho)
