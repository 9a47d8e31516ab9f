import functools
import itertools
import json
import pickle
from fractions import Fraction as F

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from sympy.polys.groebnertools import groebner

from analysis import (
    InputError,
    Kind,
    RothErev,
    SignalingGame,
    TooLargeError,
    classify,
    equilibria,
    mean_field,
    success_rate,
    success_rates,
)
from analysis.dynamics import paths

BASIC = RothErev()
GAMES = [
    SignalingGame(2),
    SignalingGame(prior="9,1"),
    SignalingGame(3),
    SignalingGame(prior="1,1,8"),
    SignalingGame(prior="1,2,3", signals=2),
    SignalingGame(2, signals=3),
    SignalingGame(2, signals=1),
]


def entries(pair):
    return [*pair[0], *pair[1]]


replicator_equations = functools.cache(lambda field: field.replicator_equations)


def replicator_rates(field, sender, receiver):
    point = dict(zip(entries(field.probabilities), entries((sender, receiver)), strict=True))
    return [eq.rhs.xreplace(point) for eq in replicator_equations(field)]


@pytest.mark.parametrize(("prior", "signals"), [("p,1-p", 2), ("p,q,1-p-q", 2), ("1,3", 3)])
def test_the_drift_is_the_expected_change_under_the_rule(prior, signals):
    game, rule = SignalingGame(prior=prior, signals=signals), RothErev("d")
    field = mean_field(game, rule)
    w, v = field.weights
    numbers, *_ = sympy.field([*entries((w, v)), *sympy.symbols("p q d")], sympy.QQ)
    change = dict.fromkeys(entries((w, v)), numbers(0))
    for t, s, a in itertools.product(range(game.states), range(signals), range(game.states)):
        chance = numbers(game.prior[t] * w[t, s] / sum(w[t, :]) * v[s, a] / sum(v[s, :]))
        for row, choice in ((w[t, :], s), (v[s, :], a)):
            for before, after in zip(row, rule.update(row, choice, int(a == t)), strict=True):
                change[before] += chance * numbers(after - before)
    assert {eq.lhs.expr: numbers(eq.rhs) for eq in field.equations} == change


def test_the_probabilities_follow_from_the_weights():
    field = mean_field(SignalingGame(prior="p,1-p", signals=3), RothErev("d"))
    drift = {eq.lhs.expr: eq.rhs for eq in field.equations}
    meaning = {}
    for weights, shares, name in zip(field.weights, field.probabilities, "WV", strict=True):
        for i in range(weights.rows):
            total = meaning[sympy.Symbol(f"{name}_{i}")] = sum(weights[i, :])
            meaning.update(zip(shares[i, :], weights[i, :] / total, strict=True))
    point = {x: sympy.Rational(k + 2, 31 - k) for k, x in enumerate(drift)}
    for eq in field.probability_equations:
        chain_rule = sum(meaning[eq.lhs.expr].diff(w) * rate for w, rate in drift.items())
        assert (chain_rule - eq.rhs.xreplace(meaning)).xreplace(point).expand() == 0


def test_the_jacobian_is_that_of_the_free_coordinates():
    field = mean_field(SignalingGame(prior="p,1-p"), BASIC)
    p, (a, b, x, y) = sympy.Symbol("p"), field.coordinates
    by_hand = sympy.Matrix(
        [
            p * a * (1 - a) * (x - y),
            (1 - p) * b * (1 - b) * (y - x),
            x * (1 - x) * (p * a - (1 - p) * b),
            y * (1 - y) * (p * (1 - a) - (1 - p) * (1 - b)),
        ]
    )
    assert (field.jacobian() - by_hand.jacobian([a, b, x, y])).expand().is_zero_matrix
    assert field.jacobian(2 * np.eye(2), np.eye(2)).eigenvals() == {-p: 2, p - 1: 2}


