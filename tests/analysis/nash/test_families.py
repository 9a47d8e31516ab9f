import copy
import json
import pickle
import random
import subprocess
import sys
from collections import Counter
from fractions import Fraction as F
from itertools import chain, combinations_with_replacement, product

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from scipy.optimize import linprog

from analysis import SignalingGame, TooLargeError, classify, equilibria
from analysis.nash.lewis.families import family_with
from tests.analysis import plain_game as plain

# The families by success rate, and the numbers of strict, neutral and unstable ones.
REFERENCE = {
    "2": ({"1/2": 4, "1": 1}, 1, 0, 4),
    "9,1": ({"9/10": 2, "1": 1}, 1, 1, 1),
    "3": ({"1/3": 9, "1/2": 1, "2/3": 5, "1": 1}, 1, 3, 12),
    "1,1,8": ({"4/5": 3, "9/10": 6, "1": 1}, 1, 5, 4),
    "3 states, 2 signals": ({"1/3": 6, "2/3": 2}, 0, 2, 6),
    "2 states, 3 signals": ({"1/2": 6, "1": 2}, 0, 2, 6),
    "4": (
        {"1/4": 16, "1/3": 1, "3/8": 5, "5/12": 1, "1/2": 21, "5/8": 1, "3/4": 5, "1": 1},
        1, 10, 40,
    ),
}  # fmt: skip
SMALL_GAMES = [
    *(plain.REFERENCE_GAMES[name] for name in REFERENCE),
    SignalingGame(prior="1,2,3"),
    SignalingGame(prior="1,2,2,3", signals=3),
    SignalingGame(prior="2,2,1", signals=1),
    SignalingGame(prior="2,1", signals=1),
]


def stabilities(families):
    counts = Counter(family.stability for family in families)
    return counts["strict"], counts["neutral"], counts["unstable"]


def labelled(game):
    return [copy for family in equilibria(game) for copy in family.labelled_copies()]


@pytest.mark.parametrize("name", REFERENCE)
def test_reference_families(name):
    families = equilibria(plain.REFERENCE_GAMES[name])
    assert Counter(str(family.success_rate) for family in families) == REFERENCE[name][0]
    assert stabilities(families) == REFERENCE[name][1:]


def test_reference_totals():
    assert stabilities(equilibria(SignalingGame(5))) == (1, 23, 154)
    assert len(equilibria(SignalingGame(6))) == 912
    assert stabilities(equilibria(SignalingGame(8), stable_only=True)) == (1, 172, 0)
    assert len(equilibria(SignalingGame(16), stable_only=True)) == 12_400


@pytest.mark.parametrize("game", SMALL_GAMES, ids=repr)
def test_examples_are_what_their_families_say(game):
    for family in equilibria(game):
        sigma, rho = map(plain.fractions, family.example)
        assert plain.is_nash(game.prior, sigma, rho)
        assert plain.links_of(sigma, rho) == plain.links_in(family)
        assert plain.rate(game.prior, sigma, rho) == family.success_rate
        assert plain.kind(game.prior, family.success_rate) == family.kind
        result = classify(game, *family.example)
        assert (result.kind, result.stability) == (family.kind, family.stability)
        assert plain.stability(game.prior, sigma, rho) == family.stability
        if family.stability == "unstable":
            assert witness_gains(game, sigma, rho, result.witness)


def witness_gains(game, sigma, rho, shift):
    t, s, now = shift.state, shift.signal, plain.rate(game.prior, sigma, rho)
    sign, step = 1 if shift.direction == "towards" else -1, F(1, 1000)
    senders = [x for x in plain.small_moves(sigma, step) if sign * (x[t][s] - sigma[t][s]) > 0]
    receivers = [y for y in plain.small_moves(rho, step) if sign * (y[s][t] - rho[s][t]) > 0]
    return any(plain.rate(game.prior, x, y) > now for x, y in product(senders, receivers))


@pytest.mark.parametrize("game", SMALL_GAMES, ids=repr)
def test_constraints_hold_exactly_at_members(game):
    rng, members = random.Random(1), 0
    for family in equilibria(game):
        sender, receiver = family.sender.tolist(), family.receiver.tolist()
        entries = zip(
            chain(*sender, *receiver), [*family.example[0], *family.example[1]], strict=True
        )
        centre = {x: value for x, value in entries if x.is_Symbol}
        assert set(centre) == set(family.parameters)
        assert all(family.constraints.xreplace(centre))
        for spread in (1000, 12, 6):
            values = {x: v + sympy.Rational(rng.randint(-2, 2), spread) for x, v in centre.items()}
            sigma, rho = (
                [[F(x.xreplace(values)) for x in row] for row in m] for m in (sender, receiver)
            )
            assert all(sum(row) == 1 for row in sigma + rho)
            is_member = (
                min(map(min, sigma + rho)) >= 0
                and plain.links_of(sigma, rho) == plain.links_in(family)
                and plain.is_nash(game.prior, sigma, rho)
            )
            assert all(family.constraints.xreplace(values)) == is_member
            assert is_member or spread < 1000  # the example is interior
            members += is_member and family.contains(sigma, rho)
    assert members >= len(equilibria(game))


@settings(max_examples=25)
@given(plain.games())
def test_each_pure_equilibrium_lies_in_one_labelled_family(game):
    copies = labelled(game)
    by_links = {plain.links_in(copy): copy for copy in copies}
    assert len(by_links) == len(copies) == sum(family.copies for family in equilibria(game))
    for index, pure in enumerate(plain.pure_pairs(game)):
        pair = plain.as_matrices(*pure)
        family = by_links[plain.links_of(*pair)]
        assert index % 50 or family.contains(*pair)


