import copy
import pickle
from fractions import Fraction as F

import numpy as np
import pytest
import sympy
from hypothesis import given

from analysis import InputError, SignalingGame, TooLargeError
from tests.analysis import plain_game as plain

p, q = sympy.symbols("p q")


@pytest.mark.parametrize(
    ("prior", "weights"),
    [
        ([0.06, 0.94], [6, 94]),
        ([0.1] * 10, [1] * 10),
        ([1 / 3] * 3, [1] * 3),
        (np.full(7, 1 / 7), [1] * 7),
        (np.full(3, 1 / 3, dtype=np.float32), [1] * 3),
        (np.float32([0.1, 0.9]), [1, 9]),
        (["1/3", F(2, 3)], [1, 2]),
        ("1,1,8", [1, 1, 8]),
        (np.array([1.0, 1.0, 8.0]), [1, 1, 8]),
        (np.uint8([200, 100]), [2, 1]),
        (range(1, 4), [1, 2, 3]),
        ([0.9, 1 - 0.9], [9, 1]),
        ([0.999, 1 - 0.999], [999, 1]),
        ([1 / 6, "1/3", 0.5], [1, 2, 3]),
        ("0.333333, 0.333333, 0.333333", [1, 1, 1]),
        ([0.123456789012345, 0.876543210987655], [123456789012345, 876543210987655]),
        (sympy.Matrix([sympy.Rational(1, 4), 0.75]), [1, 3]),
        ("333333333333,333333333333,333333333334", [333333333333, 333333333333, 333333333334]),
    ],
)
def test_priors_are_read_exactly(prior, weights):
    assert SignalingGame(prior=prior).prior == tuple(F(w, sum(weights)) for w in weights)


def test_dirichlet_draws():
    for draw in np.random.default_rng(1).dirichlet(np.ones(5), 50):
        game = SignalingGame(prior=draw)
        assert sum(game.prior) == 1
        np.testing.assert_allclose(game.float_prior, draw, atol=1e-15)


@pytest.mark.parametrize(
    ("prior", "expected"),
    [
        ("p, 1 - p", (p, 1 - p)),
        ([p, p, q], (p, p, q)),
        ("p, p, 1-2p", (p, p, 1 - 2 * p)),
        ("p^2, 2p(1-p), (1-p)**2", (p**2, 2 * p * (1 - p), (1 - p) ** 2)),
        ([0.5 * p, 0.5 * p, 1 - p], (p / 2, p / 2, 1 - p)),
        ("lambda, E", sympy.symbols("lambda E")),
    ],
)
def test_symbolic_priors(prior, expected):
    assert SignalingGame(prior=prior).prior == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"prior": [0.3, 0.3, 0.3]}, "sums to 0.9,"),
        ({"prior": "1/3,1/3"}, "sums to 2/3,"),
        ({"prior": [0.5, 0, 0.5]}, r"prior\[1\] must be positive"),
        ({"prior": [1.5, -0.5]}, r"prior\[1\] must be positive"),
        ({"prior": [np.nan, 1]}, r"prior\[0\] must be a finite"),
        ({"prior": "1,nan"}, r"prior\[1\] must be a finite"),
        ({"prior": "1,,2"}, r"prior\[1\] must be a finite"),
        ({"prior": "1/0,2"}, r"prior\[0\] must be a finite"),
        ({"prior": "print(1),2"}, r"prior\[0\] must be a finite"),
        ({"prior": "9^9^9^9,2"}, r"prior\[0\] must be a finite"),
        ({"prior": [sympy.sqrt(2), 1]}, "must be a rational number"),
        ({"prior": "p, 1/2"}, "sums to p \\+ 1/2"),
        ({"prior": [1]}, "at least 2 states"),
        ({"prior": 3}, "must be a list"),
        ({"states": 1}, "states must be at least 2"),
        ({"states": 2.5}, "states must be an integer"),
        ({"states": 3, "prior": "1,2"}, "the prior has 2 entries"),
        ({"states": 3, "signals": 0}, "signals must be at least 1"),
        ({}, "number of states or a prior"),
    ],
)
def test_bad_games_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        SignalingGame(**arguments)


@pytest.mark.parametrize(
    ("prior", "threshold"),
    [
        ([1] * 2, "0.75"),
        ([1] * 3, "5/6"),
        ([0.3, 0.3, 0.4], "0.85"),
        ([0.25, 0.25, 0.5], "0.875"),
        ([0.2, 0.2, 0.6], "0.9"),
        ([0.1, 0.1, 0.8], "0.95"),
        ([1] * 4, "0.875"),
        ([1] * 8, "0.9375"),
        (range(1, 9), "71/72"),
        ([1] * 16, "0.96875"),
        ([1] * 32, "0.984375"),
    ],
)
def test_thresholds_of_the_papers_table(prior, threshold):
    assert SignalingGame(prior=prior).threshold == F(threshold)


