"""Bounds from few sheets, against the solve of every state and against a plain recursion."""

import hashlib
import json
import pickle
import zlib
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dp
import validate
from dp.solvers.counts import any_state, pipeline, widening
from dp.solvers.counts.job import ALL_SHEETS, Job
from dp.solvers.counts.solution import CountSolution
from exactlearn_core import limits
from tests.dp.plain import PlainContingency, contingencies

ACCURACY = dp.Contingency(objective="accuracy")
LONG_RESPONSES = [dp.Contingency(agent_steps=15), dp.Contingency(self_steps=5, agent_steps=9)]
models = contingencies() | st.sampled_from([ACCURACY, *LONG_RESPONSES])


def run(model, state, steps, sheets, **options):
    return Job.from_state(model, state, steps, keeps_policy=False, sheets=sheets, **options).run()


@pytest.fixture(scope="module", autouse=True)
def _forget_answers():
    yield
    any_state.decision.cache_clear()
    any_state.action_values.cache_clear()


def bounds_at_any_horizon():
    """Make small jobs take the path of long ones."""
    patch = pytest.MonkeyPatch()
    for module in widening, any_state:
        patch.setattr(module, "SHORTEST", 1)
    for name, value in ("MOST_STATES_IN_FULL", 0), ("_SHARE", 99), ("_SETUP_WORK", 0):
        patch.setattr(widening, name, value)
    return patch


@pytest.fixture
def as_if_long():
    patch = bounds_at_any_horizon()
    yield
    patch.undo()


@settings(max_examples=80)
@given(models, st.integers(1, 45), st.tuples(*[st.sampled_from([0, 0, 2, 40])] * 4), st.data())
def test_the_full_solve_lies_between_the_bounds_for_every_number_of_sheets(
    model, horizon, counts, data
):
    state = (*counts, data.draw(st.integers(1, len(model.moves))))
    full = max(run(model, state, horizon, None).root_values(in_units=True))
    rounding, last = 1e-13 * abs(full), (-np.inf, np.inf)
    assert run(model, state, horizon, ALL_SHEETS).bounds(in_units=True) == pytest.approx(
        (full, full), rel=1e-13
    )
    for sheets in (1, 2, 3, 4, 7, 20, 700):
        results = run(model, state, horizon, sheets)
        low, high = (max(results.root_values(bound, in_units=True)) for bound in (0, 1))
        assert last[0] - rounding <= low <= full + rounding
        assert full - rounding <= high <= last[1] + rounding
        last = low, high
    assert last == pytest.approx((full, full), rel=1e-13)


def plain_bound(model, horizon, sheets, relaxes):
    """The definitions of the two bounds, in rationals."""
    plain, k, m = PlainContingency(model, exact=True), model.self_steps, model.agent_steps

    def hear(counts, on_a, after):
        # The plain model's outcomes of listening, from a timer that hears that kind of bit next.
        state = (*counts, k if on_a else k + m)
        return sum(p * after(tuple(s[:4])) for p, s, _ in plain.outcomes(state, 0, False))

    @cache
    def worth(counts, deaf, owed, forfeited, left):
        if not left:
            posterior = plain.posterior(*counts)
            return max(posterior, 1 - posterior)
        if deaf:
            return worth(counts, deaf - 1, owed, forfeited, left - 1)
        is_relaxed, options = forfeited >= sheets, []
        if owed:
            options.append(hear(counts, True, lambda c: worth(c, 0, owed - 1, forfeited, left - 1)))
        if not owed or is_relaxed:
            options.append(hear(counts, False, lambda c: worth(c, 0, owed, forfeited, left - 1)))
        may_cut = owed < m and not is_relaxed and (relaxes or forfeited + owed < sheets)
        if not owed or may_cut:
            options.append(worth(counts, k - 1, m, forfeited + owed, left - 1))
        return max(options)

    return worth((0, 0, 0, 0), 0, 0, 0, horizon)


@pytest.mark.parametrize("sheets", [1, 2, 3])
@pytest.mark.parametrize(("periods", "horizon"), [((1, 3), 14), ((2, 4), 15)])
def test_exact_bounds_follow_their_definitions(periods, horizon, sheets):
    model = dp.Contingency(objective="accuracy", self_steps=periods[0], agent_steps=periods[1])
    expected = tuple(plain_bound(model, horizon, sheets, relaxes) for relaxes in (False, True))
    assert run(model, model.start, horizon, sheets, exact=True).bounds() == expected


def test_interrupting_pays_at_13_steps(as_if_long):
    assert run(ACCURACY, ACCURACY.start, 13, 1, exact=True).bounds()[0] == Fraction(807133, 1201200)
    controller = dp.solve(ACCURACY, 13, exact=True)
    assert controller.bounds == (Fraction(73397, 109200),) * 2
    assert dp.optimal_value(ACCURACY, 13, exact=True) == controller.value


@settings(max_examples=30)
@given(models, st.integers(2, 26), st.data())
def test_a_long_controller_answers_as_a_full_one(tmp_path_factory, model, horizon, data):
    full, path = dp.solve(model, horizon), tmp_path_factory.mktemp("saved") / "long"
    step = data.draw(st.integers(0, horizon - 1))
    table, patch = full.table(step), bounds_at_any_horizon()
    try:
        dp.solve(model, horizon).save(path)
        long = pickle.loads(pickle.dumps(dp.load(path)))
        value = pytest.approx(full.value, rel=1e-12)
        assert (*long.bounds, dp.optimal_value(model, horizon)) == (value,) * 3
        assert dp.evaluate(model, long, horizon).value == pytest.approx(long.value, rel=1e-11)
        # Rounding may decide a gap at the very edge of the tie rule.
        gaps = np.diff(table.action_values).ravel() / (np.abs(table.values) + 1e-300)
        is_clear = ~((gaps > 0.9e-12) & (gaps < 1.1e-12))
        assert (long.probabilities(table.states, step) == table.actions)[is_clear].all()
        for row in np.linspace(0, len(table) - 1, 6).astype(int):
            state, left = table.states[row], horizon - step
            assert long.action_values(state, left) == pytest.approx(table.action_values[row], 1e-11)
            assert long.action(state, left) == table.actions[row] or not is_clear[row]
    finally:
        patch.undo()


