"""Solving the chain's linear equations accurately, for expected times to convention.

The chain leaves for a convention so rarely that ordinary Gaussian elimination loses every digit.
Here, as in the algorithm of Grassmann, Taksar and Heyman, a pivot is the sum of the ways out of a
position, and not 1 minus the chance of staying. Nothing is subtracted, so every number keeps its
relative accuracy. Positions are removed in stages: as sparse matrices first, then in dense blocks.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from analysis.games.weights import Floats

_BLOCK = 256
_DENSE_FROM = 0.03  # the share of entries at which BLAS beats sparse products


class _Stage(NamedTuple):
    """One set of positions that was eliminated, with its transitions from and to those kept."""

    removed: Any
    kept: Any
    visits: Any  # among the removed positions, before leaving them
    inward: Any
    outward: Any


class Elimination:
    """The expected visits to each position, in a chain that ends with the chances `exits`.

    The diagonal of `transitions` is ignored: staying takes whatever chance is left.
    """

    def __init__(self, transitions: Any, exits: Floats) -> None:
        self._stages: list[_Stage] = []
        removed: Any
        kept: Any
        transitions = _without_diagonal(transitions)
        while len(exits) > _BLOCK and transitions.nnz < _DENSE_FROM * len(exits) ** 2:
            cheap = _cheap_independent_set(transitions)
            removed, kept = np.flatnonzero(cheap), np.flatnonzero(~cheap)
            outward, rest = transitions[removed][:, kept], transitions[kept]
            visits = sparse.diags_array(1 / (exits[removed] + outward.sum(axis=1)))
            stage = _Stage(removed, kept, visits, rest[:, removed], outward)
            transitions, exits = self._remove(stage, rest[:, kept], exits)
            transitions = _without_diagonal(transitions)
        transitions = transitions.toarray()
        while len(exits):
            removed, kept = slice(_BLOCK), slice(_BLOCK, None)
            inward, outward = transitions[kept, removed].copy(), transitions[removed, kept].copy()
            visits = _dense_visits(
                transitions[removed, removed], exits[removed] + outward.sum(axis=1)
            )
            stage = _Stage(removed, kept, visits, inward, outward)
            transitions, exits = self._remove(stage, transitions[kept, kept], exits)

    def _remove(self, stage: _Stage, rest: Any, exits: Floats) -> tuple[Any, Floats]:
        """The chain as it looks when time in the removed positions is skipped."""
        self._stages.append(stage)
        detours = stage.inward @ stage.visits
        rest += detours @ stage.outward
        return rest, exits[stage.kept] + detours @ exits[stage.removed]

    def visits(self, start: Floats) -> Floats:
        """The row vector `start` times the inverse of (I - transitions)."""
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


def _without_diagonal(transitions: Any) -> Any:
    return sparse.csr_array(transitions - sparse.diags_array(transitions.diagonal()))


def _cheap_independent_set(transitions: Any) -> Any:
    """Positions with no transitions between them, whose removal adds few new transitions."""
    size = transitions.shape[0]
    fill = np.diff(transitions.indptr) * np.bincount(transitions.indices, minlength=size)
    neighbours = sparse.csr_array(transitions + transitions.T)
    chosen, free = np.zeros(size, bool), np.ones(size, bool)
    for i in np.argsort(fill, kind="stable")[: size // 3]:
        if free[i]:
            chosen[i] = True
            free[neighbours.indices[neighbours.indptr[i] : neighbours.indptr[i + 1]]] = False
    return chosen


def _dense_visits(transitions: Floats, exits: Floats) -> Floats:
    """The inverse of (I - transitions), by splitting the positions into halves recursively."""
    if len(exits) == 1:
        return 1 / exits[:, None]
    a, b = slice(len(exits) // 2), slice(len(exits) // 2, None)
    first = _dense_visits(transitions[a, a], exits[a] + transitions[a, b].sum(axis=1))
    inward, outward = transitions[b, a] @ first, first @ transitions[a, b]
    visits = np.empty(transitions.shape)
    visits[b, b] = _dense_visits(
        transitions[b, b] + inward @ transitions[a, b], exits[b] + inward @ exits[a]
    )
    visits[b, a] = visits[b, b] @ inward
    visits[a, b] = outward @ visits[b, b]
    visits[a, a] = first + outward @ visits[b, a]
    return visits
