import copy
import pickle
from fractions import Fraction as F

import numpy as np
import pytest
import sympy

from analysis import InputError, RothErev, SignalingGame


@pytest.mark.parametrize(
    ("rule", "row", "choice", "payoff", "after"),
    [
        (RothErev(), [1, 1], 1, 1, (1, 2)),
        (RothErev(), [1, 1], 1, 0, (1, 1)),
        (RothErev(0.9), [1, 2], 0, 1, (F(19, 10), F(9, 5))),
        (RothErev(0.9), [1, 2], 0, 0, (F(9, 10), F(9, 5))),
        (RothErev(0), [3, 1], 1, 1, (0, 1)),
        (RothErev(0), [3, 1], 1, 0, (0, 0)),
        (RothErev(0.5, cutoff=0.25), [F(1, 2), F(2, 5), F(2, 5)], 2, 1, (F(1, 4), 0, 1)),
        (RothErev(0.5, cutoff=1e-300), np.array([1e-300, 1.0]), 1, 1, (0.0, 1.5)),
        (RothErev(0.5), np.array([1e-300, 1.0]), 1, 1, (5e-301, 1.5)),
        (RothErev(0.5, cutoff=0), [F(1, 10**400)], 0, 0, (F(1, 2 * 10**400),)),
    ],
)
def test_update(rule, row, choice, payoff, after):
    assert rule.update(row, choice, payoff) == after


def test_update_of_formulas():
    d, w = sympy.symbols("d w")
    assert RothErev("d").update([w, 0, 1], 0, 1) == (d * w + 1, 0, d)


def test_initial_weights():
    rule = RothErev(initial_weight=0.5, sender=np.array([[2, 1, 0], [1, 1, 1]]))
    sender, receiver = rule.initial_weights(SignalingGame(2, signals=3))
    assert sender == ((2, 1, 0), (1, 1, 1))
    assert receiver == ((F(1, 2),) * 2,) * 3
    with pytest.raises(InputError, match="sender must be 3 x 3"):
        rule.initial_weights(SignalingGame(3))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"discount": 1.1}, "discount must be from 0 to 1"),
        ({"discount": -0.1}, "discount must be from 0 to 1"),
        ({"discount": float("nan")}, "discount must be a finite"),
        ({"discount": True}, "discount must be a finite"),
        ({"initial_weight": -1}, "initial_weight must not be negative"),
        ({"cutoff": 1}, "below 1"),
        ({"cutoff": -1}, "at least 0"),
        ({"cutoff": 0.1, "initial_weight": 0.1}, "below every positive initial weight"),
        ({"cutoff": 0.1, "receiver": [[1, 0.01]]}, "below every positive initial weight"),
        ({"sender": [[1, -1]]}, r"sender\[0\]\[1\]"),
    ],
)
def test_bad_rules_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        RothErev(**arguments)


def test_a_choice_outside_the_row_is_refused():
    with pytest.raises(InputError, match="choice"):
        RothErev().update([1, 1], -1, 1)


@pytest.mark.parametrize(
    "rule", [RothErev(), RothErev("d", cutoff=0), RothErev(0.3, cutoff="1/7", sender=[[1, 2]])]
)
def test_a_rule_survives_every_round_trip(rule):
    copies = copy.deepcopy(rule), pickle.loads(pickle.dumps(rule)), RothErev(**rule.to_dict())
    assert {*copies, eval(repr(rule))} == {rule}
