import pickle
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis import (
    InputError,
    RothErev,
    SignalingGame,
    classify,
    nearest_equilibrium,
    success_rate,
    success_rates,
)

GAME = SignalingGame(prior="1,2,4", signals=2)
SENT, HEARD = np.array([[900, 1], [2, 700], [1, 800]]), np.array([[900, 1, 2], [1, 3, 900]])
STATES, SIGNALS = ["red", "green", "blue"], ["kiki", "bouba"]
SENDER, RECEIVER = pd.DataFrame(SENT, STATES, SIGNALS), pd.DataFrame(HEARD, SIGNALS, STATES)
RATE = sum(
    F(p, 7) * F(int(SENT[t, s]), int(SENT[t].sum())) * F(int(HEARD[s, t]), int(HEARD[s].sum()))
    for t, p in enumerate((1, 2, 4))
    for s in range(2)
)


@given(st.permutations(SIGNALS), st.permutations(SIGNALS), st.permutations(STATES))
def test_the_order_of_labelled_rows_and_columns_changes_nothing(sent, heard, actions):
    pair = SENDER[sent], RECEIVER.loc[heard, actions]
    assert success_rate(GAME, *pair) == classify(GAME, *pair).success_rate == RATE
    assert success_rates(GAME, *pair) == pytest.approx(float(RATE))
    assert nearest_equilibrium(GAME, *pair) == nearest_equilibrium(GAME, SENT, HEARD) is not None
    stacks = [SENDER, pair[0].loc[actions]], [pair[1], RECEIVER]
    assert success_rates(GAME, *stacks) == pytest.approx([float(RATE)] * 2)


@pytest.mark.parametrize(
    ("sender", "receiver"),
    [
        (SENDER, HEARD),
        (SENDER, pd.DataFrame(HEARD)),
        (pd.DataFrame(SENT).iloc[::-1, ::-1], HEARD),
        (pd.DataFrame(SENT), pd.DataFrame(HEARD, [1, 2], ["V1", "V2", "V3"]).iloc[::-1, ::-1]),
        (SENDER, RECEIVER.set_axis(["stop", "go", "wait"], axis=1).sort_index()),
        (SENDER.assign(Total=SENT.sum(axis=1)), RECEIVER.sort_index(axis=1)),
    ],
)
def test_positions_count_where_labels_say_nothing_else(sender, receiver):
    assert success_rate(GAME, sender, receiver) == RATE


@pytest.mark.parametrize("function", [success_rate, classify, success_rates, nearest_equilibrium])
@pytest.mark.parametrize(
    ("receiver", "message"),
    [
        (RECEIVER.rename(index={"kiki": "kikki"}), r"\(kiki\) and .* \(kikki\) almost match"),
        (RECEIVER.rename(columns=str.upper), "states .* actions .* almost match"),
        (RECEIVER.set_axis(["red", "red", "blue"], axis=1), "each once"),
        (RECEIVER.T, "transpose it"),
        (RECEIVER[["red", "blue"]], "must be 2 x 3"),
    ],
)
def test_labels_that_do_not_match_are_refused(function, receiver, message):
    with pytest.raises(InputError, match=message):
        function(GAME, SENDER, receiver)


def test_a_rule_keeps_the_labels_of_its_starting_weights():
    rule = RothErev(sender=SENDER, receiver=RECEIVER.sort_index().sort_index(axis=1))
    assert rule == RothErev(sender=SENT, receiver=HEARD, state_names=STATES, signal_names=SIGNALS)
    assert eval(repr(rule)) == pickle.loads(pickle.dumps(rule)) == rule
    assert RothErev(receiver=RECEIVER).state_names == tuple(STATES)
    assert RothErev(sender=pd.DataFrame(SENT)) == RothErev(sender=SENT) != RothErev(sender=SENDER)
    with pytest.raises(InputError, match="must be 3 different labels"):
        RothErev(sender=SENT, state_names=SIGNALS)
    with pytest.raises(InputError, match="need a sender or a receiver"):
        RothErev(state_names=STATES)
