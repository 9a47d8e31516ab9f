"""The statistical tests are seeded. With a new seed, each would wrongly fail 1 time in 1,000."""

import json
import pickle
import random
import signal
import threading
import time
import tracemalloc
from collections import Counter
from fractions import Fraction
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from analysis import RothErev, SignalingGame, expected_learning, success_rate, success_rates
from validate import Comparison, InputError, TooLargeError, simulate_learning
from validate.learning.draws import DRAW, alias_table, draw_block

THREE = SignalingGame(3)
DISCOUNTS = [0, 0.5, 0.9, 1]

games = st.builds(
    SignalingGame,
    prior=st.lists(st.integers(1, 4), min_size=2, max_size=4),
    signals=st.sampled_from([1, 2, 3, 4, 9]),
)


@st.composite
def games_and_rules(draw):
    game = draw(games)
    keywords = {
        "cutoff": draw(st.sampled_from([0, 1e-300, 1e-9, 0.01])),
        "initial_weight": draw(st.sampled_from([0, 0.1, 1, 3])),
    }
    for name, (rows, size) in {
        "sender": (game.states, game.signals),
        "receiver": (game.signals, game.states),
    }.items():
        row = st.lists(st.integers(0, 3), min_size=size, max_size=size)
        keywords[name] = draw(st.none() | st.lists(row, min_size=rows, max_size=rows))
    return game, RothErev(draw(st.sampled_from([0, 0, 1e-40, 0.1, 0.5, 0.9, 1, 1])), **keywords)


def one_run(game, rule, rounds, seed, at=()):
    return simulate_learning(game, rule, rounds, runs=1, at=at, rng=seed, n_jobs=1)


def is_one_round(rule, before, after):
    """Whether some round of `RothErev.update` leads from one run's weights to the other's."""
    (w, v), ends = (before.senders[0], before.receivers[0]), (after.senders[0], after.receivers[0])
    least = 0 if rule.cutoff else 1e-270  # real arithmetic is reported down to 1e-280
    for t, s, payoff in product(range(len(w)), range(len(v)), (0, 1)):
        sender, receiver = w.copy(), v.copy()
        sender[t], receiver[s] = rule.update(w[t], s, payoff), rule.update(v[s], t, payoff)
        possible = (w[t, s] or not w[t].any()) and (not payoff or v[s, t] or not v[s].any())
        pairs = zip((sender, receiver), ends, strict=True)
        if possible and all(np.allclose(*pair, rtol=1e-10, atol=least) for pair in pairs):
            return True
    return False


@settings(max_examples=60)
@given(games_and_rules(), st.sampled_from([0, 20, 508, 900, 20_000]), st.integers(0, 99))
def test_every_round_follows_the_rules_definition(case, start, seed):
    game, rule = case
    if rule.discount == Fraction(1, 10) and rule.cutoff:  # floats would misjudge ties
        rule = RothErev(0.13, cutoff=rule.cutoff, sender=rule.sender, receiver=rule.receiver)
    runs = [one_run(game, rule, start + n, seed) for n in range(6)]
    assert all(is_one_round(rule, *pair) for pair in pairwise(runs))
    for run in runs:
        rates = success_rates(game, run.senders, run.receivers)
        assert run.final_success_rates == pytest.approx(rates, abs=1e-12)


@settings(max_examples=150)
@given(games_and_rules(), st.integers(0, 99))
def test_first_rounds_are_those_of_a_run_watched_in_every_round(case, seed):
    game, rule = case
    run, watched = (one_run(game, rule, 1500, seed, at) for at in ((), range(1500)))
    reached = np.flatnonzero(watched.curve.failure_probability.mean == 0)
    assert run.rounds_to_threshold[0] == (reached[0] if len(reached) else np.inf)
    assert np.array_equal(run.senders, watched.senders)

    def agreed(rounds):
        end = one_run(game, rule, rounds, seed)
        return success_rate(game, end.senders[0] > 0, end.receivers[0] > 0) == 1

    first = run.rounds_to_convention[0]
    if first < np.inf:
        assert agreed(int(first))
        assert first == 0 or not agreed(int(first) - 1)
    elif rule.cutoff:
        assert not agreed(1500)