@pytest.mark.parametrize("game", [*GAMES, SignalingGame(prior="p,1-p")], ids=repr)
def test_rest_sets_are_at_rest_and_hold_every_family(game):
    field = mean_field(game, BASIC)
    sets = field.rest_points()
    listed = [family for rest in sets for family in rest.families]
    assert sorted(map(repr, listed)) == sorted(map(repr, equilibria(game)))
    for rest in sets:
        ties = [c.lhs - c.rhs for c in (*rest.constraints, rest.condition) if c.is_Equality]
        pairs = [(rest.sender, rest.receiver), *((f.sender, f.receiver) for f in rest.families)]
        rates = [rate for pair in pairs for rate in replicator_rates(field, *pair)]
        symbols = {sympy.Symbol("p")}.union(*(x.free_symbols for x in (*rates, *ties)))
        numbers, *_ = sympy.field(sorted(symbols, key=str), sympy.QQ)
        ideal = groebner([numbers(tie).numer for tie in ties], numbers.ring)
        assert not any(numbers(rate).numer.rem(ideal) for rate in rates)


@pytest.mark.parametrize("game", GAMES, ids=repr)
def test_eigenvalues_agree_with_equilibrium_and_stability(game):
    field = mean_field(game, BASIC)
    for rest in field.rest_points():
        assert not any(replicator_rates(field, *rest.example))
        assert success_rate(game, *rest.example) == rest.success_rate
        assert classify(game, *rest.example).is_equilibrium == bool(rest.families)
        assert len(rest.eigenvalues) == len(field.coordinates)
        stability = rest.families[0].stability if rest.families else None
        if stability != "unstable":
            assert (
                sympy.sign(rest.eigenvalues[0])
                in {"strict": [-1], "neutral": [0, -1], None: [1]}[stability]
            )
        equal = [
            a - b
            for a, b in zip(
                entries((rest.sender, rest.receiver)), entries(rest.example), strict=True
            )
        ]
        (values,) = sympy.solve(equal, rest.parameters, dict=True) if rest.parameters else [{}]
        assert all(constraint.subs(values) for constraint in rest.constraints)
        assert {rate.subs(values) for rate in entries(rest.invasion_rates)} <= {
            0,
            *rest.eigenvalues,
        }


@pytest.mark.parametrize("prior", ["1,1", "2,1"])
def test_no_rest_point_is_missed(prior):
    game = SignalingGame(prior=prior)
    field = mean_field(game, BASIC)
    found = set()
    for a, b, x, y in itertools.product([F(0), F(1, 3), F(1, 2), F(1)], repeat=4):
        sigma, rho = [[a, 1 - a], [b, 1 - b]], [[x, 1 - x], [y, 1 - y]]
        p, q = game.prior
        gains = [x - y, x - y, p * a - q * b, p * (1 - a) - q * (1 - b)]
        if not any(z * (1 - z) * gain for z, gain in zip((a, b, x, y), gains, strict=True)):
            found.add(tuple(sigma[t][s] * rho[s][t] > 0 for t in (0, 1) for s in (0, 1)))
    assert len(found) == sum(rest.copies for rest in field.rest_points())


def test_eigenvalues_as_formulas_are_those_of_the_numbers():
    sets = mean_field(SignalingGame(prior="p,q,r"), BASIC).rest_points()
    cycle = next(rest for rest in sets if rest.meanings == "0,1 | 0,2 | 1,2")
    game = SignalingGame(prior="2,3,4")
    values = dict(zip(sympy.symbols("p q r"), game.prior, strict=True))
    jacobian = mean_field(game, BASIC).jacobian(*(m.subs(values) for m in cycle.example))
    found = sorted(float(value.subs(values)) for value in cycle.eigenvalues)
    assert found == pytest.approx(np.sort(np.linalg.eigvals(np.array(jacobian, float))))


def test_symbolic_rest_sets_become_the_numeric_ones():
    symbolic = mean_field(SignalingGame(prior="p,q,r"), BASIC).rest_points()
    for weights in (1, 2, 3), (1, 1, 1), (2, 2, 3):
        game = SignalingGame(prior=weights)
        values = dict(zip(sympy.symbols("p q r"), game.prior, strict=True))
        present = [rest for rest in symbolic if rest.condition.subs(values)]
        rates = [sympy.S(x.success_rate).subs(values) for x in present for _ in range(x.copies)]
        numeric = mean_field(game, BASIC).rest_points()
        assert sorted(rates) == sorted(x.success_rate for x in numeric for _ in range(x.copies))


