import functools
import itertools
import json
import math
import pickle
import re
from collections import Counter
from fractions import Fraction as F

import flint
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis import (
    InputError,
    RothErev,
    SignalingGame,
    TooLargeError,
    convention_time,
    expected_learning,
    rounds_to_convention,
)
from analysis.learning.chain import costs as chain_costs
from analysis.learning.chain import float_law
from analysis.learning.chain.transitions import CONVENTION, chain_rows
from analysis.learning.layers import costs as layer_costs
from analysis.learning.layers import forward
from analysis.learning.positions import counting

WSLR = RothErev(discount=0)


def game_of(spec):
    return SignalingGame(spec) if isinstance(spec, int) else SignalingGame(prior=spec)


def shares(row):
    return [w / sum(row) if any(row) else F(1, len(row)) for w in row]


def outcomes(game, rule, sender, receiver):
    """Every (chance, weights afterwards) of one round, straight from the rule."""
    for t, p in enumerate(game.prior):
        for s, sent in enumerate(shares(sender[t])):
            for a, done in enumerate(shares(receiver[s])):
                if sent * done:
                    rows = rule.update(sender[t], s, a == t), rule.update(receiver[s], a, a == t)
                    after = (
                        (*sender[:t], rows[0], *sender[t + 1 :]),
                        (*receiver[:s], rows[1], *receiver[s + 1 :]),
                    )
                    yield p * sent * done, after


def unlumped(game, rule, rounds):
    """The three curves, from every labelled pair of weight matrices."""
    law, columns = {rule.initial_weights(game): F(1)}, []
    onward = functools.cache(lambda weights: list(outcomes(game, rule, *weights)))
    for n in range(rounds + 1):
        following, rates = Counter(), Counter()
        for weights, mass in law.items():
            sigma, rho = (np.array(list(map(shares, matrix))) for matrix in weights)
            rates[(sigma * rho.T).sum(axis=1) @ game.prior] += mass
            for chance, after in onward(weights) if n < rounds else ():
                following[after] += mass * chance
        mean = sum(rate * mass for rate, mass in rates.items())
        variance = sum((rate - mean) ** 2 * mass for rate, mass in rates.items())
        columns.append((mean, variance, sum(m for r, m in rates.items() if r < game.threshold)))
        law = following
    return np.array(columns, object).T


def curves(result):
    curve = result.curve
    return np.array([curve.success_rate, curve.variance, curve.failure_probability])


def assert_matches_enumeration(game, rule, rounds):
    truth = unlumped(game, rule, rounds)
    assert curves(expected_learning(game, rule, rounds, exact=True)).tolist() == truth.tolist()
    floats = curves(expected_learning(game, rule, rounds))
    np.testing.assert_allclose(floats, truth.astype(float), rtol=0, atol=1e-14)


@pytest.mark.parametrize(
    ("spec", "discount", "rates"),
    [
        (2, 1, ["1/2", "73/144", "5327/10368", "2428771/4665600", "70851558269/134369280000"]),
        (2, "1/2", ["1/2", "33/64", "39493/73728", "232938566669/416179814400"]),
        (2, 0, ["1/2", "9/16", "77/128", "649/1024", "5429/8192"]),
        (3, 1, ["1/3", "109/324", "32999/97200", "809119811/2361960000"]),
        ("1,1,8", 0.9, ["1/3", "64738/184815", 0.368066217531988, 0.386592049373027]),
    ],
)
def test_reference_success_rates(spec, discount, rates):
    job = game_of(spec), RothErev(discount), len(rates) - 1
    exact, rounded = expected_learning(*job, exact=True), expected_learning(*job)
    for found, rate in zip(exact.curve.success_rate, rates, strict=True):
        assert found == (F(rate) if isinstance(rate, str) else pytest.approx(rate, rel=1e-13))
    assert rounded.curve.success_rate == pytest.approx([float(F(r)) for r in rates], rel=1e-13)
    assert (type(exact.success_rate), type(rounded.success_rate)) == (F, float)


