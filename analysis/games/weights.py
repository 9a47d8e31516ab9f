"""Reading the players' weight matrices, and turning weights into probabilities."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.algebra.entries import Exact, as_items, is_symbolic, read_entry
from analysis.algebra.rounding import undo_rounding
from analysis.games.game import SignalingGame, require_game
from analysis.games.labels import aligned, aligned_stacks
from exactlearn_core.errors import InputError

Matrix: TypeAlias = tuple[tuple[Exact, ...], ...]
Floats: TypeAlias = NDArray[np.float64]

_LAYOUT = {
    "sender": "a row per state, a column per signal",
    "receiver": "a row per signal, a column per action",
}


def read_weights(name: str, weights: Any) -> Matrix:
    """A rectangular matrix of Fractions that are not negative, and SymPy expressions.

    A float is its decimal, except in a row of probabilities such as ``[1/3, 1/6, 1/2]``,
    which is read as a prior is.
    """
    rows = [as_items(f"{name}[{i}]", row) for i, row in enumerate(as_items(name, weights))]
    if not rows or not rows[0]:
        raise InputError(f"{name} is empty")
    for i, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise InputError(f"{name}[{i}] has {len(row)} entries and {name}[0] has {len(rows[0])}")
    return tuple(_read_row(f"{name}[{i}]", row) for i, row in enumerate(rows))


def _read_row(name: str, given: list[Any]) -> tuple[Exact, ...]:
    row = [read_weight(f"{name}[{j}]", value) for j, value in enumerate(given)]
    return tuple(row if is_symbolic(row) else undo_rounding(given, row) or row)


def read_weight(name: str, value: object) -> Exact:
    """One weight. Booleans count as 0 and 1, so that a mask is a pure strategy."""
    weight = Fraction(int(value)) if isinstance(value, bool | np.bool_) else read_entry(name, value)
    if weight < 0 if isinstance(weight, Fraction) else weight.is_negative:
        raise InputError(f"{name} must not be negative, and is {value}")
    return weight


def read_pair(game: SignalingGame, sender: Any, receiver: Any) -> tuple[Matrix, Matrix]:
    """Both players' exact weights, matched by their labels and checked against the game's size."""
    require_game(game)
    sender, receiver, _, _ = aligned(sender, receiver)
    pair = read_weights("sender", sender), read_weights("receiver", receiver)
    for name, matrix in zip(_LAYOUT, pair, strict=True):
        _require_shape(game, name, (len(matrix), len(matrix[0])))
    return pair


def _require_shape(game: SignalingGame, name: str, shape: Sequence[int]) -> None:
    rows, columns = (game.states, game.signals)[:: 1 if name == "sender" else -1]
    if tuple(shape) != (rows, columns):
        found = " x ".join(map(str, shape)) or "a single number"
        raise InputError(f"{name} must be {rows} x {columns} ({_LAYOUT[name]}), not {found}")


def probabilities(weights: Matrix) -> Matrix:
    """Each row divided by its sum. A row of zeros is uniform."""
    return tuple(map(_normalised, weights))


def _normalised(row: tuple[Exact, ...]) -> tuple[Exact, ...]:
    total: Exact = sum(filter(None, row))
    if is_symbolic(row):
        total = total.cancel()
    if total == 0:
        return (Fraction(1, len(row)),) * len(row)
    return row if total == 1 else tuple(weight and weight / total for weight in row)


def read_stacks(
    game: SignalingGame, senders: ArrayLike, receivers: ArrayLike
) -> tuple[Floats, Floats]:
    """Both players' weights as floats, in arrays whose last two axes are the matrices."""
    require_game(game)
    senders, receivers = aligned_stacks(senders, receivers)
    pair = _read_stack(game, "sender", senders), _read_stack(game, "receiver", receivers)
    try:
        np.broadcast_shapes(pair[0].shape[:-2], pair[1].shape[:-2])
    except ValueError:
        raise InputError(
            f"senders of shape {pair[0].shape} do not pair up with receivers of shape "
            f"{pair[1].shape}"
        ) from None
    return pair


def _read_stack(game: SignalingGame, name: str, weights: ArrayLike) -> Floats:
    try:
        stack = np.asarray(weights)
        if stack.dtype.kind == "c":
            raise TypeError("they are complex")
        stack = stack.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} weights must be an array of real numbers: {error}") from None
    _require_shape(game, name, stack.shape[-2:])
    if stack.size and not 0 <= stack.min() <= stack.max() < np.inf:
        where = np.argwhere(~(np.isfinite(stack) & (stack >= 0)))[0].tolist()
        raise InputError(
            f"{name}{where} must be finite and not negative, and is {stack[tuple(where)]}"
        )
    return stack


def float_probabilities(weights: Floats) -> Floats:
    """`probabilities` along the last axis of an array of floats."""
    with np.errstate(over="ignore"):
        totals = np.einsum("...i->...", weights)[..., None]  # sum() is slow on short rows
    if np.isinf(totals).any():
        return float_probabilities(np.where(np.isinf(totals), weights * 2.0**-64, weights))
    if totals.all():
        return np.asarray(weights / totals)
    result = np.full(weights.shape, 1 / weights.shape[-1])
    np.divide(weights, totals, out=result, where=totals > 0)
    return result