def test_the_eleven_extreme_equilibria_of_two_states():
    game = SignalingGame(2)
    # Mixed strategies of the 4 x 4 normal form: pure ones, and even mixtures of two.
    pure = list(product(range(2), repeat=2))
    mixtures = [(a, a) for a in pure] + [((0, 1), (1, 0))]
    strategies = [
        [[row.count(j) for j in range(2)] for row in zip(*m, strict=True)] for m in mixtures
    ]
    nash = [
        pair
        for pair in product(strategies, repeat=2)
        if plain.is_nash(game.prior, *map(plain.fractions, pair))
    ]
    assert len(nash) == 11
    for pair in nash:
        assert sum(copy.contains(*pair) for copy in labelled(game)) == 1
        assert sum(family.contains(*pair) for family in equilibria(game)) == 1
    assert not any(f.contains([[2, 1], [1, 1]], [[1, 1], [1, 1]]) for f in equilibria(game))


def positive_solution(matrix, target):
    """By a float linear program, which is safe at these sizes and shares nothing with the cones."""
    size = matrix.shape[1]
    result = linprog([0] * size + [-1], A_eq=np.c_[matrix, matrix.sum(axis=1)], b_eq=target)
    return result.x[:-1] + result.x[-1] if result.success and result.x[-1] > 1e-6 else None


@pytest.mark.parametrize("weights", [(1, 1, 1), (1, 2, 3), (2, 3, 4)])
def test_agrees_with_linear_programs(weights):
    expected, prior = set(), np.array(weights)
    for columns in combinations_with_replacement(product((0, 1), repeat=3), 3):
        links = np.array(columns).T
        states, signals = links.any(axis=1), links.any(axis=0)
        core = links[states][:, signals]
        if core.size and positive_solution(core.T, np.ones(signals.sum())) is not None:
            masses = positive_solution(core, prior[states])
            if masses is not None and (prior[~states] <= masses.sum() + 1e-6).all():
                expected.add(frozenset(zip(*links.nonzero(), strict=True)))
    found = {plain.links_in(copy) for copy in labelled(SignalingGame(prior=weights))}
    assert expected <= found
    assert len({tuple(sorted(c._links)) for c in labelled(SignalingGame(prior=weights))}) == len(
        expected
    )


@pytest.mark.parametrize(
    ("prior", "signals"),
    [("1,1,2,3", 4), ("1,2,3", 6), ("1,1,1,2,2,3,4", 2), ("1,1,1,1,1,1,1", 2), ("1,1,2,2,3", 3)],
)
def test_agrees_with_trying_every_matrix_of_links(prior, signals):
    game = SignalingGame(prior=prior, signals=signals)
    every = combinations_with_replacement(range(2**game.states), signals)
    existing = Counter(filter(None, (family_with(game, links) for links in every)))
    families = equilibria(game)
    assert set(existing) == set(families)
    assert len(existing) == len(families)
    assert {f: f.copies for f in existing} == {f: f.copies for f in families}


def test_seven_distinct_rows_on_three_signals():
    game = SignalingGame(prior="1,1,1,2,2,2,3", signals=3)
    assert family_with(game, (0b1011001, 0b1101010, 0b1110100)) in equilibria(game)


@settings(max_examples=40)
@given(plain.games(5, 5))
def test_stable_only_gives_the_stable_part(game):
    stable = [family for family in equilibria(game) if family.stability != "unstable"]
    assert equilibria(game, stable_only=True) == stable


def test_near_ties_are_not_ties():
    near = equilibria(SignalingGame(prior="333333333333,333333333333,333333333334"))
    huge = equilibria(SignalingGame(prior=[10**30, 10**30, 10**30 + 1]))
    clear = equilibria(SignalingGame(prior="3,3,4"))
    assert {f.meanings for f in near} == {f.meanings for f in huge} == {f.meanings for f in clear}


@pytest.mark.parametrize(
    ("game", "stable"),
    [
        (SignalingGame(40), False),
        (SignalingGame(40), True),
        (SignalingGame(7), False),
        (SignalingGame(prior=range(1, 17)), True),
        (SignalingGame(200, signals=4), False),
        (SignalingGame(4, signals=200), False),
        (SignalingGame(100_000, signals=1), True),
        (SignalingGame(prior="a,b,c,d,e,f,g,h,i,j,k,l"), True),
    ],
)
def test_too_large_is_refused_with_what_fits(game, stable):
    with pytest.raises(TooLargeError, match="up to 6 states"):
        equilibria(game, stable_only=stable)


def test_fig_2b_family():
    (family,) = (f for f in equilibria(SignalingGame(3)) if f.contains(*plain.FIG_2B))
    assert (family.success_rate, family.stability, family.copies) == (F(2, 3), "neutral", 9)
    assert sorted(degree for _, degree in family.links.degree) == [1, 1, 1, 1, 2, 2]
    assert family.links.has_edge(("state", 2), ("signal", 1))
    assert pickle.loads(pickle.dumps(family)) == copy.deepcopy(family) == family
    document = json.loads(json.dumps(family.to_dict()))
    assert sympy.Matrix(document["sender"]) == family.sender
    assert (document["success_rate"], document["links"]) == (
        "2/3",
        [[0, 0], [1, 0], [2, 1], [2, 2]],
    )
    assert r"0 & x_{1} & 1 - x_{1}" in family._repr_latex_()
    assert r"0 < x_{1} < 1" in equilibria(SignalingGame(3))._repr_markdown_()
    arrows = [text for text in family.plot().texts if hasattr(text, "arrow_patch")]
    assert len(arrows) == 8


def test_listing_loads_no_heavy_library():
    script = (
        "import sys, analysis; print(analysis.equilibria(analysis.SignalingGame(3)));"
        "assert not {'sympy', 'networkx', 'scipy', 'matplotlib', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
