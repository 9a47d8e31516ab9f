"""The success rate of a sender and a receiver."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from analysis.algebra.entries import Exact
from analysis.games.game import SignalingGame
from analysis.games.weights import (
    Floats,
    Matrix,
    float_probabilities,
    probabilities,
    read_pair,
    read_stacks,
)

_MOST_SYMBOLS_CANCELLED = 6  # a common denominator takes exponential time


def success_rate(game: SignalingGame, sender: Any, receiver: Any) -> Any:
    r"""The probability that the action matches the state, as a SymPy number or expression.

    It is :math:`\sum_{t,s} p_t \sigma_{ts} \rho_{st}`, where :math:`\sigma` and :math:`\rho`
    are the weights with each row divided by its sum. A row of zeros is uniform.

    Args:
        game: The game.
        sender: Weights with a row per state and a column per signal: numbers or formulas.
        receiver: Weights with a row per signal and a column per action. If both are DataFrames,
            its labels are matched to the sender's, whose rows are in the order of the prior.

    >>> sender, receiver = [[1, 1, 0], [0, 0, 1], [0, 0, 1]], [[1, 0, 0], [1, 0, 0], [0, 1, 1]]
    >>> success_rate(SignalingGame(3), sender, receiver)
    2/3
    >>> success_rate(SignalingGame(prior="p1, p2, p3"), sender, receiver)
    p1/2 + 1/2
    """
    from analysis.algebra.long_numbers import to_sympy

    sigma, rho = map(probabilities, read_pair(game, sender, receiver))
    return to_sympy(exact_rate(game, sigma, rho))


def exact_rate(game: SignalingGame, sigma: Matrix, rho: Matrix) -> Exact:
    """The success rate of checked probabilities: a Fraction, unless there are symbols."""
    rate = sum(
        p * sum((x * rho[s][t] for s, x in enumerate(sigma[t]) if x and rho[s][t]), Fraction(0))
        for t, p in enumerate(game.prior)
    )
    return rate if isinstance(rate, Fraction) else _tidy(game, rate)


def _tidy(game: SignalingGame, rate: Any) -> Any:
    """The shortest of a few equal forms of a formula."""
    import sympy

    forms = [rate]
    if all(power.exp.is_positive for power in rate.atoms(sympy.Pow)):
        forms.insert(0, sympy.expand(rate))
    elif len(rate.free_symbols) <= _MOST_SYMBOLS_CANCELLED:
        forms.append(sympy.cancel(rate))
    if game.is_symbolic and all(p.is_Symbol for p in game.prior):  # use that they sum to 1
        last = game.prior[-1]
        share = sympy.solve(sum(game.prior) - 1, last)[0]
        forms += [form.subs(last, share) for form in forms]
    return min(forms, key=sympy.count_ops)


def success_rates(game: SignalingGame, senders: ArrayLike, receivers: ArrayLike) -> Floats:
    """The success rates of many pairs at once, in floats.

    Args:
        game: A game with a prior of numbers.
        senders: Weights of shape ``(..., states, signals)``.
        receivers: Weights of shape ``(..., signals, states)``. The leading axes broadcast.
            DataFrames, alone or in lists, are matched by their labels.

    >>> success_rates(SignalingGame(2), [np.eye(2), np.ones((2, 2))], np.eye(2))
    array([1. , 0.5])
    """
    sigma, rho = map(float_probabilities, read_stacks(game, senders, receivers))
    return np.asarray(np.einsum("...ts,...st->...t", sigma, rho) @ game.float_prior)
