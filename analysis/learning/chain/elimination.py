"""Solving a chain's linear equations without subtracting.

The chain leaves for a convention so rarely that Gaussian elimination loses every digit. Here, as
in the algorithm of Grassmann, Taksar and Heyman, a pivot is the sum of the ways out of a position
instead of 1 minus the chance of staying, so that every number keeps its relative accuracy.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from analysis.weights import Floats

_BLOCK = 256
_DENSE_FROM = 0.03  # the share of entries at which BLAS beats sparse products


class _Stage(NamedTuple):
    removed: Any
    kept: Any
    visits: Any  # among the removed positions, before leaving them
    inward: Any
    outward: Any


class Elimination:
    """The expected visits to each position, in a chain that ends with the chances `exits`.

    The diagonal of `moves` is ignored: staying takes whatever chance is left.
    """

    def __init__(self, moves: Any, exits: Floats) -> None:
        self._stages: list[_Stage] = []
        removed: Any
        kept: Any
        moves = _without_diagonal(moves)
        while len(exits) > _BLOCK and moves.nnz < _DENSE_FROM * len(exits) ** 2:
            cheap = _cheap_independent_set(moves)
            removed, kept = np.flatnonzero(cheap), np.flatnonzero(~cheap)
            outward, rest = moves[removed][:, kept], moves[kept]
            visits = sparse.diags_array(1 / (exits[removed] + outward.sum(axis=1)))
            stage = _Stage(removed, kept, visits, rest[:, removed], outward)
            moves, exits = self._remove(stage, rest[:, kept], exits)
            moves = _without_diagonal(moves)
        moves = moves.toarray()
        while len(exits):
            removed, kept = slice(_BLOCK), slice(_BLOCK, None)
            inward, outward = moves[kept, removed].copy(), moves[removed, kept].copy()
            visits = _dense_visits(moves[removed, removed], exits[removed] + outward.sum(axis=1))
            stage = _Stage(removed, kept, visits, inward, outward)
            moves, exits = self._remove(stage, moves[kept, kept], exits)

    def _remove(self, stage: _Stage, rest: Any, exits: Floats) -> tuple[Any, Floats]:
        """The chain as it looks when time in the removed positions is skipped."""
        self._stages.append(stage)
        detours = stage.inward @ stage.visits
        rest += detours @ stage.outward
        return rest, exits[stage.kept] + detours @ exits[stage.removed]

    def visits(self, start: Floats) -> Floats:
        """The row vector `start` times the inverse of (I - moves)."""
        direct = []
        for stage in self._stages:
            direct.append(start[stage.removed] @ stage.visits)
            start = start[stage.kept] + direct[-1] @ stage.outward
        later = start
        for stage, first in zip(reversed(self._stages), reversed(direct), strict=True):
            whole = np.empty(len(first) + len(later))
            whole[stage.kept] = later
            whole[stage.removed] = first + later @ stage.inward @ stage.visits
            later = whole
        return later


def _without_diagonal(moves: Any) -> Any:
    return sparse.csr_array(moves - sparse.diags_array(moves.diagonal()))


def _cheap_independent_set(moves: Any) -> Any:
    """Positions with no moves between them, whose removal adds few new moves."""
    size = moves.shape[0]
    fill = np.diff(moves.indptr) * np.bincount(moves.indices, minlength=size)
    neighbours = sparse.csr_array(moves + moves.T)
    chosen, free = np.zeros(size, bool), np.ones(size, bool)
    for i in np.argsort(fill, kind="stable")[: size // 3]:
        if free[i]:
            chosen[i] = True
            free[neighbours.indices[neighbours.indptr[i] : neighbours.indptr[i + 1]]] = False
    return chosen


def _dense_visits(moves: Floats, exits: Floats) -> Floats:
    """The inverse of (I - moves), by halves."""
    if len(exits) == 1:
        return 1 / exits[:, None]
    a, b = slice(len(exits) // 2), slice(len(exits) // 2, None)
    first = _dense_visits(moves[a, a], exits[a] + moves[a, b].sum(axis=1))
    inward, outward = moves[b, a] @ first, first @ moves[a, b]
    visits = np.empty(moves.shape)
    visits[b, b] = _dense_visits(moves[b, b] + inward @ moves[a, b], exits[b] + inward @ exits[a])
    visits[b, a] = visits[b, b] @ inward
    visits[a, b] = outward @ visits[b, b]
    visits[a, a] = first + outward @ visits[b, a]
    return visits