@given(plain.games(most_states=5, most_signals=3))
def test_threshold_is_halfway_to_the_next_pure_rate(game):
    rates = sorted({sum(game.prior[t] for t in set(a)) for _, a in plain.pure_pairs(game)})
    assert game.best_success_rate == rates[-1]
    assert game.threshold == sum(rates[-2:]) / len(rates[-2:])


@pytest.mark.parametrize("signals", [1, 2, 3])
def test_symbolic_threshold_agrees_with_numbers(signals):
    symbolic = SignalingGame(prior="a,b,c", signals=signals)
    for weights in ("1,1,1", "11,10,10", "1,5,2", "2,2,1"):
        game = SignalingGame(prior=weights, signals=signals)
        values = dict(zip(symbolic.prior, map(sympy.Rational, game.prior), strict=True))
        assert symbolic.threshold.xreplace(values) == game.threshold


def test_games_are_values():
    game = SignalingGame(prior="p, 1 - p", signals=3)
    assert pickle.loads(pickle.dumps(game)) == copy.deepcopy(game) == game
    assert len({SignalingGame(2), SignalingGame(prior=[0.5, 0.5]), game}) == 2
    assert game.to_dict() == {"states": 2, "signals": 3, "prior": ["p", "1 - p"]}


def test_gambit_file(tmp_path):
    text = SignalingGame(prior="9,1", signals=1).to_efg(tmp_path / "game.efg")
    assert (tmp_path / "game.efg").read_text() == text
    assert text.splitlines()[3:] == [
        'c "" 1 "Nature" { "state 0" 9/10 "state 1" 1/10 } 0',
        'p "" 1 1 "state 0" { "signal 0" } 0',
        'p "" 2 1 "signal 0" { "action 0" "action 1" } 0',
        't "" 1 "success" { 1, 1 }',
        't "" 2 "failure" { 0, 0 }',
        'p "" 1 2 "state 1" { "signal 0" } 0',
        'p "" 2 1 "signal 0" { "action 0" "action 1" } 0',
        't "" 2 "failure" { 0, 0 }',
        't "" 1 "success" { 1, 1 }',
    ]
    with pytest.raises(InputError, match="prior of numbers"):
        SignalingGame(prior="p,q").to_efg()
    with pytest.raises(TooLargeError, match="128 states"):
        SignalingGame(129).to_efg()


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("¼,¾", "1,3"),
        ("⅓ ⅔", "1,2"),
        ("p², 1-p²", "p^2, 1-p^2"),
        ("½p, 1-½p", "p/2, 1-p/2"),
        ("1½-p, p-½", "3/2-p, p-1/2"),
        ("p⁻¹, 1-p⁻¹", "1/p, 1-1/p"),
    ],
)
def test_a_word_processors_signs_are_numbers_and_not_symbols(typed, plain):
    assert SignalingGame(prior=typed) == SignalingGame(prior=plain)


@pytest.mark.parametrize("prior", ["①,②", "pⁿ,qⁿ", "pᵃ,q", "Ⅳ,Ⅵ"])
def test_other_numerals_are_no_symbols(prior):
    with pytest.raises(InputError, match=r"prior\[0\]"):
        SignalingGame(prior=prior)


@pytest.mark.parametrize("prior", ["2+p^2,-1-p^2", "p,-p,1", "p-q,q-p,1", "1+p*q,-p,-q,p+q-p*q"])
def test_a_prior_that_is_never_positive_is_refused(prior):
    with pytest.raises(InputError, match="positive"):
        SignalingGame(prior=prior)


@pytest.mark.parametrize("prior", ["p₁,p₂", "1+p,-p", "p-1000,1001-p", "1e6p,1-1e6p", "pq-5,6-pq"])
def test_a_prior_that_is_positive_somewhere_is_accepted(prior):
    assert SignalingGame(prior=prior).is_symbolic


@pytest.mark.parametrize("entry", ["(p+q+r+s+t)^100", "((p^100)^100)^100", "1/(p+q+r)^99"])
def test_a_formula_too_large_to_multiply_out_is_refused(entry):
    with pytest.raises(TooLargeError, match="too large a formula"):
        SignalingGame(prior=f"{entry}, p")