def test_decisions_that_few_sheets_get_wrong_are_not_served():
    full, few = (Job.from_state(ACCURACY, ACCURACY.start, 30, sheets=n).run() for n in (None, 3))
    solution, wrong = CountSolution(few, few.bounds()), 0
    for step in range(15, 30):
        states = dp.states(ACCURACY, step)
        expected = full.probabilities(states, 30 - step)
        is_wrong = solution.for_own_run().results.probabilities(states, 30 - step) == 1 - expected
        assert np.array_equal(solution.decisions(states[is_wrong], 30 - step), expected[is_wrong])
        wrong += is_wrong.sum()
    assert wrong > 10


@pytest.mark.parametrize(
    ("model", "horizon", "expected"),
    [
        (ACCURACY, 300, 0.883081555055313),
        (dp.Contingency(self_steps=5, agent_steps=15), 215, -89.4629236314726),
    ],
)
def test_values_of_the_released_full_solve(model, horizon, expected):
    assert dp.optimal_value(model, horizon) == pytest.approx(expected, rel=1e-12)


def test_a_truly_long_controller_earns_its_value():
    model = dp.Contingency()
    controller = dp.solve(model, 160)
    assert controller.visited < dp.count_states(model, 160) / 10
    assert dp.evaluate(model, controller, 160).value == pytest.approx(controller.value, rel=1e-12)
    simulated = validate.simulate_policy(model, controller, 160, episodes=4000, rng=1).value
    assert abs(simulated.mean - controller.value) < 5 * simulated.stderr  # fails 1 seed in 10^6


@pytest.mark.parametrize("tolerance", [1e-2, 1e-6, 1e-9])
def test_looser_bounds_hold_the_value(tolerance):
    low, high = dp.value_bounds(ACCURACY, 130, tolerance=tolerance)
    assert low - 1e-15 <= dp.optimal_value(ACCURACY, 130) <= high + 1e-15 <= low * (1 + tolerance)


def test_workers_change_no_bit(as_if_long, monkeypatch, tmp_path):
    def results(n_jobs):
        dp.solve(ACCURACY, 40, n_jobs=n_jobs).save(tmp_path / "saved")
        return (tmp_path / "saved").read_bytes(), dp.value_bounds(ACCURACY, 40, n_jobs=n_jobs)

    alone = results(1)
    monkeypatch.setattr(pipeline, "THREAD_WORK", 1)
    monkeypatch.setattr(pipeline, "TILE_WORK", 3e3)
    assert [results(n_jobs) for n_jobs in (2, 5)] == [alone] * 2


def test_bounds_that_cannot_meet_give_no_number(monkeypatch):
    model = dp.Contingency(agent_steps=15, agent_prior=(2, 1))
    first = widening.first_attempt(Job.from_state(model, model.start, 130, keeps_policy=False))
    monkeypatch.setattr(limits, "available_memory", lambda: int(first.bytes_needed(1) * 1.2))
    with pytest.raises(dp.TooLargeError, match=r"still differ by .*value_bounds"):
        dp.optimal_value(model, 130, n_jobs=1)
    low, high = dp.value_bounds(model, 130, tolerance=0.1, n_jobs=1)
    assert low < high


def test_a_file_of_format_2_still_opens():
    controller = dp.load(Path(__file__).parent / "data" / "format-2-accuracy.ctl")
    plain = PlainContingency(ACCURACY)
    assert controller.bounds == pytest.approx((73397 / 109200,) * 2, rel=1e-13)
    for step in range(13):
        states = sorted(plain.reachable(step))
        expected = [plain.preference(state, 13 - step) > 0 for state in states]
        assert controller.probabilities(np.array(states), step).tolist() == expected


def test_the_documented_layout_of_format_2(as_if_long, tmp_path):
    model, horizon = dp.Contingency(self_steps=2, agent_prior=(2, 1)), 22
    k, m, full = 2, 3, Job.from_state(model, model.start, horizon).run()
    dp.solve(model, horizon).save(tmp_path / "saved")
    first, header, rest = (content := (tmp_path / "saved").read_bytes()).split(b"\n", 2)
    assert (first, content[-32:]) == (
        b"exactlearn controller 2",
        hashlib.sha256(content[:-32]).digest(),
    )
    planes = np.frombuffer(zlib.decompress(rest[:-32]), np.uint8).reshape(2, -1)
    decisions, is_open = np.unpackbits(planes, axis=1, bitorder="little")
    phases = sorted(
        (m * v - j - r, (k + m) * v - j - r, k + m - r)
        for v in range(horizon)
        for j in range(min(json.loads(header)["sheets"], max((m - 1) * (v - 1), 0) + 1))
        for r in range(m if v else 1)
    )
    at = 0
    for n_b in range(horizon):
        for s_b in range(n_b + 1):
            for n_a, clock, z in (phase for phase in phases if phase[1] + n_b < horizon):
                states = np.array([(s, n_a - s, s_b, n_b - s_b, z) for s in range(n_a + 1)])
                expected, row = (
                    full.probabilities(states, horizon - clock - n_b),
                    slice(at, at + n_a + 1),
                )
                assert ((decisions[row] == expected) | (is_open[row] == 1)).all()
                at += 8 * (n_a // 8 + 1)
    assert at == len(decisions)
