"""What users type or pass by mistake."""

from fractions import Fraction as F

import numpy as np
import pytest

import analysis
from analysis import InputError, RothErev, SignalingGame, TooLargeError

PAIR = np.eye(2), np.eye(2)


@pytest.mark.parametrize(
    "text",
    ["[0.1, 0.9]", " (1/10, 9/10) ", "0.1 0.9", "[0.1 0.9]", "1; 9", "1:9", "(1)/10,(9)/(10)"],
)
def test_a_prior_as_it_is_printed_or_typed(text):
    assert SignalingGame(prior=text).prior == (F(1, 10), F(9, 10))


def test_brackets_of_formulas_are_not_those_of_a_list():
    assert str(SignalingGame(prior="(p), (1 - p)").prior) == "(p, 1 - p)"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,5;2,5", "prior.0. must be a finite number, not '1,5'"),
        ("uniform", "a probability for each"),
        ("[]", "the prior has 0"),
        ("1,1e5000", "factor of 1e1000"),
    ],
)
def test_unclear_priors_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        SignalingGame(prior=text)


def test_a_prior_in_the_place_of_the_states():
    with pytest.raises(InputError, match=r"prior=\[0.1, 0.9\]"):
        SignalingGame([0.1, 0.9])


@pytest.mark.parametrize(
    ("function", "rest"),
    [
        (analysis.success_rate, PAIR),
        (analysis.success_rates, PAIR),
        (analysis.classify, PAIR),
        (analysis.nearest_equilibrium, PAIR),
        (analysis.equilibria, ()),
        (analysis.pure_equilibria, ()),
        (analysis.pure_equilibrium_arrays, ()),
        (analysis.count_pure_equilibria, ()),
        (analysis.mean_field, (RothErev(),)),
    ],
)
def test_a_number_in_the_place_of_the_game(function, rest):
    with pytest.raises(InputError, match="game must be a SignalingGame"):
        function(2, *rest)


def test_text_is_no_switch():
    game, rule = SignalingGame(2), RothErev(0)
    with pytest.raises(InputError, match="exact must be True or False"):
        analysis.expected_learning(game, rule, 3, exact="no")
    with pytest.raises(InputError, match="exact must be True or False"):
        analysis.rounds_to_convention(game, rule, exact="no")


def test_every_round_of_a_very_long_curve_is_refused():
    with pytest.raises(TooLargeError, match="holds up to 2,000,000"):
        analysis.expected_learning(SignalingGame(2), RothErev(0), 10**12, at=range(10**12))