@pytest.mark.parametrize(
    ("game", "rule", "rounds"),
    [
        (SignalingGame(2), RothErev(0), 4),
        (SignalingGame(prior="1,1,2", signals=2), RothErev(0), 9),
        (SignalingGame(2), RothErev(0, sender=[[1, 1], [2, 2]]), 4),
        (SignalingGame(2), RothErev(sender=[[4, 1], [1, 5]], receiver=[[6, 1], [1, 7]]), 1),
        (SignalingGame(2), RothErev(sender=[[5, 1], [1, 6]], receiver=[[16, 3], [3, 17]]), 1),
    ],
)
def test_rounding_never_decides_a_rate_at_the_threshold(game, rule, rounds):
    result = simulate_learning(game, rule, rounds, runs=3000, rng=1)
    ends = Counter(
        (tuple(map(tuple, w)), tuple(map(tuple, v)))
        for w, v in zip(result.senders.astype(int), result.receivers.astype(int), strict=True)
    )
    rates = [(success_rate(game, *end), count) for end, count in ends.items()]
    assert any(rate == game.threshold for rate, _ in rates)
    failures = sum(count for rate, count in rates if rate < game.threshold)
    assert result.failure_probability.mean == failures / 3000


def test_a_very_rare_state_still_decides_failure():
    game = SignalingGame(prior=[1, 10**20])
    rule = RothErev(sender=[[1, 0], [1, 0]], receiver=[[0, 1], [1, 0]])
    assert simulate_learning(game, rule, 10, runs=5).failure_probability.mean == 1


def test_a_weight_exactly_at_the_cutoff_stays():
    result = simulate_learning(THREE, RothErev(0.3, cutoff=0.027), 12, runs=300, rng=1)
    assert result.senders[result.senders > 0].min() == pytest.approx(0.027)


def test_curves_agree_with_the_exact_law():
    game, rule = SignalingGame(prior="1,2,7", signals=2), RothErev(0.7, initial_weight=0.2)
    exact = expected_learning(game, rule, 5).curve
    curve = simulate_learning(game, rule, 5, runs=200_000, rng=1).curve
    assert np.array_equal(curve.rounds, exact.rounds)
    for name in ("success_rate", "variance", "failure_probability"):
        estimate = getattr(curve, name)
        assert (abs(estimate.mean - getattr(exact, name)) <= 4 * estimate.stderr + 1e-12).all()


@pytest.mark.parametrize(("discount", "published"), [(1, 0.100), (0.9, 0)])
def test_failures_agree_with_table_1_of_catteeuw_and_others(discount, published):
    rule = RothErev(discount, cutoff=1e-300)  # their zeros need weights that fall to 0
    result = simulate_learning(THREE, rule, 10**6, runs=300, rng=1)
    failures, theirs = round(result.failure_probability.mean * 300), round(published * 1000)
    assert stats.fisher_exact([[failures, 300 - failures], [theirs, 1000 - theirs]]).pvalue > 1e-3


def test_by_default_forgetting_fails_as_the_equations_say():
    # A plain learner in log-weights fails about 6% of such runs. False alarms: below 1e-3.
    result = simulate_learning(THREE, RothErev(0.9), 10**5, runs=2000, rng=1)
    assert 0.04 < result.failure_probability.mean < 0.08


def test_failures_at_discount_0_agree_with_the_exact_value_after_a_million_rounds():
    result = simulate_learning(SignalingGame(7), RothErev(0), 10**6, runs=200, rng=1)
    assert Comparison.of_probability("", 0.474843218, result.failure_probability).agrees(1e-3)


