"""Values from recursions that share no code with the package, and from the paper."""

from fractions import Fraction

import pytest

import dp

DEFAULT = dp.Contingency()
OPTIMAL = {
    "entropy": {
        3: -2.0650789501157,
        4: -2.7356780802966,
        8: -5.3124978965739,
        12: -7.7552780909665,
        25: -15.0313291548869,
        50: -27.3198808085355,
        100: -48.3533750490964,
    },
    "final-entropy": {
        3: -0.6787845889958,
        12: -0.5986455157488,
        25: -0.5316213525034,
        50: -0.460851196145,
    },
    "accuracy": {
        3: 7 / 12,
        8: 269 / 420,
        12: 6719 / 10080,
        25: 0.7218596029163,
        50: 0.774356989336,
    },
}


@pytest.mark.parametrize(
    ("keywords", "horizon", "expected"),
    [
        *(({"objective": name}, *case) for name in OPTIMAL for case in OPTIMAL[name].items()),
        ({"objective": "accuracy", "interrupt": False}, 25, 0.7218410123112),
        ({"self_steps": 2, "agent_steps": 2}, 20, -12.6275786549768),
        ({"agent_steps": 1}, 20, -12.5699354154143),
        ({"p_present": 0.1}, 20, -5.79846423347062),
        ({"agent_prior": (4, 1), "background_prior": (1, 4)}, 20, -5.87294115927092),
        ({"vocalization_cost": 0.05}, 20, -12.4368934690129),
        ({"discount": 0.9}, 20, -5.64329077137919),
        ({"interrupt": False}, 200, -83.556223773037),
    ],
)
def test_optimal_values(keywords, horizon, expected):
    model = dp.Contingency(**keywords)
    assert dp.optimal_value(model, horizon) == pytest.approx(expected, rel=1e-11)
    assert dp.solve(model, horizon).value == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize(
    ("horizon", "expected"), [(200, -83.556223773037), (300, -113.944788607192)]
)
def test_long_horizons(horizon, expected):
    assert dp.optimal_value(DEFAULT, horizon) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize(("horizon", "expected"), [(3, "7/12"), (8, "269/420"), (12, "6719/10080")])
def test_exact_accuracy(horizon, expected):
    model = dp.Contingency(objective="accuracy")
    values = (
        dp.optimal_value(model, horizon, exact=True),
        dp.solve(model, horizon, exact=True).value,
    )
    assert [(type(value), value) for value in values] == [(Fraction, Fraction(expected))] * 2


def test_exact_accuracy_at_25_steps():
    value = dp.optimal_value(dp.Contingency(objective="accuracy"), 25, exact=True)
    assert float(value) == pytest.approx(0.7218596029163, rel=1e-11)


@pytest.mark.parametrize(
    ("interrupt", "expected"),
    [
        (True, [10479, 330231, 9078184, 263606493, 7977466743]),
        (False, [1590, 21728, 293749, 4294626, 65574251]),
    ],
)
def test_state_counts(interrupt, expected):
    model = dp.Contingency(interrupt=interrupt)
    assert [dp.count_states(model, horizon) for horizon in (12, 25, 50, 100, 200)] == expected


@pytest.mark.parametrize(
    ("state", "steps_left", "expected", "action"),
    [
        ((0, 0, 0, 0, 5), 12, (-7.7552780909665, -7.79218873290972), dp.Action.LISTEN),
        ((2, 1, 1, 3, 1), 4, (-2.65697582142147, -2.69743713903394), dp.Action.LISTEN),
        ((0, 0, 3, 1, 5), 4, (-2.72391698368038, -2.69504681798786), dp.Action.VOCALIZE),
    ],
)
def test_action_values(state, steps_left, expected, action):
    controller = dp.solve(DEFAULT, 12)
    assert controller.action_values(state, steps_left) == pytest.approx(expected, rel=1e-11)
    assert controller.action(state, steps_left) is action


@pytest.mark.parametrize(
    ("counts", "published"),
    [
        ((2, 1, 0, 2), 0.625),
        ((2, 1, 1, 2), 0.493),
        ((2, 1, 1, 3), 0.539),
        ((2, 2, 1, 3), 0.457),
        ((3, 2, 1, 3), 0.512),
        ((4, 2, 1, 3), 0.569),
    ],
)
def test_posteriors_of_the_papers_figure_1(counts, published):
    assert DEFAULT.posterior(*counts) == pytest.approx(published, abs=0.001)