@pytest.mark.parametrize(
    ("prior", "discount", "rounds", "rate"),
    [
        ("1,1", 1, 50, 0.61640562591),
        ("1,1", 1, 1000, 0.97212850482),
        ("1,1", 0.9, 50, 0.86834117570),
        ("9,1", 1, 1000, 0.89604125738),
    ],
)
def test_reference_paths(prior, discount, rounds, rate):
    game, start = SignalingGame(prior=prior), [[2, 1], [1, 1]]
    path = mean_field(game, RothErev(discount)).integrate(
        rounds, sender=start, receiver=np.ones((2, 2))
    )
    assert path.success_rate == pytest.approx(rate, abs=1e-9)
    assert success_rates(game, path.sender, path.receiver) == pytest.approx(rate, abs=1e-9)
    from_rule = mean_field(game, RothErev(discount, sender=start)).integrate(rounds)
    assert (from_rule.success_rate, from_rule.perturbed) == (path.success_rate, False)


@pytest.mark.parametrize(("discount", "rounds"), [(1, 500), (0.8, 100), (0, 1500)])
def test_paths_solve_the_equations(discount, rounds):
    field = mean_field(SignalingGame(prior="3,4", signals=3), RothErev(discount))
    drift = sympy.lambdify([entries(field.weights)], [eq.rhs for eq in field.equations])
    senders, receivers = np.random.default_rng(1).random((2, 2, 6))
    senders[0, 1] = 0
    path = field.integrate(
        rounds, sender=senders.reshape(2, 2, 3), receiver=receivers.reshape(2, 3, 2)
    )
    for k, start in enumerate(np.hstack([senders, receivers])):
        plain = solve_ivp(
            lambda n, w: drift(w), (0, rounds), start, "DOP853", rtol=1e-11, atol=1e-14
        )
        found = np.append(path.sender[k], path.receiver[k])
        np.testing.assert_allclose(found, plain.y[:, -1], rtol=1e-7, atol=1e-11)
    assert path.sender[0, 0, 1] == 0


@given(st.integers(0, 2**32), st.integers(2, 4), st.integers(1, 4))
@settings(max_examples=12)
def test_without_forgetting_the_success_rate_never_falls(seed, states, signals):
    rng = np.random.default_rng(seed)
    game = SignalingGame(prior=rng.integers(1, 9, states), signals=signals)
    sender, receiver = rng.random((5, states, signals)), rng.random((signals, states))
    curve = mean_field(game, BASIC).integrate(10**6, sender=sender, receiver=receiver).curve
    assert np.diff(curve.success_rate).min() > -1e-9
    assert curve.success_rate[:, 0] == pytest.approx(success_rates(game, sender, receiver))


@pytest.mark.parametrize("discount", [0, 0.9, 1])
def test_a_symmetry_is_never_broken_by_rounding(discount):
    field = mean_field(SignalingGame(5), RothErev(discount))
    assert field.integrate(10**6, sender=np.ones((5, 5))).success_rate == pytest.approx(1 / 5)
    sender = np.ones((5, 5)) + np.diag([1, 2, 0, 0, 0])
    end = field.integrate(10**6, sender=sender).curve.sender_probabilities[-1]
    assert end[2:, 2:] == pytest.approx(np.full((3, 3), end[2, 2]), rel=1e-12)


def test_the_default_start_is_perturbed_and_says_so():
    path = mean_field(SignalingGame(2), RothErev(0.9)).integrate(10**6)
    assert path.perturbed
    assert path.curve.sender_probabilities[0].diagonal() == pytest.approx([1.05 / 2.05, 1.1 / 2.1])
    assert path.success_rate == pytest.approx(1)
    assert path.sender == pytest.approx(10 * np.eye(2))
    assert "perturbed" in path.plot().get_title()
    assert pickle.loads(pickle.dumps(path)).to_dict() == json.loads(json.dumps(path.to_dict()))


def test_a_row_that_dies_away_keeps_its_proportions():
    game = SignalingGame(prior="1,1,8")
    start = {"sender": [[3, 1, 0]] * 3, "receiver": [[0, 0, 1]] * 3}
    path = mean_field(game, RothErev(0)).integrate(10**6, **start)
    assert path.sender[0] / path.sender[0].sum() == pytest.approx([0.75, 0.25, 0])