@st.composite
def small_jobs(draw):
    states, signals = draw(st.sampled_from([(2, 1), (2, 2), (2, 3), (3, 2), (3, 3), (4, 2)]))
    prior = draw(st.lists(st.integers(1, 2), min_size=states, max_size=states))

    def matrix(rows, columns):
        row = st.lists(st.integers(0, 2), min_size=columns, max_size=columns)
        return draw(st.none() | st.lists(row, min_size=rows, max_size=rows))

    rule = RothErev(
        draw(st.sampled_from([0, "1/3", "1/2", 1])),
        initial_weight=draw(st.sampled_from([1, 2, "1/2", 0])),
        cutoff=draw(st.sampled_from([0, 1e-300, 0.3])),
        sender=matrix(states, signals),
        receiver=matrix(signals, states),
    )
    rounds = draw(st.integers(0, 3 if states * signals <= 4 else 2))
    return SignalingGame(prior=prior, signals=signals), rule, rounds


@given(small_jobs())
@settings(max_examples=50)
def test_lumping_changes_nothing(job):
    assert_matches_enumeration(*job)


@pytest.mark.parametrize(
    ("game", "rule", "rounds"),
    [
        (SignalingGame(2), RothErev(), 8),  # with rates exactly at the threshold
        (SignalingGame(2), RothErev(initial_weight=0), 6),
        (SignalingGame(3), RothErev(), 4),
        (SignalingGame(prior="1,2,1", signals=2), RothErev(0.9), 3),
        (SignalingGame(prior="1,2", signals=3), WSLR, 12),
        (SignalingGame(prior="2,1,2", signals=2), WSLR, 12),
        (SignalingGame(2), RothErev(0, sender=[[2, 1], [0, 1]], receiver=[[1, 3], [1, 1]]), 12),
        (SignalingGame(2), RothErev("1e-20"), 3),  # rates that floats cannot tell from it
        (SignalingGame(2), RothErev("1e-200", cutoff=0), 3),  # weights that floats cannot hold
        (SignalingGame(2), RothErev("1e-200"), 3),
    ],
)
def test_longer_runs_match_the_enumeration(game, rule, rounds):
    assert_matches_enumeration(game, rule, rounds)


@pytest.mark.parametrize("discount", [1, 0.9])
def test_threads_do_not_change_a_bit(discount, monkeypatch):
    job = SignalingGame(3), RothErev(discount), 5
    whole = curves(expected_learning(*job))
    monkeypatch.setattr(forward, "_CELLS_AT_ONCE", 500)
    one, three = (curves(expected_learning(*job, n_jobs=n)) for n in (1, 3))
    assert one.tolist() == three.tolist()
    np.testing.assert_allclose(one, whole, atol=1e-15)


@pytest.mark.parametrize(
    ("prior", "discount", "weight", "values"),
    [
        ("1,1", "d", 1, {"d": F(1, 3)}),
        ("p,1-p", 1, 1, {"p": F(1, 4)}),
        ("p,1-p", 0, 1, {"p": F(1, 2)}),
        ("p,q", "1-d", 1, {"p": F(2, 3), "q": F(1, 3), "d": F(9, 10)}),
        ("1,2", 1, "w", {"w": F(1, 10)}),
    ],
)
def test_formulas_give_the_numbers(prior, discount, weight, values):
    game, rule = SignalingGame(prior=prior), RothErev(discount, initial_weight=weight)

    def at(formula):
        return sympy.sympify(formula).subs(values)

    numbers = SignalingGame(prior=list(map(at, game.prior)))
    truth = unlumped(
        numbers, RothErev(at(rule.discount), initial_weight=at(rule.initial_weight)), 2
    )
    assert list(map(at, curves(expected_learning(game, rule, 2)).flat)) == list(truth.flat)


def test_a_formula_is_in_lowest_terms():
    d = sympy.Symbol("d")
    rate = expected_learning(SignalingGame(2), RothErev(d), 1).success_rate
    assert rate == (32 * d**2 + 32 * d + 9) / (2 * d + 1) ** 2 / 16


