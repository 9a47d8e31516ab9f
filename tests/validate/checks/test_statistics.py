"""The replay, the likelihood and the e-values, against their definitions."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.stats import chi2

from analysis import RothErev
from tests.validate.plain_learners import logged, plain
from validate import Outcome, check_log
from validate.checks.evidence.combined import gather_evidence
from validate.checks.evidence.e_values import log_evidence
from validate.fitting.likelihood import Likelihood, derivatives_at
from validate.reading.runs import rounds_of
from validate.replay.history import GameHistory
from validate.replay.roth_erev import RuleVariant, replay

ROUNDS = st.tuples(st.integers(0, 1), st.integers(0, 2), st.integers(0, 1))
RUNS = st.lists(st.lists(ROUNDS, min_size=1, max_size=25), min_size=1, max_size=3)


def history_of(runs, signals=3):
    rounds = rounds_of(np.array([len(run) for run in runs]))
    columns = np.concatenate(runs).T.astype(np.int32, order="C")
    return GameHistory(rounds, *columns, range(2), range(signals), str)


def chances_by_definition(history, rule):
    for t, (row, choice) in enumerate(zip(history.situations, history.choices, strict=True)):
        if history.rounds[t] == 0:
            weights = [[rule.initial_weight] * history.start.shape[1] for _ in history.start]
        total = sum(weights[row])
        yield weights[row][choice] / total if total else Fraction(1, len(weights[row]))
        weights[row] = rule.update(weights[row], int(choice), int(history.payoffs[t]))


@settings(max_examples=50)
@given(RUNS, st.sampled_from([0, 0.01, 0.5, 0.9, 1]), st.sampled_from([0, 0.1, 1, 30]))
def test_replay_and_likelihood_follow_the_rule(runs, discount, weight):
    rule = RothErev(discount, initial_weight=weight)
    for player in history_of(runs).players(rule):
        expected = np.array(list(chances_by_definition(player.history, rule)), float)
        (stretch,) = replay(player.history, RuleVariant(float(discount), 1e-300))
        np.testing.assert_allclose(stretch.chances, expected, rtol=1e-12)
        likelihood = Likelihood(player.history, expected > 0)
        value = (
            likelihood.at((math.log(discount), 0)) if discount else likelihood.at_discount_zero()
        )
        assert value == pytest.approx(np.log(expected[expected > 0]).sum())


@settings(max_examples=25)
@given(RUNS, st.floats(-3, -0.01), st.floats(-3, 3))
def test_derivatives_match_differences(runs, first, second):
    players = history_of(runs).players(RothErev())
    both = [Likelihood(p.history, np.ones(len(p.history.rounds), bool)) for p in players]
    point = np.array([first, second])
    here = derivatives_at(both, point)
    for axis, step in enumerate(1e-5 * np.eye(2)):
        up, down = derivatives_at(both, point + step), derivatives_at(both, point - step)
        assert (up.value - down.value) / 2e-5 == pytest.approx(here.gradient[axis], abs=1e-4)
        assert (up.gradient - down.gradient) / 2e-5 == pytest.approx(here.hessian[axis], abs=1e-4)


def float_likelihood(rows, discount, weight):
    value, weights = 0.0, {}
    for row in rows:
        for seen, chosen in ("state", "signal"), ("signal", "action"):
            key = row["run"], seen, row[seen]
            old = weights.get(key, [weight] * 3)
            value += math.log(old[row[chosen]] / sum(old))
            weights[key] = [w * discount for w in old]
            weights[key][row[chosen]] += row["reward"]
    return value


def test_the_fit_and_its_intervals_match_a_plain_search():
    rows = logged(plain(discount=0.7, initial_weight=2.0), runs=10, rounds=40)
    fit = check_log(rows, RothErev(0.2), level=0.05).fit
    assert fit.choices == 800

    def best(function, low, high):
        return -minimize_scalar(lambda x: -function(x), bounds=(low, high)).fun

    def over_weights(discount):
        return best(lambda weight: float_likelihood(rows, discount, weight), 0.1, 20)

    def over_discounts(weight):
        return best(lambda discount: float_likelihood(rows, discount, weight), 0.1, 1)

    top = float_likelihood(rows, fit.discount, fit.initial_weight)
    assert fit.log_likelihood == pytest.approx(top)
    assert best(over_weights, 0.1, 1) == pytest.approx(top, abs=1e-4)
    ends = [*map(over_weights, fit.discount_interval)]
    ends += map(over_discounts, fit.initial_weight_interval)
    assert ends == pytest.approx([top - chi2.isf(0.05, 1) / 2] * 4, abs=0.01)


def test_the_fit_does_not_depend_on_the_rule_under_test():
    rows = logged(plain(discount=0.5), runs=4, rounds=4000, signals=2)
    rules = RothErev(0), RothErev(0.5), RothErev(1, initial_weight=50), RothErev(initial_weight=0)
    fits = [check_log(rows, rule).fit for rule in rules]
    assert len({fit.choices for fit in fits}) == 1
    assert fits[0].choices < 2 * len(rows)
    assert [fit.discount for fit in fits] == pytest.approx([fits[1].discount] * 4, abs=1e-3)
    assert fits[1].discount_interval[0] < 0.5 < fits[1].discount_interval[1]


@given(st.lists(st.floats(0, 1), min_size=1, max_size=7))
def test_a_count_is_an_e_value(chances):
    p = np.array(chances)
    events = np.array(list(itertools.product([0, 1], repeat=len(p))))
    sums = len(p), events.sum(axis=1), (events - p).sum(axis=1), (p * (1 - p)).sum()
    evidence = log_evidence(np.column_stack(np.broadcast_arrays(*sums)))
    likelihood = np.where(events, p, 1 - p).prod(axis=1)
    assert likelihood @ np.exp(evidence) <= 1 + 1e-9


ERRORS = st.sampled_from([-1e-5, -2e-7, 2e-7, 1e-5])  # the ends of the range of margins


@given(st.lists(st.tuples(st.floats(0, 1), ERRORS), min_size=1, max_size=7))
def test_a_count_is_an_e_value_if_the_chances_are_off_within_the_margin(pairs):
    p, errors = np.array(pairs).T
    events = np.array(list(itertools.product([0, 1], repeat=len(p))))
    sums = len(p), events.sum(axis=1), (events - p).sum(axis=1), (p * (1 - p)).sum()
    evidence = log_evidence(np.column_stack(np.broadcast_arrays(*sums)), abs(errors).sum())
    true = (p + errors).clip(0, 1)
    assert np.where(events, true, 1 - true).prod(axis=1) @ np.exp(evidence) <= 1 + 1e-9


@pytest.mark.parametrize("discount", [0, 0.5])
def test_every_test_is_an_e_value_over_all_possible_logs(discount):
    rule, means, total = RothErev(discount), 0, 0
    for choices in itertools.product([0, 1], repeat=8):
        rounds = list(zip((0, 1, 0, 0), choices[:4], choices[4:], strict=True))
        game_history = history_of([rounds[:1], rounds[1:]], signals=2)
        players = game_history.players(rule)
        chance = math.prod(c for p in players for c in chances_by_definition(p.history, rule))
        if chance:
            total += chance
            means += float(chance) * np.exp(
                [f.evidence for f in gather_evidence(game_history, rule).e_values]
            )
    assert total == 1
    assert np.max(means) <= 1 + 1e-9


def test_runs_may_stop_when_the_players_agree():
    def until_five_successes(rows):
        for _, run in itertools.groupby(rows, lambda row: row["run"]):
            streak = 0
            for row in run:
                if streak < 5:
                    streak = streak + 1 if row["reward"] else 0
                    yield row

    rows = list(until_five_successes(logged(runs=400, rounds=100)))
    assert check_log(rows, RothErev(0.9)).outcome is Outcome.PASSED
