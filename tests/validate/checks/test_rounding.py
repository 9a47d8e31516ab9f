"""Right learners differ in their arithmetic, and all must pass.

Each seeded check has a chance of at most 1% to fail for a new seed.
"""

import numpy as np
import pytest

from analysis import RothErev, SignalingGame
from tests.validate.plain_learners import STYLES, Clips, Normalises, WithArrays, logged, plain
from validate import Outcome, check_learner, check_log

# With two signals one state misses for ever, so its row shrinks without end.
SHORT_OF_SIGNALS = SignalingGame(3, signals=2)
BRIEF = {"runs": 150, "long_runs": 1, "long_rounds": 4000, "rng": 1}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("discount", [0.1, 0.9])
def test_every_style_passes_and_is_fitted(style, discount):
    learner = plain(STYLES[style], discount=discount)
    verdict = check_learner(learner, SHORT_OF_SIGNALS, RothErev(discount), **BRIEF)
    assert verdict
    assert verdict.skipped > 0
    assert verdict.fit.discount_interval[0] < discount < verdict.fit.discount_interval[1]


@pytest.mark.parametrize("style", ["float32", "clipped at 1e-12"])
@pytest.mark.parametrize("cutoff", [0, 1e-300, 1e-12])
def test_eight_states(style, cutoff):
    rule = RothErev(0.9, cutoff=cutoff)
    assert check_learner(STYLES[style], SignalingGame(8), rule, **BRIEF | {"long_rounds": 10_000})


@pytest.mark.parametrize(("discount", "cutoff"), [(0.1, 1e-3), (0.9, 0.81), (0.7, 0.7**9)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_weights_that_land_on_the_cutoff(discount, cutoff, dtype):
    learner = plain(Normalises, dtype=dtype, discount=discount, cutoff=cutoff)
    rule = RothErev(discount, cutoff=cutoff)
    assert check_learner(learner, SignalingGame(3), rule, **BRIEF).p_value > 0.01


def test_a_clipped_learner_may_take_an_option_that_started_at_zero():
    class Primed(plain(Clips, discount=0.3)):
        def __init__(self, situations, options, rng):
            self.rows, self.rng = [[1.0, 0.0] for _ in range(situations)], rng

    rule = RothErev(0.3, sender=[[1, 0]] * 3)
    assert check_learner(Primed, SHORT_OF_SIGNALS, rule, plain(discount=0.3), **BRIEF)


def test_clipping_that_is_not_negligible_still_fails():
    verdict = check_learner(plain(WithArrays, least=1e-6), SHORT_OF_SIGNALS, RothErev(0.9), **BRIEF)
    assert verdict.outcome is Outcome.FAILED


def settled_log(rounds, slips):
    """One run in which state, signal and action agree, but for the actions in rounds `slips`."""
    states = np.arange(rounds) % 2
    actions = states.copy()
    actions[slips] = 1 - actions[slips]
    return {"state": states, "signal": states, "action": actions}


@pytest.mark.parametrize("discount", [0, 0.9])
def test_float32_probabilities_may_slip_once_in_a_long_log_but_not_often(discount):
    rule = RothErev(discount, initial_weight=1e-3)
    assert check_log(settled_log(120_000, [-1]), rule).p_value > 0.01
    assert check_log(settled_log(120_000, slice(5000, None, 5000)), rule).p_value < 0.01


def test_choices_are_skipped_once_float32_has_stopped_counting():
    rule = RothErev(1, initial_weight=2**24)
    verdict = check_log(logged(plain(discount=1.0, initial_weight=2.0**24), 1, 20_000), rule)
    # A row's 500 lost payoffs are 1e-5 of its total, and come in its first 1,500 uses or so.
    assert verdict.observations == pytest.approx(6 * 1500, rel=0.1)
    assert verdict.outcome is Outcome.INCONCLUSIVE
