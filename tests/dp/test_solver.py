import copy
import pickle
import threading
from fractions import Fraction

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dp
from dp.solvers.counts import bellman, pipeline
from exactlearn_core import limits
from tests.dp.plain import PlainContingency, contingencies

small_counts = st.tuples(*[st.integers(0, 6)] * 4)
large_counts = st.tuples(*[st.sampled_from([0, 1, 40, 300, 3000])] * 4)


def close(values, rel=1e-11):
    return pytest.approx([float(value) for value in values], rel=rel, abs=1e-300)


def assert_is_best(plain, state, left, action):
    """Rounding may decide a case that lies at the very edge of the tolerance, and no other."""
    if action != (plain.preference(state, left) > 0):
        listen, vocalize = plain.action_values(state, left)
        assert 0.9e-12 < (vocalize - listen) / abs(listen) < 1.1e-12


@settings(max_examples=60)
@given(contingencies(), st.integers(1, 10), st.data())
def test_tables_agree_with_a_plain_recursion(model, horizon, data):
    plain, controller = PlainContingency(model), dp.solve(model, horizon)
    values = [controller.value, dp.optimal_value(model, horizon)]
    assert values == close([plain.value(plain.start, horizon)] * 2)
    assert_is_best(plain, plain.start, horizon, dp.solve_start(model, horizon).first_action)
    table = controller.table(data.draw(st.integers(0, horizon - 1)))
    states, left = list(map(tuple, table.states.tolist())), horizon - table.step
    expected = [q for state in states for q in plain.action_values(state, left)]
    assert table.action_values.ravel() == close(expected)
    assert table.values == close(plain.value(state, left) for state in states)
    for state, action in zip(states, table.actions, strict=True):
        assert_is_best(plain, state, left, action)
        assert controller.action(state, left) == action


@settings(max_examples=120)
@given(contingencies(), small_counts | large_counts, st.integers(1, 8), st.data())
def test_any_state_agrees_with_a_plain_recursion(model, counts, left, data):
    state = (*counts, data.draw(st.integers(1, len(model.moves))))
    plain, controller = PlainContingency(model), dp.solve(model, 10)
    rel = 1e-11 if max(counts) < 10 else 1e-9  # the log-odds of thousands of bits has fewer digits
    assert list(controller.action_values(state, left)) == close(
        plain.action_values(state, left), rel
    )
    assert_is_best(plain, state, left, controller.action(state, left))


@settings(max_examples=25)
@given(contingencies(), st.lists(small_counts | large_counts, min_size=2, max_size=6), st.data())
def test_many_states_at_once_agree_with_one_at_a_time(model, counts, data):
    controller = dp.solve(model, 9)
    states = [(*c, z) for c in counts for z in range(1, len(model.moves) + 1)]
    step = data.draw(st.integers(0, 8))
    expected = [controller.action(state, 9 - step) for state in states]
    assert controller.probabilities(np.array(states), step).tolist() == expected


