import dataclasses
from fractions import Fraction

import pytest

import analysis
from analysis import RothErev
from analysis.learning.chain import transitions
from validate.learning.crosscheck import compare_learning
from validate.learning.roth_erev import setting

LEVEL = 1e-5  # over the 50 tests, a new seed would raise a false alarm at most 1 time in 2,000


def first_disagreement():
    found = (c.name for c in compare_learning(runs=30_000, rng=1) if not c.agrees(LEVEL))
    return next(found, "none")


def test_every_kind_of_result_agrees_with_its_simulation():
    comparisons = list(compare_learning(runs=30_000, rng=1))
    assert [c.name for c in comparisons if not c.agrees(LEVEL)] == []
    assert len({c.name for c in comparisons}) == len(comparisons) == 52
    assert [c.tolerance for c in comparisons if c.p_value is None] == [0.002, 0.002]


@pytest.mark.parametrize(
    ("fault", "where"),
    [
        (lambda s: s._replace(weights=s.weights * 1.2), "2 states, discount 1"),
        (lambda s: s._replace(discount=s.discount**1.2), "discount 0."),
        (lambda s: s._replace(cutoff=s.cutoff * (1 + 1e-9)), "cutoff 0.25"),
        (lambda s: s._replace(most_loss=s.most_loss - 1e-12), "failure probability"),
        (lambda s: s._replace(slices=s.slices[:0]), "prior 1,2,5"),
    ],
    ids=["initial weight", "discount", "tie at the cutoff", "tie at the threshold", "prior"],
)
def test_a_fault_in_the_simulator_is_caught(monkeypatch, fault, where):
    right = setting.make_setting
    monkeypatch.setattr(setting, "make_setting", lambda *job: fault(right(*job)))
    assert where in first_disagreement()


def test_a_fault_in_the_exact_chain_is_caught(monkeypatch):
    right = transitions._rows_from_scratch

    def sticky(game):
        for place, (targets, success, scale) in enumerate(right(game)):
            slower = {target: 9 * parts for target, parts in targets.items()}
            slower[place] = slower.get(place, 0) + scale
            yield transitions.TransitionRow(slower, 10 * success, 10 * scale)

    monkeypatch.setattr(transitions, "_rows_from_scratch", sticky)
    assert "discount 0" in first_disagreement()


def test_a_wrong_exact_variance_is_caught(monkeypatch):
    right = analysis.expected_learning

    def wrong(*job, **keywords):
        law = right(*job, **keywords)
        return dataclasses.replace(law, variance=law.variance * Fraction(11, 10))

    monkeypatch.setattr(analysis, "expected_learning", wrong)
    assert first_disagreement().startswith("variance")


def test_a_wrong_mean_field_is_caught(monkeypatch):
    right = analysis.mean_field

    def never_forgets(game, rule):
        return right(game, RothErev(sender=rule.sender, receiver=rule.receiver))

    monkeypatch.setattr(analysis, "mean_field", never_forgets)
    assert first_disagreement().startswith("mean field")
