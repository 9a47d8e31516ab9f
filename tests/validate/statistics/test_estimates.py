import copy
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis import RothErev, SignalingGame, expected_learning
from validate import Comparison, Estimate, InputError, simulate_learning


def test_a_sample_gets_students_interval_even_far_from_zero():
    sample = 1e9 + np.random.default_rng(1).random((7, 3))
    estimate = Estimate.from_sample(sample)
    assert estimate.stderr == pytest.approx(stats.sem(sample - 1e9), rel=1e-9)
    low, high = stats.ttest_1samp(sample[:, 1] - 1e9, 0).confidence_interval()
    assert np.subtract(estimate[1].interval, 1e9) == pytest.approx((low, high), abs=1e-6)


def test_sums_give_what_the_sample_gives():
    sample = np.array([0.0, 0.0, 1.0, 0.5])
    estimate = Estimate.from_sums(4, sample.sum(), (sample**2).sum(), (0, 1))
    assert (estimate.mean, estimate.stderr) == pytest.approx((0.375, stats.sem(sample)))
    assert estimate.interval == (0, 1)


def test_one_value_claims_no_precision():
    assert Estimate.from_sample([3.0]).interval == (-math.inf, math.inf)
    with pytest.raises(InputError, match="at least one"):
        Estimate.from_sample([])


@given(st.integers(0, 500), st.integers(0, 500))
def test_binomial_intervals_are_exact(hits, misses):
    count = max(hits + misses, 1)
    expected = stats.binomtest(hits, count).proportion_ci()
    assert Estimate.from_successes(hits, count).interval == pytest.approx(expected, abs=1e-9)


def test_curves_stay_read_only_and_convert():
    curve = copy.deepcopy(Estimate.from_successes([0, 5], 10))
    assert not any(array.flags.writeable for array in (curve.mean, *curve.interval))
    assert curve.to_dict()["mean"] == [0, 0.5]
    assert float(curve[-1]) == 0.5


@pytest.mark.parametrize("chance", [0, 0.001, 0.3, 1])
def test_p_values_are_valid_under_the_exact_binomial_law(chance):
    count, masses = 200, stats.binom.pmf(np.arange(201), 200, chance)
    estimates = Estimate.from_successes(np.arange(count + 1), count)
    means = Estimate.from_sums(count, np.arange(count + 1), np.arange(count + 1))
    binomial = [Comparison.of_probability("", chance, e).p_value for e in estimates]
    bernstein = [Comparison.of_mean("", chance, e, (0, 1)).p_value for e in means]
    for p_values in map(np.array, (binomial, bernstein)):
        assert p_values.min() < 1e-12
        assert all(masses[p_values <= level].sum() <= level for level in (0.5, 0.05, 1e-4))


@pytest.mark.parametrize("exact", [math.nan, math.inf, -0.5])
def test_an_impossible_exact_value_disagrees(exact):
    estimate = Estimate.from_successes(0, 1000)
    assert not Comparison.of_probability("", exact, estimate).agrees(0.01)
    assert not Comparison.of_mean("", exact, estimate, (0, 1)).agrees(0.01)
    assert not Comparison.within("", exact, estimate, 0.1).agrees(0.01)


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        (lambda: Estimate.from_sample([4, math.inf]), r"sample\[1\] is inf"),
        (lambda: Estimate.from_sample(["a"]), "array of numbers"),
        (lambda: Estimate.from_successes(5, 3), "from 0 to the count"),
        (lambda: Estimate.from_successes(0, 0), "count must be at least 1"),
    ],
)
def test_samples_without_a_mean_are_refused(job, cause):
    with pytest.raises(InputError, match=cause):
        job()


@pytest.mark.parametrize("count", [10**8, 10**10, 10**12])
@pytest.mark.parametrize("errors", [0.1, 1, -3])
def test_p_values_of_huge_samples_are_those_of_the_normal_law(count, errors):
    estimate = Estimate.from_successes(round(0.3 * count + errors * (0.21 * count) ** 0.5), count)
    found = Comparison.of_probability("", 0.3, estimate).p_value
    assert found == pytest.approx(2 * stats.norm.sf(abs(errors)), rel=0.01)


@pytest.mark.parametrize("chance", [1e-5, 3e-4, 0.003, 0.02, 0.3])
@pytest.mark.parametrize("count", [30, 1000])
def test_intervals_cover_a_mean_that_rare_runs_decide(chance, count):
    """Runs end at 1 or at 2/3. The coverage is summed over the binomial law, so is not random."""
    strays = np.arange(count + 1)
    samples = np.where(np.arange(count)[:, None] < strays, 2 / 3, 1)
    low, high = Estimate.from_sample(samples, (0, 1)).interval
    truth = 1 - chance / 3
    assert stats.binom.pmf(strays, count, chance) @ ((low <= truth) & (truth <= high)) >= 0.93


@pytest.mark.parametrize("count", [10, 100, 3000])
def test_intervals_stay_near_students_where_that_is_right(count):
    samples = np.random.default_rng(1).normal(0.5, 0.001, (count, 200))
    ours, students = Estimate.from_sample(samples, (0, 1)), Estimate.from_sample(samples)
    ratios = np.subtract(*ours.interval) / np.subtract(*students.interval)
    assert 1 <= ratios.min() <= ratios.mean() <= 1.6


def test_simulated_learning_covers_the_exact_curve():
    """At a true coverage of 95%, a round fails this with a chance of 1e-5."""
    game, rule, at = SignalingGame(3), RothErev(0), [0, 1, 30, 300, 700]
    exact = expected_learning(game, rule, 1000, at=at).curve
    curves = [simulate_learning(game, rule, 1000, at=at, rng=seed).curve for seed in range(150)]
    for name in ("success_rate", "variance"):
        low, high = np.swapaxes([getattr(curve, name).interval for curve in curves], 0, 1)
        truth = getattr(exact, name)
        assert ((low - 1e-15 <= truth) & (truth <= high + 1e-15)).mean(axis=0).min() >= 0.86


def test_runs_that_all_agree_print_an_interval_and_no_false_precision():
    result = simulate_learning(SignalingGame(3), RothErev(0), 2000, rng=1)
    assert repr(result.success_rate).startswith("1 (0.996")
    assert f"{result.success_rate:.3f}" == "1.000 (0.996 to 1.000)"
    assert result.curve.success_rate[0].interval == pytest.approx((1 / 3, 1 / 3))
