import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dp
from tests.dp.plain import PlainContingency, contingencies


@given(contingencies(), st.tuples(*[st.integers(0, 30)] * 4), st.booleans(), st.data())
def test_posterior_and_transitions_follow_the_definition(model, counts, last, data):
    plain, state = PlainContingency(model), (*counts, data.draw(st.integers(1, len(model.moves))))
    assert model.posterior(*counts) == pytest.approx(
        float(plain.posterior(*counts)), rel=1e-11, abs=0
    )
    for action in dp.Action:
        expected = plain.outcomes(state, action if plain.allows(state) else 0, last)
        found = model.transitions(state, action, last=last)
        assert [outcome.state for outcome in found] == [after for _, after, _ in expected]
        numbers = [float(x) for p, _, reward in expected for x in (p, reward)]
        assert [x for p, _, r in found for x in (p, r)] == pytest.approx(numbers, rel=1e-11, abs=0)


@pytest.mark.parametrize(
    "counts", [(3000, 7000, 27500, 62500), (300, 0, 0, 3000), (5, 5, 9, 50000)]
)
@pytest.mark.parametrize("prior", [(1, 1), (3 * 10**11, 7 * 10**11)])
def test_posterior_with_large_counts_and_strong_priors(counts, prior):
    model = dp.Contingency(agent_prior=prior, background_prior=prior)
    expected = float(PlainContingency(model).posterior(*counts))
    assert model.posterior(*counts) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    ("keyword", "value"),
    [
        ("self_steps", 0),
        ("agent_steps", 1.5),
        ("agent_steps", 10**6),
        ("p_present", 1.1),
        ("p_present", float("nan")),
        ("p_present", True),
        ("agent_prior", (0, 1)),
        ("agent_prior", (1, float("inf"))),
        ("agent_prior", "11"),
        ("background_prior", (1, 2, 3)),
        ("background_prior", 1),
        ("interrupt", "no"),
        ("objective", "entropi"),
        ("vocalization_cost", -0.1),
        ("discount", 0),
        ("discount", 1.01),
        ("discount", "1e999999999"),
    ],
)
def test_bad_keywords_are_refused(keyword, value):
    with pytest.raises(dp.InputError, match=keyword):
        dp.Contingency(**{keyword: value})


def test_numbers_are_read_exactly_however_they_are_given():
    spellings = 0.1, "0.1", "1/10", Fraction(1, 10), np.float32(0.1), np.float64(0.1)
    models = {dp.Contingency(p_present=p, agent_prior=np.array([2, 1])) for p in spellings}
    assert [(m.p_present, m.agent_prior) for m in models] == [(Fraction(1, 10), (2, 1))]


@given(contingencies())
def test_a_model_survives_its_repr_its_dict_and_pickling(model):
    assert eval(repr(model), vars(dp)) == model
    assert dp.Contingency(**model.to_dict()) == model
    assert pickle.loads(pickle.dumps(model)) == model