def test_a_row_that_refills_faster_than_the_clock_resolves():
    game = SignalingGame(prior="35,4,3")
    sender, receiver = 1e-90 * np.random.default_rng(12).random((2, 3, 3)) ** 3
    field = mean_field(game, RothErev(0))
    rates = field.integrate(
        10**5, sender=sender, receiver=receiver, tolerance=1e-6
    ).curve.success_rate
    assert np.diff(rates).min() > -1e-6
    assert rates[-1] > rates[100] + 0.05


def test_batches_keep_their_places(monkeypatch):
    monkeypatch.setattr(paths, "_CELLS_AT_ONCE", 16)
    field = mean_field(SignalingGame(2), RothErev(0.9))
    senders = np.random.default_rng(2).random((2, 3, 2, 2))
    together = field.integrate(30, sender=senders, at=[0, 10])
    for i, j in np.ndindex(2, 3):
        alone = field.integrate(30, sender=senders[i, j], at=[0, 10])
        assert together.curve.success_rate[i, j] == pytest.approx(alone.curve.success_rate)
        assert together.receiver[i, j] == pytest.approx(alone.receiver)
    assert len(together.plot().lines) == 6


def test_basins():
    # With 2 equally likely states, the starts that pool have measure zero.
    assert mean_field(SignalingGame(2), BASIC).basins(100, rng=1).shares[Kind.SIGNALING] == 1
    field = mean_field(SignalingGame(prior="9,1"), RothErev(0.9))
    basins = field.basins(100, rng=1)
    assert basins.to_dict() == field.basins(100, rng=1).to_dict()
    pooled = basins.shares[Kind.TOTAL_POOLING]
    assert 0 < pooled < 1
    assert pooled + basins.shares[Kind.SIGNALING] == pytest.approx(1)
    assert basins.stderr[Kind.TOTAL_POOLING] == pytest.approx((pooled * (1 - pooled) / 100) ** 0.5)
    assert field.basins(20, rounds=0, rng=1).unsettled > 0.8


def test_the_portrait_tells_signaling_from_pooling():
    ax = mean_field(SignalingGame(prior="9,1"), BASIC).plot()
    signaling, pooling = (np.array([s[-1] for s in c.get_segments()]) for c in ax.collections)
    assert abs(signaling) == pytest.approx(1, abs=0.05)
    assert pooling[:, 1] == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize("prior", ["9,1", "4,1", "1,19"])
def test_the_portrait_is_a_fair_sample_of_the_basins(prior):
    field = mean_field(SignalingGame(prior=prior), BASIC)
    signaling, pooling = (len(lines.get_segments()) for lines in field.plot().collections)
    share = field.basins(300, rng=1).shares["total-pooling"]
    assert pooling / (signaling + pooling) == pytest.approx(share, abs=0.12)


TWO = mean_field(SignalingGame(2), RothErev(0.5))


@pytest.mark.parametrize(
    ("job", "error", "cause"),
    [
        (lambda: TWO.integrate(-1), InputError, "rounds"),
        (lambda: TWO.integrate(1, tolerance=0), InputError, "tolerance"),
        (lambda: TWO.integrate(1, sender=np.ones((3, 2))), InputError, "must be 2 x 2"),
        (lambda: TWO.integrate(1, receiver=[[1, 1], [0, 0]]), InputError, r"receiver\[1\]"),
        (lambda: TWO.integrate(10**12), TooLargeError, "200,000,000 rounds would fit"),
        (lambda: TWO.basins(10**9), TooLargeError, "would fit"),
        (lambda: TWO.basins(rng=-1), InputError, "rng"),
        (lambda: TWO.jacobian(np.eye(2)), InputError, "receiver"),
        (lambda: mean_field(SignalingGame(2), RothErev("d")).integrate(1), InputError, "symbols"),
        (lambda: mean_field(SignalingGame(3), BASIC).plot(), InputError, "2 states"),
        (lambda: mean_field(SignalingGame(40), BASIC).equations, TooLargeError, "1,024"),
        (lambda: mean_field(SignalingGame(9), BASIC).jacobian(), TooLargeError, "64"),
        (lambda: mean_field(SignalingGame(9), BASIC).rest_points(), TooLargeError, "6 fit"),
        (lambda: mean_field(SignalingGame(10**4), BASIC).integrate(1), TooLargeError, "simulate"),
    ],
)
def test_refusals(job, error, cause):
    with pytest.raises(error, match=cause):
        job()