def plain_rounds_to_convention(rule, rounds, rng):
    w, v = ([[1.0] * 3 for _ in range(3)] for _ in range(2))
    discount, cutoff = float(rule.discount), float(rule.cutoff)
    for n in range(1, rounds + 1):
        t = rng.randrange(3)
        (s,) = rng.choices(range(3), w[t] if any(w[t]) else None)
        (a,) = rng.choices(range(3), v[s] if any(v[s]) else None)
        for row, choice in ((w[t], s), (v[s], a)):
            row[:] = [x * discount if x * discount >= cutoff else 0 for x in row]
            row[choice] += a == t
        if all(sum(map(bool, row)) == 1 for row in w + v) and all(
            v[w[t].index(max(w[t]))][t] for t in range(3)
        ):
            return n
    return np.inf


def test_times_to_convention_agree_with_a_plain_learner():
    rule, rng = RothErev(0.5, cutoff=1e-9), random.Random(1)
    plain = [plain_rounds_to_convention(rule, 5000, rng) for _ in range(600)]
    ours = simulate_learning(THREE, rule, 5000, runs=20_000, rng=1).rounds_to_convention
    assert stats.ks_2samp(plain, ours).pvalue > 1e-3


@pytest.mark.parametrize("rounds", [400, 4000])
def test_urns_and_scans_give_the_same_law(rounds):
    game = SignalingGame(prior=range(1, 9))
    rules = RothErev(initial_weight=0.3), RothErev(initial_weight=0.3, sender=np.full((8, 8), 0.3))
    urns, scans = (
        simulate_learning(game, rule, rounds, runs=4000, at=[], rng=seed).final_success_rates
        for seed, rule in enumerate(rules)
    )
    assert stats.ks_2samp(urns, scans).pvalue > 1e-3


def test_real_arithmetic_never_underflows():
    # State 2 always fails. Only the loss of its row's one weight could free it.
    pooled = {"sender": np.eye(3)[[0, 1, 1]], "receiver": np.eye(3)}
    real, floats = (
        simulate_learning(THREE, RothErev(0.5, cutoff=cutoff, **pooled), 10**5, runs=20, rng=1)
        for cutoff in (0, 1e-300)
    )
    assert real.final_success_rates == pytest.approx(2 / 3)
    assert real.senders[:, 2, 1] == pytest.approx(1e-280, rel=1e-9, abs=0)
    assert floats.failure_probability.mean == 0
    learned = simulate_learning(THREE, RothErev(0.1, cutoff=0), 10**5, runs=20, rng=1)
    assert np.isinf(learned.rounds_to_convention).all()


@pytest.mark.parametrize(("discount", "cutoff"), [(0, 0), (0.9, 1e-300), (0.5, 0)])
def test_a_run_at_rest_skips_to_its_end(discount, cutoff):
    result = simulate_learning(THREE, RothErev(discount, cutoff=cutoff), 10**13, runs=10, rng=1)
    assert result.senders.sum(axis=2) == pytest.approx(1 / (1 - discount))
    assert (result.success_rate.mean, result.success_rate.stderr) == (1, 0)


@pytest.mark.parametrize("discount", DISCOUNTS)
def test_workers_and_further_runs_change_no_run(discount):
    def simulate(runs, n_jobs):
        return simulate_learning(THREE, RothErev(discount), 5000, runs=runs, rng=7, n_jobs=n_jobs)

    one = simulate(1200, 1)
    assert one.to_dict() == simulate(1200, 3).to_dict()
    assert np.array_equal(one.senders[:500], simulate(500, 2).senders)


def test_estimates_over_batches_are_those_of_the_whole_sample():
    result = simulate_learning(THREE, RothErev(), 3000, runs=3000, rng=1)
    rates = result.final_success_rates
    assert result.success_rate.mean == pytest.approx(rates.mean(), rel=1e-12)
    assert result.success_rate.stderr == pytest.approx(stats.sem(rates), rel=1e-9)
    assert result.variance.mean == pytest.approx(rates.var(ddof=1), rel=1e-9)
    assert result.variance.stderr == pytest.approx(stats.sem((rates - rates.mean()) ** 2), rel=1e-3)
    assert result.curve.success_rate.stderr[0] == 0


