"""The mean field's equations and their Jacobian, as formulas. Importing this imports SymPy."""

from typing import Any

import numpy as np
import sympy

from analysis.algebra.entries import Exact
from analysis.algebra.rational_functions import FormulaConverter
from analysis.dynamics.drift import RECEIVER_ROWS, SENDER_ROWS, LogRows, growth
from analysis.games.game import SignalingGame
from exactlearn_core.errors import TooLargeError

MOST_CELLS_IN_EQUATIONS = 32 * 32
MOST_CELLS_IN_A_JACOBIAN = 8 * 8

_MOST_CELLS_FACTORED = 3 * 3  # nobody reads a larger one, and factoring is slow
_ROUND = sympy.Symbol("n")
_AXES = SENDER_ROWS, RECEIVER_ROWS
_exp, _log = np.frompyfunc(sympy.exp, 1, 1), np.frompyfunc(sympy.log, 1, 1)

Pair = tuple[Any, Any]  # of SymPy matrices, the sender's and the receiver's


def symbols(game: SignalingGame, sender: str, receiver: str) -> Pair:
    require_cells(game, "equations", MOST_CELLS_IN_EQUATIONS)
    return (
        sympy.ImmutableMatrix(sympy.symarray(sender, (game.states, game.signals))),
        sympy.ImmutableMatrix(sympy.symarray(receiver, (game.signals, game.states))),
    )


def require_cells(game: SignalingGame, job: str, most: int) -> None:
    if game.states * game.signals > most:
        raise TooLargeError(
            f"the mean field's {job} are written out for states x signals up to {most:,}, not "
            f"{game.states:,} x {game.signals:,}; its paths go further"
        )


def _as_arrays(pair: Pair) -> Pair:
    return np.array(pair[0])[..., None], np.array(pair[1].T)[..., None]


def _as_matrices(sender: Any, receiver: Any) -> Pair:
    return sympy.ImmutableMatrix(sender[..., 0]), sympy.ImmutableMatrix(receiver[..., 0].T)


def _prior(game: SignalingGame) -> Any:
    return np.array(sympy.sympify(game.prior), object)


def weight_drift(game: SignalingGame, discount: Exact, weights: Pair) -> Pair:
    """The expected change of each weight in a round."""
    arrays = _as_arrays(weights)
    totals = [_log(w.sum(axis, keepdims=True)) for w, axis in zip(arrays, _AXES, strict=True)]
    sender, receiver = (LogRows(_log(w) - t, t) for w, t in zip(arrays, totals, strict=True))
    growths = growth(_prior(game), sympy.sympify(discount), sender, receiver, _exp)
    return _as_matrices(*(w * g.gain - w * g.loss for w, g in zip(arrays, growths, strict=True)))


def replicator_drift(game: SignalingGame, probabilities: Pair) -> Pair:
    """The drift of the probabilities if each row's weights sum to 1.

    Forgetting shrinks a whole row alike, so the discount does not appear in it.
    """
    arrays = _as_arrays(probabilities)
    sender, receiver = (LogRows(_log(shares), 0) for shares in arrays)
    growths = growth(_prior(game), 1, sender, receiver, _exp)
    drifts = (
        shares * (g.gain - (shares * g.gain).sum(axis, keepdims=True))
        for shares, g, axis in zip(arrays, growths, _AXES, strict=True)
    )
    return _as_matrices(*drifts)


def as_equations(variables: Pair, drift: Pair) -> list[Any]:
    sides = zip([*variables[0], *variables[1]], [*drift[0], *drift[1]], strict=True)
    return [sympy.Eq(sympy.Derivative(x, _ROUND), rate, evaluate=False) for x, rate in sides]


def per_total_weight(drift: Pair) -> Pair:
    """Each row divided by the symbol of its total weight."""
    sender, receiver = (
        sympy.ImmutableMatrix(np.array(rates) / sympy.symarray(name, rates.rows)[:, None])
        for name, rates in zip("WV", drift, strict=True)
    )
    return sender, receiver


def free_entries(pair: Pair) -> list[Any]:
    """All but the last entry of each row, which the others determine."""
    return [*pair[0][:, :-1], *pair[1][:, :-1]]


def replicator_jacobian(game: SignalingGame, probabilities: Pair) -> Any:
    """The derivatives of `replicator_drift` in the `free_entries`."""
    require_cells(game, "derivatives", MOST_CELLS_IN_A_JACOBIAN)
    rows = [row for matrix in probabilities for row in matrix.tolist()]
    last = {row[-1]: sympy.S.One - sum(row[:-1]) for row in rows}
    rates = [rate.xreplace(last) for rate in free_entries(replicator_drift(game, probabilities))]
    coordinates = free_entries(probabilities)
    matrix = sympy.ImmutableMatrix(
        [[rate.diff(x) if rate.has_free(x) else 0 for x in coordinates] for rate in rates]
    )
    if game.states * game.signals > _MOST_CELLS_FACTORED:
        return matrix
    return matrix.applyfunc(FormulaConverter([*game.prior, *coordinates]).factored)


def to_latex(equations: list[Any]) -> str:
    lines = (f"{sympy.latex(eq.lhs)} &= {sympy.latex(eq.rhs)}" for eq in equations)
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"
