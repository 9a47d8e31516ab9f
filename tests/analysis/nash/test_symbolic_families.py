import pickle
import random
from fractions import Fraction as F
from functools import cache

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis import InputError, SignalingGame, equilibria
from tests.analysis import plain_game as plain


@cache
def listed(prior, signals=None):
    return equilibria(SignalingGame(prior=prior, signals=signals))


def holding(prior, values, signals=None):
    """The families of a symbolic prior that exist at `values`, and the game there."""
    values = {sympy.Symbol(name): sympy.Rational(value) for name, value in values.items()}
    families = listed(prior, signals)
    at = [entry.xreplace(values) for entry in families[0].game.prior]
    holds = cache(lambda part: bool(part.xreplace(values).doit()))
    existing = [
        f
        for f in families
        if f.condition is sympy.true or all(map(holds, sympy.And.make_args(f.condition)))
    ]
    return existing, SignalingGame(prior=at, signals=signals), values


def assert_same_as_numeric(prior, values, signals=None):
    families, game, values = holding(prior, values, signals)
    symbolic = [
        (c.meanings, c.kind, c.stability, F(f.success_rate.xreplace(values)))
        for f in families
        for c in f.labelled_copies()
    ]
    numeric = [
        (c.meanings, c.kind, c.stability, c.success_rate)
        for f in equilibria(game)
        for c in f.labelled_copies()
    ]
    assert sorted(symbolic) == sorted(numeric)


@settings(max_examples=40)
@given(st.lists(st.integers(1, 4), min_size=2, max_size=4), st.integers(1, 4))
def test_substituting_gives_the_numeric_list(weights, signals):
    names = "abcd"[: len(weights)]
    values = {name: F(w, sum(weights)) for name, w in zip(names, weights, strict=True)}
    assert_same_as_numeric(",".join(names), values, signals)


@pytest.mark.parametrize(
    "prior",
    [
        "p,1-p",
        "p,p,1-2p",
        "p,1/2-p,1/2",
        "p/2,p/2,p,1-2p",
        "p^2,2p(1-p),(1-p)^2",
        "p/(1+p),1/(1+p)",
    ],
)
@pytest.mark.parametrize("p", ["1/10", "1/5", "1/4", "1/3", "2/5"])
def test_priors_with_one_parameter(prior, p):
    assert_same_as_numeric(prior, {"p": p})


def test_counts_at_four_states():
    families = listed("a,b,c,d")
    assert sum(f.is_generic for f in families) == 106
    # 144 of the 671 patterns of links are listed twice, as a tie changes their kind or stability.
    assert (len({f.meanings for f in families}), len(families)) == (671, 815)


def test_conditions_are_written_plainly():
    assert [(f.meanings, str(f.condition)) for f in listed("p,1-p")[:5]] == [
        ("0 | 1", "True"),
        ("0 | 0", "p > 1/2"),
        ("1 | 1", "p < 1/2"),
        ("0 | -", "p >= 1/2"),
        ("1 | -", "p <= 1/2"),
    ]
    written = {(f.meanings, str(f.success_rate), str(f.condition)) for f in listed("a,b,c")}
    assert written >= {
        ("0,1 | 0,2 | 1,2", "1/2", "(a < 1/2) & (b < 1/2) & (c < 1/2)"),
        ("0,1 | 2 | 2", "a + c", "Eq(a, b)"),
        ("0 | 0 | 0", "a", "(a > b) & (a > c)"),
        ("0 | 0 | 0", "a", "Eq(Max(b, c), a)"),
    }


@pytest.mark.parametrize("weights", [(1, 1, 1), (1, 2, 3), (2, 3, 4), (2, 2, 1), (1, 2, 2, 3)])
def test_formulas_give_members(weights):
    names = "abcd"[: len(weights)]
    at = {name: F(w, sum(weights)) for name, w in zip(names, weights, strict=True)}
    families, game, values = holding(",".join(names), at)
    rng = random.Random(1)
    for family in families[:: len(families) // 20 + 1]:
        example = [matrix.xreplace(values) for matrix in family.example]
        entries = zip([*family.sender, *family.receiver], [*example[0], *example[1]], strict=True)
        centre = {x: value for x, value in entries if x in family.parameters}
        assert all(family.constraints.xreplace(values | centre))
        for spread in (0, 1, 200):
            shifts = (sympy.Rational(rng.randint(-spread, spread), 1000) for _ in centre)
            point = values | {
                x: v + shift for (x, v), shift in zip(centre.items(), shifts, strict=True)
            }
            sigma, rho = (
                [list(map(F, row)) for row in m.xreplace(point).tolist()]
                for m in (family.sender, family.receiver)
            )
            is_member = (
                min(map(min, sigma + rho)) >= 0
                and plain.links_of(sigma, rho) == plain.links_in(family)
                and plain.is_nash(game.prior, sigma, rho)
            )
            assert is_member == all(family.constraints.xreplace(point))


def test_families_contain_their_examples():
    for family in listed("a,b,c"):
        assert family.contains(*family.example), family
    pooled = listed("p,1-p")[1]
    assert not pooled.contains([[1, 9], [9, 1]], [[1, 0], [1, 0]])  # only if p >= 9/10
    assert pickle.loads(pickle.dumps(pooled)).condition == pooled.condition


def test_parameters_avoid_the_priors_symbols():
    assert str(listed("x1,x2")[1].parameters) == "(xx1, xx2)"


def test_impossible_prior():
    with pytest.raises(InputError, match="no values"):
        equilibria(SignalingGame(prior="p,-p,1"))
