from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from validate import InputError, Outcome, check_sample, checks


@pytest.mark.parametrize("mean", [0.001, 0.05, 0.5, 0.99])
def test_the_exact_rate_of_false_alarms_is_below_the_level(mean):
    p = np.array([check_sample(np.arange(60) < k, mean).p_value for k in range(61)])
    for level in (0.001, 0.01, 0.1, 0.5):
        assert binom.pmf(np.arange(61), 60, mean)[p <= level].sum() <= level


def test_a_wrong_mean_rarely_passes():
    passed = [bool(check_sample(np.arange(200) < k, 0.02, tolerance=0.1)) for k in range(201)]
    assert any(passed)
    assert binom.pmf(np.arange(201), 200, 0.12)[passed].sum() <= 0.01


@pytest.mark.parametrize("near_upper_bound", [False, True])
def test_half_and_twice_a_small_chance_rarely_pass(near_upper_bound):
    counts = np.arange(20, 150)
    samples = [np.arange(7000) < k for k in counts]
    if near_upper_bound:
        passed = [bool(check_sample(5 - 10 * s, 4.9, bounds=(-5, 5))) for s in samples]
    else:
        passed = [bool(check_sample(s, 0.01)) for s in samples]
    assert any(passed)
    assert not passed[0]
    assert not passed[-1]
    for chance in (0.005, 0.02):
        assert binom.pmf(counts, 7000, chance)[passed].sum() <= 0.01


def test_a_mean_ten_times_too_high_does_not_pass():
    results = [1] * 3 + [0] * 297
    verdict = check_sample(results, 0.001)
    assert verdict.outcome is Outcome.INCONCLUSIVE
    assert "a true mean of 0.002;" in verdict.not_ruled_out[0].replace("0.0005 or ", "")
    assert check_sample(results, 0.001, tolerance=0.1)


@pytest.mark.parametrize(
    ("results", "value", "outcome"),
    [
        ([0] * 1000, 0.001, Outcome.INCONCLUSIVE),
        ([0] * 1000, 0, Outcome.PASSED),
        ([0] * 20, 0, Outcome.INCONCLUSIVE),
        ([0] * 99_900 + [1] * 100, 0.001, Outcome.PASSED),
        ([0] * 1000, 0.02, Outcome.FAILED),
        ([0] * 5, 0.02, Outcome.INCONCLUSIVE),
        ([1 / 3] * 1000, "1/3", Outcome.PASSED),
        ([1 - 2e-16, 1 + 2e-16] * 500, 1, Outcome.PASSED),
        ([0] * 999 + [1], 0, Outcome.FAILED),
        ([0.5], 0.5, Outcome.INCONCLUSIVE),
    ],
)
def test_constant_and_extreme_samples(results, value, outcome):
    assert check_sample(results, value).outcome is outcome


def test_bounds_and_tolerance():
    results = np.random.default_rng(1).uniform(-30, -10, 20_000)
    verdict = check_sample(results, -20, bounds=(-30, 0))
    assert verdict
    assert verdict.mean == results.mean()
    assert -20.3 < verdict.interval[0] < -20 < verdict.interval[1] < -19.7
    assert check_sample(results, -20, (-30, 0), tolerance=0.01).outcome is Outcome.INCONCLUSIVE
    assert "not -19.5" in check_sample(results, -19.5, (-30, 0)).departures[0].description


def test_condensing_a_large_sample_costs_almost_nothing(monkeypatch):
    results = np.random.default_rng(1).beta(0.2, 3, 5000)
    condensed = check_sample(results, 0.07).p_value
    monkeypatch.setattr(checks.samples, "_MOST_POINTS", 10**4)
    whole = check_sample(results, 0.07).p_value
    assert whole <= condensed <= 1.001 * whole < 0.5


@given(st.lists(st.floats(0, 1), min_size=1, max_size=40), st.floats(0, 1))
def test_the_interval_holds_the_means_that_do_not_fail(results, value):
    verdict = check_sample(results, value)
    low, high = verdict.interval
    assert low <= verdict.mean <= high
    if min(abs(value - low), abs(value - high)) > 1e-9:
        assert (low < value < high) == (verdict.outcome is not Outcome.FAILED)


@pytest.mark.parametrize("form", [tuple, iter, np.float32, pd.Series, lambda x: np.c_[x]])
@pytest.mark.parametrize("value", [Fraction(1, 2), "1/2", sympy.Rational(1, 2)])
def test_forms_of_input(form, value):
    results = [Fraction(1, 4), 1] * 30
    assert check_sample(form(results), value).p_value == check_sample([0.25, 1] * 30, 0.5).p_value


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], 0.5), "one number per run"),
        ((0.5, 0.5), "one number per run"),
        ((np.ones((3, 2)), 0.5), "one number per run"),
        ((["a"], 0.5), "a list of numbers"),
        (([0, np.nan], 0.5), r"results\[1\] is nan"),
        (([0, 2], 0.5), r"results\[1\] is 2.0, outside the bounds"),
        (([0], 2), "exact_value is 2, outside"),
        (([0], sympy.Symbol("x")), "exact_value must be a finite number"),
        (([0], 0, (0, np.inf)), "upper bound must be a finite number"),
        (([0], 0, (1, 0)), "must be below"),
        (([0], 0, 1), "bounds must be a pair"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        check_sample(*arguments)
