"""The game computed the slow and obvious way, sharing no code with the package."""

from fractions import Fraction
from itertools import product

from hypothesis import strategies as st

from analysis import SignalingGame

FIG_2B = [[1, 1, 0], [0, 0, 1], [0, 0, 1]], [[1, 0, 0], [1, 0, 0], [0, 1, 1]]

REFERENCE_GAMES = {
    "2": SignalingGame(2),
    "9,1": SignalingGame(prior="9,1"),
    "3": SignalingGame(3),
    "1,1,8": SignalingGame(prior="1,1,8"),
    "3 states, 2 signals": SignalingGame(3, signals=2),
    "2 states, 3 signals": SignalingGame(2, signals=3),
    "4": SignalingGame(4),
    "5": SignalingGame(5),
}


def games(most_states=4, most_signals=4):
    """Small weights, so that ties and sums such as 1 + 2 = 3 are common."""
    return st.builds(
        SignalingGame,
        prior=st.lists(st.integers(1, 4), min_size=2, max_size=most_states),
        signals=st.integers(1, most_signals),
    )


def fractions(matrix):
    rows = matrix.tolist() if hasattr(matrix, "tolist") else matrix
    rows = [[Fraction(str(x)) for x in row] for row in rows]
    return [[x / sum(row) if sum(row) else Fraction(1, len(row)) for x in row] for row in rows]


def rate(prior, sigma, rho):
    return sum(p * x * rho[s][t] for t, p in enumerate(prior) for s, x in enumerate(sigma[t]))


def unit(size, index):
    return [int(i == index) for i in range(size)]


def single_changes(matrix):
    """Each matrix that has one row replaced by a pure choice."""
    for i, j in product(range(len(matrix)), range(len(matrix[0]))):
        yield [unit(len(row), j) if k == i else row for k, row in enumerate(matrix)]


def is_nash(prior, sigma, rho):
    now = rate(prior, sigma, rho)
    return all(rate(prior, other, rho) <= now for other in single_changes(sigma)) and all(
        rate(prior, sigma, other) <= now for other in single_changes(rho)
    )


def small_moves(matrix, step):
    """Each matrix that has a little weight moved between two entries of one row."""
    for i, row in enumerate(matrix):
        for source, target in product(range(len(row)), repeat=2):
            if source != target and row[source]:
                moved = [list(row) for row in matrix]
                moved[i][source] -= step * row[source]
                moved[i][target] += step * row[source]
                yield moved


def stability(prior, sigma, rho):
    """By direct search: of an equilibrium, for joint moves that raise the success rate."""
    now, step = rate(prior, sigma, rho), Fraction(1, 1000)
    senders = [x for x in small_moves(sigma, step) if rate(prior, x, rho) == now]
    receivers = [y for y in small_moves(rho, step) if rate(prior, sigma, y) == now]
    if any(rate(prior, x, y) > now for x, y in product(senders, receivers)):
        return "unstable"
    return "neutral" if senders or receivers else "strict"


def kind(prior, success):
    return (
        "signaling"
        if success == 1
        else "total-pooling"
        if success == max(prior)
        else "partial-pooling"
    )


def pure_pairs(game):
    """The pure equilibria as (signal in each state, action after each signal), by brute force."""
    weights = [int(p * 10**6) for p in game.prior]
    for actions in product(range(game.states), repeat=game.signals):
        for signals in product(range(game.signals), repeat=game.states):
            if all(actions[signals[t]] == t for t in actions) and all(
                signals[actions[s]] == s and weights[actions[s]] >= weights[t]
                for t, s in enumerate(signals)
            ):
                yield signals, actions


def as_matrices(signals, actions):
    return [unit(len(actions), s) for s in signals], [unit(len(signals), a) for a in actions]


def links_of(sigma, rho):
    return frozenset(
        (t, s) for s, row in enumerate(rho) for t, y in enumerate(row) if y and sigma[t][s]
    )


def links_in(family):
    signals = enumerate(family.meanings.split(" | "))
    return frozenset(
        (int(t), s) for s, states in signals if states != "-" for t in states.split(",")
    )