def test_the_words_are_those_of_numpys_generator():
    reference = np.random.SFC64(1)
    stream, draws = reference.state["state"]["state"].copy(), np.empty(50, DRAW).view(np.recarray)
    with np.errstate(over="ignore"):
        draw_block(stream, 4, *alias_table([Fraction(1, 4)] * 4), draws)
    assert (draws.state + draws.uniform == 4 * np.random.Generator(reference).random(50)).all()


@given(st.lists(st.integers(1, 10**12), min_size=2, max_size=20).filter(lambda w: len({*w}) > 1))
def test_the_alias_table_gives_each_state_its_share_of_the_words(weights):
    prior = SignalingGame(prior=weights).prior
    slices, _ = alias_table(prior)
    starts, words = [*slices["start"].tolist(), 2**63], Counter()
    for state, start, end in zip(slices["state"].tolist(), starts, starts[1:], strict=False):
        words[state] += end - start
    assert all(abs(words[t] - p * 2**63) <= len(prior) for t, p in enumerate(prior))
    assert sum(words[t] for t in range(len(prior))) == 2**63


def test_memory_does_not_grow_with_rounds():
    def peak(rounds):
        tracemalloc.start()
        simulate_learning(THREE, RothErev(), rounds, runs=2, rng=1, at=[])
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(10)
    assert peak(10**7) < peak(10**4) + 50_000


@pytest.mark.parametrize("discount", [0, 1])
def test_ctrl_c_stops_a_run_of_hours(discount):
    game, rule, threads = SignalingGame(32), RothErev(discount), threading.active_count()
    simulate_learning(game, rule, 1)
    timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        simulate_learning(game, rule, 10**12, runs=50)
    timer.join()
    time.sleep(0.01)
    assert threading.active_count() <= threads


def test_results_print_convert_pickle_and_plot():
    result = pickle.loads(pickle.dumps(simulate_learning(THREE, RothErev(), 1000, runs=20)))
    again = simulate_learning(THREE, RothErev(), 1000, runs=20, rng=result.seed)
    assert result.to_dict() == again.to_dict()
    assert json.loads(json.dumps(result.to_dict()))["rounds_to_convention"] == ["inf"] * 20
    assert not result.senders.flags.writeable
    assert "±" in repr(result)
    assert np.array_equal(result.plot().lines[0].get_ydata(), result.curve.success_rate.mean)


@pytest.mark.parametrize(
    ("changes", "error", "cause"),
    [
        ({"rounds": -1}, InputError, "rounds"),
        ({"rounds": 1e6}, InputError, "rounds"),
        ({"runs": 0}, InputError, "runs"),
        ({"at": [11]}, InputError, "at goes up"),
        ({"game": 3}, InputError, "SignalingGame"),
        ({"game": SignalingGame(prior="p, 1 - p")}, InputError, "symbols"),
        ({"rule": RothErev("d")}, InputError, "symbols"),
        ({"rule": RothErev(sender=np.eye(2))}, InputError, "3 x 3"),
        ({"rule": RothErev(cutoff="1e-400")}, InputError, "cutoff"),
        ({"rule": RothErev("1e-400")}, InputError, "discount"),
        ({"rule": RothErev(initial_weight="1e200")}, InputError, "initial weights"),
        ({"rounds": 10**20}, TooLargeError, "1e14"),
        ({"runs": 10**12}, TooLargeError, "memory"),
        ({"game": SignalingGame(5000)}, TooLargeError, "states x signals"),
    ],
)
def test_refusals_name_the_cause(changes, error, cause):
    with pytest.raises(error, match=cause):
        simulate_learning(**{"game": THREE, "rule": RothErev(), "rounds": 10} | changes)