@pytest.mark.parametrize(
    ("spec", "mean"),
    [
        (2, 14),
        (3, 35691 / 380),
        (4, 679.782112255),
        (5, 6568.10549118),
        (8, 25494242.7325),
        ("1,1,8", 213.921670879952),
        ("1,2,3,4,5", 7357.77725678),
    ],
)
def test_reference_rounds_to_convention(spec, mean):
    assert rounds_to_convention(game_of(spec), WSLR) == pytest.approx(mean, rel=1e-11)


def test_rounds_to_convention_as_fractions():
    means = [rounds_to_convention(SignalingGame(n), WSLR, exact=True) for n in (2, 3, 8)]
    assert means[:2] == [14, F(35691, 380)]
    assert rounds_to_convention(SignalingGame(8), WSLR) == pytest.approx(float(means[2]), rel=1e-13)


@pytest.mark.parametrize(
    ("spec", "rounds", "failure", "error"),
    [
        (3, 100, 0.341625325522194, 1e-13),
        ("1,1,8", 100, 0.648700387955013, 1e-13),
        (7, 10**6, 0.474843218, 1e-9),
        (8, 10**6, 0.961536494, 1e-9),
        (10, 10**6, 0.999927809, 1e-9),
    ],
)
def test_reference_failures_at_discount_0(spec, rounds, failure, error):
    result = expected_learning(game_of(spec), WSLR, rounds)
    assert result.failure_probability == pytest.approx(failure, abs=error)


def precise_law(game, rounds):
    """(chance of no convention, expected success rate) by powers of the chain, in 200 bits."""
    rows = list(chain_rows(game, WSLR))
    with flint.ctx.workprec(200):
        moves = flint.arb_mat(len(rows), len(rows))
        for i, row in enumerate(rows):
            for j in row.targets.keys() - {CONVENTION}:
                moves[i, j] = flint.arb(row.targets[j]) / row.scale
        law = (moves**rounds).tolist()[0]
        loss = sum(x * (row.scale - row.success) / row.scale for x, row in zip(law, rows))  # noqa: B905
        return float(sum(law)), float(1 - loss)


