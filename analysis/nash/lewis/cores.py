"""The shapes that a connected part of a family's links can have, whatever the prior.

This is the first step of the enumeration. The part's matrix A must solve A c = p and A'd = 1 (see
`blocks`). Equal rows, or equal columns, are called *twins*. Adding a twin changes neither system in
substance, so only matrices without twins are searched for. These are the *cores*.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from analysis.algebra.cones import Cone, Vector, is_solvable
from analysis.nash.lewis.blocks import blocks
from analysis.nash.lewis.links import Links

# A column of 6 bits has 64 possible values, so a set of such columns fits one 64-bit word.
MOST_BITS = 6


@dataclass(frozen=True)
class Core:
    """A connected 0/1 matrix A, without twins, for which A'd = 1 has a positive solution."""

    columns: tuple[Vector, ...]

    @cached_property
    def rows(self) -> tuple[Vector, ...]:
        return tuple(zip(*self.columns, strict=True))

    @cached_property
    def symmetries(self) -> list[tuple[Vector, Vector]]:
        """The pairs (order of rows, order of columns) that leave the matrix as it is."""
        # Trying every order of so many rows would be slow, so the transpose is searched.
        if len(self.rows) > MOST_BITS:
            return [(rows, columns) for columns, rows in Core(self.rows).symmetries]
        orders, images = _relabellings(len(self.rows))
        masks = np.array(self.columns) @ (1 << np.arange(len(self.rows)))
        position = np.full(images.shape[0], -1)
        position[masks] = range(len(masks))
        moved = position[images[masks]].T
        same = (moved >= 0).all(axis=1)
        return [
            (tuple(rows), tuple(columns))
            for rows, columns in zip(orders[same].tolist(), moved[same].tolist(), strict=True)
        ]


def cores(states: int, signals: int, uniform: bool) -> Iterator[Core]:
    """Every core that fits the game, once up to relabelling, those with few rows first."""
    for rows in range(1, min(states, MOST_BITS) + 1):
        yield from _matrices(rows, signals, balanced=True)
    if states <= MOST_BITS:
        return
    # Cores with more rows have few columns, and are found as transposes.
    for columns in range(1, signals + 1):
        # With equally likely states, A c = p says of rows what A'd = 1 says of columns.
        for transposed in _matrices(columns, states, balanced=uniform):
            core = Core(transposed.rows)
            if len(core.rows) > MOST_BITS and is_solvable(core.rows, (1,) * columns):
                yield core


@cache
def _relabellings(size: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The permutations of `size` bits, and the image of each mask under each of them."""
    orders = np.array(list(permutations(range(size))))
    return orders, _digits(size) @ (1 << orders.T)


def _digits(size: int) -> NDArray[np.int64]:
    """Row m holds the bits of the number m, lowest first."""
    return np.arange(1 << size)[:, None] >> np.arange(size) & 1


def _matrices(rows: int, most_columns: int, balanced: bool) -> Iterator[Core]:
    """Connected matrices without twins. If `balanced`, only those that solve A'd = 1."""
    for columns in range(1, min(most_columns, 2**rows - 1) + 1):
        for masks, _ in _column_sets(rows, columns, balanced):
            block, *others = blocks(masks)
            if not others and len(set(block.rows)) == rows:
                yield Core(block.columns)


@cache
def _column_sets(rows: int, columns: int, balanced: bool) -> list[tuple[Links, Cone]]:
    """Sets of distinct columns up to relabelling, each with its cone of (d, 1) where A'd = 1.

    Leaving a column out keeps A'd = 1 solvable, so each set extends a smaller one.
    """
    if not columns:
        space = Cone.whole_space(rows + 1)
        return [((), space.cut_all(space.lines))]
    forms = np.column_stack([_digits(rows), np.full(1 << rows, -1)])
    words = np.uint64(1) << _relabellings(rows)[1].astype(np.uint64)
    found: dict[int, tuple[Links, Cone]] = {}
    for masks, cone in _column_sets(rows, columns - 1, balanced):
        allowed = np.ones(1 << rows, dtype=bool)
        if balanced:  # the new equation must pass through the inside of the cone
            values = forms @ np.array(cone.rays).T
            allowed = (values > 0).any(axis=1) == (values < 0).any(axis=1)
        allowed[[0, *masks]] = False
        additions = np.flatnonzero(allowed)
        # A set of columns is one word, with a bit for each column in it. The least such word over
        # all orders of the rows is the same for sets that differ only in their labels.
        names = (words[list(masks)].sum(axis=0) | words[additions]).min(axis=1)
        for name, mask in zip(names.tolist(), additions.tolist(), strict=True):
            if name not in found:
                narrowed = cone.cut(tuple(forms[mask].tolist()), equal=True) if balanced else cone
                found[name] = (*masks, mask), narrowed
    return list(found.values())