@settings(max_examples=25)
@given(contingencies(["accuracy"]), st.integers(1, 8), small_counts, st.data())
def test_exact_values_equal_a_plain_recursion(model, horizon, counts, data):
    plain, controller = PlainContingency(model, exact=True), dp.solve(model, horizon, exact=True)
    assert controller.value == plain.value(plain.start, horizon)
    assert dp.optimal_value(model, horizon, exact=True) == controller.value
    table = controller.table(horizon // 2)
    states, left = list(map(tuple, table.states.tolist())), horizon - table.step
    assert table.values.tolist() == [plain.value(state, left) for state in states]
    assert table.actions.tolist() == [plain.preference(state, left) > 0 for state in states]
    state = (*counts, data.draw(st.integers(1, len(model.moves))))
    assert controller.action_values(state, 4) == plain.action_values(state, 4)


@settings(max_examples=25)
@given(contingencies(), st.integers(11, 40))
def test_leaving_out_useless_moves_keeps_the_value(model, horizon):
    assert [dp.optimal_value(model, horizon)] == close([dp.solve(model, horizon).value], 1e-13)


@settings(max_examples=15)
@given(contingencies(), st.integers(1, 36), st.sampled_from([1, 3e3, 1e5]))
def test_workers_change_no_bit(tmp_path_factory, model, horizon, tile_work):
    path = tmp_path_factory.mktemp("saved") / "controller"

    def results(n_jobs):
        dp.solve(model, horizon, n_jobs=n_jobs).save(path)
        return path.read_bytes(), dp.optimal_value(model, horizon, n_jobs=n_jobs)

    alone = results(1)
    with pytest.MonkeyPatch.context() as patch:  # else so small a job would stay on one thread
        patch.setattr(pipeline, "THREAD_WORK", 1)
        patch.setattr(pipeline, "TILE_WORK", tile_work)
        assert [results(n_jobs) for n_jobs in (1, 2, 5)] == [alone] * 3


@pytest.mark.parametrize(("config", "threads"), [({"n_jobs": 1}, 1), ({"n_jobs": 3}, 3)])
def test_workers_follow_joblibs_configuration(monkeypatch, config, threads):
    seen, solve_tile = set(), bellman.compiled_solve_tile
    monkeypatch.setattr(
        bellman, "compiled_solve_tile", lambda *a: (seen.add(threading.get_ident()), solve_tile(*a))
    )
    with joblib.parallel_config(**config):
        dp.optimal_value(dp.Contingency(), 130)
    assert len(seen) == threads


@pytest.mark.parametrize("in_main_thread", [True, False])
def test_a_failing_thread_stops_the_others(monkeypatch, in_main_thread):
    calls = []

    def solve_tile(*arguments):
        if not any(arguments[-1]):  # the empty tile that compiles, before any thread starts
            return
        calls.append(arguments[-1])
        if (threading.current_thread() is threading.main_thread()) == in_main_thread:
            raise KeyboardInterrupt if in_main_thread else MemoryError
        threading.Event().wait(0.01)

    monkeypatch.setattr(bellman, "compiled_solve_tile", solve_tile)
    with pytest.raises((KeyboardInterrupt, MemoryError)):
        dp.solve(dp.Contingency(), 150, n_jobs=2)
    assert min(top for top, *_ in calls) > 50


def test_underflow_does_not_decide():
    controller = dp.solve(dp.Contingency(), 12)
    assert controller.action((300, 0, 0, 3000, 5), 6) is dp.Action.VOCALIZE


@pytest.mark.parametrize("objective", ["entropy", "final-entropy"])
def test_underflow_does_not_decide_inside_the_table(objective):
    priors = {"agent_prior": (10**9, 1), "background_prior": (1, 10**9)}
    model = dp.Contingency(objective=objective, **priors)
    plain, controller = PlainContingency(model), dp.solve(model, 90)
    states = [(54, 0, 0, f_b, z) for f_b in (1, 5) for z in (1, 4, 5)]
    assert plain.value(states[0], 8) > -1e-320
    expected = [plain.preference(state, 8) > 0 for state in states]
    assert any(expected)
    assert [controller.action(state, 8) for state in states] == expected


def test_equal_values_listen():
    # With one step left and no agent-period bit, both actions are worth exactly -log 2.
    table = dp.solve(dp.Contingency(), 40).table(39)
    is_tied = (table.states[:, :2].sum(axis=1) == 0) & (table.states[:, 4] == 5)
    assert table.action_values[is_tied] == pytest.approx(-np.log(2), rel=1e-14)
    assert not table.actions[is_tied].any()


def test_a_forbidden_action_is_worth_minus_infinity():
    controller = dp.solve(dp.Contingency(interrupt=False), 12)
    assert controller.action_values((0, 0, 9, 9, 2), 5)[1] == -np.inf
    table = controller.table(6)
    is_early = table.states[:, 4] < 4
    assert ((table.action_values[:, 1] == -np.inf) == is_early).all()
    assert not table.actions[is_early].any()


@pytest.mark.parametrize("p_present", [0, 1])
def test_certainty_is_worth_nothing(p_present):
    model = dp.Contingency(p_present=p_present)
    assert repr(dp.optimal_value(model, 30)) == "0.0"
    assert not dp.solve(model, 30).table(20).actions.any()


@pytest.mark.parametrize("prior", [(0.01, 0.01), (5000, 1)])
def test_extreme_priors_at_long_horizons_match_exact_arithmetic(prior):
    model = dp.Contingency(agent_prior=prior, objective="accuracy", interrupt=False)
    assert [dp.optimal_value(model, 26)] == close([dp.optimal_value(model, 26, exact=True)], 1e-13)
    values = [dp.optimal_value(dp.Contingency(background_prior=prior), n) for n in (119, 120)]
    assert values[0] - np.log(2) < values[1] < values[0]


@pytest.mark.parametrize("horizon", [0, -1, 2.5, 12.0, True, "12", None])
@pytest.mark.parametrize("function", [dp.solve, dp.optimal_value, dp.count_states])
def test_bad_horizons_are_refused(function, horizon):
    with pytest.raises(dp.InputError, match="horizon"):
        function(dp.Contingency(), horizon)


def test_numpy_integers_are_accepted():
    controller = dp.solve(dp.Contingency(), np.int64(12))
    assert controller.action(np.array([0, 0, 3, 1, 5], np.uint8), np.int32(4)) == 1


@pytest.mark.parametrize(
    ("state", "steps_left", "cause"),
    [
        ((0, 0, 0, 0, 0), 3, "timer z"),
        ((0, 0, 0, 0, 6), 3, "timer z"),
        ((0, -1, 0, 0, 5), 3, "f_a"),
        ((0, 0, 0.5, 0, 5), 3, "s_b"),
        ((0, 0, 0, 5), 3, "state must be"),
        ("00005", 3, "state must be"),
        ((0, 0, 0, 0, 5), 0, "steps_left"),
    ],
)
def test_bad_states_are_refused(state, steps_left, cause):
    controller = dp.solve(dp.Contingency(), 4)
    for method in (controller.action, controller.action_values):
        with pytest.raises(dp.InputError, match=cause):
            method(state, steps_left)


def test_other_bad_arguments_are_refused():
    with pytest.raises(dp.InputError, match="model"):
        dp.solve(12, dp.Contingency())
    with pytest.raises(dp.InputError, match="n_jobs"):
        dp.solve(dp.Contingency(), 12, n_jobs=0)
    with pytest.raises(dp.InputError, match="not rational"):
        dp.optimal_value(dp.Contingency(), 3, exact=True)
    with pytest.raises(dp.InputError, match="past this controller's horizon"):
        dp.solve(dp.Contingency(), 4).table(4)


@pytest.mark.parametrize("function", [dp.solve, dp.optimal_value])
@pytest.mark.parametrize("horizon", [400, 100_000, 10**30])
def test_a_refusal_names_the_longest_horizon_that_fits(monkeypatch, function, horizon):
    import tracemalloc

    monkeypatch.setattr(limits, "available_memory", lambda: 60_000_000)
    with pytest.raises(dp.TooLargeError, match=r"horizon \d+ would fit") as refusal:
        function(dp.Contingency(), horizon)
    fits = int(str(refusal.value).split()[-3])
    with pytest.raises(dp.TooLargeError):
        function(dp.Contingency(), fits + 1)
    function(dp.Contingency(), 2)
    tracemalloc.start()
    function(dp.Contingency(), fits)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 40_000_000 < peak < 60_000_000


def test_other_large_jobs_are_refused():
    with pytest.raises(dp.TooLargeError, match="exact arithmetic"):
        dp.solve(dp.Contingency(objective="accuracy"), 200, exact=True)
    with pytest.raises(dp.TooLargeError, match=r"steps_left \d+ would fit"):
        dp.solve(dp.Contingency(), 4).action((0, 0, 0, 0, 5), 100_000)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("exact", [False, True])
def test_controllers_can_be_copied(clone, exact):
    controller = dp.solve(dp.Contingency(objective="accuracy", p_present="1/3"), 8, exact=exact)
    twin = clone(controller)
    assert (twin.model, twin.value) == (controller.model, controller.value)
    assert isinstance(twin.value, Fraction) == exact
    table = clone(twin.table(4))
    assert table.to_dict() == controller.table(4).to_dict()
    assert not table.values.flags.writeable