@pytest.mark.parametrize(
    ("game", "rounds"),
    [
        (SignalingGame(5), 10**5),
        (SignalingGame(3, signals=2), 10**12),
        (SignalingGame(prior=[1, 10**3, 10**6]), 10**7),
        (SignalingGame(prior=[1, 10**5, 10**10]), 10**12),
        (SignalingGame(prior=[1, 10**4, 10**8], signals=2), 10**9),
    ],
)
def test_late_rounds_match_high_precision(game, rounds):
    at = [30_001, rounds // 70, rounds]
    found = expected_learning(game, WSLR, rounds, at=at).curve
    time = convention_time(game, WSLR)
    for n, rate in zip(found.rounds.tolist(), found.success_rate, strict=True):
        assert (time.sf(n), rate) == pytest.approx(precise_law(game, n), abs=1e-10)


def test_elimination_agrees_with_the_geometric_tail(monkeypatch):
    game = SignalingGame(9)
    settled = convention_time(game, WSLR)
    monkeypatch.setattr(float_law, "_STEPS_BEFORE_EXTRAPOLATING", 50)
    solved = convention_time(game, WSLR)
    assert not solved._law._settled
    assert solved.mean == pytest.approx(settled.mean, rel=1e-12)
    assert solved.standard_deviation == pytest.approx(settled.standard_deviation, rel=1e-12)
    assert solved.sf(10**5) == pytest.approx(settled.sf(10**5), abs=1e-11)


def test_a_very_rare_state_keeps_the_digits_of_the_mean():
    game = SignalingGame(prior=[1, 10**6, 10**12, 10**18])
    exact = rounds_to_convention(game, WSLR, exact=True)
    assert rounds_to_convention(game, WSLR) == pytest.approx(float(exact), rel=1e-13)


def test_the_distribution_of_the_time_is_consistent():
    time = convention_time(SignalingGame(prior="1,2"), WSLR)
    rounds = np.arange(1000)
    pmf = np.array([time.pmf(n) for n in rounds])
    assert pmf[:3] == pytest.approx([0, 0, 2 * (1 / 3) * (2 / 3) / 8])  # two lucky rounds
    assert [time.cdf(n) for n in rounds] == pytest.approx(pmf.cumsum(), rel=1e-12)
    assert time.mean == pytest.approx(rounds @ pmf)
    assert time.standard_deviation**2 == pytest.approx((rounds - time.mean) ** 2 @ pmf)
    for share in (0.01, 0.5, 0.999):
        assert time.quantile(share) == np.searchsorted(pmf.cumsum(), share)
    assert pickle.loads(pickle.dumps(time)).to_dict() == time.to_dict()


def test_a_tiny_chance_of_a_convention_keeps_its_digits():
    time = convention_time(SignalingGame(12), WSLR)
    # The only way in 12 rounds: each brings a new state, a new signal and the right guess.
    assert time.cdf(12) == pytest.approx(math.factorial(12) ** 2 / 12**36, rel=1e-12)
    assert time.median == pytest.approx(time.mean * math.log(2), rel=1e-9)


def test_starting_matrices_at_discount_0():
    game, ones = SignalingGame(3), np.ones((3, 3))
    assert rounds_to_convention(game, RothErev(0, sender=ones), exact=True) == F(35691, 380)
    agreed = RothErev(0, sender=np.eye(3), receiver=np.eye(3))
    time = convention_time(game, agreed)
    assert (time.mean, time.median, time.pmf(0), time.cdf(5)) == (0, 0, 1, 1)
    assert rounds_to_convention(game, agreed, exact=True) == 0
    assert expected_learning(game, agreed, 10**9).success_rate == 1


def test_too_few_signals_never_reach_a_convention():
    game = SignalingGame(3, signals=2)
    assert rounds_to_convention(game, WSLR, exact=True) == convention_time(game, WSLR).median
    assert rounds_to_convention(game, WSLR) == math.inf


def test_a_large_game_at_discount_0_has_its_early_rounds():
    rate = expected_learning(SignalingGame(40), WSLR, 1).success_rate
    assert rate == pytest.approx(1 / 40 + (1 / 40) * (1 / 40) * (39 / 40) ** 2)


def test_counts_of_positions():
    unordered = counting.layer_sizes([32], [32], ordered=False)
    # Bipartite multigraphs by their number of edges (OEIS A007716).
    assert list(itertools.islice(unordered, 8)) == pytest.approx([1, 1, 4, 10, 33, 91, 298, 910])
    ordered = counting.layer_sizes([3], [3], ordered=True)
    # Two moves share both lines, the state or the signal (4 orders each), or neither (3 pairs).
    assert list(itertools.islice(ordered, 3)) == pytest.approx([1, 2, 15])
    for game in SignalingGame(8), SignalingGame(prior="1,1,2,3", signals=3):
        found = len(list(chain_rows(game, WSLR)))
        assert found <= counting.chain_size(game, WSLR, 1e6) < 1.3 * found


@pytest.mark.parametrize(
    ("game", "rule", "exact"),
    [
        (SignalingGame(3), RothErev(0.9), False),
        (SignalingGame(2), RothErev(), False),
        (SignalingGame(2), RothErev(), True),
        (SignalingGame(3), WSLR, True),
        (SignalingGame(64), WSLR, False),
        (SignalingGame(prior=range(1, 9)), RothErev(), False),
        (SignalingGame(prior="p,1-p"), RothErev("d"), False),
    ],
)
def test_a_refusal_names_the_rounds_that_fit(game, rule, exact, monkeypatch):
    monkeypatch.setattr(layer_costs, "MOST_OPERATIONS", 2.9e8)
    monkeypatch.setattr(chain_costs, "MOST_OPERATIONS", 2.9e8)
    with pytest.raises(TooLargeError, match=r"simulate_learning.*mean_field") as refusal:
        expected_learning(game, rule, 10**6, exact=exact)
    fits = int(re.search(r"at most (\S+) rounds", str(refusal.value))[1].replace(",", ""))
    assert expected_learning(game, rule, fits, exact=exact, at=[]).rounds == fits
    with pytest.raises(TooLargeError, match=f"at most {fits:,} rounds"):
        expected_learning(game, rule, fits + 1, exact=exact)


@pytest.mark.parametrize(
    ("states", "most"),
    [
        (2, [396, 10, 64, 8, 50_000, 5]),
        (3, [45, 9, 24, 7, 40_000, 4]),
        (8, [14, 8, 11, 6, 12_959, 4]),
    ],
)
def test_the_limits_are_those_in_the_reference(states, most, monkeypatch):
    for costs in layer_costs, chain_costs:
        monkeypatch.setattr(costs, "memory_budget", lambda: 4 * 10**9)
    columns = [(1, False), (0.9, False), (1, True), (0.9, True), (0, True), ("d", False)]
    for (discount, exact), rounds in zip(columns, most, strict=True):
        with pytest.raises(TooLargeError, match=f"at most {rounds:,} rounds"):
            expected_learning(SignalingGame(states), RothErev(discount), 10**9, exact=exact)


def test_little_memory_lowers_the_limit(monkeypatch):
    monkeypatch.setattr(layer_costs, "memory_budget", lambda: 10**8)
    with pytest.raises(TooLargeError, match="at most 7 rounds"):
        expected_learning(SignalingGame(3), RothErev(0.9), 9)


@pytest.mark.parametrize(
    ("job", "error", "cause"),
    [
        (lambda: expected_learning(SignalingGame(2), WSLR, -1), InputError, "rounds"),
        (lambda: expected_learning(SignalingGame(2), WSLR, 2.5), InputError, "rounds"),
        (lambda: expected_learning(SignalingGame(2), WSLR, 2, at=[3]), InputError, "at goes"),
        (lambda: expected_learning(SignalingGame(2), 0.9, 2), InputError, "RothErev"),
        (lambda: expected_learning(2, WSLR, 2), InputError, "SignalingGame"),
        (lambda: expected_learning(SignalingGame(10**5), WSLR, 2), TooLargeError, "no round"),
        (lambda: rounds_to_convention(SignalingGame(2), RothErev()), InputError, "discount 0"),
        (lambda: rounds_to_convention(game_of("p,q"), WSLR), InputError, "prior of numbers"),
        (lambda: rounds_to_convention(SignalingGame(40), WSLR), TooLargeError, "simulate"),
        (lambda: rounds_to_convention(game_of(16), WSLR, exact=True), TooLargeError, "floats"),
        (lambda: convention_time(SignalingGame(2), WSLR).quantile(1), InputError, "between"),
    ],
)
def test_refusals(job, error, cause):
    with pytest.raises(error, match=cause):
        job()


def test_long_curves_are_thinned_and_keep_round_numbers():
    rounds = expected_learning(SignalingGame(3), WSLR, 10**20).curve.rounds.tolist()
    assert rounds[:1001] == list(range(1001))
    assert {10**k for k in range(21)} < set(rounds)
    assert len(rounds) == 1001 + 17 * 20


def test_fractions_of_any_length_are_printed():
    result = expected_learning(SignalingGame(2), RothErev("1e-100", cutoff=0), 4, exact=True)
    document = json.loads(json.dumps(result.to_dict()))
    assert len(document["variance"]) > 10_000
    assert document["variance"] == document["curve"]["variance"][-1] != ""
    assert "success_rate=" in repr(result)


def test_plots_show_the_curves():
    result = expected_learning(SignalingGame(2), RothErev(), 3, exact=True)
    assert result.plot().lines[0].get_ydata()[1] == 73 / 144
    time = convention_time(SignalingGame(4), WSLR)
    assert time.plot().lines[0].get_ydata()[-1] == pytest.approx(0.999, abs=1e-5)
